"""Each finding on a model with that fault planted, and none of them on healthy models."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torch_geometric.nn as gnn
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

import explorer
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import listed_pages
from tests.inspection import own_models as models
from tests.inspection.own_models import WIDTH, TwoLayers

seeds = given(seed=st.integers(0, 2**31))
few = settings(max_examples=3, deadline=None)
NODES = 120


def ring():
    """Each node is joined to the two nearest on either side, and to one far away."""
    nodes = torch.arange(NODES)
    edges = torch.cat([torch.stack([nodes, nodes.roll(step)]) for step in (1, 2, 17)], dim=1)
    data = Data(torch.randn(NODES, WIDTH), to_undirected(edges), y=torch.randint(4, (NODES,)))
    data.train_mask = nodes % 2 == 0
    data.test_mask = nodes % 2 == 1
    return data


def choosy():
    """A GAT whose heads each have a strong taste of their own."""
    model = models.gat()
    for conv in (model.conv1, model.conv2):
        conv.lin.weight.data = nn.init.orthogonal_(torch.empty_like(conv.lin.weight), gain=2)
        conv.att_src.data = 4 * F.normalize(conv.att_src.data, dim=-1)
        conv.att_dst.data.zero_()
    model.conv1.lin.weight.data[::4] = 2 * torch.eye(4, WIDTH)
    model.conv1.att_src.data = torch.tensor([4.0, 0, 0, 0]).repeat(1, 4, 1)
    model.conv2.lin.weight.data[4:] = -model.conv2.lin.weight.data[:4]
    model.conv2.att_src.data[0, 1] = model.conv2.att_src.data[0, 0]
    return model


class Forgetful(TwoLayers):
    def __init__(self):
        super().__init__()
        self.extra = gnn.GCNConv(16, 16)

    def forward(self, x, edge_index):
        h = self.conv1(x, edge_index).relu()
        self.extra(h, edge_index)
        return self.conv2(h, edge_index)


def even_attention(data):
    model = choosy()
    model.conv2.att_src.data.zero_()
    return model, 2


def copied_heads(data):
    model = choosy()
    model.conv1.lin.weight.data[8:12] = model.conv1.lin.weight.data[:4]
    return model, 1


def collapsed(data):
    model = TwoLayers()
    model.conv2.bias.data += 50
    return model, 2


def dead_units(data):
    model = TwoLayers()
    model.conv1.bias.data[:10] = -50
    return model, 1


def unused_layer(data):
    return Forgetful(), 2


def whole_graph(data):
    return TwoLayers(second=gnn.TAGConv(16, 4, K=20)), 2


def one_way_edges(data):
    data.edge_index = data.edge_index[:, data.edge_index[0] < data.edge_index[1]]
    return TwoLayers(), None


def overlapping_masks(data):
    data.test_mask[:10] = True
    return TwoLayers(), None


def label_in_features(data):
    data.x[:, 3] = data.y
    return TwoLayers(), None


def not_finite(data):
    model = TwoLayers()
    model.conv2.bias.data[0] = torch.nan
    return model, 2


FAULTS = [
    even_attention,
    copied_heads,
    collapsed,
    dead_units,
    unused_layer,
    whole_graph,
    one_way_edges,
    overlapping_masks,
    label_in_features,
    not_finite,
]


def planted(fault, seed=0):
    torch.manual_seed(seed)
    model, layer = fault(data := ring())
    return explorer.explore(model, data, serve=False), fault.__name__.replace("_", "-"), layer


def found_in(run, epoch=None):
    table = run.table("checkup", epoch)
    return list(zip(table.finding, table.layer.to_numpy(object, na_value=None), strict=True))


@pytest.mark.parametrize("fault", FAULTS)
@few
@seeds
def test_a_planted_fault_is_found_at_its_layer(fault, seed):
    run, finding, layer = planted(fault, seed)
    assert [at for name, at in found_in(run) if name == finding] == [layer]


@pytest.mark.parametrize("make", [TwoLayers, choosy, models.DenseGCN, lambda: gnn.GraphSAGE(WIDTH, 32, 2, 4)])
@few
@seeds
def test_a_healthy_model_has_no_finding(make, seed):
    torch.manual_seed(seed)
    model, data = make(), ring()
    optimiser = torch.optim.Adam(model.parameters(), 0.002)
    run = explorer.explore(model, data, serve=False)
    for _ in range(10):
        optimiser.zero_grad()
        F.cross_entropy(run.source.runner.forward(model, data), data.y).backward()
        optimiser.step()
    run.log()
    assert found_in(run) == []
    assert list(run.table("checkup").columns) == ["finding", "layer", "sentence"]


def test_sentences_hold_the_numbers():
    sentences = {
        dead_units: "Layer 1 (conv1) has 10 dead units of 16",
        overlapping_masks: "5 nodes are in more than one",
        one_way_edges: "(360 of 360)",
        copied_heads: "heads 1 and 3 place 100%",
    }
    for fault, words in sentences.items():
        assert words in " ".join(planted(fault)[0].table("checkup").sentence)


def test_a_saturated_activation_is_dead_too():
    model = gnn.GCN(WIDTH, 16, 2, 4, act="tanh")
    model.convs[0].bias.data[:12] = 50
    assert ("dead-units", 1) in found_in(explorer.explore(model, ring(), serve=False))


def test_a_typed_model_need_not_use_its_last_call_for_other_types():
    data = models.papers()
    healthy = gnn.to_hetero(TwoLayers(gnn.SAGEConv((-1, -1), 16), gnn.SAGEConv((-1, -1), 3), 0), data.metadata())
    assert (
        not {"unused-layer", "dead-units", "one-way-edges"}
        & dict(found_in(explorer.explore(healthy, data, serve=False))).keys()
    )

    class Skips(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.dropped = (
                gnn.HeteroConv({kind: gnn.SAGEConv((-1, -1), 3) for kind in data.edge_types}) for _ in range(2)
            )

        def forward(self, x_dict, edge_index_dict):
            h = self.first(x_dict, edge_index_dict)
            self.dropped(h, edge_index_dict)
            return h["paper"]

    found = found_in(explorer.explore(Skips(), data, serve=False))
    assert [layer for name, layer in found if name == "unused-layer"] == [4, 6]


def test_masks_are_checked_in_every_graph_of_a_collection():
    graphs = models.molecules()
    for graph in graphs:
        graph.y = torch.arange(graph.num_nodes) % 4
        graph.train_mask = graph.test_mask = graph.y == 3
    table = explorer.explore(TwoLayers(), graphs, serve=False).table("checkup").set_index("finding")
    assert table.sentence["overlapping-masks"].startswith("15 nodes")


def test_the_findings_follow_the_epoch_and_are_saved(tmp_path):
    model = Forgetful()
    run = explorer.explore(model, ring(), serve=False)
    model.conv1.bias.data[:10] = -50
    run.log()
    assert found_in(run, 0) == [("unused-layer", 2)]
    assert {("unused-layer", 2), ("dead-units", 1)} <= set(found_in(run))
    run.save(tmp_path / "run.zip")
    explorer.open_run(tmp_path / "run.zip").save(tmp_path / "again.zip")
    assert explorer.open_run(tmp_path / "again.zip").table("checkup").equals(run.table("checkup"))


def test_built_in_runs_have_a_checkup_too():
    table = explorer.train("karate", depth=8, epochs=1).table("checkup")
    assert {"whole-graph", "collapsed"} <= set(table.finding)
    assert np.issubdtype(table.layer.dropna().to_numpy().dtype, np.integer)


@pytest.mark.parametrize("fault", FAULTS[:-1])
def test_each_finding_links_to_a_lens_at_its_layer(fault):
    run, finding, layer = planted(fault)
    viewer = Viewer.of(run, "checkup")
    page = viewer.draw().render(figures := {})
    assert figures and "It is called as model(x, edge_index)" in page
    board = viewer.send(key := f"finding-{finding}-{layer}")
    assert key in page and viewer.visit.page != "checkup"
    assert not viewer.visit.notice and "refusal" not in [card.key for card in board.cards()]
    if layer:
        (picker,) = (key for key, value in viewer.visit.controls.items() if value == str(layer))
        assert viewer.send(picker, 2 if layer == 1 else 1).render({}) != board.render({})


def test_no_lens_is_drawn_of_numbers_that_are_not_finite():
    run = planted(not_finite)[0]
    for url in listed_pages(run):
        assert "NaN or infinity" in Viewer.of(run, url).draw().render({})
