"""The pickers of the smaller pages, on graphs that are awkward for them, and what is left stale."""

import json
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import explorer
from explorer.analysis import scene
from explorer.analysis.farthest import farthest, farthest_of_all
from explorer.app.headless import Viewer
from explorer.app.lenses.relations import schema
from explorer.app.ui import node_search, picking
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.graph import Labels
from explorer.resources import ASSETS
from tests.app.parity import assert_parity, listed_by_browser
from tests.app.test_pages import run_of

slow = pytest.mark.slow


@cache
def awkward_run(**settings):
    """Directed, with names that look like markup, twelve relations, and a node that hears nobody."""
    graph = gallery_graph("karate")
    names = [f"<b>$& {{0}} 'é😀\" a name that is long {node % 30}" for node in range(34)]
    kinds = Labels(np.arange(graph.num_edges) % 12, tuple(f"<i>kind {{}} {k}" for k in range(12)))
    classes = replace(graph.node_labels, classes=tuple(f"<{name}> & co" for name in graph.node_labels.classes))
    graph = replace(graph, directed=True, names=np.array(names, dtype=object), relations=kinds, node_labels=classes)
    return explorer.train(graph, epochs=2, device="cpu", **settings)


@pytest.mark.parametrize(
    ("page", "tab"),
    [("graph", "augment"), ("relations", "graph"), ("relations", "messages"), ("tasks", "objective")],
)
def test_nothing_is_stale_and_names_stay_text(page, tab):
    assert assert_parity(Viewer.of(awkward_run(layer="rgcn", inverse=False), page, tab), [2, 0, 33, 9]) == set()


@pytest.mark.parametrize("only", ["-1", "3"])
def test_the_typed_graph_is_drawn_round_any_node(only, monkeypatch):
    monkeypatch.setattr(schema, "NEAR", 12)
    controls = {"rel.part": "near", "rel.only": only}
    for run in (awkward_run(layer="rgcn", inverse=False), run_of("attention")):
        assert assert_parity(Viewer.of(run, "relations", controls=controls), [2, 0, 33, 16]) == set()


@slow
@pytest.mark.parametrize("page", ["playground", "graph", "over-smoothing", "tasks", "relations"])
def test_nothing_is_stale_on_cora(page, real):
    real("pyg/Cora")
    tabs = {"graph": ["augment"], "relations": ["graph", "messages"]}.get(page, [None])
    for tab in tabs:
        assert assert_parity(Viewer.of(cora_run(), page, tab), [2, 0, 3, 1358, 2707]) == set()


@cache
def cora_run():
    return explorer.train("cora", layer="gat", epochs=2, device="cpu")


@pytest.mark.parametrize(("page", "tab"), [("graph", "augment"), ("graph", "describe"), ("tasks", "split")])
def test_the_virtual_node_can_be_selected(page, tab):
    viewer = Viewer.of(awkward_run(augment=("degree", "virtual-node")), page, tab)
    assert assert_parity(viewer, [2, 34, 5]) == assert_parity(viewer, [34, 5]) == set()


def test_assignments_follow_the_node():
    assert assert_parity(Viewer.of(run_of("clusters"), "pooling", "flow"), [2, 0, 33]) == set()


@slow
@pytest.mark.parametrize("has_classes", [True, False])
def test_a_prediction_is_drawn_and_its_explanation_is_stale(has_classes):
    graph = gallery_graph("karate")
    if not has_classes:
        ages = np.where(np.arange(34) == 9, np.nan, np.arange(34) / 7)
        graph = replace(graph, node_labels=Labels(ages.astype(np.float32), name="age"))
    run = explorer.train(graph, epochs=2, device="cpu")
    stale = assert_parity(Viewer.of(run, "explain"), [2, 9, 11])
    assert {"headline", "edges", "features"} <= stale
    assert "answer" not in stale


def test_in_a_part_of_a_large_graph_a_node_outside_makes_all_stale(monkeypatch):
    for module in (scene, picking):
        monkeypatch.setattr(module, "MOST_NODES", 20)
    viewer = Viewer.of(explorer.train(replace(gallery_graph("karate")), epochs=1, device="cpu"), "tasks", "objective")
    viewer.draw()
    inside = viewer.context.scene.nodes
    outside = np.setdiff1d(np.arange(34), inside)[0]
    assert assert_parity(viewer, inside[:3]) == set()
    assert {"where", "node", "about"} <= assert_parity(viewer, [inside[0], outside])
    viewer.visit.node = int(outside)
    viewer.draw()
    shared = np.intersect1d(viewer.context.scene.nodes, inside)[0]
    assert "where" in assert_parity(viewer, [outside, shared])


def test_the_browser_finds_the_nodes_that_the_server_finds(monkeypatch):
    monkeypatch.setattr(node_search, "MOST_LISTED", 9)
    names = [
        "Zoë",
        "ZOE b",
        "Anna",
        "Anna",
        "Søren",
        "Straße 2",
        "<b>$&",
        "ΟΔΟΣ",
        "3",
        *(f"gene {n}" for n in range(25)),
    ]
    run = explorer.train(replace(gallery_graph("karate"), names=np.array(names, dtype=object)), epochs=1, device="cpu")
    viewer = Viewer.of(run, "tasks", "objective")
    texts = ["", " ", "zoe", "Zoë", "anna", "soren", "2 STRASSE", "<b>$", "οδος", "3", "1 gene", "e", "nobody"]
    for text, listed in zip(texts, listed_by_browser(viewer, 20, texts), strict=True):
        viewer.send("node typing", text)
        assert f'">{listed}</span></span>' in viewer.frame.markup, text
        assert listed


@pytest.mark.parametrize("directed", [False, True])
def test_the_farthest_node_is_the_same_for_one_node_and_for_all(directed):
    graph = replace(gallery_graph("karate"), directed=directed)
    assert farthest_of_all(graph) == [farthest(graph, node) for node in range(34)]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js, to run the browser's code")
def test_the_browser_writes_numbers_as_python_does():
    rng = np.random.default_rng(0)
    values = [*(rng.normal(size=200) * 10.0 ** rng.integers(-8, 9, 200)), *(np.arange(-20, 21) / 8), 999.5, 1e22, -1e-9]
    specs = [".0f", ".2f", "z.2f", "+.1f", ",.0f", ",.1f", ".0%", ".1%", ".3g", ".1g", ".4g", "g", ".1e", ".0e"]
    script = f"""import {{ format }} from "{(ASSETS / "stage" / "format.js").as_uri()}";
        console.log(JSON.stringify({specs}.map((spec) => {json.dumps(values)}.map((x) => format(x, spec)))))"""
    written = subprocess.run(["node", "--input-type=module"], input=script, capture_output=True, text=True, check=True)
    assert json.loads(written.stdout) == [[format(value, spec) for value in values] for spec in specs]
