from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer import load_graph, train
from explorer.analysis.export import write_tables
from explorer.analysis.receptive_field import edited, influence, reach, unrolled
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph, Labels, numbered
from explorer.inspection import builtin
from explorer.nn.sparse import dense

KARATE = load_graph("karate")


def untidy(seed, directed, count=70):
    """With loops, several pieces and isolated nodes."""
    random = np.random.default_rng(seed)
    edges = np.hstack([random.integers(count - 3, size=(2, count + 10)), [[1], [1]]])
    edges = np.unique(edges if directed else np.sort(edges, axis=0), axis=1)
    x = random.standard_normal((count, 4)).astype(np.float32)
    labels = Labels(np.arange(count) % 2, ("a", "b"))
    return Graph("Untidy", "n" + numbered(count), edges, x, directed, node_labels=labels)


def upstream(graph, node, cutoff=None):
    network = nx.empty_graph(graph.num_nodes, nx.DiGraph if graph.directed else nx.Graph)
    network.add_edges_from(graph.edges[::-1].T.tolist())
    return nx.single_source_shortest_path_length(network, node, cutoff)


def view_for(graph, epochs=1, **chosen):
    return ModelView(train(graph, epochs=epochs, **chosen), epochs, 0)


@pytest.mark.parametrize("directed", [False, True])
def test_the_table_equals_networkx(directed, tmp_path):
    graph = untidy(0, directed)
    write_tables(train(graph, depth=5, epochs=1), tmp_path)
    rows = [(f"n{v}", k, len(upstream(graph, v, k))) for v in range(70) for k in range(6)]
    assert pd.read_csv(tmp_path / "receptive_field.csv").equals(
        pd.DataFrame(rows, columns=["node", "layer", "size"]).assign(name=lambda table: table["node"])
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.booleans(), st.integers(0, 69))
def test_hops_sizes_and_rings_equal_networkx(seed, directed, node):
    graph = untidy(seed, directed)
    expected = upstream(graph, node)
    assert reach.hops(graph, node).tolist() == [expected.get(v, np.inf) for v in range(70)]
    radii = np.array([0, 3, 1, np.inf])
    sizes = [1, len(upstream(graph, node, 3)), len(upstream(graph, node, 1)), 70]
    assert reach.growth(reach.hops(graph, node), radii).tolist() == sizes
    assert reach.sizes(graph, np.array([node]), 3)[0, [0, 3, 1]].tolist() == sizes[:3]
    scene = reach.in_rings(graph, node, 4)
    assert np.hypot(*scene.xy.T) == pytest.approx([expected[v] for v in sorted(upstream(graph, node, 4))])
    assert len(np.unique(scene.xy.round(4), axis=0)) == len(scene.nodes)


def test_messages_follow_the_arrows():
    chain = Graph("Chain", numbered(3), np.array([[0, 1], [1, 2]]), np.ones((3, 1), np.float32), directed=True)
    assert reach.sizes(chain, np.arange(3), 2).tolist() == [[1, 1, 1], [1, 2, 2], [1, 2, 3]]
    assert reach.sizes(chain.with_edges(np.zeros(2, bool)), np.arange(3), 1).tolist() == [[1, 1]] * 3


def test_a_virtual_node_brings_everyone_within_two_hops():
    table = reach.tables(view_for(untidy(1, True), augment="virtual-node"))["receptive_field.csv"]
    assert table[table.layer == 2]["size"].tolist() == [71] * 70


def test_two_fields_come_to_share_everything():
    counts = reach.overlap(reach.hops(KARATE, 16), reach.hops(KARATE, 26), np.arange(6))
    for depth in range(6):
        a, b = (set(upstream(KARATE, node, depth)) for node in (16, 26))
        assert counts[:, depth].tolist() == [len(a - b), len(a & b), len(b - a)]
    assert (counts[1, 1], counts[1, 5]) == (0, 34)
    assert reach.usual_overlap(KARATE, (0, 5)).tolist() == [0, 1]


@pytest.mark.parametrize("depth", [0, 1, 2, 3, 64])
def test_the_tree_has_a_leaf_for_each_walk_and_folds_the_rest(depth):
    heard = KARATE.adjacency.toarray() + np.eye(34)
    assert unrolled.widths(KARATE, 16, depth)[-1] == pytest.approx(np.linalg.matrix_power(heard, depth)[16].sum())
    branches = unrolled.unroll(KARATE, 16, depth).walk()
    for branch in branches:
        assert all(heard[branch.node, child.node] for child in branch.children)
        assert len(branch.children) + branch.folded == (heard[branch.node].sum() if branch.level < depth else 0)
    assert sum(not branch.children for branch in branches) <= unrolled.MOST_LEAVES
    assert any(branch.folded for branch in branches) == (depth == 64)


