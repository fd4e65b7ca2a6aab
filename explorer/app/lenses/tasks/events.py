"""What a click on the Tasks page does."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.tasks.results import whereabouts
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.training.tasks import Task


@dataclass(frozen=True)
class SetSetting(Event):
    key: str
    percent: bool = False

    def apply(self, visit: Visit, value: str) -> None:
        visit.change(**{self.key: float(value) / 100 if self.percent else value})


@dataclass(frozen=True)
class ShowNode(Event):
    """The value is a node's number in the whole collection."""

    def apply(self, visit: Visit, value: str) -> None:
        graph = visit.applied_to or visit.graph
        member = int(np.searchsorted(graph.starts, int(value), side="right")) - 1
        if 0 <= member < graph.num_graphs:
            visit.show_member(member)
            visit.node = int(value) - int(graph.starts[member])


@dataclass(frozen=True)
class ShowItem(Event):
    """The value is the number of one of the task's graphs, nodes or pairs."""

    task: Task

    def apply(self, visit: Visit, value: str) -> None:
        if not 0 <= int(value) < len(self.task.roles):
            return
        member, nodes = whereabouts(self.task, int(value))
        visit.show_member(member)
        visit.node = nodes[0] if nodes else None
        if len(nodes) == 2:
            visit.set_controls({"partner": str(nodes[1])})


@dataclass(frozen=True)
class PickCell(Event):
    """The value is a cell of the confusion matrix. A second click on it lets it go."""

    def apply(self, visit: Visit, value: str) -> None:
        visit.set_controls({"cell": None if value == visit.controls.get("cell") else value})


@dataclass(frozen=True)
class ChoosePartner(Event):
    """The value is the second node of the pair."""

    def apply(self, visit: Visit, value: str) -> None:
        visit.set_controls({"partner": value})


@dataclass(frozen=True)
class ShowPair(Event):
    """The value is two nodes, with a space between them."""

    def apply(self, visit: Visit, value: str) -> None:
        u, v = map(int, value.split())
        visit.node = max(u, 0)
        visit.set_controls({"partner": str(v)})
