"""Every layer that PyG ships opens, and shows what PyG itself says of it."""

import inspect

import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
from torch_geometric.data import Data

from explorer.inspection.own.run import OwnRun
from explorer.inspection.seam import WHOLE, Offer
from tests.inspection import own_models as models
from tests.inspection.own_models import WIDTH

torch.manual_seed(0)
STOCK = {name: (layer, arguments) for name, layer, arguments in models.stock_layers()}
ATTENDING = {"GATConv", "GATv2Conv", "TransformerConv", "RGATConv", "FAConv", "AGNNConv", "SuperGATConv"}


def opened(model, data, forward=None):
    source = OwnRun.of(model, data, forward).source
    return source.info, source.at(0)


def test_forty_stock_layers_are_tried():
    assert len(STOCK) >= 40 and set(STOCK) >= ATTENDING, sorted(STOCK)


@pytest.mark.parametrize("name", STOCK)
def test_a_stock_layer_opens_with_its_output_and_attention_unchanged(name):
    layer, arguments = STOCK[name]
    info, model = opened(layer, Data(**{"x": models.karate().x} | arguments))
    trace = model.trace(WHOLE, ["layers.1.output", "layers.1.edges", "layers.1.weights", "nodes"])
    with torch.no_grad():
        expected = layer(**arguments).numpy()
    np.testing.assert_array_equal(trace["layers.1.output"], expected)
    np.testing.assert_array_equal(trace["nodes"], expected)
    assert (info.depth, info.layer(1).kind) == (1, type(layer).__name__)
    assert info.layer(1).attends or name not in ATTENDING
    if "return_attention_weights" in inspect.signature(layer.forward).parameters:
        edges, weights = layer(**arguments, return_attention_weights=True)[1]
        np.testing.assert_array_equal(trace["layers.1.edges"], edges)
        np.testing.assert_allclose(trace["layers.1.weights"], weights.detach().reshape(len(weights), -1), atol=1e-6)


@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv", "GINConv", "RGCNConv", "ChebConv", "APPNP"])
def test_weights_that_are_not_learnt_are_not_attention(name):
    info, _ = opened(STOCK[name][0], Data(**STOCK[name][1]))
    assert info.offers(Offer.MESSAGES) and "No layer" in info.why_not(Offer.ATTENTION)


@pytest.mark.parametrize(
    ("layer", "hops"),
    [
        (lambda: gnn.GCNConv(WIDTH, 16), 1),
        (lambda: gnn.SAGEConv(WIDTH, 16, aggr="max"), 1),
        (lambda: gnn.SGConv(WIDTH, 16, K=3, cached=True), 3),
        (lambda: gnn.ChebConv(WIDTH, 16, K=3), 2),
        (lambda: gnn.TAGConv(WIDTH, 16, K=9), 9),
        (lambda: gnn.GATConv(WIDTH, 4, heads=4), 1),
    ],
)
def test_hops_are_measured(layer, hops):
    info, _ = opened(models.TwoLayers(layer()), models.karate())
    assert [each.hops for each in info.layers] == [hops, hops + 1]
    assert (info.hops, info.sees_all) == (hops + 1, False)


@pytest.mark.parametrize("kind", [models.HandMadeAttention, models.SoftmaxInMessage])
def test_a_softmax_of_ones_own_is_found(kind):
    data, layer = models.karate(), kind()
    info, model = opened(models.TwoLayers(layer), data)
    assert [each.attends for each in info.layers] == [True, False]
    weights = model.trace(WHOLE, ["layers.1.weights"])["layers.1.weights"]
    np.testing.assert_allclose(np.bincount(data.edge_index[1], weights[:, 0]), 1, atol=1e-5)
    if kind is models.HandMadeAttention:
        np.testing.assert_allclose(weights, layer.weights(layer.lin(data.x), data.edge_index).detach(), atol=1e-6)


def zeroed(head):
    return lambda values: values.index_fill(1, torch.tensor([head]), 0)


def test_an_even_head_is_one_without_score_vectors_and_a_silent_one_gives_the_bias():
    net, data = models.gat().eval(), models.karate()
    _, model = opened(net, data)
    even = model.predict(edits={"layers.1.scores": zeroed(2)})
    silent = model.trace(WHOLE, ["layers.1.output"], {"layers.1.weights": zeroed(0)})["layers.1.output"]
    with torch.no_grad():
        np.testing.assert_array_equal(silent[:, 4:], net.conv1(data.x, data.edge_index)[:, 4:])
        assert not silent[:, :4].any()
        assert not np.allclose(even, net(data.x, data.edge_index), atol=1e-4)
        net.conv1.att_src[0, 2] = net.conv1.att_dst[0, 2] = 0
        np.testing.assert_allclose(even, net(data.x, data.edge_index), atol=1e-6)


def test_scores_are_those_before_the_softmax_and_messages_sum_to_the_aggregate():
    net, data = models.gat().eval(), models.karate()
    trace = opened(net, data)[1].trace(WHOLE, [f"layers.1.{name}" for name in ("edges", "scores", "sent", "aggregate")])
    source, target = trace["layers.1.edges"]
    z = net.conv1.lin(data.x).view(34, 4, 4)
    scores = (z * net.conv1.att_src).sum(-1)[source] + (z * net.conv1.att_dst).sum(-1)[target]
    np.testing.assert_allclose(
        trace["layers.1.scores"], torch.nn.functional.leaky_relu(scores, 0.2).detach(), atol=1e-6
    )
    np.testing.assert_allclose(
        trace["layers.1.sent"][target == 0].sum(0).ravel(), trace["layers.1.aggregate"][0], atol=1e-5
    )


def test_global_attention_inside_gps():
    net = models.GraphClassifier(gnn.GPSConv(WIDTH, gnn.GCNConv(WIDTH, WIDTH), heads=2)).eval()
    graphs = models.molecules()
    info, model = opened(net, graphs)
    assert [(each.kind, each.heads, each.sees_all) for each in info.layers] == [
        ("GCNConv", 1, False),
        ("MultiheadAttention", 2, True),
    ]
    trace = model.trace(WHOLE, ["layers.2.edges", "layers.2.weights"])
    assert trace["layers.2.edges"].shape[1] == sum(graph.num_nodes**2 for graph in graphs)
    x = graphs[0].x[None]
    expected = net.conv.attn(x, x, x, average_attn_weights=False)[1][0].detach()  # [H, receiver, sender]
    source, target = trace["layers.2.edges"][:, :25]
    np.testing.assert_allclose(trace["layers.2.weights"][:25], expected[:, target, source].T, atol=1e-6)
    np.testing.assert_allclose(model.predict(edits={"layers.2.weights": lambda w: w}), model.predict(), atol=1e-5)
    even = model.predict(edits={"layers.2.scores": torch.zeros_like})
    with torch.no_grad():
        net.conv.attn.in_proj_weight[:WIDTH] = net.conv.attn.in_proj_bias[:WIDTH] = 0  # no query, so no preference
    np.testing.assert_allclose(even, opened(net, graphs)[1].predict(), atol=1e-5)
