"""The graph as the model sees it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.graphs.transforms import positions, structure, virtual
from explorer.memo import memo

Columns = tuple[np.ndarray | sparse.csr_array, tuple[str, ...]]


def prepare(graph: Graph, experiment: Experiment) -> Graph:
    """Apply the experiment's input settings. The graph's own nodes, edges and features come first.

    In a collection each virtual node follows its own graph, so `~virtual_nodes` picks out the rest, in order.
    Added features describe the graph's own edges, never the virtual ones.
    """
    inverse = experiment.inverse and graph.directed and graph.relations is not None
    if experiment.features == "raw" and not experiment.augment and not inverse:
        return graph
    return _prepared(graph, experiment.features, experiment.augment, inverse)


@memo(2)
def _prepared(graph: Graph, features: str, augment: tuple[str, ...], inverse: bool) -> Graph:
    added = [added_features(graph, kind) for kind in augment if not kind.startswith("virtual") and kind != features]
    x, names = _joined([starting_features(graph, features), *added])
    seen = replace(graph, x=x, feature_names=names)
    if inverse:
        seen = virtual.with_inverses(seen)
    if "virtual-edges" in augment:
        seen = virtual.with_virtual_edges(seen, virtual.two_hop_edges(seen))
    return virtual.with_virtual_node(seen) if "virtual-node" in augment else seen


def added_features(graph: Graph, kind: str) -> Columns:
    """Counts enter as log(1 + count): hubs stay on the scale of other features, whatever else the graph holds."""
    match kind:
        case "constant":
            return np.ones((graph.num_nodes, 1)), ("constant",)
        case "one-hot":
            return _identity(graph), ()
        case "degree":
            ends = graph.arcs[0][::-1][: 1 + graph.directed]
            counts = np.stack([np.bincount(end, minlength=graph.num_nodes) for end in ends], axis=1)
            return np.log1p(counts), ("log in-degree", "log out-degree") if graph.directed else ("log degree",)
        case "cycles":
            return np.log1p(structure.cycles(graph)), tuple(f"log {length}-cycles" for length in structure.LENGTHS)
        case "clustering":
            return structure.clustering(graph)[:, None], ("clustering",)
        case "laplacian":
            return positions.laplacian(graph), tuple(f"eigenvector {k + 1}" for k in range(positions.EIGENVECTORS))
        case "random-walk":
            return positions.random_walk(graph), tuple(f"back after {k} steps" for k in positions.WALKS)
        case _:
            sizes = np.diff(graph.starts)
            return np.log1p(structure.pagerank(graph) * np.repeat(sizes, sizes))[:, None], ("log relative PageRank",)


def starting_features(graph: Graph, features: str) -> Columns:
    if features == "normalised":
        total = abs(graph.x).sum(axis=1)
        scale = sparse.diags_array(1 / np.where(total > 0, total, 1), format="csr", dtype=np.float32)
        return scale @ graph.x, graph.feature_names
    return (graph.x, graph.feature_names) if features == "raw" else added_features(graph, features)


def _identity(graph: Graph) -> sparse.csr_array:
    """A column for each node. The graphs of a collection share their columns."""
    nodes = np.arange(graph.num_nodes)
    place = nodes - np.repeat(graph.starts[:-1], np.diff(graph.starts))
    return sparse.csr_array((np.ones(len(nodes), dtype=np.float32), (nodes, place)))


def _joined(parts: list[Columns]) -> Columns:
    if len(parts) == 1:
        return parts[0][0].astype(np.float32, copy=False), parts[0][1]
    names: list[str] = []
    for x, own in parts:
        names += own or [f"feature {len(names) + at + 1}" for at in range(x.shape[1])]
    if any(sparse.issparse(x) for x, _ in parts):
        return sparse.hstack([sparse.csr_array(x) for x, _ in parts], format="csr", dtype=np.float32), tuple(names)
    return np.hstack([x for x, _ in parts], dtype=np.float32), tuple(names)


def check_augment(graph: Graph, experiment: Experiment) -> None:
    """Refuse, before a run starts, what `prepare` could not afford."""
    for kind in experiment.augment:
        if reason := _too_costly(graph, kind):
            raise Refusal(reason)


@memo()
def _too_costly(graph: Graph, kind: str) -> str:
    try:
        if kind == "cycles":
            structure.cycle_steps(structure.simple(graph))
        elif kind == "clustering":
            structure.uphill(structure.simple(graph))
        elif kind == "laplacian":
            positions.laplacian_steps(structure.simple(graph))
        elif kind == "random-walk":
            positions.walk_steps(structure.simple(graph))
        elif kind == "virtual-edges":
            virtual.two_hop_edges(graph)
    except Refusal as refusal:
        return str(refusal)
    return ""
