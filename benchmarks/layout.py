"""Cora's layout against networkx's spring_layout, in CPU time: python -m benchmarks.layout"""

import time

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.graph import Graph
from explorer.graphs.layout import layout


def legibility(graph: Graph, xy: np.ndarray) -> str:
    """How many dots touch another in a panel of 900 × 600 pixels, and how well near dots agree in class."""
    assert graph.node_labels is not None
    pixels = xy * min(900 / np.ptp(xy[:, 0]), 600 / np.ptp(xy[:, 1]))
    distance, near = KDTree(pixels).query(pixels, k=6)
    y = graph.node_labels.values
    agree = (y[near[:, 1:]] == y[:, None]).mean()
    return f"{(distance[:, 1] < 4).mean():.0%} of 4-pixel dots overlap; {agree:.0%} of the 5 nearest share a class"


def spring(graph: Graph) -> np.ndarray:
    places = nx.spring_layout(nx.from_scipy_sparse_array(graph.adjacency), weight=None, seed=0)
    return np.array([places[node] for node in range(graph.num_nodes)])


def main() -> None:
    cora, seconds = gallery_graph("cora"), []
    for name, method in (("layout", layout), ("spring_layout", spring)):
        start = time.process_time()
        xy = method(cora)
        seconds.append(time.process_time() - start)
        print(f"{name:<14}{seconds[-1]:6.2f} s  {legibility(cora, xy)}", flush=True)
    print(f"ratio {seconds[0] / seconds[1]:.3f}")


if __name__ == "__main__":
    main()
