"""The browser draws every tab of the Attention page for any node, as Python does."""

import networkx as nx
import pytest

from explorer import load_graph, train
from explorer.app.headless import Viewer
from explorer.app.lenses.attention import PAGE
from explorer.app.ui.picking import Picking
from explorer.inspection import files
from tests.analysis.attention.own_runs import MODELS, own_run
from tests.analysis.attention.test_attention import awkward
from tests.app.parity import assert_parity

slow = pytest.mark.slow
ALL = tuple(tab.key for tab in PAGE.tabs)


def stale(run, nodes, tabs=ALL, **controls):
    controls = {f"attention-{key}": value for key, value in controls.items()}
    viewers = (Viewer.of(run, "attention", tab, epoch=run.epoch // 2, controls=controls) for tab in tabs)
    return {part for viewer in viewers for part in assert_parity(viewer, nodes)}


def hubs(directed=False):
    """Too large to be shown whole: node 0 has 70 leaves, and there are tiny parts. Names repeat, and hold markup."""
    parts = [nx.star_graph(70), nx.barabasi_albert_graph(90, 2, 0), nx.path_graph(3), nx.empty_graph(1)]
    graph = nx.disjoint_union_all(parts)
    graph.add_edge(1, 71)
    for node in graph:
        graph.nodes[node].update(name=f"<i>{node % 60} 🙂 & a long name", label="ab"[node % 2], size=node % 7)
    return load_graph(nx.DiGraph(graph.edges) if directed else graph)


@pytest.mark.parametrize("layer", ["gatv2", *(pytest.param(each, marks=slow) for each in ("gat", "dot-attention"))])
def test_close_ups_of_a_larger_graph(layer):
    run = train(hubs(), layer=layer, heads=2, epochs=4)
    assert stale(run, [5, 0, 100, 164]) == set()
    assert stale(run, [5, 0, 162], ["heads"], zoom="graph", stage="scores", layer="2") == set()


@slow
@pytest.mark.parametrize(
    ("graph", "settings"),
    [
        ("karate", {"layer": "gat", "heads": 12, "hidden": 2}),
        ("karate", {"layer": "gps"}),
        ("karate", {"layer": "gcn", "skip": "initial", "depth": 3}),
        ("karate", {"layer": "sage", "skip": "jumping"}),
        ("karate", {"layer": "gatv2", "task": "link", "augment": "virtual-node"}),
        ("karate", {"layer": "dot-attention", "depth": 9, "heads": 16, "hidden": 1, "skip": "residual"}),
        ("informants", {"layer": "gat"}),
        ("lookup", {"layer": "gatv2"}),
        ("far-informants", {"layer": "gps", "depth": 1}),
        ("communities", {"layer": "gps", "depth": 1}),
    ],
)
def test_built_in_layers(graph, settings):
    run = train(graph, epochs=6, **settings)
    nodes = [2, 0, 9, run.graph.member(0).num_nodes - 1]
    assert stale(run, nodes) == set()
    assert stale(run, nodes, ["heads", "matrix"], zoom="node", curves="node", stage="scores") == set()
    assert stale(run, nodes, ["heads"], zoom="graph") == set()


@slow
@pytest.mark.parametrize("name", MODELS)
def test_own_models_and_their_recordings(name):
    recording, _ = files.read(files.to_bytes(own_run(name)))
    assert stale(own_run(name), [2, 0, 4]) == set()
    assert stale(own_run(name), [2, 0, 4], ["heads"], zoom="node") == set()
    assert stale(recording, [2, 4], ["heads", "rollout"]) == set()


@slow
@pytest.mark.parametrize("zoom", ["node", "graph"])
def test_directed_graphs_with_heads_off_and_nodes_that_hear_nobody(zoom):
    for graph, nodes in ((awkward(True), [0, 7, 1, 3]), (hubs(directed=True), [5, 0, 71, 100])):
        run = train(graph, layer="gat", heads=2, self_loops=False, epochs=2)
        assert stale(run, nodes, zoom=zoom, off="1.1", even="2.1") == set()
        assert stale(run, nodes, ["heads"], zoom=zoom, head="2") == set()


@slow
@pytest.mark.parametrize(
    ("name", "folder", "nodes"), [("cora", "Cora", [1358, *range(0, 2708, 193)]), ("mutag", "MUTAG", [0, 5, 16])]
)
def test_real_data(real, name, folder, nodes):
    real(f"pyg/{folder}")
    run = train(name, layer="gat", epochs=4)
    assert stale(run, nodes) == set()
    assert stale(run, nodes, ["heads"], zoom="graph") == set()


def test_clusters_of_a_close_up_are_left_to_python():
    assert stale(train(hubs(), layer="gat", heads=1, epochs=1), [5, 100], ["matrix"], group="cluster") == {"matrix"}


def test_every_figure_of_the_first_tab_can_be_made_from_the_arrays_alone():
    viewer = Viewer.of(own_run("gat"), "attention")
    board = viewer.draw()
    assert set(Picking(board, viewer.context).drawn_whole) == set(viewer.frame.figures)
