"""Change one thing about a node's neighbourhood, run the model again, and see what moves."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax
from torch import Tensor

from explorer.analysis.layer.steps import record, steps_of, trace_of
from explorer.analysis.view import CPU, ModelView
from explorer.nn.probe import Edits, Probe
from explorer.nn.wiring import Batch
from explorer.training.batches import features, tensor
from explorer.training.tasks.edge import EdgeTask

ROUNDING = 1e-4  # of a vector's length: a float32 sum in another order differs by less


@dataclass(frozen=True)
class Outcome:
    vector: np.ndarray  # the node's, after the layer
    answer: np.ndarray  # the probability of each class, or one number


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
        labels, experiment = self.view.task.labels, self.view.experiment
        if experiment.task_spec.finds_clusters:
            return tuple(f"cluster {k + 1}" for k in range(experiment.clusters))
        return labels.classes if labels else ()

    def as_it_is(self) -> Outcome:
        return self._read(trace_of(self.view, self.number))

    def adding(self, neighbour: int, feature: int, amount: float) -> Outcome:
        x, batch = self.view.graph.x, self.view.batch
        change = sparse.csr_array(([amount], ([neighbour], [feature])), shape=x.shape, dtype=np.float32)
        wiring = batch.wiring.select(batch.wiring.source >= 0)  # a copy, as it caches what it derives from features
        return self._run(replace(batch, x=features(x + change, CPU), wiring=wiring))

    def without(self, neighbour: int) -> Outcome:
        """With the neighbour's edges to the node cut."""
        wiring = self.view.batch.wiring
        cut = (wiring.source == neighbour) & (wiring.target == self.node)
        if not self.view.task.original.directed:
            cut |= (wiring.source == self.node) & (wiring.target == neighbour)
        return self._run(replace(self.view.batch, wiring=wiring.select(~cut)))

    def shuffled(self, seed: int) -> tuple[np.ndarray, Outcome]:
        """The sources in another order, and the outcome when the layer gets their messages in that order."""
        view, count = self.view, len(steps_of(self.view, self.number, self.node).sources)
        order = np.random.default_rng(seed).permutation(count)
        order = np.roll(order, 1) if (order == np.arange(count)).all() else order
        places: list[Tensor] = []

        def edges(index: Tensor) -> Tensor:
            place, mine = torch.arange(index.shape[1], device=CPU), index[1] == self.node
            place[mine] = place[mine][order]
            places.append(place)
            return index[:, place]

        edits = {"edges": edges} | dict.fromkeys(("weights", "relation"), lambda values: values[places[0]])
        with view.network() as model:
            steps = record(model, view.batch, self.number, self.node, trace_of(view, self.number), edits)
        row, at = tensor(steps.recorded["combined"], CPU), (tensor([self.node], CPU),)
        return steps.sources, self._run(view.batch, {f"layers.{self.number}.combined": lambda h: h.index_put(at, row)})

    def _run(self, batch: Batch, edits: Edits | None = None) -> Outcome:
        probe = Probe(False, edits or {}, lambda name: name in ("output", f"layers.{self.number}.output"))
        with self.view.network() as model, torch.no_grad():
            model(batch, probe)
        return self._read(probe.trace)

    def _read(self, trace: dict[str, Tensor]) -> Outcome:
        task, output = self.view.task, trace["output"]
        if isinstance(task, EdgeTask):
            with self.view.network() as model, torch.no_grad():
                scores = task.scores(model, output, self._pair(task))[0]
        else:
            scores = output[0 if task.experiment.level == "graph" else self.node]
        answer = softmax(scores.double().numpy()) if self.classes else scores.numpy()
        return Outcome(trace[f"layers.{self.number}.output"][self.node].numpy(), answer)

    def _pair(self, task: EdgeTask) -> tuple[Tensor, Tensor | None]:
        """The pair from `other` to the node. A typed link is asked about the relation that joins them."""
        pair, kind, wiring = [self.other, self.node], None, self.view.batch.wiring
        if task.kinds is not None and wiring.relation is not None and task.original.relations is not None:
            joining = wiring.relation[(wiring.source == self.other) & (wiring.target == self.node)].tolist()
            inverse, relation = divmod(min(joining, default=0), len(task.original.relations.classes))
            pair, kind = pair[::-1] if inverse else pair, tensor([relation], CPU)
        return tensor(pair, CPU)[:, None], kind


@dataclass(frozen=True)
class Trials:
    """The model as it is, and under each change that applies."""

    now: Outcome
    changed: Outcome
    removed: Outcome | None
    shuffled: Outcome | None
    order: np.ndarray  # the sources, as shuffled
    alike: bool  # every message is the same, so no order differs from another


def trials(view: ModelView, number: int, node: int, other: int, change: tuple[int, int, float], seed: int) -> Trials:
    """`change` is a node, one of its features, and how much to add. That node is also the one removed."""
    question, steps, neighbour = Question(view, number, node, other), steps_of(view, number, node), change[0]
    order, shuffled = question.shuffled(seed) if len(steps.sources) > 1 else (steps.sources, None)
    alike = shuffled is not None and not (steps.vectors[1:] != steps.vectors[:-1]).sum()
    removed = None if neighbour == node else question.without(neighbour)
    return Trials(question.as_it_is(), question.adding(*change), removed, shuffled, order, alike)


def movement(before: np.ndarray, after: np.ndarray) -> float:
    """The distance between two vectors, or 0 where it is only rounding."""
    distance = float(np.linalg.norm(after.astype(np.float64) - before))
    return distance if distance > ROUNDING * np.linalg.norm(before.astype(np.float64)) + 1e-9 else 0.0
