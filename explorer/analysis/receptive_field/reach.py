"""Which nodes can reach a node, hop by hop. Messages follow the edges' direction, virtual ones included."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from explorer.analysis.scene import Scene
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.inspection.seam import ModelInfo
from explorer.memo import memo

SAMPLE = 5_000
MOST_HOPS = 64
PERCENTILES = (0, 10, 50, 90, 100)
MOST_IN_RINGS = 3_000
SPREAD_STEPS = 60_000_000  # nodes sampled × (nodes + edges), for curves that a page can wait for


def radius(info: ModelInfo) -> float:
    """How many hops upstream the model's output sees. Infinite if it sees every node, with or without a route."""
    return np.inf if info.sees_all else info.hops


def layer_radii(info: ModelInfo) -> np.ndarray:
    """[depth + 1]: `radius` for the input and for each layer's output. One layer may take several hops, or none."""
    return np.array([0, *(np.inf if layer.sees_all else layer.hops for layer in info.layers)], dtype=float)


def layers_that_hop(info: ModelInfo) -> int:
    """The model's depth, or 0 if its nodes hear only themselves."""
    return info.depth if radius(info) else 0


def radii(info: ModelInfo, far: int = 0) -> np.ndarray:
    """How far the model has seen after 0, 1 … layers, and then a hop further for each layer more, up to `far` hops."""
    seen = np.maximum.accumulate(layer_radii(info))[: layers_that_hop(info) + 1]
    seen[-1] = max(seen[-1], radius(info))  # a model may propagate after its last layer
    return np.concatenate([seen, np.arange(min(seen[-1], far) + 1, far + 1)])


@memo(64)
def search(graph: Graph, node: int) -> tuple[np.ndarray, np.ndarray]:
    """[N] hops to this node, infinite without a route, and [N] next nodes on one shortest route."""
    order, onward = csgraph.breadth_first_order(_searchable(graph), node)
    place = np.empty(graph.num_nodes, dtype=np.int32)
    place[order] = np.arange(len(order))
    found_from = place[onward[order[1:]]]  # it ascends, so each ring ends where the ring before has been gone through
    ends = [0, 1]
    while ends[-1] < len(order):
        ends.append(1 + int(found_from.searchsorted(np.int32(ends[-1]))))
    distances = np.full(graph.num_nodes, np.inf)
    distances[order] = np.repeat(np.arange(len(ends) - 1), np.diff(ends))
    return distances, onward


@memo(1)
def _searchable(graph: Graph) -> sparse.csr_array:
    """The adjacency with float entries that take no memory. SciPy would copy any other kind for each search."""
    links = graph.adjacency
    return sparse.csr_array((np.broadcast_to(1.0, links.nnz), links.indices, links.indptr), links.shape)


def hops(graph: Graph, node: int) -> np.ndarray:
    """[N]: how many hops each node's message needs to reach this one; infinite if it never does."""
    return search(graph, node)[0]


def sides(view: ModelView) -> np.ndarray | None:
    """[N]: the parts of an inductive split of one graph, which even a model that sees all keeps apart."""
    return view.task.sides if view.info.sees_all and view.task.graph.num_graphs == 1 else None


def distances_to(view: ModelView, node: int) -> np.ndarray:
    """`hops` in the graph that is shown, with NaN for nodes that not even an infinite radius takes in."""
    side = sides(view)
    found = hops(view.graph, node)
    return found if side is None else np.where(side == side[node], found, np.nan)


def farthest(distances: np.ndarray) -> int:
    """The hop after which the field stops growing."""
    return int(distances[np.isfinite(distances)].max())


