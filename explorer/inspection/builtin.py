"""The seam's first source: the explorer's own models, rebuilt on the CPU from a run's settings and snapshots."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.graphs.splits.roles import Split
from explorer.inspection.anatomy import parts_of
from explorer.inspection.inside import Part, Replay, Steps
from explorer.inspection.replay import layer_pass, replay, replay_all
from explorer.inspection.seam import (
    WHOLE,
    Edits,
    Inputs,
    LayerInfo,
    LocalModel,
    Matrix,
    ModelInfo,
    Offer,
    Trace,
    graph_of,
)
from explorer.inspection.stopping import stop_if_asked
from explorer.memo import memo
from explorer.nn.probe import Probe
from explorer.nn.sparse import SparseMatrix, dense
from explorer.nn.wiring import Batch
from explorer.training.batches import batch_of, features, tensor
from explorer.training.devices import RandomState
from explorer.training.run import Metrics, Run
from explorer.training.tasks import TASKS, task_for
from explorer.training.tasks.edge import EdgeTask

CPU = torch.device("cpu")
DENSE_CELLS = 16_000_000  # past this, sparse features are differentiated only where they are not zero
AFTER_MESSAGES = ("combined", "norm", "activation", "gate", "output")  # a layer's values that both routes name


@dataclass(eq=False, repr=False)
class AppliedRun(Run):
    """Another run's weights and curves, with a graph that it never saw."""

    split: Split | None = None


class BuiltinSource:
    """One copy of a run's task and network, which the epochs take turns to load their weights into."""

    def __init__(self, run: Run) -> None:
        self.run = run
        if isinstance(run, AppliedRun):
            self.task = TASKS[run.experiment.task](run.graph, run.experiment, CPU, run.split)
        else:
            self.task = task_for(run.graph, run.experiment, CPU)
        with RandomState(run.experiment.seed, CPU).active():
            self.network = self.task.build().eval().requires_grad_(False)
        self.info = _describe(run, self.network)
        self.lock = threading.RLock()
        self.loaded: np.ndarray | None = None

    def at(self, epoch: int) -> "BuiltinModel":
        return BuiltinModel(self, self.run.snapshots[epoch])

    def batch(self, inputs: Inputs) -> Batch:
        batch = self._members(inputs.members)
        if not inputs.changed:
            return batch
        graph = graph_of(self.task.graph, inputs.members)
        kept = tensor(~np.isin(graph.arcs[1], list(inputs.cut)), CPU)
        x = batch.x if inputs.x is None else features(inputs.x, CPU)
        return replace(batch, x=x, wiring=batch.wiring.select(kept))  # a new wiring, as it caches products of x

    @memo()
    def _members(self, members: tuple[int, ...] | None) -> Batch:
        if members is None or self.task.graph.num_graphs == 1:
            return self.task.batch
        return batch_of(self.task.graph, CPU, np.array(members))


class _FarEnough(Exception):
    """Ends a pass once all that was asked for is recorded."""


