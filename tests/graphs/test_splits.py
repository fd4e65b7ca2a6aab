from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.catalog.classics import karate
from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.catalog.planted import communities, informants
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.graph import Graph, Labels, Role, numbered
from explorer.graphs.splits.roles import dealt, split_of
from explorer.graphs.splits.visible import visible


def graph_of(edges):
    edges = np.array(edges).T
    return Graph("Small", numbered(edges.max() + 1), edges, np.ones((edges.max() + 1, 1), dtype=np.float32))


def pairs(edges):
    return set(map(frozenset, edges.T.tolist()))


def test_every_class_is_shared_out_alike():
    labels = Labels(np.repeat([0, 1, 2, -1], [50, 20, 1, 5]), tuple("abc"))
    roles = dealt(labels, Experiment(val_share=0.1, test_share=0.3))
    counts = [np.bincount(roles[labels.values == c], minlength=4).tolist() for c in (0, 1, 2, -1)]
    assert counts == [[0, 30, 5, 15], [0, 12, 2, 6], [0, 1, 0, 0], [5, 0, 0, 0]]


def test_many_small_classes_still_give_a_test_set():
    roles = dealt(Labels(np.arange(40) // 2, tuple(map(str, range(20)))), Experiment(val_share=0))
    assert (roles == Role.TEST).sum() == 8


def test_folds_test_every_item_once():
    labels = Labels(np.repeat([0, 1], [125, 63]), ("a", "b"))
    folds = np.array([dealt(labels, Experiment(folds=10, fold=k, val_share=0.1)) for k in range(1, 11)])
    assert ((folds == Role.TEST).sum(axis=0) == 1).all()
    assert set((folds == Role.VAL).sum(axis=1)) == {19}
    assert set((folds[:, 125:] == Role.TEST).sum(axis=1)) == {6, 7}


def test_only_the_split_seed_moves_the_split():
    first, same, other = (split_of(communities(), Experiment(**s)).roles for s in ({}, {"seed": 1}, {"split_seed": 1}))
    assert (first == same).all() and (first != other).any()


def test_a_graphs_own_split_is_the_default():
    assert np.flatnonzero(split_of(karate(), Experiment()).roles == Role.TRAIN).tolist() == [0, 33]
    assert (split_of(karate(), Experiment(own_split=False)).roles == Role.TRAIN).sum() == 20


def test_an_inductive_split_cuts_exactly_the_edges_between_sides():
    graph, experiment = communities(), Experiment(split="inductive", augment="virtual-node")
    split = split_of(graph, experiment)
    seen, sides = visible(graph, split, experiment)
    assert pairs(seen.edges[:, ~seen.virtual_edges]) == pairs(graph.edges[:, np.equal(*split.roles[graph.edges])])
    assert np.equal(*sides[seen.edges]).all()
    assert seen.ids[:120].tolist() == graph.ids.tolist() and len(set(seen.ids)) == 123
    np.testing.assert_array_equal(seen.x[:120, :8], graph.x)


@pytest.mark.parametrize("graph", [informants(30), triangles(10)])
def test_separate_pieces_stay_whole(graph):
    split = split_of(graph, Experiment(split="inductive", target="class"))
    assert split.messages.all() and set(split.sides) == {Role.TRAIN, Role.VAL, Role.TEST}


@pytest.mark.parametrize("kind", ["transductive", "inductive"])
@pytest.mark.parametrize("directed", [False, True])
@settings(max_examples=10, deadline=None)
@given(seed=st.integers(0, 2**31 - 1))
def test_links_are_held_out_both_ways_against_fresh_non_edges(kind, directed, seed):
    graph = replace(friends_and_foes(40), relations=None)
    if directed:
        graph = replace(graph, edges=np.hstack([graph.edges, graph.edges[::-1], [[3], [3]]]), directed=True)
    split = split_of(graph, Experiment(task="link", split=kind, split_seed=seed, val_share=0.3, test_share=0.3))
    held = pairs(graph.edges[:, split.roles >= Role.VAL])
    assert held and not held & pairs(graph.edges[:, split.messages])
    others = pairs(split.negatives.ends)
    assert len(others) == len(split.negatives.roles) and set(map(len, others | held)) == {2}
    assert not others & pairs(graph.edges)
    if kind == "inductive":
        assert (split.sides[split.negatives.ends] == split.negatives.roles).all()
    else:
        assert len(held) == 96 and np.bincount(split.negatives.roles)[Role.TEST] == 48 * (1 + directed)


def test_a_typed_negative_is_a_true_triple_with_another_tail_of_its_type():
    graph = friends_and_foes(60)
    graph = replace(graph, directed=True, node_types=graph.node_labels)
    negatives, camp = split_of(graph, Experiment(task="link")).negatives, graph.node_types.values
    true, false = (
        set(zip(*ends, kinds, strict=True))
        for ends, kinds in ((graph.edges, graph.relations.values), (negatives.ends, negatives.kinds))
    )
    assert len(false) == len(true) and not true & false
    assert {(u, r, camp[v]) for u, v, r in false} == {(u, r, camp[v]) for u, v, r in true}


def test_negatives_of_a_collection_stay_inside_a_graph():
    graph = triangles(8)
    assert np.equal(*graph.graph_of[split_of(graph, Experiment(task="link")).negatives.ends]).all()


@pytest.mark.parametrize(
    ("edges", "words"), [([(0, 1), (1, 2)], "too few edges"), (list(combinations(range(6), 2)), "no non-edge")]
)
def test_a_graph_that_cannot_be_split_says_why(edges, words):
    with pytest.raises(Refusal, match=words):
        split_of(graph_of(edges), Experiment(task="link"))
