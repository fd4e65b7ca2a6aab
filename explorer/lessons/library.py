"""The lessons there are: the app's own, then those in the lecturer's folder. An edit shows without a restart."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph
from explorer.graphs.graph import Graph
from explorer.lessons.model import Lesson, Step
from explorer.lessons.reading import CheckPlace, lesson_from, within
from explorer.resources import ASSETS

FOLDER = "GNN_EXPLORER_LESSONS"
BUILT_IN = ASSETS / "lessons"
OWN = "own-"  # before the names of a lecturer's lessons, so that they hide none of the others


@dataclass
class Library:
    lessons: dict[str, Lesson] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # one for each file that was left out


def library(check: CheckPlace | None = None) -> Library:
    """Only the app knows its pages, so it gives the `check` of each step's page and controls."""
    found = Library()
    paths = sorted(BUILT_IN.glob("*.md"))
    if given := os.environ.get(FOLDER):
        folder = Path(given).expanduser()
        own = sorted(path for path in folder.glob("[!.]*.[mM][dD]") if path.is_file() and path.stem.lower() != "readme")
        paths += own
        if not own:
            found.faults.append(f"{folder.name} is not a folder with lessons (.md files) in it.")
    for path in paths:
        try:
            read = _read(path, path.stat().st_mtime_ns, check)
        except (OSError, UnicodeError) as error:
            read = f"{path.name}: {error.strerror if isinstance(error, OSError) else 'Save it as UTF-8'}."
        if isinstance(read, str):
            found.faults.append(read)
        elif read.name in found.lessons:
            found.faults.append(f"{path.name}: {found.lessons[read.name].file} has the same name. Rename one of them.")
        else:
            found.lessons[read.name] = read
    return found


@lru_cache(256)
def _read(path: Path, version: int, check: CheckPlace | None) -> Lesson | str:
    built_in = path.parent == BUILT_IN
    name = path.stem.partition("-")[2] if built_in else OWN + path.stem
    try:
        lesson = lesson_from(path.read_text(encoding="utf-8-sig"), path.name, name, check)
        for step in () if built_in else lesson.steps:
            if step.setup.graph not in GALLERY or GALLERY[step.setup.graph].at_hand:
                planned(lesson, step)
    except Refusal as refusal:
        return str(refusal)
    return lesson


def planned(lesson: Lesson, step: Step) -> tuple[Graph, dict[str, Experiment]]:
    """The step's graph and experiments, or a Refusal that says why they do not fit together."""
    with within(f"{lesson.file}: step “{step.title}”"):
        graph = gallery_graph(step.setup.graph)
        if (step.setup.node or 0) >= graph.num_nodes:
            raise Refusal(f"{graph.name} has no node {step.setup.node}.")
        return graph, step.experiments(graph, step.setup.settings, step.setup.preset)


def trained_in(lesson: Lesson) -> Iterator[tuple[Graph, Experiment]]:
    for step in lesson.steps:
        graph, experiments = planned(lesson, step)
        yield from ((graph, experiment) for experiment in experiments.values() if step.setup.train)
