"""Graphs that message passing cannot tell apart, labelled with their numbers of triangles."""

import networkx as nx
import numpy as np

from explorer.graphs.graph import Graph, Labels, numbered


def triangles(count: int = 200, nodes: int = 16, degree: int = 4, seed: int = 0) -> Graph:
    """Random regular graphs with constant features. The labels count triangles, at each node and in each graph."""
    random = np.random.default_rng(seed)
    members = [nx.random_regular_graph(degree, nodes, seed=int(random.integers(2**31))) for _ in range(count)]
    at_node = np.array([[found[v] for v in range(nodes)] for found in map(nx.triangles, members)], dtype=np.float32)
    return Graph(
        "Triangles",
        numbered(count * nodes),
        np.hstack([np.array(m.edges, dtype=np.int64).T + nodes * index for index, m in enumerate(members)]),
        np.ones((count * nodes, 1), dtype=np.float32),
        feature_names=("constant",),
        node_labels=Labels(at_node.ravel(), name="triangles"),
        graph_of=np.repeat(np.arange(count), nodes),
        graph_labels=Labels(at_node.sum(axis=1) / 3, name="triangles"),
        defaults={"task": "node", "layer": "sage", "weight_decay": 0.0},
    )
