"""Attention over all the nodes of a graph. test_edge_features.py holds it to PyG's GPSConv."""

import pytest
import torch
from torch.testing import assert_close

from explorer.errors import Refusal
from explorer.graphs.catalog.trust import trust
from explorer.graphs.experiments.defaults import experiment_for
from explorer.nn.probe import SILENT, Probe
from explorer.nn.wiring import Groups, Wiring

GRAPH_OF = torch.tensor([2, 0, 2, 0, 0, 3])  # in no order, and with a gap, as the sides of an inductive split may be
WIRING = Wiring.of(torch.tensor([[1], [3]]), 6, torch.ones(1, dtype=torch.float64))
SAME_GRAPH = GRAPH_OF[:, None] == GRAPH_OF


def vectors():
    return torch.randn(6, 4, dtype=torch.float64, requires_grad=True)


@pytest.mark.parametrize("probe", [SILENT, Probe()], ids=["fused", "readable"])
def test_one_layer_reaches_the_whole_graph_and_no_other(make_layer, probe):
    layer = make_layer("gps")
    slopes = torch.autograd.functional.jacobian(lambda h: layer(h, WIRING, probe, Groups(GRAPH_OF)), vectors())
    assert slopes.abs().sum((1, 3)).gt(0).equal(SAME_GRAPH)


def test_the_trace_holds_the_global_attention_and_the_local_layer_apart(make_layer):
    layer, h, probe = make_layer("gps"), vectors(), Probe()
    assert_close(layer(h, WIRING, probe, Groups(GRAPH_OF)), layer(h, WIRING, SILENT, Groups(GRAPH_OF)))
    assert probe.trace["edges"].flip(0).equal(SAME_GRAPH.nonzero().T)
    assert probe.trace["local.edges"].tolist() == [[1], [3]]
    totals = torch.zeros(6, 2).double().index_add(0, probe.trace["edges"][1], probe.trace["weights"])
    assert_close(totals, torch.ones_like(totals))


def test_heads_can_be_made_even_and_switched_off(make_layer):
    layer, h = make_layer("gps"), vectors()
    even, off = Probe(edits={"scores": torch.zeros_like}), Probe(edits={"weights": torch.zeros_like})
    outputs = [layer(h, WIRING, probe, Groups(GRAPH_OF)) for probe in (SILENT, even, off)]
    assert not any(torch.allclose(outputs[0], other) for other in outputs[1:])
    assert_close(even.trace["weights"][:, 0], 1 / SAME_GRAPH.sum(1).double()[even.trace["edges"][1]])
    assert not off.trace["aggregate"].any()


def test_a_graph_past_the_limit_is_refused():
    experiment_for(trust(200), {"layer": "gps"})
    with pytest.raises(Refusal, match="up to 1,000 nodes, and this one has 1,005"):
        experiment_for(trust(201), {"layer": "gps"})


def test_editing_only_the_local_messages_lists_no_pairs(make_layer):
    layer, h, groups = make_layer("gps"), vectors(), Groups(GRAPH_OF)
    edits = {"local.weights": torch.zeros_like}
    quick = layer(h, WIRING, Probe(edits=edits, keep=lambda name: False), groups)
    assert "pairs" not in vars(groups)
    assert_close(quick, layer(h, WIRING, Probe(edits=edits), groups))
