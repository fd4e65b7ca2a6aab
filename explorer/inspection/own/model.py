"""Somebody's model at one epoch, behind the seam."""

import copy
import inspect
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from explorer.inspection.own.calling import main_tensor
from explorer.inspection.own.data import Part, has_float_features, label_store
from explorer.inspection.own.passes import Runner, as_logits, ending_of
from explorer.inspection.own.places import node_rows
from explorer.inspection.own.replica import Weights, load
from explorer.inspection.seam import WHOLE, Edits, Inputs, LocalModel, Matrix, Trace, scored
from explorer.training.run import Metrics
from explorer.training.tasks.edge import EdgeTask

if TYPE_CHECKING:
    from explorer.inspection.own.source import OwnSource

TOGETHER = 64  # graphs in one pass, since a dense model pads each to the largest


@dataclass(frozen=True, eq=False)
class OwnModel:
    source: "OwnSource"
    weights: Weights

    def trace(self, inputs: Inputs, keep: Collection[str], edits: "Edits | None" = None) -> Trace:
        pieces: dict[str, list[np.ndarray]] = {}
        nodes = 0
        with self.loaded() as runner:
            for part in self._parts(inputs):
                for name, value in runner.run(part, keep, edits)[0].items():
                    piece = _array(value)
                    pieces.setdefault(name, []).append(piece + nodes if name.endswith(".edges") else piece)
                nodes += part.num_nodes
        return {name: np.concatenate(each, axis=int(name.endswith(".edges"))) for name, each in pieces.items()}

    def predict(self, inputs: Inputs = WHOLE, edits: "Edits | None" = None) -> np.ndarray:
        task = self.source.task
        if isinstance(task, EdgeTask):
            return self._score(task.pairs, inputs, edits)
        with self.loaded():
            return _array(torch.cat([self.logits(part, None, edits) for part in self._parts(inputs)]))

    def evaluate(self, edits: "Edits | None" = None) -> Metrics:
        return scored(self.source.task, self.predict(WHOLE, edits))

    def score_pairs(self, pairs: np.ndarray, kinds: np.ndarray | None = None, inputs: Inputs = WHOLE) -> np.ndarray:
        return self._score(pairs, inputs, None)

    def gradients(self, inputs: Inputs, node: int, directions: np.ndarray) -> Iterator[Matrix]:
        data, graph = self.source.data, self.source.task.graph
        part = data.read(inputs, graph).with_x(lambda _, x: x.clone().requires_grad_())
        leaves = {store._key: store.x for store in part.data.node_stores if has_float_features(store)}
        with self.loaded() as runner:
            with torch.enable_grad():
                row = runner.run(part, ["nodes"])[0]["nodes"][node]
            for direction in directions:
                slopes = torch.autograd.grad(
                    row, list(leaves.values()), row.new_tensor(direction), retain_graph=True, materialize_grads=True
                )
                out = np.zeros((part.num_nodes, graph.num_features), dtype=np.float32)
                for kind, slope in zip(leaves, slopes, strict=True):
                    out[part.nodes[kind].numpy(), data.columns[kind]] = _array(slope).reshape(len(slope), -1)
                yield out

    def parameters(self) -> Mapping[str, np.ndarray]:
        learnt = (name for name, _ in self.source.runner.replica.named_parameters())
        return {name: _array(self.weights[name]) for name in learnt if name in self.weights}

    @contextmanager
    def loaded(self) -> Iterator[Runner]:
        source = self.source
        with source.runner.lock, torch.no_grad():
            if source.loaded is not self.weights:
                load(source.runner.replica, self.weights)
                source.loaded = self.weights
            yield source.runner

    def _parts(self, inputs: Inputs) -> Iterator[Part]:
        data = self.source.data
        members = inputs.members or range(len(data.graphs))
        if inputs.changed or not data.is_collection:
            yield data.read(inputs, self.source.task.graph)
            return
        for first in range(0, len(members), TOGETHER):
            yield data.part(members[first : first + TOGETHER])

    def _items(self, returned: Any, part: Part) -> Tensor:
        """A row for each node or each graph."""
        runner, output = self.source.runner, main_tensor(returned)
        if isinstance(output, dict):
            output = output[runner.node_type or next(iter(output))]
        rows = node_rows(output, part, runner.node_type) if runner.per_node else None
        assert output is not None
        return output.reshape(part.num_graphs, -1) if rows is None else rows

    def _score(self, pairs: np.ndarray, inputs: Inputs, edits: "Edits | None") -> np.ndarray:
        part = self.source.data.read(inputs, self.source.task.graph)
        with self.loaded():
            return _array(self.logits(part, pairs, edits))

    def logits(self, part: Part, pairs: np.ndarray | None = None, edits: "Edits | None" = None) -> Tensor:
        """[items, C] for the part's nodes or graphs, or for these pairs, with gradients. Call it within `loaded`."""
        source, runner = self.source, self.source.runner
        classes = len(source.task.labels.classes) if source.task.labels else 0
        if pairs is None:
            return as_logits(self._items(runner.run(part, (), edits)[1], part), source.ending, classes)
        data = copy.copy(part.data)
        store = label_store(data)
        source_type, target_type = (store._key[0], store._key[-1]) if store._key else (None, None)
        rows = _rows_of(torch.as_tensor(pairs, device="cpu"), part.nodes[source_type], part.nodes[target_type])
        store.edge_label_index = rows.to(store.edge_index.device)
        output: Any = main_tensor(runner.run(Part(data), (), edits)[1])
        if source.scores_pairs:
            return as_logits(output, source.ending, classes)
        with torch.enable_grad():  # to see whether the decoder ends in a sigmoid
            scores = _decode(runner.replica, output, store.edge_label_index, source_type, target_type)
        return as_logits(scores, ending_of(scores), classes)

    def around(self, item: int) -> LocalModel:
        from explorer.inspection.local.own import OwnLocal  # which imports this file

        return OwnLocal(self, item)


def _rows_of(pairs: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    """Node numbers as rows of the two node types. A pair that lies the other way round is turned."""
    pairs = torch.where(torch.isin(pairs[0], sources), pairs, pairs.flip(0))
    ends = zip((sources, targets), pairs, strict=True)
    return torch.stack([torch.searchsorted(nodes, end.contiguous()).clamp(max=len(nodes) - 1) for nodes, end in ends])


def _decode(replica: Any, z: Any, pairs: Tensor, source_type: str | None, target_type: str | None) -> Tensor:
    if isinstance(z, Tensor) and not z.requires_grad:
        z = z.detach().requires_grad_()
    if not hasattr(replica, "decode"):
        senders, receivers = (z[source_type], z[target_type]) if isinstance(z, dict) else (z, z)
        return (senders[pairs[0]] * receivers[pairs[1]]).sum(-1)
    decoder = getattr(replica, "decoder", None)
    if decoder is not None and "sigmoid" in inspect.signature(decoder.forward).parameters:
        return replica.decode(z, pairs, sigmoid=False)  # PyG's sigmoid would round large scores to 1, and tie them
    return replica.decode(z, pairs)


def _array(value: Tensor) -> np.ndarray:
    return (value.float() if value.is_floating_point() else value).detach().cpu().numpy()
