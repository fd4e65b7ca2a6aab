"""Every layer, on both routes: against stock PyG, against sums worked by hand, and on awkward graphs."""

import math

import hypothesis
import pytest
import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from hypothesis import strategies as st
from torch import nn
from torch.func import functional_call
from torch.testing import assert_close
from torch_geometric.utils import add_remaining_self_loops

from explorer.errors import Refusal
from explorer.experiment import Experiment, options, validated
from explorer.experiment.layers import LAYER_SPECS
from explorer.experiment.model import ATTENTION
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.nn.layers import LAYERS, rgcn
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Pattern, SparseMatrix, row_softmax
from explorer.nn.wiring import Wiring
from explorer.training.batches import batch_of

LSTM = "sage aggregate=lstm"
KINDS = [
    *(name for name in LAYERS if not LAYER_SPECS[name].sees_all),  # see test_gps.py
    "gcn-mean self_loops=false",
    *(f"sage aggregate={name}" for name in ("sum", "max", "pool", "lstm")),
    "sage aggregate=pool pool_by=mean",
    "sage l2=true",
    "gat join=mean",
    "gatv2 join=sum",
    "dot-attention join=mean",
    "gat self_loops=false self_message=none",
    "gat self_loops=false self_message=concat",
    "gatv2 self_loops=false self_message=sum join=sum",
    "dot-attention self_loops=false self_message=concat join=mean",
    "dot-attention self_message=concat",
    "rgcn bases=2",
    "custom aggregate=sum self_message=concat",
    "custom aggregate=max self_message=none",
]
ORDERLESS = [kind for kind in KINDS if kind != LSTM]
routes = pytest.mark.parametrize("probe", [SILENT, Probe()], ids=["fused", "readable"])


def wired(pairs, nodes, weight=None, relation=None):
    edges = torch.as_tensor(pairs, dtype=torch.int64).view(-1, 2).T
    weight = torch.ones(edges.shape[1]) if weight is None else torch.as_tensor(weight)
    return Wiring.of(edges, nodes, weight.double(), None if relation is None else torch.as_tensor(relation).long())


def awkward(seed, nodes=9, count=24, weighted=False):
    """A directed graph with a loop, a repeated edge and, from two nodes up, an isolated node."""
    torch.manual_seed(seed)
    pairs = torch.randint(max(1, nodes - 1), (count, 2))
    pairs = torch.cat([pairs, pairs[:1], pairs[:1, [0, 0]]])
    weight = torch.where(pairs[:, 0] == pairs[:, 1], 1.5, torch.rand(len(pairs)) + 0.5) if weighted else None
    h = torch.randn(nodes, 4, dtype=torch.float64, requires_grad=True)
    return h, wired(pairs, nodes, weight, torch.randint(3, (len(pairs),)))


def assert_same_function(ours, theirs, inputs):
    assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    gradients = [
        torch.autograd.grad(out, inputs, direction, retain_graph=True, materialize_grads=True) for out in (ours, theirs)
    ]
    assert_close(*gradients)


