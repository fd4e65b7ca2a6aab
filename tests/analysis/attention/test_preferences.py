"""Heads with a planted preference are described by it, and noise is not taken for one."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from explorer.analysis.attention.distances import distances, hops
from explorer.analysis.attention.preferences import preferences
from explorer.analysis.attention.verdicts import Summary
from explorer.analysis.attention.weights import Attention, edge_of
from explorer.graphs.graph import Graph, Labels, numbered

COUNT = 200
RANDOM = np.random.default_rng(0)
EDGES = np.array(nx.barabasi_albert_graph(COUNT, 4, seed=0).edges).T
GRAPH = Graph(
    "Random",
    numbered(COUNT),
    EDGES,
    np.column_stack([RANDOM.random(COUNT) < 0.03, RANDOM.random(COUNT) < 0.3, RANDOM.normal(size=COUNT)]).astype("f"),
    node_labels=Labels(RANDOM.integers(3, size=COUNT), ("a", "b", "c")),
    edge_features=np.eye(3, dtype=np.float32)[RANDOM.integers(3, size=EDGES.shape[1])],
    edge_feature_names=("bond = single", "bond = double", "bond = aromatic"),
)
SOURCE, TARGET = np.hstack([GRAPH.arcs[0], np.tile(np.arange(COUNT), (2, 1))])
CLASS = GRAPH.node_labels.values


def softmaxed(*scores, source=SOURCE, target=TARGET, **options):
    scores = np.column_stack(scores).astype(np.float32)
    weights = np.exp(scores)
    weights /= np.column_stack([np.bincount(target, head) for head in weights.T])[target]
    return Attention(source, target, weights, scores, **options)


def test_each_kind_of_preference_is_named():
    edge = edge_of(softmaxed(0 * SOURCE), GRAPH)
    planted = {
        "prefers itself": 2 * (SOURCE == TARGET),
        "avoids itself": -3 * (SOURCE == TARGET),
        "prefers its own class": 2 * ((CLASS[SOURCE] == CLASS[TARGET]) & (SOURCE != TARGET)),
        "prefers senders of class “b”": 2 * (CLASS[SOURCE] == 1),
        "prefers senders of low degree": -2 * np.log(np.bincount(SOURCE)[SOURCE]) * (SOURCE != TARGET)
        - 4 * (SOURCE == TARGET),
        "prefers senders with feature 2": 2 * GRAPH.x[SOURCE, 1],
        "avoids senders with feature 2": -2 * GRAPH.x[SOURCE, 1],
        "prefers senders low in feature 3": -GRAPH.x[SOURCE, 2],
        "prefers double bonds": 2 * GRAPH.edge_features[edge, 1] * (edge >= 0),
        "None": 0 * SOURCE,
    }
    assert list(map(str, preferences(softmaxed(*planted.values()), GRAPH))) == list(planted)


@pytest.mark.parametrize("x", [GRAPH.x, sparse.csr_array(GRAPH.x[:, :2])], ids=["dense", "sparse"])
def test_a_preference_for_a_few_senders_is_found_where_entropy_hides_it(x):
    summary = Summary(softmaxed(np.log(4) * GRAPH.x[SOURCE, 0]), replace(GRAPH, x=x))
    (found,) = summary.preferences
    assert summary.attention.entropy[0] > 0.95 and not summary.even[0]
    assert found.name == "senders with feature 1" and 2 < found.times < 4


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 2**31))
def test_noise_is_no_preference(seed):
    noise = 0.3 * np.random.default_rng(seed).normal(size=len(SOURCE))
    assert preferences(softmaxed(noise), GRAPH) == [None]


def test_copies_are_told_from_heads_that_are_merely_even():
    one, other, sharp = np.random.default_rng(1).normal(size=(3, len(SOURCE)))
    attention = softmaxed(0.02 * one, 0.02 * other, 0.02 * one, 2 * sharp, 2.05 * sharp, 0 * one, 0 * one)
    assert [copy[:2] for copy in Summary(attention, GRAPH).copies] == [(1, 3), (4, 5)]


def test_how_far_global_attention_looks():
    paths = np.array([[0, 1, 4], [1, 2, 5]])  # 0–1–2 and 3 alone; then a second graph, 4–5
    graph = Graph("Paths", numbered(6), paths, np.ones((6, 1), "f"), graph_of=np.array([0, 0, 0, 0, 1, 1]))
    target, source = np.nonzero(graph.graph_of[:, None] == graph.graph_of)
    attention = softmaxed(50.0 * (source == target), source=source, target=target, is_global=True)
    assert hops(attention, graph)[[0, 1, 2, 3, 17]].tolist() == [0, 1, 2, np.inf, 1]
    found = distances(attention, graph)
    assert found.names == ("0", "1", "2", "no path")
    np.testing.assert_allclose(found.shares.T, [[1, 0, 0, 0], np.array([2, 2, 0.5, 1.5]) / 6], atol=1e-6)
    np.testing.assert_allclose(found.mean, [0, 3 / 4.5], atol=1e-6)


def test_a_distance_is_a_preference():
    target, source = np.divmod(np.arange(COUNT**2), COUNT)
    apart = hops(Attention(source, target, np.ones((COUNT**2, 1)), None), GRAPH)
    attention = softmaxed(3 * (apart == 1), 2 * apart, source=source, target=target, is_global=True)
    assert list(map(str, preferences(attention, GRAPH))) == ["prefers its neighbours", "prefers far senders"]
