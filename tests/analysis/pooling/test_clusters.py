from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

import explorer
from explorer.analysis.pooling import clusters
from explorer.analysis.pooling.toy import toy_from
from explorer.analysis.view import view_of
from explorer.errors import Refusal
from explorer.figures.assignments import Stage, sankey
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.catalog.shapes import community_shapes


def best(graph, **chosen):
    run = explorer.train(graph, device="cpu", **chosen)
    return view_of(run, run.best)


def test_modularity_equals_networkx_and_louvain_finds_much_of_it():
    graph = gallery_graph("les-miserables")
    found = clusters.louvain(graph)
    parts = [set(graph.ids[found == k]) for k in range(found.max() + 1)]
    assert clusters.modularity(graph, found) == pytest.approx(nx.community.modularity(nx.les_miserables_graph(), parts))
    assert clusters.modularity(graph, found) > 0.55


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(0, 4)), max_size=30))
def test_nmi_equals_scikit_learn_over_the_nodes_whose_group_is_known(pairs):
    groups, found = np.array([(0, 0), *pairs]).T
    known = groups >= 0
    assert clusters.nmi(groups, found) == pytest.approx(normalized_mutual_info_score(groups[known], found[known]))


def test_groups_take_the_number_of_the_cluster_they_match():
    assert clusters.renumbered(np.array([0, 0, 1, 1, 2]), np.array([3, 3, 0, 0, 0]), 4).tolist() == [3, 3, 0, 0, 4]


def test_community_shapes_are_chains_and_rings_of_their_groups():
    graph = community_shapes(20, seed=3)
    for index, shape in enumerate(graph.graph_labels.text()):
        member = graph.member(index)
        groups = nx.Graph([(a, b) for a, b in member.planted_groups[member.edges].T if a != b])
        assert nx.is_isomorphic(groups, nx.cycle_graph(4) if shape == "ring" else nx.path_graph(4))


@pytest.mark.slow
def test_diffpool_finds_the_planted_groups_and_their_shape():
    view = best("community-shapes")
    seen = clusters.survey(view)
    assert view.metrics["test"] >= 0.85 and seen.nmi >= 0.8 and (seen.graphs, seen.several) == (40, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_clustering_comes_near_the_best_modularity(seed):
    for name, count, least in (("karate", 2, 0.35), ("les-miserables", 6, 0.5)):
        view = best(name, task="cluster", clusters=count, seed=seed)
        assert clusters.modularity(view.graph, clusters.by_level(view)[0].strongest) >= least


@pytest.mark.slow
def test_football_clusters_match_the_conferences(real):
    view = best(real("classic/football.gml"), task="cluster", clusters=12)
    assert len(view.graph.node_labels.classes) == 12
    assert clusters.quality(view.graph, clusters.by_level(view)[0].strongest).nmi >= 0.8


def test_clustering_never_sees_the_labels():
    graph = gallery_graph("communities")
    blind = replace(graph, node_labels=None, planted_groups=None)
    np.testing.assert_array_equal(*(best(each, task="cluster", epochs=4).outputs for each in (graph, blind)))


@pytest.mark.parametrize(
    ("chosen", "why"),
    [
        ({"features": "constant", "layer": "sage", "epochs": 5}, "same features"),
        ({"link_loss": 0, "entropy_loss": 1, "norm": "none", "epochs": 40}, "link loss is off"),
    ],
)
def test_a_collapse_is_explained(chosen, why):
    view = best("karate", task="cluster", **chosen)
    assert why in clusters.why_collapsed(view, clusters.by_level(view)[0])


def test_an_even_assignment_is_not_taken_for_one_cluster():
    even, one = np.full((5, 4), 0.25), np.eye(4)[[0] * 5]
    assert [clusters.Clusters(s, s, np.eye(4)).undecided for s in (even, one)] == [True, False]


def test_the_table_has_every_real_node_of_every_graph_at_every_level():
    graph = community_shapes(70)
    view = best(graph, levels=2, epochs=1, augment="virtual-node")
    table = clusters.tables(view)["clusters.csv"]
    assert list(table) == ["graph", "level", "node", "cluster", "weight", "name"]
    for level, found in enumerate(clusters.by_level(view_of(view.run, view.epoch, 69)), start=1):
        rows = table[table.level == level]
        assert rows.node.tolist() == graph.ids.tolist() and rows.graph.tolist() == graph.graph_of.tolist()
        assert rows[rows.graph == 69].cluster.tolist() == (found.strongest[:-1] + 1).tolist()
        np.testing.assert_allclose(rows[rows.graph == 69].weight, found.confidence[:-1], atol=1e-5)


@pytest.mark.slow
def test_no_protein_is_dropped_however_large(real):
    real("pyg/PROTEINS")
    view = best("proteins", pool="diffpool", epochs=1)
    sizes = clusters.tables(view)["clusters.csv"].groupby("graph").size()
    assert (len(view.outputs), len(sizes), sizes.max(), sizes.sum()) == (1113, 1113, 620, 43471)
    assert (view.task.roles > 0).all()


def test_the_toy_example():
    toys = [toy_from("{−1, −2} | 0, 1, 2"), toy_from("-10 -20; 0 10 20")]
    assert [(toy.whole, toy.hierarchical) for toy in toys] == [(0, 3), (0, 30)]
    assert toy_from("0.1, 0.2 | -0.3").whole == 0 and toy_from("1, 5 | 3", "max").hierarchical == 5
    for text in ("", "1, two", "nan", "1e300", "1 " * 13):
        with pytest.raises(Refusal):
            toy_from(text)


def test_sankey_bars_are_as_tall_as_what_flows_into_them():
    s = np.array([[1, 0], [0.5, 0.5], [1, 0], [0.5, 0.5]])
    stages = [Stage("Nodes", "abcd", ["#000000"] * 4, s.sum(1)[None]), Stage("", "12", ["#111111", "#222222"], s)]
    nodes, pooled = (trace["y"] for trace in sankey(stages)["data"] if trace["type"] == "bar")
    np.testing.assert_allclose(pooled / nodes[0], [3, 1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layer", ["gcn", "gat"])
@pytest.mark.slow
def test_diffpool_splits_mutags_molecules_whatever_the_layer(real, layer, seed):
    real("pyg/MUTAG")
    run = explorer.train("mutag", pool="diffpool", layer=layer, seed=seed, epochs=10)
    found = clusters.survey(view_of(run, run.end))
    assert found.several > 0.9 and found.modularity > 0.2
