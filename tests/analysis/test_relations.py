from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.analysis import relations
from explorer.analysis.heard import heard
from explorer.analysis.view import ModelView, view_of
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.graph import Graph, Labels, numbered


def best(graph, **settings):
    run = explorer.train(graph, device="cpu", **{"layer": "rgcn"} | settings)
    return view_of(run, run.best)


def directed_graph():
    random = np.random.default_rng(0)
    edges = np.argwhere((random.random((40, 40)) < 0.1) & ~np.eye(40, dtype=bool)).T
    return Graph(
        "Typed",
        numbered(40),
        edges[:, (edges != 39).all(axis=0)],
        random.normal(size=(40, 3)).astype(np.float32),
        directed=True,
        node_labels=Labels(np.arange(40) % 2, ("even", "odd")),
        relations=Labels(random.integers(3, size=(edges != 39).all(axis=0).sum()), tuple("abc")),
    )


def test_schema_and_class_shares_by_hand():
    graph = Graph(
        "Films",
        numbered(4),
        np.array([[0, 2, 0, 0], [2, 1, 3, 1]]),
        np.ones((4, 1), dtype=np.float32),
        node_types=Labels(np.array([0, 0, 1, 1]), ("film", "person")),
        node_labels=Labels(np.array([0, 1, 0, -1]), ("x", "y")),
        relations=Labels(np.array([0, 0, 0, 1]), ("stars", "follows", "unused")),
    )
    assert relations.schema(graph).tolist() == [[0, 0, 1, 3], [0, 1, 0, 1]]
    assert relations.schema(replace(graph, directed=True)).tolist() == [[0, 0, 1, 2], [0, 1, 0, 1], [1, 0, 0, 1]]
    np.testing.assert_equal(relations.same_class(graph), [0.5, 0, np.nan])


@pytest.mark.parametrize("bases", [0, 2])
def test_a_nodes_terms_are_the_equations_and_add_up_to_the_layers_sum(bases):
    view = best(directed_graph(), epochs=3, bases=bases, inverse=True)
    graph, (weights, own, _), terms = view.graph, relations.matrices(view, 1), heard(view, 1, 5)
    assert len(weights) == 6 and terms.relations.max() >= 3
    for relation, count, term in zip(terms.relations, terms.neighbours, terms.terms, strict=True):
        senders = graph.edges[0, (graph.edges[1] == 5) & (graph.relations.values == relation)]
        assert count == len(senders)
        np.testing.assert_allclose(term, graph.x[senders].mean(axis=0) @ weights[relation], atol=1e-5)
    np.testing.assert_allclose(terms.own, graph.x[5] @ own, atol=1e-5)
    np.testing.assert_allclose(terms.total, view.record(["layers.1.combined"])["layers.1.combined"][5], atol=1e-5)
    assert not len(heard(view, 1, 39).relations)


def test_silencing_a_relation_equals_deleting_its_edges():
    graph = directed_graph()
    view = best(graph, epochs=20, inverse=True, test_share=0.6)
    found = relations.removals(view)
    assert found.whole == pytest.approx(view.metrics["test"]) and len(set(found.without.values())) > 1
    for relation, score in found.without.items():
        run = replace(view.run, graph=graph.with_edges(graph.relations.values != relation))
        assert score == pytest.approx(ModelView(run, view.epoch, 0).model.evaluate()["test"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_friends_and_foes_need_their_types(seed):
    graph = gallery_graph("friends-and-foes")
    typed, gcn = (best(graph, layer=layer, seed=seed, epochs=40) for layer in ("rgcn", "gcn"))
    assert typed.metrics["test"] >= gcn.metrics["test"] + 0.2
    assert relations.likeness(relations.matrices(typed, 1)[0])[0, 1] < 0


@pytest.mark.slow
def test_imdb_genres_are_learned(real):
    real("pyg/IMDB")
    view = best("imdb", epochs=15)
    assert relations.schema(view.graph)[:, :3].tolist() == [[0, 1, 2], [0, 0, 1]]
    assert view.metrics["test"] >= 0.5
