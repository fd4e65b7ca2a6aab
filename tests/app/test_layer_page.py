"""Inside a layer, drawn for built-in, own and recorded runs."""

import re

import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
import torch_geometric.transforms as T

from explorer import train
from explorer.analysis.layer.anatomy import parts_of
from explorer.analysis.layer.steps import heard_by
from explorer.analysis.layer.what_if import Question
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer
from explorer.app.lenses.layer import PAGE
from explorer.graphs.catalog.trust import trust
from explorer.inspection import files
from explorer.inspection.own.run import OwnRun
from tests.inspection import own_models as models

OWN = {
    "gat": lambda: (models.gat(), models.karate()),
    "bare layer": lambda: (gnn.SAGEConv(models.WIDTH, 4), models.karate()),
    "plain torch": lambda: (models.DenseGCN(), models.karate()),
    "typed": lambda: (gnn.to_hetero(gnn.GraphSAGE(-1, 8, 2, 3), models.papers().metadata()), models.papers()),
    "global": lambda: (gnn.GPSConv(models.WIDTH, gnn.GCNConv(models.WIDTH, models.WIDTH), 2), models.karate()),
    "graphs": lambda: (models.Pooling(gnn.dense_diff_pool), models.molecules()),
    "links": lambda: (models.LinkPredictor(), T.RandomLinkSplit(is_undirected=True)(models.karate())),
}


def own(case):
    torch.manual_seed(0)
    net, data = OWN[case]()
    if case == "typed":
        net(data.x_dict, data.edge_index_dict)  # gives the lazy layers their sizes
    run = OwnRun.of(net, data)
    next(net.parameters()).data += 0.1
    run.log(loss=1.0)
    return net, data, run


def cards(board):
    return {card.key: card for card in board.cards()}


def text(markup):
    return re.sub("<.*?>", "", str(markup))


@pytest.mark.parametrize(
    "case", [case if case == "gat" else pytest.param(case, marks=pytest.mark.slow) for case in OWN]
)
def test_every_tab_and_layer_of_an_own_model_and_of_its_recording(case):
    _, _, run = own(case)
    recording = files.read(files.to_bytes(run))[0]
    for shown in (run, recording):
        for tab in PAGE.tabs:
            viewer = Viewer.of(shown, "layer", tab.key, epoch=1)
            for layer in view_of(run, 1).info.layers if tab.key in ("steps", "model") else ():
                assert layer.name in text(viewer.send("inside.layer", layer.number).toolbar[1].markup)
            refused = "refusal" in cards(viewer.draw())
            assert refused == (shown is recording and tab.key == "what-if"), tab.key
            assert not viewer.visit.notice


def test_an_own_layers_messages_are_its_own():
    net, data, run = own("gat")
    heard = heard_by(view_of(run, 1), 1, 5)
    out, (edges, alpha) = net.conv1(data.x, data.edge_index, return_attention_weights=True)
    mine = edges[1] == 5
    assert heard.sources.tolist() == edges[0, mine].tolist() and heard.reduce == "sum"
    sent = alpha[mine, :, None] * net.conv1.lin(data.x).view(34, 4, 4)[edges[0, mine]]
    np.testing.assert_allclose(heard.sent, sent.detach(), atol=1e-6)
    np.testing.assert_allclose(heard.vectors["output"], out[5].detach(), atol=1e-6)
    assert heard_by(view_of(own("bare layer")[2], 1), 1, 5).reduce == "mean"


@pytest.mark.parametrize("case", ["gat", "bare layer", "typed", "global"])
def test_an_own_models_parts_hold_each_parameter_once(case):
    net, _, run = own(case)
    parts = parts_of(view_of(run, 1))
    assert sum(part.parameters for part in parts) == sum(each.numel() for each in net.parameters())
    assert all(part.weights for part in parts[1:])


def test_what_if_runs_an_own_model_on_the_changed_data():
    net, data, run = own("gat")
    question = Question(view_of(run, 1), 1, 5, 6)
    x = data.x.clone()
    x[6, 2] += 3
    kept = data.edge_index[:, ~torch.isin(data.edge_index, torch.tensor([5, 6])).all(0)]
    for found, inputs in ((question.adding(6, 2, 3), (x, data.edge_index)), (question.without(6), (data.x, kept))):
        np.testing.assert_allclose(found.answer, net.eval()(*inputs)[5].softmax(0).detach(), atol=1e-5)


@pytest.mark.parametrize("layer", ["gat", "dot-attention", "gine"])
def test_edge_features_are_a_step_of_their_own(layer):
    viewer = Viewer.of(train(trust(20), layer=layer, epochs=1), "layer", node=0)
    shown = cards(viewer.send("term", "edge"))
    assert text(shown["flow"].body).count("doubted") == 3 and "trusted" in text(shown["flow"].body)
    assert "t-edge now" in shown["equation"].body and "Edge features" in shown["equation"].footer


def test_a_graph_transformer_shows_both_its_parts():
    viewer = Viewer.of(train(trust(20), layer="gps", epochs=1), "layer", node=0)
    board = viewer.draw()
    assert "attends to 100 nodes" in text(board.headline) and "trusted" not in cards(board)["flow"].body
    board = viewer.send("flow-part", "local")
    assert "hears 4 neighbours" in text(board.headline) and "trusted" in cards(board)["flow"].body


def test_the_buttons():
    viewer = Viewer.of(train("karate", layer="gat", epochs=1), "layer", node=0, controls={"inside": "steps"})
    assert "1 of 9" in cards(viewer.send("term-next"))["equation"].footer
    assert "head 3" in viewer.send("flow-cell", 19).headline and viewer.visit.controls["entry"] == "3"
    viewer.send("layer.tab", "model")
    assert "After" in viewer.send("select-part", "after").headline
    assert "Layer 2" in viewer.send("inside.layer", 2).headline
    before = cards(viewer.send("layer.tab", "what-if"))["shuffled"].body
    assert cards(viewer.send("shuffle"))["shuffled"].body != before
    viewer.send("layer.tab", "paper")
    assert "(11, 3)" in viewer.send("tiny.W.1.0", 3).headline
    assert "(11, 0)" in viewer.send("tiny-reset").headline
