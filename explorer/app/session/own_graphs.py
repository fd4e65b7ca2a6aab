"""The graphs that a visitor has uploaded, drawn or generated."""

from dataclasses import dataclass, field
from itertools import count

from explorer.graphs.catalog.gallery import GALLERY
from explorer.graphs.graph import Graph

GENERATED = "Generated graph"  # the name of the one generated graph
OF_A_LESSON = "The lesson's graph"  # likewise; neither takes the room of an upload
MOST_UPLOADS = 8
MOST_DRAWINGS = 50


@dataclass
class OwnGraphs:
    by_name: dict[str, Graph] = field(default_factory=dict)
    drawings: set[str] = field(default_factory=set)  # the names of those made in the editor
    public: set[str] = field(default_factory=set)  # drawings that began from no upload, and so may travel in a link

    def copy(self) -> "OwnGraphs":
        return OwnGraphs(dict(self.by_name), set(self.drawings), set(self.public))

    def free_name(self, name: str) -> str:
        """A name that hides no other graph."""
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(free for free in names if free and free not in self.by_name and free not in GALLERY)

    def add(self, name: str, graph: Graph, in_use: str) -> str:
        """Uploads make room only for uploads, and drawings for drawings. The result is a notice about that, if any."""
        is_new = name not in self.by_name
        self.by_name[name] = graph
        if name in (GENERATED, OF_A_LESSON) or not is_new:
            return ""
        is_drawing = name in self.drawings
        most, kind = (MOST_DRAWINGS, "drawings") if is_drawing else (MOST_UPLOADS, "uploads")
        counted = [key for key in self.by_name if key not in (GENERATED, OF_A_LESSON)]
        alike = [key for key in counted if (key in self.drawings) == is_drawing]
        if len(alike) < most:
            return ""
        oldest = [key for key in alike if key not in (name, in_use)]
        sentences = [f"Up to {most} {kind} are kept."]
        if len(alike) > most:
            gone = oldest.pop(0)
            del self.by_name[gone]
            self.drawings.discard(gone)
            self.public.discard(gone)
            sentences.append(f"The oldest, {gone}, was removed.")
        return " ".join([*sentences, f"One more will take the place of {oldest[0]}."])
