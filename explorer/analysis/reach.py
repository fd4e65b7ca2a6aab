"""Which nodes can reach a node, hop by hop."""

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from explorer.analysis.view import View
from explorer.graphs.graph import Graph
from explorer.memo import memo

SAMPLE = 5_000


@memo()
def hops(graph: Graph, node: int) -> np.ndarray:
    """[N]: how many layers each node's message needs to reach this one; infinite if it never does."""
    return csgraph.dijkstra(graph.adjacency, unweighted=True, indices=node)


def growth(distances: np.ndarray, depth: int) -> np.ndarray:
    """[depth + 1]: nodes within 0, 1 … hops, the node itself included."""
    return np.bincount(distances[distances <= depth].astype(int), minlength=depth + 1).cumsum()


def sizes(graph: Graph, nodes: np.ndarray, depth: int) -> np.ndarray:
    """[nodes, depth + 1]: `growth` for each of these nodes."""
    heard = graph.adjacency.astype(np.float64)
    parts = np.array_split(nodes, min(len(nodes), 1 + len(nodes) * graph.num_nodes // 4_000_000))
    rows = (row for part in parts for row in csgraph.dijkstra(heard, unweighted=True, indices=part, limit=depth))
    return np.array([growth(row, depth) for row in rows])


def sample(graph: Graph, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(graph.num_nodes, min(most, graph.num_nodes), replace=False))


def tables(view: View) -> dict[str, pd.DataFrame]:
    graph, depth = view.task.graph, view.experiment.depth
    nodes = sample(graph, SAMPLE)
    columns = {
        "node": np.repeat(graph.ids[nodes], depth + 1),
        "layer": np.tile(np.arange(depth + 1), len(nodes)),
        "size": sizes(graph, nodes, depth).ravel(),
    }
    return {"receptive_field.csv": pd.DataFrame(columns)}
