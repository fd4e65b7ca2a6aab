"""Where nodes are drawn. The same edges always give the same picture."""

from functools import lru_cache

import numpy as np
from scipy import fft, sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from explorer.graphs.graph import Graph
from explorer.memo import memo

SMALL = 250  # nodes of a component up to which every pair's distance is fitted
ASPECT = 1.5  # of the panels that graphs are drawn in
MOST_PAIRS = 500_000  # of nodes that share a unit square, to be moved apart one by one
MOST_CLOSE = 30  # such pairs more for each node


@memo()
def layout(graph: Graph) -> np.ndarray:
    """[N, 2]: the graph's own positions, or its components laid out one by one and packed.

    Inside this file a point is a complex number, and neighbours are about 1 apart.
    """
    if graph.positions is not None:
        return graph.positions.astype(np.float32)
    below = sparse.tril(graph.adjacency + graph.adjacency.T, k=-1, format="csr")
    _, component = csgraph.connected_components(below, directed=False)
    sizes = np.bincount(component)
    order = np.lexsort((component, -sizes[component]))
    links = sparse.csr_array((below + below.T).astype(np.float64))[order][:, order]
    ends = np.cumsum(np.sort(sizes)[::-1]).tolist()
    aspect = max(1.0, ASPECT * ends[0] / graph.num_nodes)  # the largest leaves room for the rest
    parts = [_component(links, a, b, 1 if a else aspect) for a, b in zip([0, *ends], ends, strict=False)]
    z = np.concatenate(_packed(parts))[np.argsort(order)]
    return np.stack([z.real, z.imag], axis=1).astype(np.float32)


def _component(links: sparse.csr_array, start: int, end: int, aspect: float) -> np.ndarray:
    """Points from 0, wider than high, with about one unit of area for each."""
    if (count := end - start) <= 2:
        return np.array([0j, 0.8])[:count]
    links = links[start:end, start:end]
    z = _upright(_stress(links) if count <= SMALL else _neighbour_embedding(links))
    if links.nnz > 2.4 * count or count > SMALL:  # molecules, rings and trees keep their angles
        z = z.real * np.clip(aspect * np.ptp(z.imag) / np.ptp(z.real), 1, aspect) + 1j * z.imag
    z *= np.sqrt(count / 6 / np.mean(abs(z) ** 2))
    if _crowded(z):
        z = _evened(z)
    z = _spread(z, 0.72 if count <= SMALL else 0.62)
    return z - z.real.min() - 1j * z.imag.min()


def _pivot_mds(links: sparse.csr_array) -> np.ndarray:
    """Classical scaling from the distances to a few nodes far apart (Brandes and Pich 2007)."""
    distances, nearest = [], np.full(links.shape[0], np.inf)
    for _ in range(min(32, links.shape[0])):
        distances.append(csgraph.dijkstra(links, indices=int(nearest.argmax())))
        nearest = np.minimum(nearest, distances[-1])
    u, s, _ = np.linalg.svd(_centred(np.array(distances).T ** 2), full_matrices=False)
    return _jittered(u[:, :2] * np.sqrt(s[:2]))


def _centred(squares: np.ndarray) -> np.ndarray:
    return squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()


def _jittered(xy: np.ndarray) -> np.ndarray:
    """At unit scale, with twins parted."""
    return (xy / xy[:, 0].std() + np.random.default_rng(0).normal(scale=0.03, size=xy.shape)) @ [1, 1j]


def _edge_lengths(a: np.ndarray) -> np.ndarray:
    """An edge is longer the fewer neighbours its ends share, which opens up hubs, and the less alike
    short random walks from its ends are, which sets groups apart."""
    degree = a.sum(axis=1)
    if degree.mean() <= 2.4:
        return a
    unshared = degree[:, None] + degree - 2 * (a @ a) - 2
    walks = np.linalg.matrix_power((a + np.eye(len(a))) / (degree[:, None] + 1), 3)
    walks /= np.linalg.norm(walks, axis=1, keepdims=True)
    unlike = 1 - walks @ walks.T
    return a * (2 + unshared.clip(0)) ** 0.4 * np.clip(unlike / (2 * np.median(unlike[a > 0]) + 0.02), 1, 2.5)