def stock(kind, layer, h, wiring):
    """The stock PyG layer's output, computed from our layer's own parameters."""
    edges, weight, bias = wiring.edge_index, wiring.weight, layer.bias

    def call(module, parameters, *inputs):
        assert set(parameters) == set(dict(module.named_parameters()))
        return functional_call(module.double(), parameters, (h, *inputs))

    def graph_conv(aggr, sent, own, edges, weight):
        parameters = {"lin_rel.weight": sent.T, "lin_rel.bias": bias, "lin_root.weight": own.T}
        return call(pyg.GraphConv(4, 4, aggr), parameters, edges, weight)

    name = kind.split()[0]
    if name in ATTENTION:
        concat, scale = layer.join == "concat", 2 if layer.join == "sum" else 1
        loops = "self_loops=false" not in kind

        def finished(heard):
            if "self_message=concat" in kind:
                return torch.cat([heard, h @ layer.own.weight], dim=1) + bias
            return heard + bias + (h @ layer.own.weight if "self_message=sum" in kind else 0)

    if name == "gcn":
        return call(pyg.GCNConv(4, 4), {"lin.weight": layer.w.weight.T, "bias": bias}, edges, weight)
    if name == "gcn-mean":
        edges = add_remaining_self_loops(edges, num_nodes=len(h))[0] if layer.self_loops else edges
        return graph_conv("mean", layer.w.weight, h.new_zeros(4, 4), edges, None)
    if name == "sage":
        sent, own = layer.w.weight.chunk(2, dim=1) if layer.commutes else (layer.a.weight, layer.own.weight)
        parameters = {"lin_l.weight": sent.T, "lin_l.bias": bias, "lin_r.weight": own.T}
        if layer.kind == "pool":
            parameters |= {"lin.weight": layer.p.weight.T, "lin.bias": layer.p.bias}
        return call(pyg.SAGEConv(4, 4, layer.reduce, layer.l2, project=layer.kind == "pool"), parameters, edges)
    if name == "gat":
        parameters = {"lin.weight": layer.w.weight.T, "att_dst": layer.a[None, :, 0], "att_src": layer.a[None, :, 1]}
        return finished(scale * call(pyg.GATConv(4, 4, 2, concat, add_self_loops=loops, bias=False), parameters, edges))
    if name == "gatv2":
        parameters = {"lin_l.weight": layer.w.weight.T, "lin_r.weight": layer.u.weight.T, "att": layer.a[None]}
        twin = pyg.GATv2Conv(4, 4, 2, concat, add_self_loops=loops, bias=False)
        return finished(scale * call(twin, parameters, edges))
    if name == "dot-attention":
        parts = {"query": layer.q, "key": layer.k, "value": layer.w}
        parameters = {f"lin_{part}.weight": linear.weight.T for part, linear in parts.items()}
        parameters["lin_skip.weight"] = h.new_zeros(8 if concat else 4, 4)
        edges = add_remaining_self_loops(edges, num_nodes=len(h))[0] if loops else edges
        return finished(call(pyg.TransformerConv(4, 4, 2, concat, bias=False), parameters, edges))
    if name == "gin":
        parameters = {"nn.0.weight": layer.w.weight.T, "nn.0.bias": bias, "eps": layer.epsilon}
        parameters |= {"nn.2.weight": layer.second.weight.T, "nn.2.bias": layer.second.bias}
        mlp = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4))
        return call(pyg.GINConv(mlp, train_eps=True), parameters, edges)
    if name == "gine":
        twin = pyg.GINEConv(nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4)), train_eps=True)
        return call(twin, layer.pyg_weights(None, False), edges, h.new_zeros(edges.shape[1], 4))
    if name == "rgcn":
        parameters = {"weight": layer.w, "root": layer.own.weight, "bias": bias}
        parameters |= {} if layer.mix is None else {"comp": layer.mix}
        return call(pyg.RGCNConv(4, 4, 3, None if layer.mix is None else 2), parameters, edges, wiring.relation)
    if name == "custom":
        heard = pyg.SimpleConv(layer.reduce)(h @ layer.w.weight, edges, weight)
        own = 0 if layer.own is None else h @ layer.own.weight
        return (torch.cat([heard, own], dim=1) if layer.concatenates else heard + own) + bias
    return F.linear(h, layer.w.weight.T, bias)


@routes
@pytest.mark.parametrize("kind", ORDERLESS)
def test_equals_stock_pyg_in_output_and_gradient(make_layer, kind, probe):
    layer = make_layer(kind)
    for seed, nodes, count in [(0, 9, 24), (1, 1, 1), (2, 3, 20)]:
        h, wiring = awkward(seed, nodes, count, weighted=kind in ("gcn", "custom aggregate=sum self_message=concat"))
        assert_same_function(layer(h, wiring, probe), stock(kind, layer, h, wiring), [h, *layer.parameters()])


@pytest.mark.parametrize("kind", KINDS)
@hypothesis.settings(max_examples=2, deadline=None)
@hypothesis.given(seed=st.integers(0, 2**31))
def test_routes_agree_on_dense_and_sparse_features(make_layer, kind, seed):
    layer = make_layer(kind)
    edgeless = [(awkward(0, nodes)[0], wired([], nodes, relation=[])) for nodes in (1, 3)]
    for h, wiring in [awkward(seed, weighted=True), awkward(seed, 2, 9), *edgeless]:
        fused = layer(h, wiring)
        assert fused.isfinite().all()
        assert_same_function(fused, layer(h, wiring, Probe()), [h, *layer.parameters()])
        h = h.detach() * (torch.rand(h.shape) < 0.6)
        row, col = h.nonzero().T
        sparse = SparseMatrix(Pattern(row, col, tuple(h.shape)), h[row, col])
        for probe in (SILENT, Probe()):
            assert_same_function(layer(sparse, wiring, probe), layer(h, wiring), list(layer.parameters()))


