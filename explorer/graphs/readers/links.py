"""Means over neighbours, ignoring direction, without sorting the edges."""

import numpy as np
from scipy import sparse

from explorer.graphs.graph import Graph
from explorer.lazy import cached_property

STEPS = 3


class Links:
    def __init__(self, graph: Graph) -> None:
        count, ends = graph.num_nodes, graph.edges.astype(np.int32)
        marks = np.ones(2 * graph.num_edges, dtype=np.float32)
        self._marks = sparse.coo_array((marks, (ends.ravel(), ends[::-1].ravel())), shape=(count, count))
        self.degree = np.bincount(graph.edges.ravel(), minlength=count).astype(np.float32)[:, None]  # [N, 1]

    def mean(self, h: np.ndarray) -> np.ndarray:
        """[N, F] averaged over each node's neighbours and itself."""
        total = (self._marks @ h).reshape(h.shape)
        total += h
        total /= self.degree + 1
        return total

    @cached_property
    def places(self) -> np.ndarray:
        """[N, 16 or 8]: seeded random numbers averaged over a few hops, so that near nodes get similar ones."""
        count = len(self.degree)
        place = np.random.default_rng(1).random((count, 16 if count <= 20_000 else 8), dtype=np.float32) - 0.5
        for _ in range(STEPS):
            place = self.mean(place)
        return unit_rows(place - place.mean(axis=0))


def unit_rows(h: np.ndarray) -> np.ndarray:
    h /= np.sqrt(np.einsum("nf,nf->n", h, h))[:, None] + 1e-20
    return h
