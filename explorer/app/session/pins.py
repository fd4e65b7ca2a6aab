"""A visitor's pinned runs. Each is a line of text, which the browser keeps and a link can carry.

A line is checked whenever it is read. One that cannot be used now is kept all the same, and says what it waits for.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from explorer.analysis.compare.entries import MOST_ENTRIES, Entry, Key
from explorer.app.session.link_graphs import OWN, named_graph, naming, read_drawing, use_drawn, use_named
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY
from explorer.graphs.experiments.as_written import as_first_released, from_written
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.fingerprint import fingerprint
from explorer.graphs.graph import Graph
from explorer.memo import memo
from explorer.training.run import Run

BESIDE = "beside"  # a control, which holds the second run's settings, so that they travel in a link
MOST_KEPT = 48  # with those that wait
LONGEST_PIN = 7_000  # characters
LONGEST_NAME = 80  # of an upload
OF_THE_GRAPH = ("graph", "drawn", "name", "fingerprint")  # the other parts of a line are settings
NO_ROOM = f"Up to {MOST_ENTRIES} runs are compared at once. Unpin one, and this takes its place."


class Absent(Refusal):
    """Nothing is wrong with the pin, but its graph is not here now."""


@dataclass
class Pins(State):
    owner = Owner.VISITOR
    lines: tuple[str, ...] = ()
    stored: tuple[str, ...] = ()  # the lines that the browser last said it keeps
    made: dict[str, Entry] = field(default_factory=dict)  # in this visit; these hold on to their graphs


@dataclass(frozen=True)
class Pinned:
    line: str
    entry: Entry | None
    waits_for: str = ""  # a sentence, if it cannot be compared now

    @property
    def parts(self) -> dict[str, str]:
        return dict(parse_qsl(self.line))

    @property
    def travels(self) -> bool:
        return self.parts.get("graph") != OWN


def every_pin(visit: Visit) -> list[Pinned]:
    state = visit.state(Pins)
    found = []
    keys: set[Key] = set()
    for line in state.lines:
        if len(keys) == MOST_ENTRIES:
            found.append(Pinned(line, None, NO_ROOM))
            continue
        try:
            entry = state.made.get(line) or entry_of(visit, line)
        except Refusal as refusal:
            found.append(Pinned(line, None, str(refusal)))
        else:
            found.append(Pinned(line, entry))
            keys.add(entry.key)
    return found


def pins(visit: Visit) -> tuple[Entry, ...]:
    """Those that can be compared now."""
    return tuple({each.entry.key: each.entry for each in every_pin(visit) if each.entry}.values())


def this_run(visit: Visit) -> Entry:
    return Entry(visit.graph, visit.differing(), visit.preset)


def pin(visit: Visit, *entries: Entry) -> None:
    held = {entry.key for entry in pins(visit)}
    new = {entry.key: entry for entry in entries if entry.key not in held}
    if len(held) + len(new) > MOST_ENTRIES:
        visit.notice = f"Up to {MOST_ENTRIES} runs can be pinned. Unpin one first."
    elif len(visit.state(Pins).lines) + len(new) > MOST_KEPT:
        visit.notice = f"Up to {MOST_KEPT} pins are kept. Remove one of those that are waiting first."
    else:
        made = {_line(visit, entry): entry for entry in new.values()}
        visit.kept(Pins).made |= made
        add_lines(visit, made)


def unpin(visit: Visit, *entries: Entry) -> None:
    gone = {entry.key for entry in entries}
    remove_lines(visit, [each.line for each in every_pin(visit) if each.entry and each.entry.key in gone])


def add_lines(visit: Visit, lines: Iterable[str]) -> None:
    _set_lines(visit, [*visit.state(Pins).lines, *lines])


def remove_lines(visit: Visit, lines: Sequence[str]) -> None:
    _set_lines(visit, [line for line in visit.state(Pins).lines if line not in lines])


def take_stored(visit: Visit, lines: Sequence[str]) -> None:
    """Follow the browser, whose other tabs pin and unpin too, but keep the changes that it has not heard of yet."""
    state = visit.kept(Pins)
    added = [line for line in state.lines if line not in state.stored]
    removed = set(state.stored) - set(state.lines)
    state.stored = tuple(line for line in lines if len(line) <= LONGEST_PIN)[:MOST_KEPT]
    _set_lines(visit, [line for line in (*state.stored, *added) if line not in removed])


def _set_lines(visit: Visit, lines: Sequence[str]) -> None:
    state = visit.kept(Pins)
    state.lines = tuple(dict.fromkeys(lines))
    state.made = {line: entry for line, entry in state.made.items() if line in state.lines}


def _line(visit: Visit, entry: Entry) -> str:
    """Of an upload, it holds the name and the fingerprint, and nothing of the data."""
    graph = naming(visit, entry.graph)
    if graph.get("graph") == OWN:
        graph |= {"name": entry.graph.name[:LONGEST_NAME], "fingerprint": fingerprint(entry.graph)}
    return f"{urlencode(graph, safe=',:')}&{entry.text}"


def entry_of(visit: Visit, line: str) -> Entry:
    """The pin whole, or a Refusal: with only some of its settings it would be another experiment."""
    parts = dict(parse_qsl(line))
    settings = tuple((key, value) for key, value in parts.items() if key not in OF_THE_GRAPH)
    return _entry(_graph_of(visit, parts), settings)


@memo(MOST_KEPT)
def _entry(graph: Graph, written: tuple[tuple[str, str], ...]) -> Entry:
    settings = dict(written)
    preset = settings.pop("preset", None)
    experiment = experiment_for(as_first_released(graph), settings, preset)
    return Entry(graph, from_written(graph, {key: getattr(experiment, key) for key in settings}, preset), preset)


def _graph_of(visit: Visit, parts: dict[str, str]) -> Graph:
    if "drawn" in parts:
        return read_drawing(parts["drawn"])
    if "graph" not in parts:
        raise Refusal("It is damaged, and names no graph.")
    name = parts["graph"]
    if name == OWN:
        for graph in (visit.graph, *visit.uploads.values()):
            if graph.recipe is None and fingerprint(graph) == parts.get("fingerprint"):
                return graph
        raise Absent("Upload this graph again on the Graph page, with the same choice of columns.")
    if name in GALLERY and not GALLERY[name].at_hand:
        raise Absent(f"Choose {GALLERY[name].title} in the sidebar, which downloads it.")
    return named_graph(name)


def load(visit: Visit, entry: Entry) -> None:
    """Make it the sidebar's experiment."""
    about_the_graph = ""
    if entry.graph.digest != visit.graph.digest:
        _use_graph(visit, entry)
        about_the_graph = visit.notice
    visit.use_preset(entry.preset, **entry.settings)
    visit.tell(about_the_graph)


def _use_graph(visit: Visit, entry: Entry) -> None:
    """As a link would, if one can, so that the graph still travels."""
    pinned = (each for each in every_pin(visit) if each.entry and each.entry.key == entry.key and each.travels)
    if (found := next(pinned, None)) is not None:
        visit.use_preset(None)
        parts = found.parts
        if use_drawn(visit, parts["drawn"]) if "drawn" in parts else use_named(visit, parts["graph"]):
            return
    visit.use_run(Run(entry.graph, entry.experiment))


def set_beside(visit: Visit, left: Entry, right: Entry) -> None:
    load(visit, left)
    visit.set_controls({BESIDE: right.text})
