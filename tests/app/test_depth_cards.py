"""Every tab of Receptive field, Over-smoothing, Pooling and Compare, for built-in, own and recorded runs."""

import copy
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
from torch_geometric.transforms import RandomLinkSplit

from explorer import load_graph, train
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import page_named
from explorer.app.lenses.pooling import clusters
from explorer.app.lenses.receptive_field import reach
from explorer.app.lenses.smoothing import layers
from explorer.app.ui.wire import Wire
from explorer.inspection import files
from explorer.inspection.own.run import OwnRun
from explorer.training.registry import Registry
from tests.inspection import own_models as own

KARATE = load_graph("karate")
DEPTH_PAGES = ("receptive-field", "over-smoothing")
ODD_CONTROLS = {"reach.layout": "rings", "reach.hops": "0", "smooth.show": "map", "reach.edits": "0-1,2"}


@pytest.fixture(scope="module")
def registry():
    made = Registry([ThreadPoolExecutor(1)], "cpu")
    yield made
    made.close()


def shown(viewer):
    """The page's text and figures."""
    figures = {}
    text = viewer.draw().render(figures).striptags()
    Wire().pack({"figures": figures})
    assert not re.search(r"\b(nan|inf)\b", text), text
    return text, figures


def every_tab(run, pages, **state):
    """`shown` for each tab that is listed, by its key. Nothing but the check of a control may follow a drawing."""
    found = {}
    for page in pages:
        for tab in page_named(page).tabs:
            viewer = Viewer.of(run, page, tab.key, **state)
            before = copy.copy(viewer.visit.controls)
            drawn = shown(viewer)
            assert viewer.visit.controls == before
            if viewer.context.tab == tab.key:
                found[f"{page} {tab.key}"] = drawn
    return found


def check_thumbnails(run, **state):
    viewer = Viewer.of(run, "pooling", **state)
    viewer.draw()
    assert reach.thumbnail(viewer.context).body["data"] and layers.thumbnail(viewer.context).body["data"]
    assert clusters.thumbnail(viewer.context).body


@pytest.mark.parametrize(
    ("graph", "member", "settings"),
    [
        pytest.param("karate", 0, {"depth": 64}, marks=pytest.mark.slow),
        ("karate", 0, {"layer": "mlp", "depth": 1}),
        ("karate", 0, {"task": "link", "augment": "virtual-node"}),
        ("karate", 0, {"task": "cluster", "norm": "pair", "augment": "virtual-edges"}),
        ("karate", 0, {"layer": "gps", "split": "inductive"}),
        ("directed", 0, {"layer": "gcn-mean", "self_loops": False}),
        ("edgeless", 0, {"layer": "gat"}),
        ("friends-and-foes", 0, {"task": "edge"}),
        ("triangles", 3, {"augment": "virtual-node"}),
    ],
)
def test_every_tab_draws(graph, member, settings):
    odd = {"directed": replace(KARATE, directed=True), "edgeless": KARATE.with_edges(np.zeros(78, bool))}
    run = train(odd.get(graph, graph), epochs=2, **settings)
    node = 0 if graph == "directed" else None  # which hears nobody
    may_say_why = {"receptive-field sampling", *(["over-smoothing sweep"] if run.metric is None else [])}
    for controls in ({}, ODD_CONTROLS):
        tabs = every_tab(run, DEPTH_PAGES, member=member, node=node, controls=controls)
        assert {tab for tab, (_, figures) in tabs.items() if not figures} <= may_say_why
    check_thumbnails(run, member=member)


def unlabelled():
    data = own.karate()
    del data.y
    return data


def two_pieces():
    """The club, with member 11 cut off."""
    data = own.karate()
    data.edge_index = data.edge_index[:, (data.edge_index != 11).all(dim=0)]
    return data


def with_global_attention():
    return own.TwoLayers(gnn.GPSConv(own.WIDTH, gnn.GCNConv(own.WIDTH, own.WIDTH)), gnn.GCNConv(own.WIDTH, 4))


def with_long_hops():
    return own.TwoLayers(gnn.ChebConv(own.WIDTH, 16, K=3))


def typed():
    return gnn.to_hetero(gnn.GraphSAGE(-1, 8, 2, 3), own.papers().metadata())


class KeepsItsAdjacency(own.DenseGCN):
    def __init__(self):
        super().__init__()
        self.register_buffer("adj", torch.tensor(nx.to_numpy_array(nx.karate_club_graph(), weight=None)).float())

    def forward(self, x):
        return super().forward(x, self.adj)


class NodeClustering(own.TwoLayers):
    def forward(self, x, edge_index):
        s = super().forward(x, edge_index)
        gnn.dense_mincut_pool(x, own.to_dense_adj(edge_index), s)
        return s.softmax(-1)


OWN_MODELS = {
    "attention": (own.gat, own.karate),
    "long hops": (with_long_hops, own.karate),
    "global attention": (with_global_attention, two_pieces),
    "plain torch": (own.DenseGCN, own.karate),
    "its own adjacency": (KeepsItsAdjacency, own.karate),
    "no labels": (own.TwoLayers, unlabelled),
    "typed": (typed, own.papers),
    "links": (own.LinkPredictor, lambda: RandomLinkSplit(is_undirected=True)(unlabelled())),
    "graphs": (own.GraphClassifier, own.molecules),
    "diffpool": (own.DenseDiffPool, own.molecules),
    "mincut": (lambda: own.Pooling(gnn.dense_mincut_pool), own.molecules),
    "node clustering": (NodeClustering, unlabelled),
}


