"""The weights and their measures, against hand-worked values and a computation that shares no code with the layers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.nn import GATConv

from explorer import train
from explorer.analysis.attention.history import Subject, read_epochs, sampled_epochs
from explorer.analysis.attention.scenes import close_up, node_classes
from explorer.analysis.attention.weights import Attention, Changes, by_layer, planted, share_to, tables
from explorer.analysis.export import write_tables
from explorer.analysis.view import view_of
from explorer.figures.attention.graphs import STEPS, head_graph, star, star_scene, tone
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.graph import Graph, Labels, numbered

IDS = np.array(["zoe", "07", "bo", "7", "al", "cy", "di", "alone"], dtype=object)
# A loop at zoe, zoe → bo twice, a pair joined both ways, a node that only speaks, and one with no edge.
EDGES = np.array([(0, 0), (0, 2), (0, 2), (1, 2), (2, 1), (3, 2), (4, 3), (5, 3), (2, 5), (6, 0), (5, 4)]).T


def awkward(directed):
    x = np.random.default_rng(0).normal(size=(len(IDS), 5)).astype(np.float32)
    return Graph("Awkward", IDS, EDGES, x, directed, node_labels=Labels(np.arange(len(IDS)) % 2, ("a", "b")))


def leaky(value):
    return np.where(value > 0, value, 0.2 * value)


def by_hand(graph, layer, state, heads):
    """Every row of attention.csv for two layers, one listener at a time."""
    pairs = [(s, t) for s, t in graph.edges.T if s != t]
    pairs += [] if graph.directed else [(t, s) for s, t in pairs]
    h, rows = graph.x.astype(float), []
    for number in (1, 2):
        p = {k.split(".")[4]: v.numpy() for k, v in state.items() if k.startswith(f"stack.blocks.{number - 1}.layer.")}
        z = {name: (h @ p[name]).reshape(len(h), heads, -1) for name in p.keys() - {"a", "bias"}}
        out = np.zeros_like(z["w"])
        for v in range(len(h)):
            senders = [s for s, t in pairs if t == v] + [v]
            for k in range(heads):
                if layer == "gat":
                    e = [leaky(p["a"][k].ravel() @ np.r_[z["w"][v, k], z["w"][u, k]]) for u in senders]
                elif layer == "gatv2":
                    e = [p["a"][k] @ leaky(z["u"][v, k] + z["w"][u, k]) for u in senders]
                else:
                    e = [z["q"][v, k] @ z["k"][u, k] / np.sqrt(out.shape[2]) for u in senders]
                alpha = np.exp(e) / np.exp(e).sum()
                out[v, k] = alpha @ z["w"][senders, k]
                rows += [(number, k + 1, graph.ids[u], graph.ids[v], a) for u, a in zip(senders, alpha, strict=True)]
        summed = out.reshape(len(h), -1) + p["bias"]
        h = np.where(summed > 0, summed, np.expm1(summed))
    return sorted(rows)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("layer", ["gat", "gatv2", "dot-attention"])
def test_the_table_agrees_with_a_computation_by_hand(layer, directed, tmp_path):
    graph = awkward(directed)
    run = train(graph, layer=layer, heads=3, epochs=8, val_share=0, attention_dropout=0.5, features="raw")
    write_tables(run, tmp_path)
    table = pd.read_csv(tmp_path / "attention.csv", dtype={"source": str, "target": str})
    with view_of(run, run.best).model.network() as model:
        expected = by_hand(graph, layer, model.state_dict(), 3)

    assert list(table) == ["layer", "head", "source", "target", "weight", "source_name", "target_name"]
    rows = sorted(table.itertuples(index=False, name=None))
    assert [row[:4] for row in rows] == [row[:4] for row in expected]
    np.testing.assert_allclose([row[4] for row in rows], [row[4] for row in expected], atol=1e-5)
    np.testing.assert_allclose(table.groupby(["layer", "head", "target"]).weight.sum(), 1, atol=1e-5)
    assert table[table.target == "alone"].weight.tolist() == [1] * 6
    assert table[table.target == "bo"].weight.std() > 0.02


def test_the_first_layer_agrees_with_stock_pyg():
    graph = awkward(True)
    view = view_of(train(graph, layer="gat", heads=2, epochs=3, features="raw"), 3)
    conv = GATConv(5, 8, heads=2).requires_grad_(False)
    with view.model.network() as model:
        ours = model.stack.blocks[0].layer
        conv.lin.weight.copy_(ours.w.weight.T), conv.att_dst.copy_(ours.a[:, 0]), conv.att_src.copy_(ours.a[:, 1])
    edges, alpha = conv(torch.tensor(graph.x), torch.tensor(EDGES), return_attention_weights=True)[1]
    order, attention = np.lexsort(edges.numpy()), by_layer(view)[1]
    np.testing.assert_array_equal(edges.numpy()[:, order], [attention.source, attention.target])
    np.testing.assert_allclose(alpha.numpy()[order], attention.weights, atol=1e-6)


def test_fixed_weights_are_shown_but_are_not_attention():
    path = Graph("Path", numbered(3), np.array([[0, 1], [1, 2]]), np.eye(3, dtype=np.float32))
    path = replace(path, node_labels=Labels(np.array([0, 0, 1]), ("a", "b")))
    gcn, sage = (view_of(train(path, layer=layer, epochs=1), 0) for layer in ("gcn", "sage"))
    fixed = by_layer(gcn)[1]
    np.testing.assert_allclose(fixed.weights[fixed.target == 1, 0], [6**-0.5, 1 / 3, 6**-0.5], rtol=1e-6)
    assert fixed.relative[fixed.target == 1, 0].mean() == pytest.approx(1)
    assert by_layer(sage)[2].weights[:, 0].tolist() == [1, 0.5, 0.5, 1]
    assert tables(gcn) == {}


# Node 0 hears itself and three others, node 1 itself and node 0, and nodes 2 and 3 only themselves.
WEIGHTS = np.array([[0.25, 0.25, 0.25, 0.25, 0.5, 0.5, 1, 1], [0.5, 0.25, 0.25, 0, 1, 0, 1, 1]]).T
SMALL = Attention(np.array([0, 1, 2, 3, 0, 1, 2, 3]), np.array([0, 0, 0, 0, 1, 1, 2, 3]), WEIGHTS, WEIGHTS)
STAR = Graph(
    "Star",
    numbered(4),
    np.array([[1, 2, 3, 0], [0, 0, 0, 1]]),
    np.eye(4, dtype=np.float32),
    directed=True,
    node_labels=Labels(np.array([0, 0, 1, 1]), ("a", "b")),
    planted_edges=np.array([False, False, True, False]),
)


def test_the_measures_by_hand():
    assert SMALL.relative[:, 1].tolist() == [2, 1, 1, 0, 2, 0, 1, 1]
    np.testing.assert_allclose(SMALL.entropy, [1, (0.75 + 0) / 2])
    np.testing.assert_allclose(SMALL.moved, [0, (0.25 + 0.5) / 2])
    np.testing.assert_allclose(SMALL.overlap, [[1, 0.625], [0.625, 1]])
    np.testing.assert_allclose(share_to(SMALL, STAR, "self"), [0.375, 0.25, 0.375])
    np.testing.assert_allclose(share_to(SMALL, STAR, "class"), [1 / 3, 0.5, 1 / 3])
    np.testing.assert_allclose(share_to(SMALL, STAR, "planted"), [0.25, 0, 0.25])
    assert np.flatnonzero(planted(SMALL, STAR)).tolist() == [3]
    assert share_to(SMALL, replace(STAR, planted_edges=None), "planted") is None
    assert SMALL.heard_by(0, 9).tolist() == [1, 2, 3, 0] and SMALL.heard_by(0, 2).tolist() == [1, 0]


def test_where_nobody_has_a_choice_attention_is_even():
    alone = Attention(np.arange(4), np.arange(4), np.ones((4, 2)), np.zeros((4, 2)))
    assert alone.entropy.tolist() == [1, 1] and alone.moved.tolist() == [0, 0]
    assert share_to(alone, STAR, "self") is None


def test_colours_do_not_stretch_and_each_direction_is_drawn_next_to_its_listener():
    np.testing.assert_allclose(tone(np.array([0, 0.5, 1, 1.02, 2, 50])), [-1, -0.5, 0, 0.014, 0.5, 1], atol=1e-3)
    scene = star_scene(STAR, SMALL, 0, 9)

    def arrows(head):
        traces = [t for t in head_graph(scene, STAR, SMALL, head, 0)["data"] if "arrows" in t.get("meta", {})]
        return {(t["line"]["color"], t["opacity"], t["line"]["width"]): np.c_[t["x"], t["y"]] for t in traces}

    assert list(arrows(0)) == [STEPS[0]]
    np.testing.assert_allclose(arrows(1)[STEPS[2]][:2], [scene.xy[1] / 2, scene.xy[1]])
    np.testing.assert_allclose(arrows(1)[STEPS[-4]][:2], [scene.xy[3], scene.xy[0]])
    written = [text for trace in star(scene, STAR, SMALL, 1, 0)["data"] for text in trace.get("text", [])]
    assert {"itself 0.50", "0.25", "0.00"} <= set(written)


def test_the_curves_pass_through_the_weights_of_their_epochs():
    run = train("karate", layer="gat", epochs=40)
    epochs = sampled_epochs(run)
    assert (epochs[0], epochs[-1]) == (0, 40) and 15 <= len(epochs) <= 26
    for epoch, reading in read_epochs(run, Subject(0, (2,), Changes(), (30, 33)), epochs[::7]).items():
        trace = view_of(run, epoch).record(["layers.2.weights", "layers.2.edges"])
        np.testing.assert_array_equal(
            reading[2].heard_by(33), trace["layers.2.weights"][trace["layers.2.edges"][1] == 33]
        )


def test_informants_are_shown_six_askers_at_a_time_and_coloured_by_what_they_say():
    graph = gallery_graph("informants")
    assert close_up(graph, 45, 40).nodes.tolist() == list(range(42, 84))
    assert close_up(graph, 80, 40) is close_up(graph, 45, 40)
    informant, asker = graph.edges[:, graph.planted_edges]
    np.testing.assert_array_equal(node_classes(graph)[0][informant], graph.node_labels.values[asker])
