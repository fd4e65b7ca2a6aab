"""From a Graph's arrays to a model's input, on a device."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse

from explorer.graphs.graph import Graph
from explorer.graphs.splits.sampling import Sample, ranges
from explorer.nn.sparse import Pattern, Rows, SparseMatrix
from explorer.nn.wiring import Batch, Wiring

SPARSE_BELOW = 0.15  # the share of non-zero features under which sparse products win


def tensor(array: Any, device: torch.device, dtype: torch.dtype | None = None) -> torch.Tensor:
    """A copy on the device; a Graph's own arrays are shared between visitors and must not be written to."""
    return torch.tensor(np.ascontiguousarray(array), dtype=dtype, device=device)


def _shared(array: np.ndarray, device: torch.device, dtype: torch.dtype | None = None) -> torch.Tensor:
    """For the largest arrays, which models only read: on the CPU, no copy."""
    return torch.as_tensor(np.require(array, requirements=["C", "W"]), dtype=dtype, device=device)


def features(x: np.ndarray | sparse.csr_array, device: torch.device) -> Rows:
    filled = np.count_nonzero(x) if isinstance(x, np.ndarray) else x.nnz
    if x.shape[1] < 64 or filled > SPARSE_BELOW * x.shape[0] * x.shape[1]:
        return _shared(x if isinstance(x, np.ndarray) else x.toarray(), device, torch.float32)
    entries = sparse.csr_array(x).sorted_indices().tocoo()
    row, col = (tensor(index, device, torch.int64) for index in entries.coords)
    return SparseMatrix(Pattern(row, col, x.shape), tensor(entries.data, device, torch.float32))


def batch_of(graph: Graph, device: torch.device, members: np.ndarray | None = None) -> Batch:
    """The whole graph, or these graphs of a collection in this order, at a cost that follows their size."""
    (arcs, edge), x = graph.arcs, graph.x
    graph_of = np.zeros(graph.num_nodes, dtype=np.int64) if graph.graph_of is None else graph.graph_of
    if members is not None:
        first, last = graph.starts[members], graph.starts[members + 1]
        nodes, graph_of = ranges(first, last)
        heard, owner = ranges(np.searchsorted(arcs[1], first), np.searchsorted(arcs[1], last))
        arcs, edge, x = arcs[:, heard] + (np.cumsum(last - first) - last)[owner], edge[heard], x[nodes]
    wiring = _wiring(graph, arcs, edge, len(graph_of), device)
    return Batch(features(x, device), wiring, tensor(graph_of, device), int(graph_of[-1]) + 1)


def sampled_batch(graph: Graph, sample: Sample, whole: Batch | None, device: torch.device) -> Batch:
    """One step's input. Given the `whole` graph's, that is used again, and only what each layer hears is new."""
    if whole is None:
        count = len(sample.nodes)
        graphs = np.zeros(count) if graph.graph_of is None else graph.graph_of[sample.nodes]
        present, graph_of = np.unique(graphs, return_inverse=True)
        wiring = _wiring(graph, sample.arcs, sample.edges, count, device)
        whole = Batch(features(graph.x[sample.nodes], device), wiring, tensor(graph_of, device), len(present))
    return replace(whole, heard=tuple(whole.wiring.standing_for_all(tensor(kept, device)) for kept in sample.heard))


def _wiring(graph: Graph, arcs: np.ndarray, edge: np.ndarray, nodes: int, device: torch.device) -> Wiring:
    weight = np.ones(len(edge), dtype=np.float32) if graph.weights is None else graph.weights[edge]
    relation = None if graph.relations is None else tensor(graph.relations.values[edge], device)
    on_edges = None if graph.edge_features is None else _shared(graph.edge_features[edge], device, torch.float32)
    weights = _shared(weight, device, torch.float32)
    return Wiring(_shared(arcs, device), weights, nodes, relation, not graph.directed, on_edges)
