"""Where nodes are drawn. The same edges always give the same picture."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from explorer.graphs.graph import Graph
from explorer.memo import memo

SMALL = 200  # nodes of a component up to which networkx lays it out
ASPECT = 1.5  # of the panels that graphs are drawn in


@memo()
def layout(graph: Graph) -> np.ndarray:
    """[N, 2]: the graph's own positions, or its components laid out one by one and packed."""
    if graph.positions is not None:
        return graph.positions.astype(np.float32)
    links = sparse.csr_array((graph.adjacency + graph.adjacency.T).astype(np.float32))
    _, component = csgraph.connected_components(links, directed=False)
    order = np.argsort(component, kind="stable")
    parts = sorted(np.split(order, np.flatnonzero(np.diff(component[order])) + 1), key=len, reverse=True)
    xy = np.empty((graph.num_nodes, 2), dtype=np.float32)
    xy[np.concatenate(parts)] = np.concatenate(_packed([_component(links, nodes) for nodes in parts]))
    return xy


def _component(links: sparse.csr_array, nodes: np.ndarray) -> np.ndarray:
    """Positions from (0, 0), wider than high, with about one unit of area for each node."""
    if len(nodes) <= 2:
        return np.array([[0.0, 0.0], [0.8, 0.0]])[: len(nodes)]
    links = links[nodes][:, nodes]
    xy = _pivot_mds(links)
    if len(nodes) <= SMALL:
        small = nx.from_scipy_sparse_array(links)
        places = nx.kamada_kawai_layout(small, pos=dict(enumerate(xy / abs(xy).max())), weight=None)
        if links.nnz > 3 * len(nodes):  # springs draw groups together; chains and rings are best as they are
            places = nx.spring_layout(small, pos=places, weight=None, iterations=60, seed=0, method="force")
        xy = np.array([places[node] for node in range(len(nodes))])
    else:
        xy = _refined(xy, links)
    xy = xy - xy.mean(axis=0)
    xy = xy @ np.linalg.svd(xy, full_matrices=False)[2].T
    xy *= np.where(xy[0] > 0, -1, 1)
    xy *= np.sqrt(len(nodes) / 6 / (xy**2).sum(axis=1).mean())
    xy = _spread(xy, 0.85 if len(nodes) <= SMALL else 0.55)
    return xy - xy.min(axis=0)


def _pivot_mds(links: sparse.csr_array) -> np.ndarray:
    """Classical scaling from the distances to a few nodes far apart (Brandes and Pich 2007)."""
    distances, nearest = [], np.full(links.shape[0], np.inf)
    for _ in range(min(24, links.shape[0])):
        distances.append(csgraph.dijkstra(links, unweighted=True, indices=int(nearest.argmax())))
        nearest = np.minimum(nearest, distances[-1])
    squares = np.array(distances).T ** 2
    squares = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    u, s, _ = np.linalg.svd(squares, full_matrices=False)
    xy = u[:, :2] * np.sqrt(s[:2])
    return xy / xy[:, 0].std() + np.random.default_rng(0).normal(scale=0.02, size=xy.shape)  # parts twins


def _refined(xy: np.ndarray, links: sparse.csr_array, rounds: int = 200) -> np.ndarray:
    """Edges pull and a few random nodes push, more and more gently. Points are complex numbers here."""
    random, count = np.random.default_rng(0), len(xy)
    z = (3 * (xy[:, 0] + 1j * xy[:, 1])).astype(np.complex64)
    degree = np.diff(links.indptr)
    listener = np.repeat(np.arange(count), degree)
    for rate in np.linspace(1, 0.02, rounds):
        along = z[links.indices] - z[listener]
        pull = np.add.reduceat(along / (1 + abs(along)), links.indptr[:-1]) / degree
        away = z - z[random.integers(count, size=(6, count))]
        push = (away / (0.3 + abs(away) ** 2)).mean(axis=0)
        z += rate * (0.8 * pull + 0.7 * push)
    return np.stack([z.real, z.imag], axis=1).astype(np.float64)


def _spread(xy: np.ndarray, gap: float) -> np.ndarray:
    """Move apart nodes that are closer than `gap`."""
    for _ in range(40):
        a, b = KDTree(xy).query_pairs(0.97 * gap, output_type="ndarray").T
        if not len(a):
            break
        apart = xy[a] - xy[b]
        distance = np.hypot(*apart.T)[:, None] + 1e-9
        step = 0.4 * apart * (gap / distance - 1)
        for axis in range(2):
            xy[:, axis] += np.bincount(a, step[:, axis], len(xy)) - np.bincount(b, step[:, axis], len(xy))
    return xy


def _packed(parts: list[np.ndarray]) -> list[np.ndarray]:
    """Columns of boxes, filled from the top, largest first."""
    sizes = [part.max(axis=0) + 1.2 for part in parts]
    height = max(max(h for _, h in sizes), np.sqrt(sum(w * h for w, h in sizes) / ASPECT))
    placed, left, used, width = [], 0.0, 0.0, 0.0
    for part, (w, h) in zip(parts, sizes, strict=True):
        if used + h > height + 1e-6:
            left, used, width = left + width, 0.0, 0.0
        used, width = used + h, max(width, w)
        placed.append(part + [left, -used])
    return placed
