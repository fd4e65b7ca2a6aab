"""Sums and means over neighbours, ignoring direction, without sorting the edges."""

import numpy as np
from scipy import sparse

from explorer.graphs.graph import Graph


class Links:
    def __init__(self, graph: Graph) -> None:
        count, ends = graph.num_nodes, graph.edges.astype(np.int32)
        marks = np.ones(2 * graph.num_edges, dtype=np.float32)
        self.matrix = sparse.coo_array((marks, (ends.ravel(), ends[::-1].ravel())), shape=(count, count))
        self.degree = np.bincount(ends.ravel(), minlength=count).astype(np.float32)[:, None]  # [N, 1]

    def total(self, h: np.ndarray) -> np.ndarray:
        return (self.matrix @ h).reshape(h.shape)

    def mean(self, h: np.ndarray) -> np.ndarray:
        """Over each node's neighbours and itself."""
        return (self.total(h) + h) / (self.degree + 1)
