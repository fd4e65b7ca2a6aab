"""Where the true explanation is known, how well each method finds it, beside two baselines."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.explanation import Explanation
from explorer.analysis.explain.methods import Method
from explorer.graphs.graph import Role
from explorer.training.tasks import Task


@dataclass(frozen=True)
class Recovery:
    """AUCs: the chance that a planted edge is ranked above another edge of the receptive field."""

    trained: dict[str, float]  # by method
    random_weights: dict[str, float]  # the same method on a model that has learnt nothing
    nearest: float  # nearest edges first, which needs no model


def recovery(explanation: Explanation, methods: list[Method]) -> Recovery | None:
    """None unless the prediction is made at a planted edge, and has other edges too."""
    region, edges = explanation.region, explanation.edges
    if region.graph.planted_edges is None:
        return None
    planted, distance = region.graph.planted_edges[edges], region.edge_distance[edges]
    if planted.all() or not planted[distance == 1].any():
        return None

    def auc(weights: np.ndarray) -> float:
        """Not scikit-learn's: importing that draws from `random`, which an own model's training may be using."""
        weights = np.nan_to_num(weights)
        others = np.sort(weights[~planted])
        beaten = np.searchsorted(others, weights[planted], "left") + np.searchsorted(others, weights[planted], "right")
        return float(beaten.mean() / (2 * len(others)))

    return Recovery(
        {method.name: auc(explanation.weights(method)) for method in methods},
        {method.name: auc(explanation.weights_if_random(method)) for method in methods if method.weigh},
        auc(-distance),
    )


def mean_recovery(each: list[Recovery]) -> Recovery:
    def means(rows: list[dict[str, float]]) -> dict[str, float]:
        return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}

    nearest = float(np.mean([one.nearest for one in each]))
    return Recovery(means([one.trained for one in each]), means([one.random_weights for one in each]), nearest)


def motif_nodes(task: Task) -> np.ndarray:
    """The test nodes that a planted edge leads to. None where nothing is planted, or the items are not nodes."""
    graph = task.graph
    if graph.planted_edges is None or task.experiment.level != "node":
        return np.zeros(0, dtype=np.int64)
    (_, target), edge = graph.arcs
    return np.intersect1d(target[graph.planted_edges[edge]], np.flatnonzero(task.roles == Role.TEST))
