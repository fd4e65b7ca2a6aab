"""Every tab of the Playground, Tasks and splits, and Relations, for every task and kind of run, without a browser."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
from torch_geometric.transforms import RandomLinkSplit

import explorer
from explorer.analysis.predictions import tables
from explorer.analysis.relations import matrices
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer, draw_page
from explorer.app.lenses.catalog import page_named
from explorer.app.lenses.score_card import score_card
from explorer.app.ui.wire import Wire
from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.graph import Labels
from explorer.inspection import files
from explorer.inspection.own.run import OwnRun
from tests.inspection import own_models as own
from tests.lessons.student import AtOnce
from tests.training.test_metrics import lopsided

HOSTILE = "<img src=x>"
CAMPS, RINGS = friends_and_foes(40), triangles(10, 8, 3)
CAMPS = replace(
    CAMPS,
    names=HOSTILE + CAMPS.ids,
    node_labels=replace(CAMPS.node_labels, classes=(HOSTILE, "{0}")),
    relations=replace(CAMPS.relations, classes=(HOSTILE, "{1}")),
)
WEIGHTED = replace(CAMPS, relations=None, weights=np.float32(np.arange(CAMPS.num_edges) % 7))
CASES = [
    (CAMPS, {"val_share": 0, "test_share": 0}),
    (CAMPS, {"split": "inductive", "augment": "virtual-node"}),
    (replace(CAMPS, node_labels=Labels(CAMPS.x[:, 0], name=HOSTILE)), {}),
    (RINGS, {"augment": "virtual-node"}),
    (CAMPS, {"task": "edge", "split": "inductive", "edge_head": "dot"}),
    (WEIGHTED, {"task": "edge"}),
    (WEIGHTED, {"task": "link", "supervision_share": 0.3, "augment": "virtual-node"}),
    (replace(CAMPS, directed=True, node_types=CAMPS.node_labels), {"task": "link", "layer": "rgcn"}),
    (CAMPS, {"task": "link", "edge_head": "dot"}),
    (RINGS, {"task": "link", "split": "inductive", "augment": "virtual-node"}),
    (RINGS, {"task": "graph", "folds": 5}),
    (RINGS, {"task": "graph", "pool": "diffpool", "target": "class"}),
]


TABS = [(page, tab.key) for page in ("playground", "tasks", "relations") for tab in page_named(page).tabs]


def drawn(viewer):
    """The page's markup, once its figures have been packed for the browser."""
    figures = {}
    markup = viewer.draw().render(figures)
    assert "<img" not in markup and not re.search(r"\bnan\b", markup) and Wire().pack({"figures": figures})
    return markup


def card(board, key):
    return next(card for card in board.cards() if card.key == key)


@pytest.mark.parametrize(("graph", "settings"), CASES)
def test_every_tab_draws_and_keeps_text_as_text(graph, settings):
    run = explorer.train(graph, epochs=2, **settings)
    other = replace(graph, name="Other")
    bare = replace(graph, name="Bare", node_labels=None, graph_labels=None, weights=None)
    for applied, node in ((None, run.graph.starts[1]), (bare if settings.get("task") in (None, "graph") else other, 1)):
        for page, tab in TABS:
            viewer = Viewer.of(run, page, tab, epoch=2, node=node, member=3, controls={"cell": "1", "partner": "2"})
            viewer.visit.applied_to = applied
            viewer.visit.uploads["Other"] = applied or other
            markup = drawn(viewer)
            assert 'data-key="refusal"' not in markup
            assert "data-figure" in markup or tab in ("pairs", "matter") or applied is bare


def without_labels(data):
    for each in data if isinstance(data, list) else [data]:
        del each.y
    return data


def links():
    return RandomLinkSplit(is_undirected=True)(without_labels(own.karate()))