@routes
@pytest.mark.parametrize("kind", ORDERLESS)
@hypothesis.settings(max_examples=3, deadline=None)
@hypothesis.given(seed=st.integers(0, 2**31))
def test_relabelling_nodes_permutes_the_output(make_layer, kind, probe, seed):
    layer = make_layer(kind)
    h, wiring = awkward(seed, weighted=True)
    new = torch.randperm(len(h))
    moved = Wiring.of(new[wiring.edge_index], len(h), wiring.weight, wiring.relation)
    assert_close(layer(h[new.argsort()], moved, probe)[new], layer(h, wiring, probe))


@pytest.mark.parametrize("kind", KINDS)
def test_messages_follow_the_arrow_and_an_isolated_node_hears_nothing(make_layer, kind):
    layer, h = make_layer(kind), awkward(0, 3)[0]
    out = layer(h, wired([(0, 1)], 3, relation=[2]))
    reach = torch.stack([torch.autograd.grad(row.sum(), h, retain_graph=True)[0].any(1) for row in out])
    reach.fill_diagonal_(False)
    assert reach.nonzero().tolist() == ([] if kind == "mlp" else [[1, 0]])
    assert_close(out[2:], layer(h[2:], wired([], 1)))


@pytest.mark.parametrize("kind", KINDS)
def test_edge_weights_count_exactly_where_the_settings_say(make_layer, kind):
    name, *settings = kind.split()
    layer, (h, plain), (_, weighted) = make_layer(kind), awkward(0), awkward(0, weighted=True)
    weighted.relation = plain.relation
    said = Experiment(layer=name, **dict(s.split("=") for s in settings)).uses_weights
    assert torch.allclose(layer(h, plain), layer(h, weighted)) != said
    weighted = Wiring(plain.edge_index, torch.zeros_like(plain.weight), len(h), plain.relation)
    assert layer(h, weighted).isfinite().all()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "mlp"])
def test_editing_the_recorded_weights_changes_the_output(make_layer, kind):
    layer, (h, wiring), probe = make_layer(kind), awkward(0), Probe()
    out = layer(h, wiring, probe)
    assert probe.trace["edges"].shape[1] == len(probe.trace["weights"])
    assert ("scores" in probe.trace) == (kind.split()[0] in ATTENTION)
    assert not torch.allclose(layer(h, wiring, Probe(edits={"weights": torch.zeros_like})), out)


# Node 3 holds 4, and hears 1 and 3 under one relation and 10 under another. Every weight is 1 and every bias 0.
def attended(score):
    values = (1, 3, 10, 4)
    return sum(math.exp(score(u)) * u for u in values) / sum(math.exp(score(u)) for u in values)


BY_HAND = {
    "mlp": 4,
    "gcn": 14 / math.sqrt(1 * 4) + 4 / 4,
    "gcn-mean": 18 / 4,
    "gcn-mean self_loops=false": 14 / 3,
    "sage": 14 / 3 + 4,
    "sage l2=true": 1,
    "sage aggregate=sum": 14 + 4,
    "sage aggregate=max": 10 + 4,
    "sage aggregate=pool": 10 + 4,
    "sage aggregate=pool pool_by=mean": 14 / 3 + 4,
    "gat heads=1": attended(lambda u: 4 + u),
    "gat join=sum": 2 * attended(lambda u: 4 + u),
    "gatv2 join=mean": attended(lambda u: 4 + u),
    "dot-attention heads=1": attended(lambda u: 4 * u),
    "gin": 14 + (1 + 1) * 4,
    "rgcn": (1 + 3) / 2 + 10 + 4,
    "rgcn bases=2": 2 * 12 + 4,
    "custom": 14 / 3 + 4,
    "custom aggregate=max self_message=none": 10,
    "custom aggregate=sum self_message=concat": [14, 4],
}


def with_unit_weights(layer):
    for name, parameter in layer.named_parameters():
        parameter.data.fill_(not name.endswith("bias"))
    return layer


def column(*values):
    return torch.tensor(values, dtype=torch.float64)[:, None]


@routes
@pytest.mark.parametrize("kind", BY_HAND)
def test_worked_by_hand(make_layer, kind, probe):
    layer = with_unit_weights(make_layer(kind, 1, 1))
    out = layer(column(1, 3, 10, 4), wired([(0, 3), (1, 3), (2, 3)], 4, relation=[0, 0, 1]), probe)
    assert out[3].squeeze().tolist() == pytest.approx(BY_HAND[kind])


