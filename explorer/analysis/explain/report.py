"""What the page asks for, as plain results that a worker can send back."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.answer import Answer
from explorer.analysis.explain.explanation import Explanation
from explorer.analysis.explain.flip import Flip, find_flip
from explorer.analysis.explain.methods import METHODS
from explorer.analysis.explain.planted import Recovery, mean_recovery, motif_nodes, recovery
from explorer.analysis.explain.removal import Removal, mean_removal, removal
from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.graphs.graph import Role
from explorer.memo import memo

SURVEYED = 8  # predictions


@dataclass(frozen=True, eq=False)
class Report:
    """One prediction, by every method."""

    item: int
    answer: Answer
    edges: np.ndarray  # [E] of the graph that holds the item
    complete: bool  # otherwise only the nearest edges were tried
    weights: dict[str, np.ndarray]  # [E], for each method that applies
    why_not: dict[str, str]  # for each that does not
    features: np.ndarray | None  # [F]


@dataclass(frozen=True, eq=False)
class Check:
    """Whether the explanations of some predictions are true."""

    count: int  # of predictions that had edges to remove
    removal: Removal | None
    recovery: Recovery | None  # where the true explanation is known


@memo(2)
def report(view: ModelView, item: int) -> Report:
    explanation = _explanation(view, item)
    weights, why_not = _weigh(explanation, tuple(METHODS))
    complete = not explanation.reruns or explanation.local.complete
    return Report(item, explanation.answer, explanation.edges, complete, weights, why_not, explanation.features())


@memo(3)
def check(view: ModelView, items: tuple[int, ...], methods: tuple[str, ...] = tuple(METHODS)) -> Check:
    """The mean over these predictions, for those of the methods that apply."""
    removals, recoveries = [], []
    for item in items:
        explanation = _explanation(view, item)
        if len(explanation.edges) < 2:
            continue
        weights, _ = _weigh(explanation, methods)
        removals.append(removal(explanation.local, weights))
        if found := recovery(explanation, [METHODS[name] for name in weights]):
            recoveries.append(found)
    return Check(
        len(removals), mean_removal(removals) if removals else None, mean_recovery(recoveries) if recoveries else None
    )


def flip(view: ModelView, item: int) -> tuple[Answer, np.ndarray, Flip]:
    """The answer, the edges that were tried, and what removing some of them does."""
    explanation = _explanation(view, item)
    return explanation.answer, explanation.edges, find_flip(explanation.local, far_for(view))


def far_for(view: ModelView) -> float:
    """How far a number must move to count as changed: one standard deviation of the labels."""
    labels = view.task.labels
    if labels is None or labels.classes:
        return 1.0
    return float(labels.values[labels.known].std()) or 1.0


def surveyed(view: ModelView) -> tuple[int, ...]:
    """The same few predictions at every epoch: held-out ones, and where something is planted, those at it."""
    roles = view.task.roles
    items = motif_nodes(view.task)
    if not len(items):
        items = np.flatnonzero(roles == (Role.TEST if Role.TEST in roles else roles.max()))
    return tuple(np.sort(np.random.default_rng(0).permutation(items)[:SURVEYED]).tolist())


@memo(2)
def _explanation(view: ModelView, item: int) -> Explanation:
    return Explanation(view, item)


def _weigh(explanation: Explanation, methods: tuple[str, ...]) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    weights, why_not = {}, {}
    for name in methods:
        try:
            weights[name] = explanation.weights(METHODS[name])
        except Refusal as refusal:
            why_not[name] = str(refusal)
    return weights, why_not
