"""How good the answers are, and where on the graph each one sits."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.predictions import Predictions
from explorer.analysis.scene import MOST_EDGES, Scene
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Role
from explorer.memo import memo
from explorer.training.tasks import Task
from explorer.training.tasks.edge import EdgeTask

MOST_POINTS = 200  # of a ROC curve


@dataclass(frozen=True)
class Placed:
    """The task's items that a scene shows. Where the item is the graph, every node stands for it."""

    items: np.ndarray  # [n]
    at: np.ndarray  # [n] drawn nodes, or [2, n] for pairs

    def __getitem__(self, chosen: np.ndarray) -> "Placed":
        return Placed(self.items[chosen], self.at[..., chosen])


def placed(view: ModelView, scene: Scene) -> Placed:
    if isinstance(view.task, EdgeTask):
        return _pairs(view.task, scene, view.member)
    at = np.arange(len(scene.nodes))
    if view.experiment.level == "graph":
        return Placed(np.full(len(at), view.member), at)
    return Placed(view.task.graph.starts[view.member] + scene.nodes, at)


@memo(2)
def _pairs(task: EdgeTask, scene: Scene, member: int) -> Placed:
    first, last = task.original.starts[member : member + 2]
    items = np.flatnonzero((task.pairs[0] >= first) & (task.pairs[0] < last))
    at = scene.local(task.pairs[:, items] - first)
    drawn = np.flatnonzero((at >= 0).all(axis=0))
    return Placed(items, at)[drawn[:: 1 + len(drawn) // (2 * MOST_EDGES)]]


def whereabouts(task: Task, item: int) -> tuple[int, list[int]]:
    """The graph of the collection that an item is in, and its nodes there: none, one or two."""
    if task.experiment.level == "graph":
        return item, []
    graph, nodes = (
        (task.original, task.pairs[:, item]) if isinstance(task, EdgeTask) else (task.graph, np.array([item]))
    )
    member = int(np.searchsorted(graph.starts, nodes[0], side="right")) - 1
    return member, (nodes - graph.starts[member]).tolist()


def confusion(answers: Predictions, role: Role) -> np.ndarray:
    """[true class, predicted class] counts."""
    assert answers.truth is not None
    count = len(answers.truth.classes)
    chosen = answers.roles == role
    cells = answers.truth.values[chosen] * count + answers.predicted.values[chosen]
    return np.bincount(cells, minlength=count**2).reshape(count, count)


@dataclass(frozen=True)
class Roc:
    """One class against the rest."""

    label: int
    false: np.ndarray
    true: np.ndarray
    area: float


def roc_curves(answers: Predictions, role: Role, most: int = 10) -> list[Roc]:
    """One curve for two classes, else one for each of the first classes that this split has and does not only have."""
    assert answers.truth is not None
    chosen = answers.roles == role
    count = len(answers.truth.classes)
    truth = answers.truth.values[chosen]
    curves = []
    scores = answers.probabilities[chosen] if count != 2 else np.diff(answers.scores[chosen]) * [-1, 1]
    for label in [1] if count == 2 else range(min(count, most)):
        if 0 < (truth == label).sum() < len(truth):
            order = np.argsort(-scores[:, label])
            steps = np.append(np.flatnonzero(np.diff(scores[order, label])), len(order) - 1)
            hits = np.cumsum(truth[order] == label)[steps]
            false, true = (np.append(0, found / found[-1]) for found in (steps + 1 - hits, hits))
            kept = np.unique(np.linspace(0, len(true) - 1, MOST_POINTS).round().astype(int))
            curves.append(Roc(label, false[kept], true[kept], float(np.trapezoid(true, false))))
    return curves


def worst(answers: Predictions, among: np.ndarray) -> np.ndarray:
    """The items of this mask, highest loss first."""
    items = np.flatnonzero(among)
    return items[np.argsort(-answers.losses[items], kind="stable")]


def beaten(answers: Predictions, links: np.ndarray) -> np.ndarray:
    """The share of the last split's non-edges that each of these outscores. Its mean over that split is the AUC."""
    assert answers.truth is not None
    others = np.sort(answers.scores[(answers.roles == answers.roles.max()) & (answers.truth.values == 0), 1])
    below, not_above = (np.searchsorted(others, answers.scores[links, 1], side) for side in ("left", "right"))
    return (below + not_above) / (2 * len(others))
