"""Each piece of a visit's state has one owner, and goes when its owner goes.

A page keeps what it must remember in a dataclass that names its owner:

    @dataclass
    class Shuffles(State):
        owner = Owner.GRAPH
        count: int = 0

Drawing reads it with `context.state(Shuffles)`, and an event changes `visit.kept(Shuffles)`.
The owners of a page's controls are in its description.
"""

import copy
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from typing import ClassVar, Self


class Owner(Enum):
    VISITOR = auto()  # stays while the tab is open; a `State` also stays when the tab opens another link
    GRAPH = auto()  # goes with the graph, but not with an edit of it
    NODES = auto()  # holds node numbers: goes whenever those come to mean other nodes
    MODEL = auto()  # names layers or heads: goes with the graph, and with any of MODEL_SHAPE
    PAGE = auto()  # goes when the visitor leaves the page


MODEL_SHAPE = ("layer", "depth", "heads")
GRAPH_SETTINGS = ("augment",)  # chosen for one graph; the other settings follow the visitor


@dataclass
class State:
    """Something that a page remembers. Every field needs a default."""

    owner: ClassVar[Owner]

    def copy(self) -> Self:
        """For a second tab, whose changes must not reach the first. Override it if the fields nest deeper."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        containers = {name: copy.copy(value) for name, value in values.items() if isinstance(value, dict | list | set)}
        return replace(self, **containers)
