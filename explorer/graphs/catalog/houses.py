"""A graph whose true explanation is known (Ying et al. 2019)."""

import networkx as nx
import numpy as np

from explorer.experiment.layers.gin import GIN
from explorer.graphs.graph import Graph, Labels, numbered

CLASSES = ("base", "roof", "wall", "floor")
PARTS = (3, 3, 2, 2, 1)  # the class of each node of a house
HOUSE = np.array([[0, 1], [1, 2], [2, 3], [3, 0], [2, 4], [3, 4]]).T


def houses(base: int = 300, count: int = 80, links: int = 1, seed: int = 0) -> Graph:
    """Houses of five nodes, each tied by one corner of its floor to a fork of a random tree that has hubs.

    Every node has the same feature, so only the six edges of its house can tell a node which part it is.
    The paper's base is denser, with `links=5` for each new node. There a low degree alone gives a house away.
    """
    random = np.random.default_rng(seed)
    corners = base + len(PARTS) * np.arange(count)
    ground = np.array(nx.barabasi_albert_graph(base, links, seed=seed).edges, dtype=np.int64).T
    forks = np.bincount(ground.ravel()) >= 3
    ties = np.stack([random.choice(base, count, p=forks / forks.sum()), corners])
    edges = np.hstack([ground, ties, *(HOUSE + corner for corner in corners)])
    label = np.concatenate([np.zeros(base, dtype=np.int64), np.tile(PARTS, count)])
    return Graph(
        "Houses",
        numbered(len(label)),
        edges,
        np.ones((len(label), 1), dtype=np.float32),
        feature_names=("constant",),
        node_labels=Labels(label, CLASSES, "part"),
        planted_edges=(label[edges] > 0).all(axis=0),
        defaults={"layer": GIN.name, "depth": 3, "hidden": 32, "dropout": 0.0, "weight_decay": 5e-4, "epochs": 200},
    )
