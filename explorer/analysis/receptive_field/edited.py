"""The same weights on a graph with edges cut and nodes blanked. Added features, such as degree, stay as they were."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from explorer.analysis.view import ModelView
from explorer.inspection.seam import WHOLE, Inputs, Offer, scored
from explorer.memo import memo
from explorer.training.tasks.edge import EdgeTask

NOISE = 1e-6


@dataclass(frozen=True)
class Outputs:
    nodes: np.ndarray  # [N, d]: the shown graph's node outputs
    scores: np.ndarray  # [items, scores]: of its nodes, of the pairs among them, or of the graph itself
    items: np.ndarray  # [items]: their numbers among the task's
    test: float | None  # the task's test score, where its items are nodes or pairs


@memo(16)
def outputs(view: ModelView, cut: tuple[int, ...] = (), blank: tuple[int, ...] = ()) -> Outputs:
    """The model's outputs without the `cut` edges of `view.graph`, and with zero features for the `blank` nodes."""
    task = view.task
    model = view.model
    if view.experiment.level == "graph":
        inputs = _edited(view.inputs, view.graph.x, cut, blank)
        return Outputs(model.trace(inputs, ["nodes"])["nodes"], model.predict(inputs), np.array([view.member]), None)

    # The test score is of the whole collection, so the edits are renumbered as its nodes and edges.
    first, last = task.graph.starts[view.member : view.member + 2]
    edges = np.flatnonzero((task.graph.edges[0] >= first) & (task.graph.edges[0] < last))
    inputs = _edited(WHOLE, task.graph.x, tuple(edges[list(cut)]), tuple(first + node for node in blank))
    scores = model.predict(inputs) if predicts(view) else model.trace(inputs, ["nodes"])["nodes"]
    where = task.own[task.pairs[0]] if isinstance(task, EdgeTask) else np.arange(len(scores))
    items = np.flatnonzero((where >= first) & (where < last) & np.isin(where, task.own))
    nodes = model.trace(inputs, ["nodes"])["nodes"] if isinstance(task, EdgeTask) else scores
    return Outputs(nodes[first:last], scores[items], items, scored(task, scores).get("test"))


def _edited(inputs: Inputs, x: np.ndarray | sparse.csr_array, cut: tuple[int, ...], blank: tuple[int, ...]) -> Inputs:
    if not blank:
        return replace(inputs, cut=cut)
    kept = np.ones(x.shape[0], dtype=np.float32)
    kept[list(blank)] = 0
    return replace(inputs, cut=cut, x=sparse.diags_array(kept, format="csr") @ x)


@dataclass(frozen=True)
class Change:
    before: Outputs
    after: Outputs
    classes: bool  # the scores are of classes or clusters, and not a number or an embedding

    @cached_property
    def moved(self) -> np.ndarray:
        """[N]: how far each node's output moved, as a share of the usual length of one."""
        before, after = self.before.nodes.astype(np.float64), self.after.nodes
        moved = np.linalg.norm(after - before, axis=1) / (np.sqrt((before**2).sum(axis=1).mean()) or 1)
        return np.where(moved > NOISE, moved, 0)

    @cached_property
    def answers(self) -> np.ndarray:
        """[2, items], before and after: the class or number predicted."""
        scores = np.stack([self.before.scores, self.after.scores])
        return scores.argmax(axis=2) if self.classes else scores[..., 0]

    @cached_property
    def probabilities(self) -> np.ndarray:
        """[2, items, classes], before and after."""
        return softmax(np.stack([self.before.scores, self.after.scores]).astype(np.float64), axis=2)

    @cached_property
    def flipped(self) -> np.ndarray:
        """[items]: whether the predicted class is another."""
        return (self.answers[0] != self.answers[1]) & self.classes

    def most_changed(self, count: int) -> np.ndarray:
        """Positions among the items: changes of class first, then the largest shifts."""
        values = self.probabilities if self.classes else self.answers[..., None]
        shift = abs(values[1] - values[0]).max(axis=1)
        order = np.lexsort((-shift, ~self.flipped))[:count]
        return order[(shift[order] > NOISE) | self.flipped[order]]


@memo(16)
def change(view: ModelView, cut: tuple[int, ...], blank: tuple[int, ...]) -> Change:
    classes = predicts(view) and view.experiment.target == "class"
    return Change(outputs(view), outputs(view, cut, blank), classes)


def predicts(view: ModelView) -> bool:
    """Whether the outputs are answers. Without labels, somebody's own model gives only an embedding."""
    return view.task.labels is not None or view.info.offers(Offer.RETRAINING)
