"""The same weights on a graph with edges cut and nodes blanked. Added features, such as degree, stay as they were."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy.special import softmax

from explorer.analysis.receptive_field.influence import outputs_name
from explorer.analysis.view import CPU, ModelView
from explorer.memo import memo
from explorer.nn.probe import Probe
from explorer.nn.sparse import SparseMatrix
from explorer.training.batches import tensor
from explorer.training.tasks.edge import EdgeTask

NOISE = 1e-6


@dataclass(frozen=True)
class Outcome:
    nodes: np.ndarray  # [N, d]: the shown graph's node outputs
    scores: np.ndarray  # [items, scores]: of its nodes, of the pairs among them, or of the graph itself
    items: np.ndarray  # [items]: their numbers among the task's
    test: float | None  # the task's test score, where its items are nodes or pairs


@memo(4)
def outcome(view: ModelView, cut: tuple[int, ...] = (), blank: tuple[int, ...] = ()) -> Outcome:
    """The model's outputs without the `cut` edges of `view.graph`, and with zero features for the `blank` nodes."""
    task, graph = view.task, view.graph
    alone = view.experiment.level == "graph"
    batch, first = (view.batch, 0) if alone else (view.whole(), int(task.graph.starts[view.member]))
    last = first + graph.num_nodes
    keep = torch.ones(len(batch.wiring.weight), dtype=torch.bool, device=CPU)
    keep[(batch.wiring.target >= first) & (batch.wiring.target < last)] = tensor(~np.isin(graph.arcs[1], cut), CPU)
    scale = torch.ones(batch.x.shape[0], device=CPU)
    scale[[first + node for node in blank]] = 0
    x = batch.x
    x = SparseMatrix(x.pattern, x.values * scale[x.pattern.row]) if isinstance(x, SparseMatrix) else x * scale[:, None]
    probe = Probe(readable=False, keep=lambda name: name == outputs_name(view))
    with view.network() as model, torch.no_grad():
        scores = model(replace(batch, x=x, wiring=batch.wiring.select(keep)), probe)
        if isinstance(task, EdgeTask):
            scores = task.scores(model, scores, task.asked)
    nodes = probe.trace[outputs_name(view)].numpy()[first:last]
    if alone:
        return Outcome(nodes, scores.numpy(), np.array([view.member]), None)
    where = task.own[task.pairs[0]] if isinstance(task, EdgeTask) else np.arange(len(scores))
    items = np.flatnonzero((where >= first) & (where < last) & np.isin(where, task.own))
    test = task.scorer(scores).get("test") if hasattr(task, "scorer") else None
    return Outcome(nodes, scores.numpy()[items], items, None if test is None else float(test))


@dataclass(frozen=True)
class Change:
    before: Outcome
    after: Outcome
    classes: bool  # the scores are of classes, not a number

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


def change(view: ModelView, cut: tuple[int, ...], blank: tuple[int, ...]) -> Change:
    return Change(outcome(view), outcome(view, cut, blank), view.experiment.target == "class")
