from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, numbered
from explorer.graphs.transforms import structure


def graph_of(network, **more):
    edges = np.array(network.edges, dtype=np.int64).reshape(-1, 2).T
    ones = np.ones((len(network), 1), dtype=np.float32)
    return Graph("test", numbered(len(network)), edges, ones, network.is_directed(), **more)


@st.composite
def awkward(draw):
    """Directed or not, with a loop and an isolated node."""
    network = nx.empty_graph(9, nx.DiGraph if draw(st.booleans()) else nx.Graph)
    pairs = [(u, v) for u in network for v in network if u != v]
    network.add_edges_from(draw(st.lists(st.sampled_from(pairs), min_size=6, max_size=30)))
    network.add_edge(2, 2)
    network.add_node(9)
    return network


@settings(max_examples=15, deadline=None)
@given(awkward())
def test_cycles_and_clustering_equal_networkx(network):
    plain = nx.Graph(network)
    plain.remove_edge(2, 2)
    expected = np.zeros((10, 4), dtype=int)
    for cycle in nx.simple_cycles(plain, 6):
        expected[cycle, len(cycle) - 3] += 1
    with patch.object(structure, "BLOCK_STEPS", 60):
        assert (structure.cycles(graph_of(network)) == expected).all()
        assert structure.clustering(graph_of(network)) == pytest.approx(list(nx.clustering(plain).values()))


def test_cycles_of_a_clique_are_exact_past_what_float32_holds():
    assert structure.cycles(graph_of(nx.complete_graph(60)))[0, 3] == 59 * 58 * 57 * 56 * 55 // 2


@settings(max_examples=8, deadline=None)
@given(awkward(), st.integers(0, 2**31))
def test_pagerank_equals_networkx(network, seed):
    weights = np.random.default_rng(seed).random(len(network.edges)).astype(np.float32)
    nx.set_edge_attributes(network, dict(zip(network.edges, weights.tolist(), strict=True)), "weight")
    expected = list(nx.pagerank(network, tol=1e-10, max_iter=500).values())
    assert structure.pagerank(graph_of(network, weights=weights)) == pytest.approx(expected, abs=1e-5)


def test_a_huge_hub_is_refused_for_cycles_and_costs_clustering_nothing():
    count = 50_000
    spokes = np.stack([np.zeros(count - 1, dtype=np.int64), np.arange(1, count)])
    star = Graph("star", numbered(count), np.hstack([spokes, [[1], [2]]]), np.ones((count, 1), dtype=np.float32))
    with pytest.raises(Refusal, match="Counting cycles would take .* Use clustering"):
        structure.cycles(star)
    assert structure.clustering(star)[1:4].tolist() == [1, 1, 0]
