"""Numbers that describe each node's place in the graph, from sparse products taken a block of rows at a time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import Graph
from explorer.memo import memo

MOST_STEPS = 400_000_000  # that one count may take
BLOCK_STEPS = 2_000_000
LENGTHS = (3, 4, 5, 6)


def simple(graph: Graph) -> sparse.csr_array:
    """A: [N, N] of 0 and 1, without direction, weights or loops."""
    below = sparse.tril(graph.adjacency + graph.adjacency.T, k=-1, format="csr")
    return sparse.csr_array((below + below.T).astype(np.int64))


def blocks(steps: np.ndarray) -> Iterator[slice]:
    """Runs of rows that take about BLOCK_STEPS together, which bounds the memory of a product.

    A product also pays for each column of its result, so a block is never smaller than that.
    """
    starts = np.flatnonzero(np.diff(np.cumsum(steps) // max(BLOCK_STEPS, len(steps)), prepend=-1)).tolist()
    return map(slice, starts, [*starts[1:], len(steps)])


def afford(steps: np.ndarray, what: str, instead: str) -> np.ndarray:
    if (total := steps.sum(dtype=np.float64)) > MOST_STEPS:
        raise Refusal(
            f"{what} would take about {total / 1e6:,.0f} million steps on this graph, and the limit is "
            f"{MOST_STEPS / 1e6:,.0f} million. {instead}"
        )
    return steps


def cycle_steps(a: sparse.csr_array) -> np.ndarray:
    """[N]: at most this many steps give a row of A³. Counting takes about four times as many."""
    walks = a @ (a @ np.diff(a.indptr).astype(np.float64))
    return afford(4 * np.minimum(walks, a.nnz), "Counting cycles", "Use clustering or degree, which cost far less.") / 4


@memo(1)
def cycles(graph: Graph) -> np.ndarray:
    """[N, 4]: the simple cycles of length 3, 4, 5 and 6 through each node, ignoring direction.

    (Aᵏ)_vv counts the closed walks of k steps from v. Inclusion and exclusion over the ways in which a walk
    can meet itself leaves those that do not, and each cycle is walked once in each direction.
    """
    a = simple(graph)
    parts = list(blocks(cycle_steps(a)))
    d = np.diff(a.indptr).astype(np.int64)
    shared = sparse.vstack([a[rows] * (a[rows] @ a) for rows in parts], format="csr")  # triangles on each edge
    w3 = shared.sum(axis=1)
    w4, w5, w6, beside, opposite, tips = np.zeros((6, graph.num_nodes), dtype=np.int64)
    for rows in parts:
        a1 = a[rows]
        a2 = a1 @ a
        a3 = a2 @ a
        squared = _squared(a2)
        w4[rows], w5[rows], w6[rows] = squared.sum(axis=1), (a2 * a3).sum(axis=1), _squared(a3).sum(axis=1)
        beside[rows], opposite[rows] = (a1 * a3) @ d, squared @ d
        tips[rows] = (a1 * (a1 @ shared)).sum(axis=1)

    near = a @ d
    four = w4 - d * d - near + d
    five = w5 - 2 * w3 * d - 2 * (shared @ d) - a @ w3 + 5 * w3
    tailed_squares = a @ w4 + 2 * w4 * d + 2 * beside + opposite
    bow_ties = w3 * w3 + 2 * (shared @ w3)
    diamonds = 6 * _squared(shared).sum(axis=1) + 3 * tips
    paths_and_stars = a @ near + 2 * d * near + 2 * d**3 + 2 * (a @ (d * d))
    smaller = 6 * (w4 - d * d - near) - 4 * w3 + 4 * d
    six = w6 - tailed_squares - bow_ties + diamonds + paths_and_stars + smaller
    return np.stack([w3, four, five, six], axis=1) // 2


def _squared(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each entry squared, without the sorting that `power` does first."""
    return sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)


def uphill(a: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Each edge once, pointing at its end of higher degree, so that no hub's neighbours are ever paired up.

    Nodes are numbered by degree. Also returns their order, and the steps that each one's triangles take.
    """
    order = np.argsort(np.diff(a.indptr), kind="stable")
    up = sparse.csr_array(sparse.triu(a[order][:, order], format="csr"))
    above = np.diff(up.indptr)
    return up, order, afford(up @ above + up.T @ above, "Counting triangles", "Use degree, which costs far less.")


def clustering(graph: Graph) -> np.ndarray:
    """[N]: the share of pairs of a node's neighbours that are linked."""
    a = simple(graph)
    up, order, steps = uphill(a)
    d, down, triangles = np.diff(a.indptr).astype(np.int64), sparse.csr_array(up.T), np.zeros(graph.num_nodes)
    for rows in blocks(steps):
        closed = up[rows] * (up[rows] @ up)  # lowest corner by highest
        triangles[rows] += closed.sum(axis=1) + (up[rows] * (down[rows] @ up)).sum(axis=1)
        triangles += closed.sum(axis=0)
    return triangles[np.argsort(order)] / np.maximum(d * (d - 1) / 2, 1)


def pagerank(graph: Graph, damping: float = 0.85) -> np.ndarray:
    """[N], summing to 1 in each graph of a collection. The surfer follows directions and weights."""
    (source, target), edge = graph.arcs
    weight = np.ones(len(edge)) if graph.weights is None else graph.weights[edge].astype(np.float64)
    leaving = np.bincount(source, weight, graph.num_nodes)
    share = weight / np.where(leaving > 0, leaving, 1)[source]
    step = sparse.csr_array((damping * share, (target, source)), shape=(graph.num_nodes,) * 2)
    rank = np.ones(graph.num_nodes)
    for _ in range(80):  # 0.85⁸⁰ is two in a million
        rank = 1 + step @ rank
    return rank / np.repeat(np.add.reduceat(rank, graph.starts[:-1]), np.diff(graph.starts))
