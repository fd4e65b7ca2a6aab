"""A run at one epoch: the model with that epoch's weights, in eval mode, on the CPU."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse

from explorer.graphs.graph import Graph
from explorer.memo import memo
from explorer.nn.probe import Edits, Probe
from explorer.nn.wiring import Batch
from explorer.training.batches import batch_of
from explorer.training.devices import RandomState
from explorer.training.run import Metrics, Run
from explorer.training.tasks import TASKS

CPU = torch.device("cpu")
Trace = dict[str, np.ndarray]


class _Replica:
    """One copy of a run's task and model, which its views take turns to load their weights into."""

    def __init__(self, run: Run) -> None:
        self.task = TASKS[run.experiment.task](run.graph, run.experiment, CPU)
        with RandomState(run.experiment.seed, CPU).active():
            self.model = self.task.build().eval().requires_grad_(False)
        self.lock = threading.RLock()
        self.loaded: np.ndarray | None = None

    @memo()
    def member(self, index: int) -> tuple[Graph, Batch]:
        graph = self.task.graph.member(index)
        return graph, batch_of(graph, CPU)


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
        self.metrics = run.metrics[epoch]
        self._weights, self._replica = run.snapshots[epoch], _replica(run)
        self.task = self._replica.task
        self.graph, self.batch = self._replica.member(member)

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
        with self.model() as model, torch.no_grad():
            metrics = self.task.evaluate(model, Probe(edits=edits, keep=lambda name: False))
        return {name: float(value) for name, value in metrics.items()}

    @cached_property
    def trace(self) -> Trace:
        """Each layer's output, the model's, and DiffPool's levels."""
        return self.forward(keep=lambda name: not name.endswith(("combined", "norm", "activation")), readable=False)

    @cached_property
    def outputs(self) -> np.ndarray:
        if self.experiment.task in ("node", "cluster") and self.run.graph.num_graphs == 1:
            return self.trace["output"]
        with self.model() as model, torch.no_grad():
            return self.task.outputs(model).numpy()

    def embedding(self, layer: int) -> np.ndarray | sparse.csr_array:
        """[N, F] after this layer. Layer 0 is the input, which may be sparse."""
        return self.trace[f"layers.{layer}.output"] if layer else self.graph.x

    def whole(self) -> Batch:
        """Every graph of the collection as one input."""
        return self.batch if self.graph is self.task.graph else batch_of(self.task.graph, CPU)

    def all_embeddings(self) -> list[np.ndarray | sparse.csr_array]:
        """Layers 0 to L, for every node of the collection."""
        trace = self.forward(batch=self.whole(), keep=lambda name: name.endswith(".output"), readable=False)
        return [self.task.graph.x, *trace.values()]


@memo(6)
def view_of(run: Run, epoch: int, member: int = 0) -> View:
    return View(run, epoch, member)
