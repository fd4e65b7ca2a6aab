import tracemalloc
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.graph import Graph, numbered
from explorer.graphs.layout import layout


def graph_of(network):
    edges = np.array(network.edges, dtype=np.int64).reshape(-1, 2).T
    return Graph("test", numbered(len(network)), edges, np.ones((len(network), 1)), network.is_directed())


def gaps(xy):
    """Each node's distance to the nearest, in pixels of a 900 × 600 panel."""
    pixels = xy / (np.ptp(xy, axis=0) / [900, 600]).max()
    return KDTree(pixels).query(pixels, k=2)[0][:, 1]


@pytest.mark.parametrize(
    "network",
    [
        nx.empty_graph(5),
        nx.path_graph(2),
        nx.path_graph(3),
        nx.path_graph(300),
        nx.cycle_graph(300),
        nx.star_graph(40),
        nx.star_graph(400),
        nx.complete_graph(12),
        nx.complete_graph(260),
        nx.DiGraph([(0, 0), (0, 1), (1, 0), (2, 1), (3, 3)]),
        nx.disjoint_union_all([nx.complete_graph(4), nx.path_graph(30), nx.empty_graph(3)]),
        nx.disjoint_union_all([nx.cycle_graph(5)] * 6),
    ],
    ids=str,
)
def test_no_two_nodes_share_a_place(network):
    xy = layout(graph_of(network))
    assert xy.shape == (len(network), 2) and np.isfinite(xy).all()
    assert gaps(xy).min() > 1
    assert (xy == layout(graph_of(network))).all()


def test_one_node_has_a_place():
    assert np.isfinite(layout(graph_of(nx.empty_graph(1)))).all()


def test_a_ring_is_drawn_round():
    xy = layout(graph_of(nx.cycle_graph(6)))
    radius = np.linalg.norm(xy - xy.mean(axis=0), axis=1)
    assert radius == pytest.approx(radius.mean(), rel=0.02)


def test_own_positions_are_kept():
    grid = gallery_graph("grid")
    assert (layout(grid) == grid.positions).all()
    assert gaps(layout(replace(grid, positions=None))).min() > 30


@pytest.mark.parametrize(
    ("name", "room", "agreement"), [("karate", 40, 0.85), ("les-miserables", 25, 0.8), ("cora", 4, 0.7)]
)
def test_nodes_have_room_and_classes_sit_together(name, room, agreement, real):
    if name == "cora":
        real("pyg/Cora")
    graph = gallery_graph(name)
    xy, y = layout(graph), graph.node_labels.values
    assert np.quantile(gaps(xy), 0.02) > room
    assert (y[KDTree(xy).query(xy, k=4)[1][:, 1:]] == y[:, None]).mean() > agreement


def test_a_large_star_takes_little_memory_and_its_leaves_have_room():
    star = graph_of(nx.star_graph(4000))
    tracemalloc.start()
    xy = layout(star)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**20
    assert np.median(KDTree(xy).query(xy, k=2)[0][:, 1]) > np.ptp(xy, axis=0).max() / 200
