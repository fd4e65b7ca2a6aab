"""What a click on the Attention page does."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from explorer.analysis.attention.showcase import Showcase
from explorer.analysis.attention.weights import Head
from explorer.app.lenses.attention import PAGE
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit

LAYER = "attention-layer"
HEAD = "attention-head"
LISTED_UP_TO = 8  # a link lists the exceptions to "all" once that saves more heads than this


def name_of(head: Head) -> str:
    return "{}.{}".format(*head)


def head_controls(name: str) -> dict[str, str]:
    """The pickers' values for the head with this name, such as "2.1"."""
    layer, _, head = name.partition(".")
    return {LAYER: layer, HEAD: head}


def heads_in(text: str, heads: Iterable[Head]) -> frozenset[Head]:
    """A link lists heads, as in "1.2,2.1". After "all", it lists the exceptions."""
    names = set(text.split(","))
    return frozenset(head for head in heads if (name_of(head) in names) != ("all" in names))


def text_of(chosen: frozenset[Head], heads: Iterable[Head]) -> str | None:
    others = set(heads) - chosen
    if not others or len(chosen) > len(others) + LISTED_UP_TO:
        return ",".join(["all", *map(name_of, sorted(others))])
    return ",".join(map(name_of, sorted(chosen))) or None


@dataclass(frozen=True)
class PickHead(Event):
    """The value is the head's name. All layers has no room to enlarge it, so it gives way to the first tab."""

    def apply(self, visit: Visit, value: str) -> None:
        visit.set_controls(head_controls(value))
        if PAGE.asked_tab(visit.controls) == "layers":
            visit.set_controls({PAGE.tab_key: None})


@dataclass(frozen=True)
class Switch(Event):
    """The tick box "On" or "Even" of these heads."""

    way: str  # "off" or "even"
    chosen: frozenset[Head]
    heads: tuple[Head, ...]  # all that the model has

    def apply(self, visit: Visit, value: str) -> None:
        key = f"attention-{self.way}"
        now = heads_in(visit.controls.get(key, ""), self.heads)
        applies = (value == "true") == (self.way == "even")
        visit.set_controls({key: text_of(now | self.chosen if applies else now - self.chosen, self.heads)})


@dataclass
class ScoringAsked(State):
    """The slow scoring of heads that the visitor has clicked for."""

    owner = Owner.MODEL
    about: tuple[Any, ...] = ()


@dataclass(frozen=True)
class AskForScores(Event):
    about: tuple[Any, ...]

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(ScoringAsked).about = self.about


@dataclass(frozen=True)
class OpenShowcase(Event):
    """Play it as it was measured, whatever the visitor had set. If its graph cannot be had, nothing changes."""

    showcase: Showcase

    def apply(self, visit: Visit, value: str) -> None:
        if visit.use_graph(self.showcase.graph):
            visit.playhead.playing = visit.use_preset(None, **self.showcase.settings)
