"""A visitor's pinned runs."""

from dataclasses import dataclass

from explorer.analysis.compare.entries import MOST_ENTRIES, Entry
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.training.run import Run

BESIDE = "beside"  # a control, which holds the second run's settings, so that they travel in a link


@dataclass
class Pins(State):
    owner = Owner.VISITOR
    entries: tuple[Entry, ...] = ()


def pins(visit: Visit) -> tuple[Entry, ...]:
    return visit.state(Pins).entries


def this_run(visit: Visit) -> Entry:
    return Entry(visit.graph, visit.differing(), visit.preset)


def pin(visit: Visit, *entries: Entry) -> None:
    kept = {entry.key: entry for entry in (*pins(visit), *entries)}
    if len(kept) > MOST_ENTRIES:
        visit.notice = f"Up to {MOST_ENTRIES} runs can be pinned. Unpin one first."
    else:
        visit.kept(Pins).entries = tuple(kept.values())


def unpin(visit: Visit, *entries: Entry) -> None:
    gone = {entry.key for entry in entries}
    visit.kept(Pins).entries = tuple(entry for entry in pins(visit) if entry.key not in gone)


def load(visit: Visit, entry: Entry) -> None:
    """Make it the sidebar's experiment."""
    about_the_graph = ""
    if entry.graph.digest != visit.graph.digest:
        visit.use_run(Run(entry.graph, entry.experiment))
        about_the_graph = visit.notice
    visit.use_preset(entry.preset, **entry.settings)
    visit.tell(about_the_graph)


def set_beside(visit: Visit, left: Entry, right: Entry) -> None:
    load(visit, left)
    visit.set_controls({BESIDE: right.text})