def _stress(links: sparse.csr_array) -> np.ndarray:
    """Make distances on the page match those along the edges (Gansner, Koren and North 2004)."""
    a = links.toarray()
    wanted = csgraph.shortest_path(_edge_lengths(a))
    u, s, _ = np.linalg.svd(_centred(wanted**2), hermitian=True)
    z = _jittered(u[:, :2] * np.sqrt(s[:2]))
    weight = 1 / (wanted + np.diag(np.full(len(a), np.inf))) ** 2
    inverse = np.linalg.inv(np.diag(weight.sum(axis=1)) - weight + 1 / len(a)).astype(np.complex64)
    strength, z = (weight * wanted).astype(np.float32), z.astype(np.complex64)
    for _ in range(min(200, 8 * len(a))):
        apart = z[:, None] - z
        z = inverse @ (apart * (strength / (abs(apart) + 1e-6))).sum(axis=1)
    return z.astype(complex)


def _neighbour_embedding(links: sparse.csr_array, rounds: int = 240) -> np.ndarray:
    """t-SNE with the edges as neighbours (van der Maaten and Hinton 2008), from a pivot-MDS start.

    Edges pull, harder at first so that groups gather, and all nodes push each other apart.
    """
    count, degree = links.shape[0], np.diff(links.indptr)
    node = np.repeat(np.arange(count), degree)
    affinity = (0.5 / degree[node] + 0.5 / degree[links.indices]).astype(np.float32)
    rate = 1 / np.maximum(np.add.reduceat(affinity, links.indptr[:-1]), 1)
    z, velocity = _pivot_mds(links).astype(np.complex64), np.zeros(count, dtype=np.complex64)
    for pull in np.interp(np.arange(rounds) / rounds, [0, 0.25, 0.6], [4, 4, 1.6]).tolist():
        along = z[links.indices] - z[node]
        pulled = np.add.reduceat(along * (affinity / (1 + abs(along) ** 2)), links.indptr[:-1])
        velocity = 0.85 * velocity + rate * (pulled + _pushes(z) / pull)
        z += velocity
    z -= z.mean()
    typical = np.quantile(abs(z), 0.9)
    return z * np.tanh(abs(z) / (1.5 * typical)) / (abs(z) + 1e-9)  # strays would shrink the whole picture


def _pushes(z: np.ndarray) -> np.ndarray:
    """t-SNE's repulsion on every point, summed on a grid by convolution."""
    z = z - z.real.min() - 1j * z.imag.min()
    side = max(z.real.max(), z.imag.max())
    cells = 32 if side < 20 else 64
    cell = 2 ** (np.ceil(4 * np.log2(side / (cells - 2))) / 4)
    (fx, x), (fy, y) = np.modf(z.real / cell), np.modf(z.imag / cell)
    corners = (x * cells + y).astype(np.int64) + np.array([[0], [1], [cells], [cells + 1]])
    shares = np.stack([(1 - fx) * (1 - fy), (1 - fx) * fy, fx * (1 - fy), fx * fy])
    mass = np.bincount(corners.ravel(), shares.ravel(), cells * cells).reshape(cells, cells).astype(np.float32)
    spectrum = fft.fft2(mass, (2 * cells, 2 * cells))
    closeness, force = _kernels(cells, cell)
    field = fft.ifft2(spectrum * force)[:cells, :cells].ravel()
    return (field[corners] * shares).sum(axis=0) * (len(z) / (abs(spectrum) ** 2 * closeness).mean())