def test_gcn_is_symmetric_not_a_mean_and_caches_no_graph(make_layer):
    layer, path = with_unit_weights(make_layer("gcn", 1, 1)), [(0, 1), (1, 0), (1, 2), (2, 1)]
    assert layer(column(1, 1, 1), wired(path, 3))[:, 0].tolist() == pytest.approx([0.908, 1.150, 0.908], abs=1e-3)
    assert layer(column(1, 1, 1), wired([], 3))[:, 0].tolist() == [1, 1, 1]


@pytest.mark.parametrize("kind", ORDERLESS)
def test_messages_that_nobody_looks_at_add_up_the_same_in_parts(make_layer, monkeypatch, kind):
    monkeypatch.setattr("explorer.nn.layers.base.AT_ONCE", 1)
    layer, (h, wiring) = make_layer(kind), awkward(0, count=60, weighted=True)
    whole = layer(h, wiring, Probe(keep=lambda name: True))
    assert_same_function(layer(h, wiring, Probe()), whole, [h, *layer.parameters()])


def test_both_gcns_agree_on_a_regular_graph(make_layer):
    ring, h = wired([(v, (v + step) % 9) for v in range(9) for step in (1, -1)], 9), awkward(0)[0]
    assert_close(make_layer("gcn")(h, ring), make_layer("gcn-mean")(h, ring))


@pytest.mark.parametrize(("aggregate", "differs"), [("sum", True), ("mean", False), ("max", False)])
def test_only_sum_tells_a_neighbourhood_from_its_double(make_layer, aggregate, differs):
    wiring = wired([(0, 4), (1, 4), (0, 5), (1, 5), (2, 5), (3, 5)], 6)
    out = make_layer(f"custom aggregate={aggregate}", 1)(column(1, 2, 1, 2, 0, 0), wiring)
    assert torch.allclose(out[4], out[5]) != differs


@pytest.mark.parametrize(("joined", "moves"), [("none", False), ("sum", True), ("concat", True)])
def test_without_a_self_message_own_features_do_not_count(make_layer, joined, moves):
    layer, wiring = make_layer(f"custom self_message={joined}", 1), wired([(0, 1)], 2)
    assert torch.allclose(layer(column(1, 2), wiring)[1], layer(column(1, 7), wiring)[1]) != moves


@pytest.mark.parametrize("kind", ["gin", "sage", "sage aggregate=pool", "gat", "gcn-mean"])
def test_with_constant_features_only_gin_tells_hub_from_leaf(make_layer, kind):
    star = wired([pair for leaf in (1, 2, 3) for pair in ((0, leaf), (leaf, 0))], 4)
    out = make_layer(kind, 1, 8)(column(1, 1, 1, 1), star)
    assert torch.allclose(out[0], out[1]) != (kind == "gin")


@pytest.mark.parametrize("kind", sorted(ATTENTION & set(KINDS)))
def test_attention_sums_to_one_and_only_gat_ranks_alike_for_every_listener(make_layer, kind):
    complete, probe, favourites = wired([(u, v) for u in range(9) for v in range(9)], 9), Probe(), []
    for seed in range(5):
        make_layer(kind)(awkward(seed)[0], complete, probe)
        alpha = probe.trace["weights"].view(9, 9, 2)  # listener, speaker, head
        assert_close(alpha.sum(1), torch.ones_like(alpha[0]))
        favourites.append(alpha.argmax(1))
    assert all((best == best[0]).all() for best in favourites) == LAYER_SPECS[kind].ranks_alike


def test_rgcn_with_one_relation_is_mean_sage(make_layer):
    (h, wiring), ours, sage = awkward(0, weighted=True), make_layer("rgcn", relations=1), make_layer("sage")
    sage.w.weight.data, sage.bias.data = torch.cat([ours.matrices()[0], ours.own.weight], dim=1), ours.bias
    wiring.relation = None
    assert_close(ours(h, wiring), sage(h, wiring))


@pytest.mark.parametrize("kind", ["rgcn", "rgcn bases=2"])
def test_rgcn_relation_by_relation_on_large_graphs(make_layer, kind, monkeypatch):
    monkeypatch.setattr(rgcn, "SMALL", 0)
    layer, (h, wiring), probe = make_layer(kind), awkward(0, 40, 12), Probe(keep=lambda name: True)
    assert_same_function(layer(h, wiring), stock(kind, layer, h, wiring), [h, *layer.parameters()])
    layer(h, wiring, probe)
    sent = h[probe.trace["edges"][0], None] @ layer.matrices()[probe.trace["relation"]]
    assert_close(probe.trace["messages"], sent)