@dataclass(frozen=True, eq=False)
class BuiltinModel:
    source: BuiltinSource
    weights: np.ndarray

    @contextmanager
    def network(self) -> Iterator[Any]:
        """The torch module with this epoch's weights, for as long as the block lasts. Lenses never use it."""
        source = self.source
        with source.lock, torch.no_grad():
            stop_if_asked()
            if source.loaded is not self.weights:
                source.network.load(torch.tensor(self.weights, device=CPU))
                source.loaded = self.weights
            yield source.network

    def trace(self, inputs: Inputs, keep: Collection[str], edits: "Edits | None" = None) -> Trace:
        own_names = {name: self._nodes if name == "nodes" else name for name in keep}
        probe = _probe(set(own_names.values()), edits or {}, stop_early=True)
        with self.network() as network, suppress(_FarEnough):
            network(self.source.batch(inputs), probe)
        return {name: probe.trace[own].numpy() for name, own in own_names.items() if own in probe.trace}

    def predict(self, inputs: Inputs = WHOLE, edits: "Edits | None" = None) -> np.ndarray:
        task, probe = self.source.task, _probe((), edits or {})
        with self.network() as network:
            if inputs.members is None and not inputs.changed:
                return task.outputs(network, probe).numpy()
            scores = network(self.source.batch(inputs), probe)
            return (task.scores(network, scores, task.asked) if isinstance(task, EdgeTask) else scores).numpy()

    def evaluate(self, edits: "Edits | None" = None) -> Metrics:
        with self.network() as network:
            metrics = self.source.task.evaluate(network, _probe((), edits or {}))
        return {name: float(value) for name, value in metrics.items()}

    def score_pairs(self, pairs: np.ndarray, kinds: np.ndarray | None = None, inputs: Inputs = WHOLE) -> np.ndarray:
        return self.score_embeddings(self.trace(inputs, ["nodes"])["nodes"], pairs, kinds)

    def score_embeddings(self, nodes: np.ndarray, pairs: np.ndarray, kinds: np.ndarray | None) -> np.ndarray:
        task = self.source.task
        assert isinstance(task, EdgeTask)
        question = tensor(pairs, CPU), None if kinds is None else tensor(kinds, CPU)
        with self.network() as network:
            return task.scores(network, torch.from_numpy(nodes), question).numpy()

    def gradients(self, inputs: Inputs, node: int, directions: np.ndarray) -> Iterator[Matrix]:
        batch, rows = self.source.batch(inputs), []
        x = batch.x
        if isinstance(x, SparseMatrix) and x.shape[0] * x.shape[1] > DENSE_CELLS:
            leaf = x.values.clone().requires_grad_()
            x = SparseMatrix(x.pattern, leaf)
        else:
            x = leaf = dense(x).clone().requires_grad_()

        def keep_row(value: Tensor) -> Tensor:
            rows.append(value[node])
            return value

        with self.network() as network:
            with torch.enable_grad():
                network(replace(batch, x=x), _probe((), {self._nodes: keep_row}))
            for direction in directions:
                slopes = torch.autograd.grad(rows[0], leaf, leaf.new_tensor(direction), retain_graph=True)[0].numpy()
                if isinstance(x, SparseMatrix):
                    yield sparse.csr_array((slopes, (x.pattern.row.numpy(), x.pattern.col.numpy())), shape=x.shape)
                else:
                    yield slopes

    def around(self, item: int) -> LocalModel:
        from explorer.inspection.local.builtin import BuiltinLocal  # which imports this file

        return BuiltinLocal(self, item)

    def replay(self, inputs: Inputs, number: int, node: int, order: np.ndarray | None = None) -> Steps:
        with self.network() as network:
            return replay(network, self.source.batch(inputs), number, node, _layer_pass(self, inputs, number), order)

    def replay_all(self, inputs: Inputs, number: int) -> Replay:
        with self.network() as network:
            return replay_all(network, self.source.batch(inputs), number, _layer_pass(self, inputs, number))

    def parts(self, inputs: Inputs) -> list[Part]:
        with self.network() as network:
            return parts_of(network, self.source.task, len(self.source.batch(inputs).graph_of))

    def parameters(self) -> Mapping[str, np.ndarray]:
        with self.network() as network:
            return {name: value.numpy().copy() for name, value in network.named_parameters()}

    @property
    def _nodes(self) -> str:
        """The network's own name for the seam's `nodes`."""
        return "embedding" if self.source.task.experiment.level == "graph" else "output"


@memo(1)
def _layer_pass(model: BuiltinModel, inputs: Inputs, number: int) -> dict[str, Tensor]:
    with model.network() as network:
        return layer_pass(network, model.source.batch(inputs), number)


def _probe(keep: Collection[str], edits: Edits, stop_early: bool = False) -> Probe:
    """It takes the readable route only if a value is asked for that the fused route never makes."""
    readable = any(_layer_of(name) and name.split(".")[2] not in AFTER_MESSAGES for name in (*keep, *edits))
    last = max(map(_layer_of, keep)) if stop_early and keep and all(map(_layer_of, keep)) else None

    def wanted(name: str) -> bool:
        if last is not None and (_layer_of(name) > last or name == "embedding"):
            raise _FarEnough
        return name in keep

    return Probe(readable, edits, wanted)


def _layer_of(name: str) -> int:
    """0 for a value that is not of a layer."""
    return int(name.split(".")[1]) if name.startswith("layers.") else 0


def _describe(run: Run, network: Any) -> ModelInfo:
    experiment = run.experiment
    spec = experiment.layer_spec
    lacks: dict[Offer, str] = {}
    if not spec.passes_messages:
        lacks |= dict.fromkeys([Offer.MESSAGES, Offer.VECTORS], "This model passes no messages.")
    if not spec.attends:
        lacks[Offer.ATTENTION] = f"{spec.short_title} has no attention: its weights on neighbours are not learnt."
    if not experiment.has_clusters:
        lacks[Offer.CLUSTERS] = "This model assigns no nodes to clusters."
    if experiment.level != "edge":
        lacks[Offer.PAIRS] = "This model does not score pairs of nodes."
    offers = frozenset({Offer.MESSAGES, Offer.VECTORS, Offer.ATTENTION} - set(lacks))
    layers = tuple(
        LayerInfo(
            number,
            f"Layer {number}",
            spec.short_title,
            width=block.width,
            heads=getattr(block.layer, "heads", 1),
            hops=number if spec.passes_messages else 0,
            sees_all=spec.sees_all,
            offers=offers,
        )
        for number, block in enumerate(network.stack.blocks, start=1)
    )
    return ModelInfo(spec.short_title, layers, layers[-1].hops, spec.sees_all, lacks=lacks)
