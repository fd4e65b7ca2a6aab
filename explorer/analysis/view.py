"""A run at one epoch: the model with that epoch's weights, in eval mode, on the CPU."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse

from explorer.graphs.graph import Graph
from explorer.graphs.splits import Split
from explorer.memo import memo
from explorer.nn.probe import SILENT, Edits, Probe
from explorer.nn.wiring import Batch
from explorer.training.batches import batch_of
from explorer.training.devices import RandomState
from explorer.training.run import Metrics, Run
from explorer.training.tasks import TASKS

CPU = torch.device("cpu")
Trace = dict[str, np.ndarray]


@dataclass(eq=False, repr=False)
class AppliedRun(Run):
    """Another run's weights and curves, with a graph that it never saw. See `transfer`."""

    split: Split | None = None


class _Replica:
    """One copy of a run's task and model, which its views take turns to load their weights into."""

    def __init__(self, run: Run) -> None:
        split = run.split if isinstance(run, AppliedRun) else None
        self.task = TASKS[run.experiment.task](run.graph, run.experiment, CPU, split)
        with RandomState(run.experiment.seed, CPU).active():
            self.model = self.task.build().eval().requires_grad_(False)
        self.lock = threading.RLock()
        self.loaded: np.ndarray | None = None

    @memo()
    def member(self, index: int) -> tuple[Graph, Batch]:
        graph = self.task.graph.member(index)
        return graph, self.task.batch if graph is self.task.graph else batch_of(graph, CPU)


@memo(1)
def _replica(run: Run) -> _Replica:
    return _Replica(run)


class View:
    """Views are shared between visitors: read them, and never change what they return.

    `graph`, `batch` and `trace` are of one graph, the `member` of a collection, as the model sees it.
    `outputs` and `evaluate` are of all the task's items.
    """

    def __init__(self, run: Run, epoch: int, member: int) -> None:
        self.run, self.experiment, self.epoch, self.member = run, run.experiment, epoch, member
        self._weights, self._replica = run.snapshots[epoch], _replica(run)
        self.task = self._replica.task
        self.graph, self.batch = self._replica.member(member)

    @cached_property
    def metrics(self) -> Metrics:
        """On a graph that the weights are applied to there are only `test` scores, and none if it has no labels."""
        if not isinstance(self.run, AppliedRun):
            return self.run.metrics[self.epoch]
        return self._scores(SILENT)

    @contextmanager
    def model(self) -> Iterator[Any]:
        """The model, for as long as the block lasts. Do not change its weights, or keep it afterwards."""
        replica = self._replica
        with replica.lock:
            if replica.loaded is not self._weights:
                replica.model.load(torch.tensor(self._weights, device=CPU))
                replica.loaded = self._weights
            yield replica.model

    def forward(
        self,
        edits: Edits | None = None,
        batch: Batch | None = None,
        keep: Callable[[str], bool] = Probe.keep,
        readable: bool = True,
    ) -> Trace:
        """One recorded pass, perhaps with values replaced or on other input. `Probe` lists the names."""
        probe = Probe(readable, edits or {}, keep)
        with self.model() as model, torch.no_grad():
            model(batch or self.batch, probe)
        return {name: value.numpy() for name, value in probe.trace.items()}

    def evaluate(self, edits: Edits) -> Metrics:
        """The scores on every split with these values replaced."""
        return self._scores(Probe(edits=edits, keep=lambda name: False))

    def _scores(self, probe: Probe) -> Metrics:
        with self.model() as model, torch.no_grad():
            metrics = self.task.evaluate(model, probe)
        return {name: float(value) for name, value in metrics.items()}

    @cached_property
    def trace(self) -> Trace:
        """Each layer's output, the model's, and DiffPool's levels."""
        return self.forward(keep=lambda name: not name.endswith(("combined", "norm", "activation")), readable=False)

    @cached_property
    def outputs(self) -> np.ndarray:
        """[items, scores]: for nodes, for `task.pairs`, or for graphs."""
        if self.experiment.level == "node" and self.run.graph.num_graphs == 1:
            return self.trace["output"]
        with self.model() as model, torch.no_grad():
            return self.task.outputs(model).numpy()

    @property
    def node_outputs(self) -> np.ndarray:
        """[N, d], whatever the task: each node's scores, or its final embedding where nodes get no scores."""
        return self.trace["embedding" if self.experiment.level == "graph" else "output"]

    def embedding(self, layer: int) -> np.ndarray | sparse.csr_array:
        """[N, F] after this layer. Layer 0 is the input, which may be sparse."""
        return self.trace[f"layers.{layer}.output"] if layer else self.graph.x

    def whole(self) -> Batch:
        """Every graph of the collection as one input."""
        return self.task.batch

    def all_embeddings(self) -> list[np.ndarray | sparse.csr_array]:
        """Layers 0 to L, for every node of the collection that is not virtual."""
        trace = self.forward(batch=self.whole(), keep=lambda name: name.endswith(".output"), readable=False)
        return [h[self.task.own] for h in (self.task.graph.x, *trace.values())]


@memo(6)
def view_of(run: Run, epoch: int, member: int = 0) -> View:
    return View(run, epoch, member)
