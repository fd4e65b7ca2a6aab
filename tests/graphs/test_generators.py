import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.api import train
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY, OFFLINE, gallery_graph, redraw
from explorer.graphs.catalog.generators import GENERATORS, limits, parameters, parse


def network_of(recipe):
    return nx.from_scipy_sparse_array(gallery_graph(recipe).adjacency)


@pytest.mark.parametrize("kind", GENERATORS.values())
def test_every_parameter_works_at_both_ends_and_travels_in_a_recipe(kind):
    for key in parameters(kind):
        for value in limits(kind, key):
            if kind.kind == "tree" and (key, value) == ("height", 9):
                continue
            generator = kind(**{key: value})
            graph = generator.build()
            assert parse(graph.recipe) == generator
            low, high = np.sort(graph.edges, axis=0)
            assert (low < high).all() and len(set(zip(low, high, strict=True))) == graph.num_edges
            assert high.max(initial=0) < graph.num_nodes == len(graph.x) and graph.node_labels.known.all()


@pytest.mark.parametrize("kind", GENERATORS.values())
@settings(max_examples=5, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**31 - 2))
def test_a_seed_names_one_graph(kind, seed):
    assert kind(seed=seed).build().digest == kind(seed=seed).build().digest != kind(seed=seed + 1).build().digest


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("ring:nodes=7", nx.cycle_graph(7)),
        ("star:arms=5", nx.star_graph(5)),
        ("grid:rows=2,columns=3", nx.ladder_graph(3)),
        ("tree:branches=2,height=2", nx.full_rary_tree(2, 7)),
        ("barbell:bell=4,bar=1", nx.barbell_graph(4, 1)),
        ("watts-strogatz:nodes=9,rewire=0", nx.circulant_graph(9, [1, 2])),
    ],
)
def test_shapes(recipe, expected):
    assert nx.is_isomorphic(network_of(recipe), expected)


@pytest.mark.parametrize("homophily", [0, 0.3, 0.9])
def test_blocks_have_the_sizes_density_homophily_and_noise_asked_for(homophily):
    graph = gallery_graph(f"blocks:size=200,balance=0.5,degree=10,homophily={homophily},noise=2")
    y = graph.node_labels.values
    assert np.bincount(y).tolist() == [200, 150, 100]
    assert 2 * graph.num_edges / graph.num_nodes == pytest.approx(10, rel=0.07)
    assert np.equal(*y[graph.edges]).mean() == pytest.approx(homophily, abs=0.03)
    assert (graph.x - np.eye(8)[y]).std() == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("ring:nodes=99999999", "nodes cannot be '99999999'. It takes a whole number from 4 to 2000"),
        ("blocks:noise=nan", "noise cannot be 'nan'"),
        ("ring:colour=red", "ring has no parameter 'colour'. Choose from: nodes"),
        ("ring:nodes", "nodes cannot be ''"),
        ("tree:branches=6,height=9", "Lower the height"),
        ("../graph.csv", "The gallery has no graph"),
    ],
)
def test_a_bad_recipe_is_refused(recipe, message):
    with pytest.raises(Refusal, match=message):
        gallery_graph(recipe)


def test_redraw_gives_another_graph_that_the_same_weights_fit():
    for name in ["erdos-renyi:nodes=30,seed=1", *(name for name in OFFLINE if GALLERY[name].draw)]:
        graph = gallery_graph(name)
        other = redraw(graph, 1)
        assert other.num_features == graph.num_features
        inputs = ("edges", "x", "edge_features")
        assert not all(np.array_equal(getattr(other, key), getattr(graph, key)) for key in inputs), name
    assert redraw(gallery_graph("karate"), 1) is None


@pytest.mark.parametrize("name", ["blocks", "erdos-renyi", "tree"])
@pytest.mark.slow
def test_the_edges_help(name):
    graphs = [gallery_graph(f"{name}:seed={seed}") for seed in range(3)]
    gcn, mlp = (
        np.mean([train(graph, layer=layer, epochs=40).scores()["test"] for graph in graphs]) for layer in ("gcn", "mlp")
    )
    assert gcn > max(0.75, mlp + 0.15)
