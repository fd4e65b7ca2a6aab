"""Which nodes can reach a node, hop by hop. Messages follow the edges' direction, virtual ones included."""

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from explorer.analysis.scene import Scene
from explorer.analysis.view import ModelView
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.memo import memo

SAMPLE = 5_000
MOST_HOPS = 64
MOST_IN_RINGS = 3_000
SPREAD_STEPS = 60_000_000  # nodes sampled × (nodes + edges), for curves that a page can wait for


def depth_of(experiment: Experiment) -> int:
    """How many hops a model's messages travel."""
    return 0 if experiment.layer == "mlp" else experiment.depth


@memo()
def search(graph: Graph, node: int) -> tuple[np.ndarray, np.ndarray]:
    """[N] hops to this node, infinite without a route, and [N] next nodes on one shortest route."""
    return csgraph.dijkstra(graph.adjacency, unweighted=True, indices=node, return_predecessors=True)


def hops(graph: Graph, node: int) -> np.ndarray:
    """[N]: how many layers each node's message needs to reach this one; infinite if it never does."""
    return search(graph, node)[0]


def farthest(distances: np.ndarray) -> int:
    """The hop after which the field stops growing."""
    return int(distances[np.isfinite(distances)].max())


def growth(distances: np.ndarray, depth: int) -> np.ndarray:
    """[depth + 1]: nodes within 0, 1 … hops, the node itself included."""
    return np.bincount(distances[distances <= depth].astype(int), minlength=depth + 1).cumsum()


def exactly(graph: Graph, node: int, steps: int) -> int:
    """How many nodes have a walk of exactly this many steps to `node`. A layer without self-loops hears only those."""
    front = np.arange(graph.num_nodes) == node
    for _ in range(steps):
        front = front @ graph.adjacency > 0
    return int(front.sum())


def sizes(graph: Graph, nodes: np.ndarray, depth: int) -> np.ndarray:
    """[nodes, depth + 1]: `growth` for each of these nodes. 64 searches run at once, as the bits of a word."""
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


@memo(1)
def spread(graph: Graph) -> np.ndarray:
    """The `sizes` of the fields up to MOST_HOPS, for every node, or for a sample on a large graph."""
    affordable = max(64, SPREAD_STEPS // (graph.num_nodes + graph.adjacency.nnz))
    return sizes(graph, sample(graph.num_nodes, min(SAMPLE, affordable)), MOST_HOPS)


def overlap(first: np.ndarray, second: np.ndarray, depth: int) -> np.ndarray:
    """[3, depth + 1] from two nodes' `hops`: how many nodes only the first hears, both hear, only the second hears."""
    both = growth(np.maximum(first, second), depth)
    return np.stack([growth(first, depth) - both, both, growth(second, depth) - both])


@memo(1)
def usual_overlap(graph: Graph) -> np.ndarray:
    """[MOST_HOPS + 1]: shared nodes over nodes that either hears, averaged over the pairs among a dozen nodes."""
    rows = csgraph.dijkstra(graph.adjacency, unweighted=True, indices=sample(graph.num_nodes, 12))
    counts = [overlap(a, b, MOST_HOPS) for index, a in enumerate(rows) for b in rows[:index]]
    return np.mean([each[1] / each.sum(axis=0) for each in counts] or np.ones((1, MOST_HOPS + 1)), axis=0)


def partner(graph: Graph, node: int, depth: int) -> int:
    """A node to compare with before anyone picks one: well connected, and just near enough to share some."""
    distances = hops(graph, node)
    away = min(max(2 * depth - 1, 2), farthest(distances))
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


@memo(4)
def in_rings(graph: Graph, node: int, depth: int) -> Scene:
    """The field laid out with a ring for each hop. Each node gets a wedge for those that are heard through it."""
    distances, onward = search(graph, node)
    inside = np.flatnonzero(distances <= depth)
    nodes = np.sort(inside[np.argsort(distances[inside], kind="stable")[:MOST_IN_RINGS]])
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
    layers = np.arange(view.experiment.depth + 1)
    nodes = view.task.own[sample(len(view.task.own), SAMPLE)]
    travelled = np.minimum(layers, depth_of(view.experiment))  # the layers of an MLP take no hops
    columns = {
        "node": np.repeat(graph.ids[nodes], len(layers)),
        "layer": np.tile(layers, len(nodes)),
        "size": sizes(graph, nodes, travelled[-1])[:, travelled].ravel(),
        "name": np.repeat(graph.captions[nodes], len(layers)),
    }
    return {"receptive_field.csv": pd.DataFrame(columns)}
