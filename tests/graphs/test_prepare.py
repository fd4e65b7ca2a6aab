from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from explorer.analysis.view import view_of
from explorer.api import train
from explorer.errors import Refusal
from explorer.experiment import options, validated
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, Labels, Role, numbered
from explorer.graphs.transforms import structure
from explorer.graphs.transforms.prepare import prepare

EVERYTHING = ",".join(options("augment"))


def graph_of(pairs, count, **more):
    edges = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return Graph("test", numbered(count), edges, np.ones((count, 1), dtype=np.float32), **more)


def seen(graph, **settings):
    return prepare(graph, validated(settings))


def dense(x):
    return x.toarray() if sparse.issparse(x) else x


def ring_and_triangles():
    pairs = [(v, (v + 1) % 6) for v in range(6)] + [(6, 7), (7, 8), (8, 6), (9, 10), (10, 11), (11, 9)]
    labels = Labels(np.repeat([0, 1], 6), ("ring", "triangle"))
    return graph_of(pairs, 12, node_labels=labels, node_roles=np.full(12, Role.TRAIN, dtype=np.int8))


def test_augment_is_the_same_in_any_order_or_form():
    assert validated({"augment": "virtual-node, Degree,degree,"}) == validated({"augment": ["degree", "virtual-node"]})
    assert validated({"augment": "pagerank,constant"}).augment == ("constant", "pagerank")
    assert validated({"augment": ""}).augment == validated({"augment": "none"}).augment == ()
    with pytest.raises(Refusal, match="augment cannot be 'magic'. It takes constant, one-hot"):
        validated({"augment": "degree,magic"})


@pytest.mark.slow
@pytest.mark.parametrize("layer", ["gcn", "sage", "gat"])
@pytest.mark.parametrize("seed", range(3))
def test_only_cycle_counts_tell_a_ring_from_two_triangles(layer, seed):
    blind = train(ring_and_triangles(), layer=layer, seed=seed, epochs=5, augment="constant,degree,pagerank")
    scores = view_of(blind, blind.epoch).outputs
    assert np.allclose(scores, scores[0], atol=1e-5)
    assert train(ring_and_triangles(), layer=layer, seed=seed, epochs=25, augment="cycles").scores()["train"] == 1


def test_features_are_appended_after_the_graphs_own():
    paw = graph_of([(0, 1), (1, 2), (2, 0), (2, 3)], 4, feature_names=("own",))
    result = seen(paw, augment="constant,degree,cycles,clustering")
    assert result.feature_names[:4] == ("own", "constant", "log degree", "log 3-cycles")
    assert result.x.dtype == np.float32
    assert result.x[2] == pytest.approx([1, 1, np.log(4), np.log(2), 0, 0, 0, 1 / 3])
    arrow = seen(graph_of([(0, 1)], 2, directed=True), augment="degree")
    assert np.expm1(arrow.x[:, 1:]).round().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("directed", [False, True])
def test_a_virtual_node_puts_everything_within_two_hops(directed):
    path = graph_of([(v, v + 1) for v in range(7)], 9, directed=directed)
    result = seen(path, augment="virtual-node")
    assert sparse.csgraph.shortest_path(result.adjacency, unweighted=True).max() == 2
    assert result.virtual_nodes.tolist() == [False] * 9 + [True]
    assert (result.edges[:, ~result.virtual_edges] == path.edges).all()


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 2**31))
def test_virtual_edges_join_exactly_the_pairs_two_hops_apart(seed):
    network = nx.gnp_random_graph(14, 0.15, seed=seed, directed=seed % 2)
    result = seen(graph_of(list(network.edges), 14, directed=bool(seed % 2)), augment="virtual-edges")
    arcs, edge = result.arcs
    expected = [(u, v) for u, far in nx.shortest_path_length(network) for v, hops in far.items() if hops == 2]
    assert sorted(map(tuple, arcs[:, result.virtual_edges[edge]].T.tolist())) == sorted(expected)


def test_virtual_edges_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_EDGES", "100")
    with pytest.raises(Refusal, match="past the limit of 100 edges"):
        train(graph_of([(0, v) for v in range(1, 30)], 30), task="cluster", augment="virtual-edges")
    with pytest.raises(Refusal, match="Counting cycles"):
        monkeypatch.setattr(structure, "MOST_STEPS", 10)
        experiment_for(ring_and_triangles(), {"augment": "cycles"})


def test_virtual_parts_are_never_labelled_or_scored():
    karate = gallery_graph("karate")
    rich = replace(karate, edge_labels=Labels(np.ones(78, dtype=np.float32)), weights=np.full(78, 3, dtype=np.float32))
    result = seen(rich, augment=EVERYTHING)
    assert (result.node_labels.known == ~result.virtual_nodes).all()
    assert (result.edge_labels.known == ~result.virtual_edges).all()
    assert (result.ids[:34] == karate.ids).all() and (result.edges[:, :78] == karate.edges).all()
    assert set(result.weights) == {3} and len(result.feature_names) == result.num_features
    for own_split in (True, False):
        run = train(karate, augment=EVERYTHING, epochs=1, own_split=own_split)
        assert view_of(run, 1).task.roles[34] == Role.UNUSED


def test_a_virtual_node_takes_no_users_id():
    named = replace(graph_of([(0, 1)], 2), ids=np.array(["virtual", "b"], dtype=object))
    assert len(set(seen(named, augment="virtual-node").ids)) == 3


def test_each_graph_of_a_collection_is_augmented_as_if_alone():
    pairs = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (6, 7), (6, 8)]
    three = graph_of(pairs, 9, graph_of=np.repeat([0, 1, 2], 3), positions=np.arange(18.0).reshape(9, 2))
    together = seen(three, augment=EVERYTHING)
    assert np.flatnonzero(together.virtual_nodes).tolist() == [3, 7, 11]
    for index in range(3):
        alone, member = seen(three.member(index), augment=EVERYTHING), together.member(index)
        assert np.allclose(dense(member.x), dense(alone.x)) and np.allclose(member.positions, alone.positions)
        assert (member.adjacency != alone.adjacency).nnz == 0


def test_a_graph_with_no_edges_takes_every_augmentation():
    result = seen(graph_of([], 1), augment=EVERYTHING)
    assert result.num_nodes == 2 and np.isfinite(dense(result.x)).all()


def test_inverse_relations_let_a_source_hear_its_target():
    typed = graph_of([(0, 1), (1, 2)], 3, directed=True, relations=Labels(np.array([0, 1]), ("owns", "likes")))
    result = seen(typed)
    assert result.edges.tolist() == [[0, 1, 1, 2], [1, 2, 0, 1]]
    assert result.relations.text().tolist() == ["owns", "likes", "owns (inverse)", "likes (inverse)"]
    assert result.virtual_edges.tolist() == [False, False, True, True]
    assert seen(typed, inverse=False) is typed
    assert seen(replace(typed, directed=False)).num_edges == seen(replace(typed, relations=None)).num_edges == 2
    assert seen(typed, augment="virtual-node").relations.text()[-1] == "virtual node"
