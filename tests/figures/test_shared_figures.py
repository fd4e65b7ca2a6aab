import numpy as np
import plotly.graph_objects as go
import pytest

from explorer import load_graph
from explorer.analysis.projection import anchors, project
from explorer.analysis.scene import MOST_NODES, scene_of
from explorer.figures.curves import Line, curves
from explorer.figures.network import network
from explorer.figures.theme import colours, palette
from explorer.graphs.graph import Graph, numbered


@pytest.mark.parametrize("name", ["karate", "les-miserables", "informants"])
def test_a_network_is_a_valid_plotly_figure_with_every_node(name):
    graph = load_graph(name)
    scene, count = scene_of(graph), graph.num_nodes
    shades = np.linspace(0.3, 1, count)
    figure = network(scene, colours(graph.node_labels.values), opacity=shades, square=shades > 0.9, selected=2)
    (nodes,) = (trace for trace in go.Figure(figure).data if trace.meta and trace.meta.get("nodes"))
    assert list(nodes.customdata) == list(range(count))


def test_names_are_escaped_in_figures():
    ids = np.array(["<b>x</b>", "a&b"], dtype=object)
    graph = Graph("names", ids, np.array([[0], [1]]), np.ones((2, 1), dtype=np.float32))
    text = str(network(scene_of(graph), "#000000"))
    assert "<b>" not in text and "&lt;b&gt;x" in text and "a&amp;b" in text


def test_a_large_graph_is_drawn_in_part_and_always_with_the_selected_node():
    count = 3 * MOST_NODES
    chain = np.stack([np.arange(count - 1), np.arange(1, count)])
    positions = np.stack([np.arange(count), np.zeros(count)], axis=1)
    graph = Graph("chain", numbered(count), chain, np.ones((count, 1), dtype=np.float32), positions=positions)
    for node in (0, count - 1):
        scene = scene_of(graph, node)
        assert len(scene.nodes) == MOST_NODES and scene.nodes[scene.local(node)] == node and "15,000" in scene.note


def test_curves_are_pale_past_the_playhead():
    future, past = go.Figure(curves([Line("loss", np.arange(11.0), "#000000")], 20, now=4)).data
    assert (list(past.x), past.opacity) == ([0, 1, 2, 3, 4], 1)
    assert (future.x[0], future.x[-1]) == (4, 10) and future.opacity < 0.5


def test_any_number_of_classes_have_their_own_steady_colours():
    assert len(set(palette(200))) == 200 and palette(200)[:12] == palette(12)


def test_a_projection_does_not_flip_when_the_embedding_is_turned_or_scaled():
    random = np.random.default_rng(0)
    h, places = random.normal(size=(50, 6)) * [5, 3, 1, 1, 1, 1], anchors(random.normal(size=(50, 2)), None)
    turn = np.linalg.qr(random.normal(size=(6, 6)))[0]
    np.testing.assert_allclose(project(-1e-9 * h @ turn, places), project(h, places), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "node", "text"), [("karate", 2, "member 2"), ("les-miserables", 0, "Napoleon"), ("digits", 900, None)]
)
def test_the_selected_node_is_named_once_at_its_place(name, node, text):
    scene = scene_of(load_graph(name))
    traces = network(scene, "#000000", selected=node)["data"]
    (caption,) = (trace for trace in traces if trace.get("meta", {}).get("caption") == "selected")
    assert (caption["x"][0], caption["y"][0]) == tuple(scene.xy[node])
    assert caption["text"] == [text or f"{scene.graph.noun} {node}"]
    assert sum(caption["text"][0] in trace.get("text", ()) for trace in traces) == 1
