"""Copies of a receptive field must give what a fresh pass over the whole graph gives."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
from torch import nn
from torch_geometric.transforms import RandomLinkSplit

import explorer
from explorer.analysis.explain.answer import Answer
from explorer.analysis.view import ModelView
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.catalog.houses import houses
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.graph import Labels, one_hot
from explorer.inspection.local.region import region_of
from explorer.inspection.own.run import OwnRun
from explorer.inspection.seam import Inputs
from tests.inspection import own_models as own

NODE = 32  # a wall of the first house


def sparse_graph(**changes):
    """Weighted and typed, with edge features, and long enough that no receptive field is all of it."""
    graph, random = houses(base=30, count=3, links=2), np.random.default_rng(0)
    count = graph.num_edges
    fields = {
        "x": random.normal(size=(graph.num_nodes, 5)).astype(np.float32),
        "feature_names": (),
        "weights": random.uniform(0.5, 2, count).astype(np.float32),
        "relations": Labels(random.integers(2, size=count), ("a", "b")),
        "edge_features": random.normal(size=(count, 2)).astype(np.float32),
        "edge_feature_names": ("u", "v"),
        "defaults": {},
    }
    return replace(graph, **fields | changes)


def built_in(graph, **settings):
    return ModelView(explorer.train(graph, epochs=2, **settings), 2, 0)


def own_view(model, data):
    return ModelView(OwnRun.of(model, data), 0, 0)


def assert_every_cut_is_fresh(view, item):
    """Also for the edges that are left out of `edges`, which must change nothing."""
    local, region = view.model.around(item), region_of(view.task, item)
    answer = Answer(local.scores)
    assert answer.value == pytest.approx(answer.support(view.outputs[item]), abs=1e-5) and local.complete
    edges = range(region.graph.num_edges)
    fresh = [view.model.predict(Inputs(region.inputs.members, [edge]))[region.row] for edge in edges]
    ours = np.full(len(edges), answer.value)
    ours[local.edges] = answer.support(local.without([[place] for place in range(len(local.edges))]))
    np.testing.assert_allclose(ours, answer.support(np.array(fresh)), atol=1e-5, rtol=0)
    assert np.ptp(ours) > 1e-4 or not view.info.hops
    return local


def assert_slopes_are_true(local, features):
    read, random = Answer(local.scores).log_odds, np.random.default_rng(0)
    ones = np.ones((1, len(local.edges)))
    assert local.slopes(read, ones, None).value == pytest.approx(read(torch.tensor(local.scores[None])), abs=1e-4)
    path = np.linspace(0.5, 1, 41)[:, None]
    edges, columns = (1 - (1 - path) * random.uniform(0.2, 1, size) for size in (len(local.edges), features))
    value, by_edge, by_feature = local.slopes(read, edges, columns)
    along = by_feature @ (columns[-1] - columns[0])
    if len(local.edges):
        assert np.abs(by_edge).max() > 0
        along += by_edge @ (edges[-1] - edges[0])
    assert np.trapezoid(along, dx=1 / 40) == pytest.approx(value[-1] - value[0], rel=0.05, abs=5e-3)


@pytest.mark.parametrize("layer", LAYER_SPECS)
def test_every_layer(layer):
    view = built_in(sparse_graph(), layer=layer)
    local = assert_every_cut_is_fresh(view, NODE)
    assert bool(local.together) != view.info.sees_all
    assert_slopes_are_true(local, 5)


@pytest.mark.parametrize(
    ("changes", "settings", "copies"),
    [
        ({}, {"norm": "pair"}, False),
        pytest.param({}, {"layer": "sage", "aggregate": "lstm"}, False, marks=pytest.mark.slow),
        ({}, {"layer": "sage", "aggregate": "max", "skip": "jumping", "norm": "batch"}, True),
        ({}, {"augment": ("virtual-node",)}, True),
        ({}, {"split": "inductive", "val_share": 0.1, "test_share": 0.1}, True),
        ({"directed": True}, {"depth": 3}, True),
        ({"x": one_hot(90)[:45]}, {}, True),
    ],
)
def test_other_settings(changes, settings, copies):
    view = built_in(sparse_graph(**changes), **settings)
    local = assert_every_cut_is_fresh(view, int(np.diff(view.graph.adjacency.indptr)[:45].argmax()))
    assert bool(local.together) == copies
    assert_slopes_are_true(local, view.graph.num_features)


@pytest.mark.parametrize("settings", [{"task": "link"}, {"task": "edge"}])
def test_pairs(settings):
    local = assert_every_cut_is_fresh(built_in(sparse_graph(), **settings), 33)
    assert local.together
    assert_slopes_are_true(local, 5)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"task": "graph"}, {"task": "graph", "pool": "diffpool"}, {"task": "node"}])
def test_collections(settings):
    graph = triangles(count=10, nodes=8, degree=3)
    graph = replace(graph, x=np.random.default_rng(0).normal(size=(80, 1)).astype(np.float32))
    local = assert_every_cut_is_fresh(built_in(graph, **settings), 9)
    assert local.together
    assert_slopes_are_true(local, 1)


class WithIdentities(own.TwoLayers):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(34, own.WIDTH)

    def forward(self, x, edge_index):
        return super().forward(x + self.table.weight, edge_index)


class Centred(own.TwoLayers):
    """Its hidden mean makes every edge matter."""

    def forward(self, x, edge_index):
        h = self.conv1(x, edge_index).relu()
        return self.conv2(h - h.mean(0), edge_index)


def links():
    return RandomLinkSplit(is_undirected=True)(own.karate())


def typed():
    layers = own.TwoLayers(gnn.SAGEConv((-1, -1), 8), gnn.SAGEConv((-1, -1), 3), dropout=0)
    return gnn.to_hetero(layers, own.papers().metadata())


@pytest.mark.parametrize(
    ("model", "data", "item", "copies"),
    [
        (own.TwoLayers, own.karate, 16, True),
        (own.gat, own.karate, 16, True),
        (own.GraphClassifier, own.molecules, 3, True),
        (own.DenseDiffPool, own.molecules, 3, True),
        (own.DenseGCN, own.karate, 16, None),
        (WithIdentities, own.karate, 16, False),
        (Centred, own.karate, 16, False),
        (own.LinkPredictor, links, 5, False),
        (typed, own.papers, 12, False),
    ],
)
def test_own_models(model, data, item, copies):
    torch.manual_seed(0)
    view = own_view(model(), data())
    local = assert_every_cut_is_fresh(view, item)
    assert copies is None or bool(local.together) == copies
    assert_slopes_are_true(local, view.graph.num_features)


def test_a_mask_on_an_own_model_is_pygs_own():
    from torch_geometric.explain.algorithm.utils import set_masks

    torch.manual_seed(0)
    model, data = own.TwoLayers().eval(), own.karate()
    view = own_view(model, data)
    local = view.model.around(16)
    mask = np.random.default_rng(0).uniform(size=len(local.edges))
    of_edge = np.ones(view.graph.num_edges)
    of_edge[local.edges] = mask
    of_message = of_edge[region_of(view.task, 16).edges_of(data.edge_index.numpy())]
    set_masks(model, torch.tensor(of_message).float(), data.edge_index, apply_sigmoid=False)
    value = local.slopes(lambda scores: scores[:, 1], mask[None], None).value
    assert value[0] == pytest.approx(model(data.x, data.edge_index)[16, 1].item(), abs=1e-5)


def test_random_weights_differ_repeat_and_leave_the_model_alone():
    for view in (built_in(sparse_graph()), own_view(own.gat(), own.karate())):
        local = view.model.around(NODE)
        before, first, second = local.scores, local.with_random_weights().scores, local.with_random_weights().scores
        assert np.array_equal(first, second) and not np.allclose(first, before)
        assert np.array_equal(view.model.around(NODE).scores, before)