class Typed(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = gnn.RGCNConv(own.WIDTH, 4, 3, num_bases=2)

    def forward(self, x, edge_index, edge_type):
        return self.conv(x, edge_index, edge_type)


def hetero():
    model = own.TwoLayers(gnn.SAGEConv((-1, -1), 8), gnn.SAGEConv((-1, -1), 3), dropout=0)
    return gnn.to_hetero(model, own.papers().metadata())


OWN = {
    "nodes": lambda: (own.gat(), own.karate()),
    "plain torch": lambda: (own.DenseGCN(), own.karate()),
    "links": lambda: (own.LinkPredictor(), links()),
    "graphs": lambda: (own.GraphClassifier(), {"train": own.molecules(), "test": own.molecules(6)}),
    "no labels": lambda: (own.TwoLayers(), without_labels(own.karate())),
    "one number, no labels": lambda: (own.TwoLayers(second=gnn.GCNConv(16, 1)), without_labels(own.karate())),
    "graphs, no labels": lambda: (own.GraphClassifier(), without_labels(own.molecules())),
    "node types": lambda: (hetero(), own.papers()),
    "edge types": lambda: (Typed(), own.karate_with_edge_data()),
}


def own_run(name):
    torch.manual_seed(0)
    return OwnRun.of(*OWN[name]())


@pytest.mark.parametrize("name", OWN)
def test_every_tab_draws_for_an_own_model_and_its_recording(name):
    run = own_run(name)
    run.log(**{"loss": 1.5, HOSTILE: 0.5})
    for shown in (run, files.read(files.to_bytes(run))[0]):
        assert len(tables(view_of(shown, 1))["nodes.csv"]) == run.graph.num_nodes
        for page, tab in TABS:
            markup = drawn(Viewer.of(shown, page, tab))
            assert 'data-key="refusal"' not in markup and "Press <b>Play" not in markup and "switch " not in markup
        board = draw_page(shown, "playground")
        assert all(isinstance(card(board, key).body, dict) for key in ("answers", "embeddings", "score", "loss"))


def test_an_own_model_says_how_to_log_and_then_shows_the_curves_under_their_names():
    run = own_run("nodes")
    assert "run.log(" in card(draw_page(run, "playground"), "how-to-log").body
    for epoch in range(1, 5):
        run.log(my_loss=1 / epoch, **({"hits@10": epoch / 10} if epoch % 2 == 0 else {}))
    board = draw_page(run, "playground")
    solid = {trace["name"]: trace for key in ("score", "loss") for trace in card(board, key).body["data"]}
    assert {name: trace["x"].tolist() for name, trace in solid.items()} == {"my_loss": [1, 2, 3, 4], "hits@10": [2, 4]}
    assert "same weights, edges cut" in card(board, "score-strip").body


def test_an_own_models_pairs_and_matrices_are_its_own():
    run = own_run("links")
    z = run.model.eval().encode(run.source.data.graphs[0].x, run.source.data.graphs[0].edge_index)
    headline = Viewer.of(run, "tasks", "pairs", node=0, controls={"partner": "9"}).draw().headline.striptags()
    assert f"scores 0 – 9 at {(z[0] @ z[9]).sigmoid():.0%}" in headline
    run = own_run("edge types")
    wanted = torch.einsum("rb,bio->rio", run.model.conv.comp, run.model.conv.weight).detach()
    np.testing.assert_allclose(matrices(view_of(run, 0), 1).each, wanted, atol=1e-6)


def test_a_node_paired_with_itself_stays_that_pair():
    viewer = Viewer.of(explorer.train("karate", task="link", epochs=2), "tasks", "pairs", node=4)
    headline, h = viewer.send("partner", 4).headline.striptags(), viewer.context.view.node_outputs[4]
    assert f"scores 4 – 4 at {1 / (1 + np.exp(-h @ h)):.0%}" in headline and "paired with itself" in headline


def test_a_partner_that_is_not_there_is_mentioned():
    viewer = Viewer.of(explorer.train("karate", task="link", epochs=1), "tasks", "pairs", controls={"partner": "99"})
    viewer.draw()
    assert "no node number '99'" in viewer.visit.notice


def test_the_virtual_node_does_not_become_another_in_a_pair():
    run = explorer.train("karate", task="link", augment="virtual-node", epochs=1)
    assert "virtual node is in no pair" in draw_page(run, "tasks", "pairs", node=34).headline


def test_a_reopened_runs_baseline_is_as_long_as_the_run():
    board = Viewer.of(explorer.train("karate", epochs=7), "playground", epoch=2, registry=AtOnce()).draw()
    assert max(trace["x"].max() for trace in card(board, "score").body["data"] if trace["name"] == "no graph") == 7
    no_graph = explorer.train("karate", epochs=7, layer="mlp")
    headline = board.headline.striptags()
    assert headline.startswith("At epoch 2,")
    assert headline.endswith(f"Without the edges, {round(32 * no_graph.metrics[2]['test'])}.")


def test_the_app_judges_and_repeats_a_score_as_python_does():
    settings = {"metric": "auc", "folds": 3, "repeats": 3, "epochs": 4}
    summary = explorer.train(lopsided(), **settings).summary()
    alone = explorer.train(lopsided(), **settings)
    alone.repeat_scores = ()
    viewer = Viewer.of(alone, "playground", registry=AtOnce())
    strip = card(viewer.draw(), "score-strip").body.striptags()
    assert f"mean of 3 folds {summary['test']:.3f} ± {summary['spread']:.3f}" in strip
    assert f"Test ROC AUC {summary['tests'][0]:.2f} on 67 nodes, 95% interval" in strip
    assert "commonest class 0.50" in strip and "without edges" in strip
    assert f"those, without edges{summary['without_edges']:.2f}" in score_card(viewer.context).body.striptags()


def test_the_app_says_when_a_model_predicts_one_class():
    viewer = Viewer.of(explorer.train(lopsided(signal=0), epochs=30), "tasks", "results")
    assert "Predicts one class" in card(viewer.draw(), "score-strip").body
    assert "no better than the commonest class" in score_card(viewer.context).body


def test_a_listed_item_clicks_through_to_its_graph_and_nodes():
    viewer = Viewer.of(explorer.train(RINGS, task="link", epochs=1), "tasks", "objective")
    viewer.send("show item", 50)
    visit, (u, v) = viewer.visit, RINGS.edges[:, 50]
    assert (visit.member, visit.node, visit.controls["partner"]) == (4, u - 32, str(v - 32))