def growth(distances: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """How many nodes lie within each of these numbers of hops, the node itself included."""
    within = np.bincount(distances[np.isfinite(distances)].astype(int), minlength=1).cumsum()
    everyone = np.count_nonzero(~np.isnan(distances))
    return np.where(np.isinf(radii), everyone, within[np.minimum(radii, len(within) - 1).astype(int)])


def exactly(graph: Graph, node: int, steps: int) -> int:
    """How many nodes have a walk of exactly this many steps to `node`. A layer without self-loops hears only those."""
    front = np.arange(graph.num_nodes) == node
    for _ in range(steps):
        front = front @ graph.adjacency > 0
    return int(front.sum())


def sizes(graph: Graph, nodes: np.ndarray, depth: int) -> np.ndarray:
    """[nodes, depth + 1]: each field's size at 0, 1 … hops. 64 searches run at once, as the bits of a word."""
    tells = graph.adjacency.T.tocsr() if graph.directed else graph.adjacency
    speakers = np.flatnonzero(np.diff(tells.indptr))
    new = np.zeros((len(nodes), depth + 1), dtype=np.int64)
    for first in range(0, len(nodes), 64):
        part = nodes[first : first + 64]
        seen = np.zeros(graph.num_nodes, dtype="<u8")
        seen[part] = np.uint64(1) << np.arange(len(part), dtype=np.uint64)
        for hop in range(1, depth + 1 if len(speakers) else 0):
            fresh = np.bitwise_or.reduceat(seen[tells.indices], tells.indptr[speakers]) & ~seen[speakers]
            if not fresh.any():
                break
            seen[speakers] |= fresh
            bits = np.unpackbits(fresh[fresh > 0].view(np.uint8), bitorder="little").reshape(-1, 64)
            new[first : first + 64, hop] = bits.sum(axis=0, dtype=np.uint32)[: len(part)]
    return 1 + new.cumsum(axis=1)


def sample(count: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(count, min(most, count), replace=False))


def sizes_within(view: ModelView, nodes: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """[nodes, radii]: `growth` for each of these nodes of the task's graph, which may be a collection."""
    hops = np.where(np.isinf(radii), 0, radii).astype(int)
    return np.where(np.isinf(radii), _everyone(view, nodes), sizes(view.task.graph, nodes, hops.max())[:, hops])


def _everyone(view: ModelView, nodes: np.ndarray) -> np.ndarray:
    """[nodes, 1]: how many nodes each would hear with an infinite radius: its own graph, or its side of it."""
    if (side := sides(view)) is not None:
        return np.bincount(side)[side[nodes], None]
    starts = view.task.graph.starts
    return np.diff(starts)[np.searchsorted(starts, nodes, side="right") - 1, None]


@memo(1)
def affordable(graph: Graph) -> np.ndarray:
    """Every node, or of a large graph as many as a page can wait for."""
    count = max(64, SPREAD_STEPS // (graph.num_nodes + graph.adjacency.nnz))
    return sample(graph.num_nodes, min(SAMPLE, count))


@memo(1)
def _usual_sizes(graph: Graph) -> np.ndarray:
    return sizes(graph, affordable(graph), MOST_HOPS)


def spread(view: ModelView, radii: np.ndarray) -> np.ndarray:
    """[nodes, radii]: `growth` for every node of the graph that is shown, or for a sample of a large one."""
    everyone = _everyone(view, view.task.graph.starts[view.member] + affordable(view.graph))
    return np.where(np.isinf(radii), everyone, _usual_sizes(view.graph)[:, np.minimum(radii, MOST_HOPS).astype(int)])


def percentiles(view: ModelView, radii: np.ndarray) -> np.ndarray:
    """[5, radii]: the PERCENTILES of `spread`."""
    if np.isinf(radii).any():
        return np.percentile(spread(view, radii), PERCENTILES, axis=0)
    return _usual_percentiles(view.graph)[:, np.minimum(radii, MOST_HOPS).astype(int)]


@memo(1)
def _usual_percentiles(graph: Graph) -> np.ndarray:
    return np.percentile(_usual_sizes(graph), PERCENTILES, axis=0)


def coverage(view: ModelView) -> np.ndarray:
    """[depth + 1]: the share of its graph that the median node hears, at the input and after each layer."""
    nodes = affordable(view.task.graph)
    return np.median(sizes_within(view, nodes, layer_radii(view.info)) / _everyone(view, nodes), axis=0)


def whole_graph_layer(view: ModelView) -> int | None:
    """The first layer after which the median node hears all of its graph, if there is one."""
    return next((layer for layer, share in enumerate(coverage(view)) if layer and share >= 1), None)


def overlap(first: np.ndarray, second: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """[3, radii] from two nodes' `hops`: how many nodes only the first hears, both hear, and only the second hears."""
    both = growth(np.maximum(first, second), radii)
    return np.stack([growth(first, radii) - both, both, growth(second, radii) - both])


@memo(1)
def _dozen_searches(graph: Graph) -> list[np.ndarray]:
    return [hops(graph, int(node)) for node in sample(graph.num_nodes, 12)]


@memo(32)
def usual_overlap(graph: Graph, radii: tuple[float, ...]) -> np.ndarray:
    """At each radius: shared nodes over nodes that either hears, averaged over the pairs among a dozen nodes."""
    rows = _dozen_searches(graph)
    counts = [overlap(a, b, np.array(radii)) for index, a in enumerate(rows) for b in rows[:index]]
    return np.mean([each[1] / each.sum(axis=0) for each in counts] or np.ones((1, len(radii))), axis=0)


def partner(graph: Graph, node: int, radius: float) -> int:
    """A node to compare with before anyone picks one: well connected, and just near enough to share some."""
    distances = hops(graph, node)
    away = min(max(2 * radius - 1, 2), farthest(distances))
    heard = np.diff(graph.adjacency.indptr)
    return int(np.argmax(np.where(distances == away if away else distances > 0, heard, -1)))


def followers(graph: Graph, node: int, nodes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[N]: each node's weight plus those of the `nodes` whose shortest route passes through it."""
    distances, onward = search(graph, node)
    total = np.zeros(graph.num_nodes)
    total[nodes] = weights
    for hop in range(farthest(distances[nodes]), 0, -1):
        ring = nodes[distances[nodes] == hop]
        np.add.at(total, onward[ring], total[ring])
    return total


@memo(64)
def in_rings(graph: Graph, node: int, depth: int, most: int = MOST_IN_RINGS) -> Scene:
    """The field laid out with a ring for each hop. Each node gets a wedge for those that are heard through it."""
    distances, onward = search(graph, node)
    inside = np.flatnonzero(distances <= depth)
    nodes = np.sort(inside[np.argsort(distances[inside], kind="stable")[:most]])
    wedge = followers(graph, node, nodes, ~np.isin(nodes, onward[nodes]) / np.maximum(distances[nodes], 1))
    start, turn = np.zeros((2, graph.num_nodes))
    for hop in range(1, farthest(distances[nodes]) + 1):
        ring = nodes[distances[nodes] == hop]
        ring = ring[np.argsort(onward[ring], kind="stable")]
        before = np.cumsum(wedge[ring]) - wedge[ring]
        start[ring] = start[onward[ring]] + before - before[np.searchsorted(onward[ring], onward[ring])]
        middle = (start[ring] + wedge[ring] / 2) / wedge[node]
        even = (middle.argsort().argsort() + 0.5) / len(ring)  # a crowded ring is eased towards even steps
        turn[ring] = middle + (even - middle) * min(len(ring) / 20 / hop, 0.5)
    z = distances[nodes] * np.exp(2j * np.pi * turn[nodes])
    part = graph.subgraph(nodes)
    ends = nodes[part.edges]
    if part.num_edges > 600:
        part = part.with_edges((onward[ends[0]] == ends[1]) | (onward[ends[1]] == ends[0]))
    notes = []
    if len(nodes) < len(inside):
        notes.append(f"the nearest {len(nodes):,} of {len(inside):,} nodes")
    if part.num_edges < ends.shape[1]:
        notes.append("one shortest route from each node")
    return Scene(part, nodes, np.stack([z.real, z.imag], axis=1).astype(np.float32), "; ".join(notes))


def tables(view: ModelView) -> dict[str, pd.DataFrame]:
    """`receptive_field.csv`. A virtual node has no rows, but is counted in the fields of others."""
    graph = view.task.graph
    layers = np.arange(view.info.depth + 1)
    nodes = view.task.own[sample(len(view.task.own), SAMPLE)]
    columns = {
        "node": np.repeat(graph.ids[nodes], len(layers)),
        "layer": np.tile(layers, len(nodes)),
        "size": sizes_within(view, nodes, layer_radii(view.info)).ravel(),
        "name": np.repeat(graph.captions[nodes], len(layers)),
    }
    return {"receptive_field.csv": pd.DataFrame(columns)}
