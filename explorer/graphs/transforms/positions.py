"""Positional encodings: columns that tell attention over all nodes where in the graph each node is.

Both ignore direction, weights and loops.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from explorer.graphs.graph import Graph
from explorer.graphs.transforms.structure import afford, blocks, simple
from explorer.memo import memo

EIGENVECTORS = 8
WALKS = range(2, 9)  # no walk of one step returns
DENSE_UP_TO = 500  # nodes in a component
CELLS_AT_ONCE = 2**22
PRODUCTS = 500  # about how many sparse products the eigenvectors of a large component take


def _normalised(a: sparse.csr_array) -> sparse.csr_array:
    """D^−½ A D^−½"""
    scale = sparse.diags_array(np.maximum(np.diff(a.indptr), 1) ** -0.5)
    return sparse.csr_array(scale @ a @ scale)


def laplacian_steps(a: sparse.csr_array) -> np.ndarray:
    return afford(
        PRODUCTS * np.diff(a.indptr).astype(np.int64), "Finding Laplacian positions", "Use pagerank or degree."
    )


@memo(1)
def laplacian(graph: Graph) -> np.ndarray:
    """[N, 8]: the slowest eigenvectors of each component's normalised Laplacian, after the first (Dwivedi et al. 2020).

    Each is scaled to a mean square of 1, with its largest entry positive. A small component has zeros for the rest.
    """
    a = simple(graph)
    laplacian_steps(a)
    component = csgraph.connected_components(a, directed=False)[1]
    size_of = np.bincount(component)[component]
    order = np.lexsort((component, size_of))  # components of one size lie side by side
    s = _normalised(a)[order][:, order]
    found = np.zeros((graph.num_nodes, EIGENVECTORS))
    sizes, starts, counts = np.unique(size_of[order], return_index=True, return_counts=True)
    for size, start, count in zip(sizes.tolist(), starts.tolist(), counts.tolist(), strict=True):
        step = size if size > DENSE_UP_TO else size * (CELLS_AT_ONCE // size**2)
        for first in range(start, start + count, step):
            rows = slice(first, min(first + step, start + count))
            vectors = _eigenvectors(s[rows, rows], size)
            found[order[rows], : vectors.shape[1]] = vectors
    return found


def _eigenvectors(s: sparse.csr_array, size: int) -> np.ndarray:
    """For components of this size, side by side. The largest eigenvalues of s are the Laplacian's smallest."""
    if size > DENSE_UP_TO:
        start = np.random.default_rng(0).normal(size=size)
        vectors = linalg.eigsh(s, EIGENVECTORS + 1, which="LA", v0=start, ncv=60, tol=1e-4)[1][None]
    else:
        entries = s.tocoo()
        stacked = np.zeros((s.shape[0], size))
        stacked[entries.row, entries.col % size] = entries.data
        vectors = np.linalg.eigh(stacked.reshape(-1, size, size))[1]
    vectors = vectors[..., ::-1][..., 1 : EIGENVECTORS + 1]
    largest = np.take_along_axis(vectors, abs(vectors).round(6).argmax(axis=1, keepdims=True), axis=1)
    return (vectors * np.sign(largest) * size**0.5).reshape(s.shape[0], vectors.shape[2])


def walk_steps(a: sparse.csr_array) -> np.ndarray:
    """[N]: at most this many steps give a row of A⁴."""
    degree = np.diff(a.indptr).astype(np.float64)
    component = csgraph.connected_components(a, directed=False)[1]
    steps = 2 * np.minimum(a @ (a @ (a @ degree)), np.bincount(component, degree)[component])
    return afford(steps, "Finding random-walk positions", "Use laplacian, pagerank or degree.")


@memo(1)
def random_walk(graph: Graph) -> np.ndarray:
    """[N, 7]: the chance that a random walk is back at its start after 2 to 8 steps (Dwivedi et al. 2022).

    That is the diagonal of Sᵏ, for S = D^−½ A D^−½. S is symmetric, so two rows of lower powers give each entry.
    """
    a = simple(graph)
    s = _normalised(a)
    found = np.zeros((graph.num_nodes, len(WALKS)))
    for rows in blocks(walk_steps(a)):
        powers = {1: s[rows]}
        for k in (2, 3, 4):
            powers[k] = powers[k - 1] @ s
        for column, k in enumerate(WALKS):
            found[rows, column] = (powers[k // 2] * powers[k - k // 2]).sum(axis=1)
    return found
