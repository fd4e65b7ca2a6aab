"""The parts around the layers: norms, skips, dropout, DropEdge, identity mapping, layers before and after."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch_geometric.nn import GCN2Conv

from explorer.experiment import Experiment, options
from explorer.nn.models import NodeModel
from explorer.nn.parts import drop, dropout
from explorer.nn.probe import Probe
from explorer.nn.sparse import Pattern, SparseMatrix
from explorer.nn.stack import Stack
from explorer.nn.wiring import Batch, Wiring


def ring(nodes=12, graphs=1):
    torch.manual_seed(0)
    here = torch.arange(nodes * graphs)
    edges = torch.stack([here, (here + 1) % nodes + here // nodes * nodes])
    wiring = Wiring.of(torch.cat([edges, edges.flip(0)], dim=1), len(here))
    return Batch(torch.randn(len(here), 5), wiring, here // nodes, graphs)


def traced(batch=None, training=False, **settings):
    batch, probe = batch or ring(), Probe(keep=lambda name: True)
    torch.manual_seed(1)
    stack = Stack(Experiment(**{"hidden": 6, **settings}), 5).train(training)
    stack(batch, probe)
    return stack, {name.removeprefix("layers."): value for name, value in probe.trace.items()}


def test_each_skip_is_its_equation():
    _, t = traced(skip="none")
    assert_close(t["2.output"], t["2.combined"].relu())
    _, t = traced(skip="residual")
    assert_close(t["2.output"], t["2.activation"] + t["1.output"])
    _, t = traced(skip="initial", initial_share=0.25)
    assert_close(t["2.output"], 0.75 * t["2.activation"] + 0.25 * t["before"])
    stack, t = traced(skip="gated")
    gate = (t["1.output"] @ stack.blocks[1].gate.weight).sigmoid()
    assert_close(t["2.output"], gate * t["2.activation"] + (1 - gate) * t["1.output"])
    _, t = traced(skip="jumping")
    assert_close(t["embedding"], torch.cat([t["1.output"], t["2.output"]], dim=1))


def test_each_norm_is_its_equation():
    _, t = traced(norm="layer")
    assert_close(t["1.norm"], F.layer_norm(t["1.combined"], (6,)))
    _, t = traced(norm="batch", training=True)
    assert_close(t["1.norm"], F.batch_norm(t["1.combined"], None, None, training=True))
    _, t = traced(norm="pair")
    centred = t["1.combined"] - t["1.combined"].mean(0)
    assert_close(t["1.norm"], centred / centred.square().sum(1).mean().sqrt(), atol=1e-4, rtol=1e-4)


def test_pairnorm_keeps_the_graphs_of_a_batch_apart():
    both = ring(graphs=2)
    first = Batch(both.x[:12], ring().wiring, both.graph_of[:12])
    assert_close(traced(both, norm="pair")[1]["embedding"][:12], traced(first, norm="pair")[1]["embedding"])


@pytest.mark.parametrize("norm", options("norm"))
def test_a_one_node_graph_trains_under_every_norm(norm):
    alone = Batch(torch.randn(1, 5), Wiring.of(torch.zeros(2, 0, dtype=torch.int64), 1), torch.zeros(1).long())
    assert traced(alone, training=True, layer="gin", norm=norm)[1]["embedding"].isfinite().all()


@pytest.mark.parametrize(
    ("name", "at_minus_one"),
    {"relu": 0, "elu": 1 / math.e - 1, "leaky-relu": -0.01, "gelu": -0.158655, "tanh": -0.761594, "none": -1}.items(),
)
def test_activations(name, at_minus_one):
    stack = Stack(Experiment(depth=1, activation=name), 5)
    out = stack(ring(), Probe(edits={"layers.1.combined": lambda h: torch.full_like(h, -1)}))
    assert_close(out, torch.full_like(out, at_minus_one))


def test_identity_mapping_is_gcniis():
    stack, t = traced(identity=0.5)
    twin = GCN2Conv(6, alpha=0, theta=0.5, layer=2)
    twin.weight1.data = stack.blocks[1].layer.w.weight
    assert_close(t["2.combined"], twin(t["1.output"], t["before"], ring().wiring.edge_index))


def test_dropedge_draws_anew_in_training_and_rests_in_evaluation():
    batch, probe = ring(500), Probe()
    stack, t = traced(batch, training=True, layer="sage", drop_edge=0.3)
    assert t["1.edges"].shape[1] == pytest.approx(700, abs=50)
    assert torch.equal(t["1.edges"], t["2.edges"])
    stack(batch, probe)
    assert not torch.equal(probe.trace["layers.1.edges"], t["1.edges"])
    assert traced(batch, layer="sage", drop_edge=0.3)[1]["1.edges"].shape[1] == 1000


@pytest.mark.parametrize("p", [0.3, 0.25])
def test_dropout_zeroes_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    ones, index = torch.ones(20_001), torch.arange(20_001)
    for out in (
        drop(ones, p, True),
        dropout(SparseMatrix(Pattern(index, index, (20_001,) * 2), ones), p, True).values,
    ):
        assert out.unique().tolist() == pytest.approx([0, 1 / (1 - p)])
        assert out.mean() == pytest.approx(1, abs=0.02)
    assert drop(ones, 0.3, False) is ones


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 1), (2, 3)])
def test_layers_before_and_after_add_parameters_and_no_reach(before, after):
    model, batch = NodeModel(Experiment(hidden=6, before=before, after=after, activation="tanh"), 5, 3), ring()
    assert sum(p.numel() for p in model.parameters()) == 6 * 6 + 7 * 6 * (before + after) + 7 * 3
    (gradient,) = torch.autograd.grad(
        model(Batch(batch.x.requires_grad_(), batch.wiring, batch.graph_of))[5, 0], batch.x
    )
    assert gradient.any(1).nonzero().flatten().tolist() == [3, 4, 5, 6, 7]


@pytest.mark.parametrize(("join", "width"), [("concat", 18), ("sum", 6), ("mean", 6)])
def test_heads_join_and_the_same_weights_serve_a_larger_graph(join, width):
    stack, t = traced(layer="gat", heads=3, join=join)
    assert t["embedding"].shape == (12, width)
    assert stack(ring(40)).shape == (40, width)
