"""Communities to stand in for labels. Seeded, so the same graph always gets the same ones."""

import networkx as nx
import numpy as np

from explorer.graphs.graph import Graph, Labels
from explorer.graphs.readers.links import Links, unit_rows

MOST = 8
LOUVAIN_SIZE = 10_000  # nodes and edges together


def communities(graph: Graph, links: Links) -> tuple[Labels, str]:
    """The labels, largest community first, and the name of the method. A node on its own stays unlabelled."""
    if graph.num_nodes + graph.num_edges <= LOUVAIN_SIZE:
        group, method = _louvain(graph), "Louvain's method"
    else:
        group, method = _propagated(links), "label propagation"
    if graph.num_edges:
        group[links.degree[:, 0] == 0] = -1
    sizes = np.bincount(group[group >= 0])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    number = np.full(len(sizes) + 1, -1)
    number[order] = np.minimum(np.arange(len(order)), MOST + 1)
    names = [f"Community {at + 1}" for at in range(number.max() + 1)]
    if len(order) > len(names):
        names[-1] = "Smaller communities"
    return Labels(number[group], tuple(names), "community"), method


def _louvain(graph: Graph) -> np.ndarray:
    group = np.zeros(graph.num_nodes, dtype=np.int64)
    if graph.num_edges:
        network = nx.empty_graph(graph.num_nodes)
        weighted = graph.weights is not None and graph.weights.any()
        weights = graph.weights if graph.weights is not None and weighted else np.ones(graph.num_edges)
        network.add_weighted_edges_from(zip(*graph.edges.tolist(), (weights + 1e-9).tolist(), strict=True))
        for number, members in enumerate(nx.community.louvain_communities(network, seed=0)):
            group[list(members)] = number
    return group


def _propagated(links: Links) -> np.ndarray:
    """Each node holds a share in each community, and moves towards those that its neighbours hold more of
    than chance would give: a soft ascent of modularity. The largest graphs get fewer rounds."""
    degree = links.degree
    share = np.maximum(links.places[:, :MOST], 0)
    rounds = int(np.clip(1e7 / (degree.sum() + 4 * len(degree)), 5, 80))
    for _ in range(rounds):
        share = links.mean(share)
        share -= degree.T @ share / max(1, degree.sum())
        share = unit_rows(np.maximum(share, 0, out=share))
    return share.argmax(axis=1)
