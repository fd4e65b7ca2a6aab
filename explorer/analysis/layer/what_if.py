"""Change one thing about a node's neighbourhood, run the model again, and see what moves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from explorer.analysis.layer.steps import has_steps, steps_of
from explorer.analysis.view import ModelView
from explorer.inspection.inside import Replayable
from explorer.inspection.seam import Edits, Inputs, Offer
from explorer.memo import memo

ROUNDING = 1e-4  # of a vector's length: a float32 sum in another order differs by less


@dataclass(frozen=True)
class Response:
    """What the model gives in one pass."""

    vector: np.ndarray  # the node's, after the layer
    answer: np.ndarray | None  # the probability of each class, or one number; None if the model predicts neither


@dataclass(frozen=True)
class Question:
    """About `node` after layer `number`. Where the task scores pairs, the answer is for `other` and `node`."""

    view: ModelView
    number: int
    node: int
    other: int

    @property
    def classes(self) -> tuple[str, ...]:
        """What the answer's entries are called; none for a number."""
        view = self.view
        if view.experiment.task_spec.finds_clusters and has_steps(view):
            return tuple(f"cluster {k + 1}" for k in range(view.settings.clusters))
        return view.task.labels.classes if view.task.labels else ()

    def as_it_is(self) -> Response:
        return self._run(self.view.inputs)

    def adding(self, neighbour: int, feature: int, amount: float) -> Response:
        x = self.view.graph.x
        change = sparse.csr_array(([amount], ([neighbour], [feature])), shape=x.shape, dtype=np.float32)
        return self._run(replace(self.view.inputs, x=x + change))

    def without(self, neighbour: int) -> Response:
        """With the neighbour's edges to the node cut."""
        return self._run(replace(self.view.inputs, cut=self._edges_from(neighbour).tolist()))

    def shuffled(self, seed: int) -> tuple[np.ndarray, Response]:
        """The sources in another order, and the response when the layer gets their messages in that order."""
        view = self.view
        assert isinstance(view.model, Replayable)
        count = len(steps_of(view, self.number, self.node).sources)
        order = np.random.default_rng(seed).permutation(count)
        if (order == np.arange(count)).all():
            order = np.roll(order, 1)
        steps = view.model.replay(view.inputs, self.number, self.node, order)

        def with_new_row(h: Any) -> Any:
            changed = h.clone()
            changed[self.node] = h.new_tensor(steps.recorded["combined"])
            return changed

        return steps.sources, self._run(view.inputs, {f"layers.{self.number}.combined": with_new_row})

    def _edges_from(self, neighbour: int) -> np.ndarray:
        (source, target), edge = self.view.graph.arcs
        return edge[(source == neighbour) & (target == self.node)]

    def _run(self, inputs: Inputs, edits: "Edits | None" = None) -> Response:
        view = self.view
        name = f"layers.{self.number}.output"
        unchanged = inputs is view.inputs and not edits
        trace = view.trace if unchanged else view.model.trace(inputs, [name, "nodes"], edits)
        scores = self._scores(inputs, edits, trace.get("nodes"))
        if scores is not None and self.classes:
            scores = softmax(scores.astype(np.float64))
        return Response(trace[name][self.node].copy(), None if scores is None else scores.copy())

    def _scores(self, inputs: Inputs, edits: "Edits | None", nodes: Any) -> np.ndarray | None:
        view = self.view
        model = view.model
        if view.experiment.level == "edge":
            if not view.info.offers(Offer.PAIRS):
                return None
            if edits and isinstance(model, Replayable):
                return model.score_embeddings(nodes, *self._pair())[0]
            return model.score_pairs(*self._pair(), inputs)[0]
        if view.experiment.level == "graph":
            return model.predict(inputs, edits)[0]
        if has_steps(view):  # its rows for the nodes are the scores themselves, also for a virtual node
            return nodes[self.node]
        return None if view.task.labels is None else model.predict(inputs, edits)[self.node]

    def _pair(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The pair from `other` to the node. A typed link is asked about the relation that joins them."""
        pair = np.array([[self.other], [self.node]])
        given = self.view.task.original.relations
        seen = self.view.graph.relations
        if getattr(self.view.task, "kinds", None) is None or given is None or seen is None:
            return pair, None
        inverse, relation = divmod(min(seen.values[self._edges_from(self.other)], default=0), len(given.classes))
        return pair[::-1] if inverse else pair, np.array([relation])


@dataclass(frozen=True)
class Trials:
    """The model as it is, and under each change that applies."""

    now: Response
    changed: Response
    removed: Response | None = None
    shuffled: Response | None = None
    order: np.ndarray | None = None  # the sources, as shuffled
    alike: bool = False  # every message is the same, so no order differs from another


@memo(16)
def trials(view: ModelView, number: int, node: int, other: int, change: tuple[int, int, float], seed: int) -> Trials:
    """`change` is a node, one of its features, and how much to add. That node is also the one removed."""
    question = Question(view, number, node, other)
    found = Trials(question.as_it_is(), question.adding(*change))
    if change[0] != node and view.info.offers(Offer.CUTS):
        found = replace(found, removed=question.without(change[0]))
    if has_steps(view) and len((steps := steps_of(view, number, node)).sources) > 1:
        order, shuffled = question.shuffled(seed)
        inputs = [steps.vectors] if steps.edge_features is None else [steps.vectors, steps.edge_features]
        alike = not any((rows[1:] != rows[:-1]).sum() for rows in inputs)
        found = replace(found, shuffled=shuffled, order=order, alike=alike)
    return found


def movement(before: np.ndarray, after: np.ndarray) -> float:
    """The distance between two vectors, or 0 where it is only rounding."""
    distance = float(np.linalg.norm(after.astype(np.float64) - before))
    return distance if distance > ROUNDING * np.linalg.norm(before.astype(np.float64)) + 1e-9 else 0.0