@pytest.mark.parametrize("layer", ["gcn", "sage", "gat", "gin", "rgcn"])
def test_influence_is_the_jacobian_and_zero_outside_the_field(layer):
    view = view_for(untidy(2, True), layer=layer, activation="tanh", norm="batch")
    node = int(np.argmax(np.diff(view.graph.adjacency.indptr)))
    batch = view.task.batch
    with view.model.network() as model:
        jacobian = torch.autograd.functional.jacobian(lambda x: model(replace(batch, x=x))[node], batch.x)
    norms = influence.influence(view, node)
    assert norms == pytest.approx(jacobian.square().sum((0, 2)).sqrt().numpy(), rel=1e-4)
    assert set(np.flatnonzero(norms)) == set(upstream(view.graph, node, 2))


def test_a_linear_gcn_s_influence_is_a_power_of_the_adjacency(monkeypatch):
    view = view_for(untidy(3, False), depth=3, activation="none", features="one-hot")
    a = np.maximum(view.graph.adjacency.toarray(), np.eye(70))
    walks = np.linalg.matrix_power(a / np.sqrt(a.sum(1)) / np.sqrt(a.sum(1))[:, None], 3)[5]
    assert influence.shares(influence.influence(view, 5)) == pytest.approx(walks / walks.sum(), rel=1e-4)
    monkeypatch.setattr(builtin, "DENSE_CELLS", 0)
    found = influence.measure(ModelView(view.run, 1, 0), 5)
    assert found.only_non_zero and ((found.norms > 0) == (walks > 0)).all()


@pytest.mark.parametrize("split", ["transductive", "inductive"])
def test_the_field_of_global_attention_is_what_has_influence(split):
    view = view_for(untidy(2, False), layer="gps", depth=1, norm="batch", split=split)
    sizes = reach.tables(view)["receptive_field.csv"].query("layer == 1")["size"].to_numpy()
    assert (sizes == 70).all() == (split == "transductive") and reach.whole_graph_layer(view) == 1
    for node in (0, 69):  # the last has no edge
        field = reach.distances_to(view, node) <= reach.radius(view.info)
        assert field.tolist() == (influence.influence(view, node) > 0).tolist() and field.sum() == sizes[node]


def test_pairnorm_lets_in_the_whole_graph():
    share = influence.shares(influence.influence(view_for(KARATE, norm="pair"), 16))
    summed = influence.by_hop(share, reach.hops(KARATE, 16), 2)
    assert summed.sum() == pytest.approx(1) and summed[-1] > 0


@pytest.mark.parametrize(("name", "node", "depth"), [("barbell", 9, 6), ("tree", 40, 8)])
@pytest.mark.parametrize("seed", range(3))
def test_the_bottleneck_shows(name, node, depth, seed):
    view = view_for(load_graph(name), 10, depth=depth, seed=seed)
    share = influence.shares(influence.influence(view, node))
    tight = influence.bottleneck(view.graph, node, depth, share)
    network = nx.Graph(view.graph.edges.T.tolist())
    network.remove_node(tight.gate)
    assert set(tight.behind) == set(network) - nx.node_connected_component(network, node)
    assert len(tight.behind) > view.graph.num_nodes / 3 and share[tight.behind].sum() < 0.05


@pytest.mark.parametrize("features", ["raw", "one-hot"])
def test_an_edit_equals_the_same_weights_on_the_edited_graph(features):
    view = view_for(untidy(4, False), 3, features=features)
    x = dense(view.task.batch.x).numpy() * (np.arange(70) != 7)[:, None].astype(np.float32)
    graph = replace(view.graph.with_edges(np.arange(view.graph.num_edges) != 5), x=x)
    other = ModelView(
        replace(view.run, graph=graph, experiment=view.experiment.model_copy(update={"features": "raw"})), 3, 0
    )
    change = edited.change(view, (5,), (7,))
    assert change.after.scores == pytest.approx(other.outputs, abs=1e-6)
    assert change.before.test == pytest.approx(view.metrics["test"])
    assert change.after.test == pytest.approx(other.model.evaluate()["test"])
    near = set().union(*(upstream(view.graph, int(v), 2) for v in (7, *view.graph.edges[:, 5])))
    assert set() < set(np.flatnonzero(change.moved)) <= near
    assert not edited.change(view, (), ()).most_changed(5).size


def test_an_edit_in_one_graph_of_a_collection_moves_only_that_graph():
    one = untidy(5, False, 20)
    ids, edges = "n" + numbered(40), np.hstack([one.edges, one.edges + 20])
    labels = Labels(np.arange(40) % 2, ("a", "b"))
    both = Graph("Two", ids, edges, np.vstack([one.x, one.x]), node_labels=labels, graph_of=np.arange(40) // 20)
    run = train(both, task="node", epochs=1, split="transductive")
    first, second = (edited.change(ModelView(run, 1, member), (4,), (2,)) for member in (0, 1))
    assert first.moved.any() and second.moved == pytest.approx(first.moved, abs=1e-6)
    assert second.after.items.tolist() == list(range(20, 40))
