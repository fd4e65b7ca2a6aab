"""One prediction of a built-in model, on copies of its receptive field that lie side by side in one batch."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import PairNorm

from explorer.inspection.builtin import CPU, BuiltinModel
from explorer.inspection.local.base import Local
from explorer.inspection.own.replica import PrivateRandomness
from explorer.lazy import cached_property
from explorer.memo import memo
from explorer.nn.aggregators import Reader
from explorer.nn.probe import Probe
from explorer.nn.sparse import Pattern, Rows, SparseMatrix
from explorer.nn.wiring import Batch
from explorer.training.batches import tensor
from explorer.training.tasks.edge import EdgeTask

AT_ONCE = 2**22  # numbers on the nodes and messages of one layer, over all the copies in a pass


class BuiltinLocal(Local):
    model: BuiltinModel

    def __init__(self, model: BuiltinModel, item: int) -> None:
        super().__init__(model, model.source, item)
        self.whole = model.source.batch(self.region.inputs)
        self.of_graph = self.task.experiment.level == "graph"
        self._places: dict[int, Tensor] = {}  # by the number of copies: each message's place in the flat mask

    @cached_property
    def reach(self) -> int | None:
        if not self.hops:
            return 1 if self.of_graph and self.task.experiment.has_clusters else 0
        if self.info.sees_all or self._has(PairNorm):
            return None
        return self.hops + self.task.experiment.layer_spec.reads_degrees

    @cached_property
    def together(self) -> int:
        if self._has(Reader):  # an LSTM's order of reading depends on the nodes' numbers
            return 0
        if self.reach is None and not self.of_graph:
            return 0
        if not self.copies_are_exact([self.edges[:0]] * 2):
            return 0
        x, count = self._features, len(self._nodes)
        stored = len(x.values) * 4 if isinstance(x, SparseMatrix) else x.numel()
        width = max(layer.width for layer in self.info.layers)
        pairs = count**2 if self.info.sees_all else 0
        return max(1, AT_ONCE // (stored + (count + len(self._arcs)) * width + pairs))

    def with_random_weights(self) -> "BuiltinLocal":
        with PrivateRandomness():
            network = self.task.build()
        weights = torch.cat([each.flatten() for each in network.weights()]).numpy()
        return BuiltinLocal(replace(self.model, weights=weights), self.item)

    def loaded(self) -> AbstractContextManager[Any]:
        return self.model.network()

    def copies_without(self, cuts: Sequence[np.ndarray]) -> np.ndarray:
        edges, column = np.unique(self.region.graph.arcs[1][self._arcs], return_inverse=True)
        kept = np.ones((len(cuts), len(edges)), dtype=bool)
        for row, cut in zip(kept, cuts, strict=True):
            row[np.searchsorted(edges, cut)] = False
        with self.loaded() as network:
            return self._read(network, network(self._copies(kept[:, column])), len(cuts), self._nodes).numpy()

    def masked(self, edges: Tensor, features: Tensor | None) -> Tensor:
        count = len(edges)
        batch = self._uncut_copies(count) if self.together else self.whole
        nodes = self._nodes if self.together else np.arange(self.region.graph.num_nodes)
        if features is not None:
            batch = replace(batch, x=_scaled(batch.x, features))

        def note_edges(ends: Tensor) -> Tensor:
            if count not in self._places:  # every layer has the same messages, and so has every copy
                which, local = np.divmod(ends.numpy(), len(nodes))
                columns = self.mask_columns(nodes[local[:, which[1] == 0]]).repeat(count)
                self._places[count] = columns + tensor(which[1], CPU) * edges.shape[1]
            return ends

        def mask_weights(weights: Tensor) -> Tensor:
            return weights * edges.flatten().index_select(0, self._places[count])[:, None]

        edits: dict[str, Any] = {}
        for layer in self.info.layers:
            prefix = f"layers.{layer.number}.local" if layer.sees_all else f"layers.{layer.number}"
            edits |= {f"{prefix}.edges": note_edges, f"{prefix}.weights": mask_weights}
        network = self.model.source.network
        return self._read(network, network(batch, Probe(True, edits, lambda name: False)), count, nodes)

    def _has(self, kind: type) -> bool:
        return any(isinstance(module, kind) for module in self.model.source.network.modules())

    def _read(self, network: Any, output: Tensor, count: int, nodes: np.ndarray) -> Tensor:
        """[B, C]: the item's scores in each copy of these nodes."""
        task = self.task
        if self.of_graph:
            return output
        roots = tensor(np.searchsorted(nodes, self.region.roots)[:, None] + len(nodes) * np.arange(count), CPU)
        if not isinstance(task, EdgeTask):
            return output[roots[0]]
        kinds = None if task.kinds is None else tensor(task.kinds[[self.item] * count], CPU)
        return task.scores(network, output, (roots, kinds))

    @cached_property
    def _arcs(self) -> np.ndarray:
        """The messages of the receptive field, and those that only count towards a sender's degree."""
        region = self.region
        (_, target), edge = region.graph.arcs
        if self.of_graph or self.reach is None:
            return np.arange(len(edge))
        return np.flatnonzero(region.distance[target] < self.reach)

    @cached_property
    def _nodes(self) -> np.ndarray:
        return np.union1d(self.region.roots, self.region.graph.arcs[0][:, self._arcs])

    @cached_property
    def _features(self) -> Rows:
        """Of `_nodes`. Sparse features are left out where a node only counts towards a degree."""
        x = self.whole.x
        if not isinstance(x, SparseMatrix):
            return x[tensor(self._nodes, CPU)]
        heard = np.flatnonzero(self.region.distance[self._nodes] <= self.hops)
        entry, owner = x.pattern.entries_of(tensor(self._nodes[heard], CPU))
        pattern = Pattern(tensor(heard, CPU)[owner], x.pattern.col[entry], (len(self._nodes), x.shape[1]))
        return SparseMatrix(pattern, x.values[entry])

    @memo(2)
    def _uncut_copies(self, count: int) -> Batch:
        return self._copies(np.ones((count, len(self._arcs)), dtype=bool))

    def _copies(self, kept: np.ndarray) -> Batch:
        """One copy of the receptive field for each row of this [B, M] choice among its messages."""
        count, size = len(kept), len(self._nodes)
        which, arc = np.nonzero(kept)
        ends = np.searchsorted(self._nodes, self.region.graph.arcs[0][:, self._arcs])
        wiring = self.whole.wiring.select(tensor(self._arcs[arc], CPU))
        wiring = replace(wiring, edge_index=tensor(ends[:, arc] + size * which, CPU), num_nodes=count * size)
        graph_of = torch.arange(count, device=CPU).repeat_interleave(size)
        return replace(
            self.whole, x=_repeated(self._features, count), wiring=wiring, graph_of=graph_of, num_graphs=count
        )


def _repeated(x: Rows, count: int) -> Rows:
    if not isinstance(x, SparseMatrix):
        return x.repeat(count, 1)
    rows, columns = x.shape
    row = (x.pattern.row + rows * torch.arange(count, device=CPU)[:, None]).flatten()
    return SparseMatrix(Pattern(row, x.pattern.col.repeat(count), (count * rows, columns)), x.values.repeat(count))


def _scaled(x: Rows, mask: Tensor) -> Rows:
    """B copies' features, each with its columns multiplied by a row of this [B, F] mask."""
    size = x.shape[0] // len(mask)
    if isinstance(x, SparseMatrix):
        return SparseMatrix(x.pattern, x.values * mask[x.pattern.row // size, x.pattern.col])
    return (x.reshape(len(mask), size, -1) * mask[:, None]).flatten(0, 1)