@routes
def test_lstm_equals_torchs_run_node_by_node(make_layer, probe):
    layer, (h, wiring) = make_layer(LSTM), awkward(0, 9, 50)
    source, target = layer.reader.order(wiring)
    assert sorted(zip(target.tolist(), source.tolist(), strict=True)) == list(map(tuple, wiring.edge_index.flip(0).T))
    heard = [layer.p(h)[source[target == v]] for v in range(9)]
    last = torch.stack([layer.reader.lstm(rows)[0][-1] if len(rows) else h.new_zeros(4) for rows in heard])
    assert_same_function(layer(h, wiring, probe), layer.a(last) + layer.own(h) + layer.bias, [h, *layer.parameters()])


def test_lstm_order_is_fixed_by_the_seed_in_evaluation_only(make_layer):
    layer, (h, wiring) = make_layer(LSTM), awkward(0)
    out = layer(h, wiring)
    assert_close(layer(h, awkward(0)[1]), out)
    assert not torch.allclose(make_layer(f"{LSTM} seed=1")(h, wiring), out)
    assert not torch.allclose(layer.train()(h, wiring), layer(h, wiring))


def test_lstm_survives_a_hub_that_changes_nobody_else(make_layer):
    layer, small, slots = make_layer(LSTM).float(), [(1, 2), (3, 2), (4, 2), (2, 1)], []
    layer.reader.lstm.register_forward_pre_hook(lambda _, inputs: slots.append(inputs[0][..., 0].numel()))
    hub = [pair for leaf in range(5, 10_005) for pair in ((leaf, 0), (0, leaf))]
    h, (large, alone) = torch.randn(10_005, 4), (Wiring.of(torch.tensor(p).T, 10_005) for p in (hub + small, small))
    out = layer(h, large)
    out.sum().backward()
    assert sum(slots) <= 2 * len(large.weight)
    assert layer.p.weight.grad.isfinite().all()
    assert_close(out[1:5], layer(h, alone)[1:5])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "mlp"])
def test_shuffling_the_messages_changes_only_the_lstm(make_layer, kind):
    layer, h = make_layer(kind), awkward(0, 6)[0]
    wiring = wired([(u, 5) for u in range(5)], 6, relation=[0, 1, 1, 2, 0])
    edits = {"edges": lambda e: e.flip(1), "weights": lambda w: w.flip(0), "relation": lambda r: r.flip(0)}
    assert torch.allclose(layer(h, wiring, Probe(edits=edits)), layer(h, wiring)) == (kind != LSTM)


@pytest.mark.parametrize("layer", options("layer"))
def test_an_aggregate_is_taken_or_refused_with_the_reason(layer):
    assert validated({"layer": layer}).aggregate == LAYER_SPECS[layer].aggregates[0]
    for aggregate in options("aggregate"):
        if aggregate in LAYER_SPECS[layer].aggregates:
            assert validated({"layer": layer, "aggregate": aggregate}).aggregate == aggregate
        else:
            with pytest.raises(Refusal, match=f"aggregate={aggregate} does not fit layer={layer}, which .*layer=sage"):
                validated({"layer": layer, "aggregate": aggregate})


@pytest.mark.parametrize("size", [1, 200])
def test_the_row_softmax_and_its_gradient_hold_where_exp_would_overflow(size):
    pattern = Pattern(torch.tensor([0, 0, 0, 2, 2]), torch.tensor([0, 1, 2, 0, 2]), (3, 3))
    e = (size * torch.tensor([1.0, 1.01, -1, -1, -1.02])).requires_grad_()
    ours, theirs = row_softmax(pattern, e), torch.cat([e[:3].softmax(0), e[3:].softmax(0)])
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each @ torch.arange(5.0), e) for each in (ours, theirs)))


@pytest.mark.parametrize("kind", ["gcn", "gin", "sage"])
def test_an_undirected_graph_gives_the_same_gradient_without_its_transpose(make_layer, kind):
    wiring = batch_of(gallery_graph("les-miserables"), torch.device("cpu")).wiring
    layer, h = make_layer(kind).float(), torch.randn(wiring.num_nodes, 4, requires_grad=True)
    assert wiring.mutual and not wiring.select(torch.arange(9)).mutual
    both = wiring, Wiring(wiring.edge_index, wiring.weight, wiring.num_nodes)
    torch.testing.assert_close(*(torch.autograd.grad(layer(h, each).square().mean(), h) for each in both))