def own_run(name):
    torch.manual_seed(0)
    model, data = OWN_MODELS[name]
    return OwnRun.of(model(), data())


QUICK = ("attention", "plain torch", "no labels", "typed", "links", "mincut")


@pytest.mark.parametrize(
    "name", [each if each in QUICK else pytest.param(each, marks=pytest.mark.slow) for each in OWN_MODELS]
)
def test_every_tab_draws_an_own_model_and_its_recording_or_says_why_not(name):
    live = own_run(name)
    live.log(loss=0.5)
    retrain = {"receptive-field sampling", "over-smoothing sweep", "pooling global", "compare pins", "compare sweep"}
    run_again = {"receptive-field does", "receptive-field what-if"}
    recording = files.read(files.to_bytes(live))[0]
    for run, refused, why in (
        (live, retrain, "Your own code trains"),
        (recording, retrain | run_again, "not its code"),
    ):
        for tab, (text, figures) in every_tab(run, (*DEPTH_PAGES, "pooling", "compare")).items():
            assert why in text if tab in refused else figures, (tab, text)
            assert "Press Play" not in text and "DiffPool " not in text.replace(run.source.info.name, "")
        check_thumbnails(run)


def test_a_layer_of_several_hops_says_so():
    viewer = Viewer.of(own_run("long hops"), "receptive-field", node=16)
    club = nx.karate_club_graph()
    assert f"After 2 layers (3 hops), node 16 can hear {len(nx.ego_graph(club, 16, 3))} of 34" in shown(viewer)[0]
    after_one = viewer.send("reach.hops", 1).headline.striptags()
    assert f"After 1 layer (2 hops), node 16 can hear {len(nx.ego_graph(club, 16, 2))} of 34" in after_one


def test_global_attention_reaches_a_node_that_no_edge_does():
    tabs = every_tab(own_run("global attention"), ["receptive-field"], node=16)
    text, figures = tabs["receptive-field can"]
    assert "can hear 34 of 34 nodes. Layer 2 (MultiheadAttention) reads every node" in text and "no route: 1" in text
    assert figures["growth"]["data"][-1]["y"].tolist() == [1, 3, 34, 34]
    assert "comes from nodes with no route to it" in tabs["receptive-field does"][0]
    assert "share 34 of the 34" in tabs["receptive-field two"][0]


def test_a_model_that_keeps_its_adjacency_is_offered_no_cuts():
    text, _ = shown(Viewer.of(own_run("its own adjacency"), "receptive-field", "what-if", controls=ODD_CONTROLS))
    assert text.startswith("Blanking node 2 moves") and "Cut an edge" not in text and "cutting one changes" in text


def test_an_own_models_clusters_come_with_its_name_and_its_logged_losses():
    run = own_run("mincut")
    assert "run.log(loss=…)" in shown(Viewer.of(run, "pooling"))[0]
    run.log(cut_loss=0.5, accuracy=0.7)
    text, figures = shown(Viewer.of(run, "pooling"))
    assert text.startswith("Pooling ") and "of 12 graphs use several" in text
    assert {trace["name"] for trace in figures["pool-losses"]["data"]} == {"cut_loss"}
    assert "neither dense_diff_pool nor" in shown(Viewer.of(own_run("graphs"), "pooling"))[0]


def test_slow_views_come_from_a_worker_and_say_the_same(registry, monkeypatch):
    def texts(**state):
        run = train(load_graph("karate"), depth=3, epochs=2)
        return [text for text, _ in every_tab(run, DEPTH_PAGES, **state).values()]

    monkeypatch.setattr("explorer.app.lenses.edgeless.edgeless_run", lambda _: None)  # only workers train that model
    at_once = texts()
    monkeypatch.setattr("explorer.app.ui.context.INLINE_SECONDS", -1)
    assert texts(registry=registry) == at_once


def test_edits_are_checked_made_and_undone():
    controls = {"reach.edits": "1-0,0-1,0-33,99,5,<b>", "reach.other": "99"}
    viewer = Viewer.of(train(KARATE, epochs=2), "receptive-field", "what-if", node=16, controls=controls)
    assert shown(viewer)[0].startswith("Cutting 1 edge and blanking member 5 moves")
    for key, value, edits in (("toggle", "5", "0-1"), ("handle", -1, "0-1,5-16"), ("undo", "", "none")):
        viewer.send(f"reach.{key}", value)
        assert viewer.visit.controls["reach.edits"] == edits
    assert "member 99" not in viewer.send("receptive-field.tab", "two").headline


def test_the_embedding_map_and_the_rings_are_round_in_any_card():
    tabs = every_tab(train(KARATE, epochs=1), DEPTH_PAGES, controls={"reach.layout": "rings"})
    for tab, figure in (("over-smoothing layers", "directions"), ("receptive-field can", "rings")):
        assert tabs[tab][1][figure]["layout"]["meta"]["stretch"] == 1


@pytest.mark.parametrize(
    ("page", "key", "tab"),
    [
        ("receptive-field", "reach.tab", "two"),
        ("over-smoothing", "smooth.tab", "cases"),
        ("pooling", "pool.view", "toy"),
    ],
)
def test_the_first_releases_links_open_their_tabs(page, key, tab):
    viewer = Viewer.of(train(KARATE, epochs=1), page)
    viewer.visit.set_controls({key: tab})
    viewer.draw()
    assert viewer.context.tab == tab
