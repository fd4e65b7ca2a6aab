"""Drawing only reads the visit. Events change it.

A button or control carries an event, which is applied when the browser reports it:

    @dataclass(frozen=True)
    class Shuffle(Event):
        def apply(self, visit: Visit, value: str) -> None:
            visit.kept(Shuffles).count += 1

    context.button("shuffle", "Shuffle", Shuffle())

An event holds plain values. It never holds the visit, the context or a closure.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from explorer.app.lenses.catalog import is_control, page_named
from explorer.app.session.visit import Visit
from explorer.errors import Refusal

MOST_CONTROLS = 500


@dataclass(frozen=True)
class Event(ABC):
    @abstractmethod
    def apply(self, visit: Visit, value: str) -> None:
        """`value` is what the browser sent: a field's text, "true" or "false", a `data-value` or a clicked node."""


def handle(visit: Visit, events: Mapping[str, Event], key: str, value: str) -> None:
    """Apply what the browser sent under `key`, given the events of the frame that it shows.

    A key that is neither an event nor a control is of something that has gone from the page, and does nothing.
    """
    try:
        if key in events:
            events[key].apply(visit, value)
        elif is_control(key) and (key in visit.controls or len(visit.controls) < MOST_CONTROLS):
            visit.set_controls({key: value})
    except Refusal as refusal:
        visit.notice = str(refusal)
    except ValueError:  # a number field left empty
        pass


@dataclass(frozen=True)
class Nothing(Event):
    def apply(self, visit: Visit, value: str) -> None:
        pass


@dataclass(frozen=True)
class Rerun(Event):
    """Run the whole page again, with the widgets under its stage."""

    def apply(self, visit: Visit, value: str) -> None:
        visit.changed = True


@dataclass(frozen=True)
class InTurn(Event):
    """Several events, each with the same value."""

    events: tuple[Event, ...]

    def apply(self, visit: Visit, value: str) -> None:
        for event in self.events:
            event.apply(visit, value)


@dataclass(frozen=True)
class SetControls(Event):
    """Set these controls. None puts one back at its default."""

    controls: Mapping[str, str | None]

    def apply(self, visit: Visit, value: str) -> None:
        visit.set_controls(self.controls)


@dataclass(frozen=True)
class Open(Event):
    """Go to a page, or to one of its tabs, with these controls set."""

    page: str
    tab: str = ""
    controls: Mapping[str, str | None] = field(default_factory=dict)

    def apply(self, visit: Visit, value: str) -> None:
        if self.tab:
            visit.set_controls({f"{self.page}.tab": self.tab})
        visit.set_controls(self.controls)
        if self.page == visit.page:
            visit.changed = True
        else:
            visit.open(self.page)


@dataclass(frozen=True)
class OpenTab(Event):
    """The value is the tab's key."""

    page: str

    def apply(self, visit: Visit, value: str) -> None:
        spec = page_named(self.page)
        before = spec.tab(spec.asked_tab(visit.controls))
        visit.set_controls({spec.tab_key: value})
        if before.widgets or spec.tab(value).widgets:  # they are outside the stage
            visit.changed = True


@dataclass(frozen=True)
class Change(Event):
    """Change these settings, perhaps on another graph of the gallery."""

    settings: Mapping[str, Any]
    graph: str | None = None
    play: bool = False

    def apply(self, visit: Visit, value: str) -> None:
        done = visit.use_graph(self.graph, **self.settings) if self.graph else visit.change(**self.settings)
        if done and self.play:
            visit.playhead.playing = True


@dataclass(frozen=True)
class SelectNode(Event):
    """The value is the node's number in the graph that is shown."""

    def apply(self, visit: Visit, value: str) -> None:
        visit.node = max(0, int(value))


@dataclass(frozen=True)
class ShowMember(Event):
    """The value is the number of a graph of the collection."""

    def apply(self, visit: Visit, value: str) -> None:
        count = (visit.applied_to or visit.graph).num_graphs
        visit.show_member(min(max(int(value), 0), count - 1))


@dataclass(frozen=True)
class Tell(Event):
    """Add a sentence to the notice, unless it is there already."""

    sentence: str

    def apply(self, visit: Visit, value: str) -> None:
        if self.sentence not in visit.notice:
            visit.tell(self.sentence)
