"""Layers that read edge features equal PyG's, and the features stay with their edges on the way to the model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.func import functional_call
from torch.testing import assert_close
from torch_geometric.utils import add_self_loops, remove_self_loops

import explorer
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.catalog.trust import trust
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.unused import unused_notes
from explorer.graphs.graph import Graph, Labels, numbered
from explorer.graphs.leaks import without_leaking_edge_features
from explorer.graphs.splits.sampling import samples
from explorer.graphs.transforms.prepare import prepare
from explorer.nn.probe import SILENT, Probe
from explorer.nn.wiring import Groups, Wiring
from explorer.training.batches import batch_of, sampled_batch
from explorer.training.tasks import TASKS

CPU = torch.device("cpu")
READERS = [name for name, spec in LAYER_SPECS.items() if spec.reads_edge_features]
routes = pytest.mark.parametrize("probe", [SILENT, Probe()], ids=["fused", "readable"])


def awkward(graph_of):
    """Directed graphs with a loop, a repeated edge and an isolated node."""
    torch.manual_seed(0)
    edges = torch.randint(len(graph_of) - 1, (2, 60))
    edges = edges[:, graph_of[edges[0]] == graph_of[edges[1]]]
    edges = torch.cat([edges, edges[:, :1], edges[[0, 0], :1]], dim=1)
    features = torch.randn(edges.shape[1], 3, dtype=torch.float64)
    h = torch.randn(len(graph_of), 4, dtype=torch.float64, requires_grad=True)
    return h, Wiring.of(edges, len(h), torch.ones(edges.shape[1], dtype=torch.float64), features=features)


def gine():
    return pyg.GINEConv(nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4)), train_eps=True, edge_dim=3)


def assert_equals(ours, twin, weights, arguments, keywords, leaves, bias=0):
    assert set(weights) == set(dict(twin.named_parameters()))
    theirs = functional_call(twin.double(), weights, arguments, keywords) + bias
    assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    assert_close(*(torch.autograd.grad(out, leaves, direction, retain_graph=True) for out in (ours, theirs)))


@routes
@pytest.mark.parametrize("loops", [True, False])
@pytest.mark.parametrize("name", ["gat", "gatv2", "dot-attention"])
def test_attention_equals_pyg(make_layer, name, loops, probe):
    layer = make_layer(f"{name} self_loops={loops} self_message=none", edge_inputs=3)
    h, wiring = awkward(torch.zeros(9))
    edges = wiring.edge_index, wiring.features
    if name == "dot-attention":
        twin = pyg.TransformerConv(4, 4, 2, bias=False, edge_dim=3)
        edges = add_self_loops(*remove_self_loops(*edges), "mean", len(h)) if loops else edges
    else:
        twin = getattr(pyg, LAYER_SPECS[name].twin)(4, 4, 2, add_self_loops=loops, bias=False, edge_dim=3)
    weights = layer.pyg_weights("stock", False)
    bias = weights.pop("bias")
    assert_equals(layer(h, wiring, probe), twin, weights, (h, *edges), {}, [h, *layer.parameters()], bias)


@routes
def test_gine_equals_pyg(make_layer, probe):
    layer = make_layer("gine", edge_inputs=3)
    h, wiring = awkward(torch.zeros(9))
    arguments = h, wiring.edge_index, wiring.features
    assert_equals(
        layer(h, wiring, probe), gine(), layer.pyg_weights(None, False), arguments, {}, [h, *layer.parameters()]
    )


@routes
def test_gps_equals_pyg(make_layer, probe):
    layer = make_layer("gps", edge_inputs=3)
    graph_of = torch.tensor([0, 0, 0, 0, 0, 1, 2, 2, 2])
    h, wiring = awkward(graph_of)
    weights = {name.removeprefix("conv."): value for name, value in layer.pyg_weights(None, False).items()}
    ours = layer(h, wiring, probe, Groups(graph_of))
    twin = pyg.GPSConv(4, gine(), 2, norm=None)
    arguments = h, wiring.edge_index, graph_of
    assert_equals(ours, twin, weights, arguments, {"edge_attr": wiring.features}, [h, *layer.parameters()])


def marked(directed=False):
    """Each edge's features are the sum and the product of its ends' features, which are their numbers."""
    edges = np.array([pair for pair in np.ndindex(12, 12) if pair[0] < pair[1] and sum(pair) % 3]).T
    return Graph(
        "marked",
        numbered(12),
        edges,
        np.arange(12, dtype=np.float32)[:, None],
        directed=directed,
        node_labels=Labels(np.arange(12) % 2, ("a", "b")),
        relations=Labels(edges[0] % 2, ("near", "far")),
        edge_features=np.float32([edges.sum(0), edges.prod(0)]).T,
        edge_feature_names=("sum", "product"),
    )


def assert_in_place(batch):
    for wiring in (batch.wiring, *batch.heard):
        ends = batch.x[wiring.edge_index, 0]
        assert len(wiring.features) and wiring.features.equal(torch.stack([ends.sum(0), ends.prod(0)], dim=1))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("settings", [{}, {"split": "inductive"}, {"task": "link"}])
def test_features_stay_with_their_edges_through_splits_and_inverses(settings, directed):
    graph = marked(directed)
    experiment = experiment_for(graph, settings)
    task = TASKS[experiment.task](graph, experiment, CPU)
    assert_in_place(task.batch)
    assert_in_place(task.taught)


def test_features_stay_with_their_edges_through_sampling():
    graph = marked()
    for sample in samples(graph, np.arange(12), experiment_for(graph, {"fanout": "2", "subgraph": 8}), 1):
        assert_in_place(sampled_batch(graph, sample, None, CPU))


def test_virtual_edges_have_no_features_but_a_mark():
    graph = marked()
    seen = prepare(graph, experiment_for(graph, {"augment": "virtual-edges,virtual-node"}))
    assert seen.edge_feature_names == ("sum", "product", "two hops", "virtual node")
    assert (seen.edge_features[: graph.num_edges] == np.pad(graph.edge_features, ((0, 0), (0, 2)))).all()
    assert {tuple(row) for row in seen.edge_features[graph.num_edges :]} == {(0, 0, 1, 0), (0, 0, 0, 1)}
    assert batch_of(seen, CPU).wiring.looped.features.shape[1] == 4


def test_columns_that_restate_the_edge_labels_are_dropped():
    graph = marked()
    kind = graph.relations
    told = np.column_stack([graph.edge_features, kind.values == 0]).astype(np.float32)
    graph = replace(graph, edge_features=told, edge_feature_names=("sum", "product", "kind=near"))
    assert without_leaking_edge_features(graph, kind).edge_feature_names == ("sum", "product")
    assert without_leaking_edge_features(graph, Labels(3 - 2 * told[:, 0])).edge_feature_names == (
        "product",
        "kind=near",
    )


def test_a_run_that_ignores_edge_features_says_so():
    def notes(graph, **settings):
        return " ".join(unused_notes(graph, experiment_for(graph, settings)))

    graph = trust(20)
    assert "GCN ignores the graph's edge features" in notes(graph, layer="gcn")
    assert "edge_features=false" in notes(graph, layer="gat", edge_features=False)
    assert not notes(graph, layer="gine")
    bare = replace(graph, edge_features=None, edge_feature_names=())
    assert not notes(bare) and "no edge features" in notes(bare, layer="gat", edge_features=False)


@pytest.mark.slow
@pytest.mark.parametrize("layer", READERS)
def test_only_edge_features_solve_the_planted_task(layer):
    def score(**settings):
        runs = [
            explorer.train(trust(), layer=layer, seed=seed, epochs=40, device="cpu", **settings) for seed in range(3)
        ]
        return np.mean([run.metrics[run.best]["test"] for run in runs])

    assert score() >= 0.95
    assert score(edge_features=False) == pytest.approx(0.25, abs=0.08)