@lru_cache(32)
def _kernels(cells: int, cell: float) -> tuple[np.ndarray, np.ndarray]:
    steps = fft.fftfreq(2 * cells, 1 / (2 * cells * cell))
    apart = (steps[:, None] + 1j * steps).astype(np.complex64)
    closeness = 1 / (1 + abs(apart) ** 2)
    return fft.fft2(closeness).real, fft.fft2(apart * closeness**2)


def _upright(z: np.ndarray) -> np.ndarray:
    """Turned so that its long axis lies flat, with the first node to the upper left."""
    z = z - z.mean()
    z = z * np.exp(-0.5j * np.angle((z * z).sum()))
    return z.real * (-1 if z[0].real > 0 else 1) + 1j * z.imag * (-1 if z[0].imag < 0 else 1)


def _crowded(z: np.ndarray) -> bool:
    """Whether so many nodes lie on one another, as a star's leaves do, that their pairs would fill the memory."""
    _, in_square = np.unique(np.floor(z.real) + 1j * np.floor(z.imag), return_counts=True)
    return bool((in_square**2).sum() > MOST_PAIRS + MOST_CLOSE * len(z))


def _evened(z: np.ndarray) -> np.ndarray:
    """The points spread over a disc, in the same order outwards and round about."""
    z = z - np.median(z.real) - 1j * np.median(z.imag)
    outwards, around = (values.argsort(kind="stable").argsort() for values in (abs(z), np.angle(z)))
    return np.sqrt(outwards / np.pi) * np.exp(2j * np.pi * around / len(z))


def _spread(z: np.ndarray, gap: float) -> np.ndarray:
    """Move apart nodes that are closer than `gap`."""
    for _ in range(40):
        a, b = KDTree(np.stack([z.real, z.imag], axis=1)).query_pairs(0.95 * gap, output_type="ndarray").T
        if not len(a):
            break
        apart = z[a] - z[b] + 1e-6 * np.exp(1j * (a + b))
        step = 0.45 * apart * (gap / abs(apart) - 1)
        move = np.zeros(len(z), dtype=complex)
        np.add.at(move, np.concatenate([a, b]), np.concatenate([step, -step]))
        z = z + move / np.maximum(abs(move) / gap, 1)
    return z


def _packed(parts: list[np.ndarray]) -> list[np.ndarray]:
    """Largest first, in rows. If one component dominates, the rows stand beside it and match its height."""
    boxes = np.array([(part.real.max(), part.imag.max()) for part in parts]) + (0.9 if len(parts[0]) > SMALL else 1.2)
    area = boxes.prod(axis=1)
    if len(parts) > 1 and area[0] > 0.5 * area.sum():
        corners, _, height = _rows(boxes[1:], 1.1 * area[1:].sum() / boxes[0, 1])
        corners = np.append(-1.03 * boxes[0, 0] - 0.5j * (height + boxes[0, 1]), corners)
    else:
        tries = (_rows(boxes, share * np.sqrt(area.sum() * ASPECT)) for share in (1, 1.15, 1.3, 1.5))
        corners = min(tries, key=lambda rows: max(rows[1], ASPECT * rows[2]))[0]
    return [part + corner for part, corner in zip(parts, corners, strict=True)]


def _rows(boxes: np.ndarray, width: float) -> tuple[np.ndarray, float, float]:
    """Each box's lower left corner, tallest first in rows of about this width; and the width and height of all."""
    corners, left, top, tallest, widest = np.zeros(len(boxes), dtype=complex), 0.0, 0.0, 0.0, 0.0
    for at in np.argsort(-boxes[:, 1], kind="stable"):
        if left and left + boxes[at, 0] > max(width, widest) + 1e-6:
            left, top, tallest = 0.0, top + tallest, 0.0
        corners[at] = left - 1j * (top + boxes[at, 1])
        left, tallest = left + boxes[at, 0], max(tallest, boxes[at, 1])
        widest = max(widest, left)
    return corners, widest, top + tallest
