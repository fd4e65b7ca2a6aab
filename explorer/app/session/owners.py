"""Each piece of a visit's state has one owner, and goes when its owner goes.

A page keeps what it must remember in a dataclass that names its owner:

    @dataclass
    class Shuffles(State):
        owner = Owner.GRAPH
        count: int = 0

    visit.kept(Shuffles).count += 1

Controls travel in links as text, and may arrive before their page is loaded. So their owners are listed here.
"""

import copy
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import ClassVar, Self


class Owner(Enum):
    VISITOR = auto()  # stays while the tab is open; a `State` also stays when the tab opens another link
    GRAPH = auto()  # goes with the graph, but not with an edit of it
    NODES = auto()  # holds node numbers: goes whenever those come to mean other nodes
    MODEL = auto()  # names layers or heads: goes with the graph, and with any of MODEL_SHAPE
    PAGE = auto()  # goes when the visitor leaves the page


MODEL_SHAPE = ("layer", "depth", "heads")
GRAPH_SETTINGS = ("augment",)  # chosen for one graph; the other settings follow the visitor

CONTROLS = {  # by key or pattern. A control that is not listed belongs to the graph.
    Owner.VISITOR: (
        *("lesson", "lesson.*", "beside"),
        *("tab", "*.tab", "*-tab", "*.view", "*-view", "inside"),  # which tab of a page is open
        *("attention-order", "attention-stage", "smooth.case", "smooth.show", "smooth.zoom", "since", "term", "amount"),
        *("compare.*", "sweep.*"),
        *("toy.*", "tiny-*", "tiny.*", "left", "right"),  # the worked examples use no graph of the visitor's
    ),
    Owner.NODES: ("partner", "neighbour", "reach.other", "reach.edits"),
    Owner.MODEL: (
        *("*.layer", "attention-layer", "reach.hops", "pool.level", "part", "matrices"),
        *("attention-off", "attention-even", "attention-head", "flow-head"),
    ),
    Owner.PAGE: ("layer",),
}


def owner_of(control: str) -> Owner:
    listed = (owner for owner, patterns in CONTROLS.items() for pattern in patterns if fnmatchcase(control, pattern))
    return next(listed, Owner.GRAPH)


@dataclass
class State:
    """Something that a page remembers. Every field needs a default."""

    owner: ClassVar[Owner]

    def copy(self) -> Self:
        """For a second tab, whose changes must not reach the first. Override it if the fields nest deeper."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        containers = {name: copy.copy(value) for name, value in values.items() if isinstance(value, dict | list | set)}
        return replace(self, **containers)
