"""The tables and the measures of depth, for people's own models and for recordings of them."""

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn

from explorer import train
from explorer.analysis import tables
from explorer.analysis.pooling import clusters
from explorer.analysis.receptive_field import edited, influence, reach
from explorer.analysis.smoothing import measures
from explorer.analysis.view import view_of
from explorer.errors import Refusal
from explorer.inspection import files
from explorer.inspection.own.run import OwnRun
from tests.inspection import own_models as own

CLUB = nx.karate_club_graph()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def recorded(run):
    return files.read(files.to_bytes(run))[0]


def test_the_field_follows_the_measured_hops():
    run = OwnRun.of(own.TwoLayers(gnn.ChebConv(own.WIDTH, 16, K=3), gnn.GCNConv(16, 4)), own.karate())
    expected = [len(nx.ego_graph(CLUB, node, hops)) for node in CLUB for hops in (0, 2, 3)]
    for each in (run, recorded(run)):
        assert tables.table(each, "receptive_field", 0)["size"].tolist() == expected
    assert reach.radii(run.source.info, 5).tolist() == [0, 2, 3, 4, 5]
    assert reach.whole_graph_layer(view_of(run, 0)) is None


def test_global_attention_reaches_all_of_each_graph_in_one_layer():
    graphs = own.molecules()
    layer = gnn.GPSConv(own.WIDTH, gnn.GCNConv(own.WIDTH, own.WIDTH), heads=2)
    run = OwnRun.of(own.GraphClassifier(layer), graphs)
    assert [each.kind for each in run.source.info.layers] == ["GCNConv", "MultiheadAttention"]
    table = tables.table(run, "receptive_field", 0)
    sizes = [graph.num_nodes for graph in graphs]
    assert table[table.layer == 2]["size"].tolist() == np.repeat(sizes, sizes).tolist()
    assert reach.whole_graph_layer(view_of(run, 0)) == 2


def test_a_deep_model_covers_the_club_and_collapses_and_a_shallow_one_does_neither():
    shallow, deep = (view_of(train("karate", depth=depth, epochs=1), 0) for depth in (2, 32))
    assert reach.whole_graph_layer(shallow) is None and not measures.collapsed_layers(shallow)
    assert reach.whole_graph_layer(deep) == np.median(list(nx.eccentricity(CLUB).values()))
    assert 32 in measures.collapsed_layers(deep) and 1 not in measures.collapsed_layers(deep)


def test_influence_and_edits_equal_the_users_own_model():
    model, data = own.gat().eval(), own.karate()
    view = view_of(OwnRun.of(model, data), 0)
    jacobian = torch.autograd.functional.jacobian(lambda x: model(x, data.edge_index)[16], data.x)
    assert influence.influence(view, 16) == pytest.approx(jacobian.square().sum((0, 2)).sqrt().numpy(), abs=1e-6)

    kept = ~torch.isin(data.edge_index, torch.tensor(view.graph.edges[:, 3])).all(dim=0)
    expected = model(data.x * (torch.arange(34) != 7)[:, None], data.edge_index[:, kept])
    assert edited.change(view, (3,), (7,)).after.scores == pytest.approx(expected.detach().numpy(), abs=1e-6)


@pytest.mark.parametrize("pool", [gnn.dense_diff_pool, gnn.dense_mincut_pool])
def test_clusters_are_the_models_own_assignments(pool):
    model, graphs = own.Pooling(pool), own.molecules()
    run = OwnRun.of(model, graphs)
    shares = [model.assign(model.conv(each.x, each.edge_index).relu()).softmax(-1).detach() for each in graphs]
    for each in (run, recorded(run)):
        table = tables.table(each, "clusters", 0)
        assert table.cluster.tolist() == (torch.cat(shares).argmax(1) + 1).tolist()
        assert clusters.by_level(view_of(each, 0, 3))[0].shares == pytest.approx(shares[3].numpy(), abs=1e-6)


@pytest.mark.parametrize(
    ("model", "data", "more"),
    [
        (own.gat, own.karate, "attention"),
        (own.DenseGCN, own.karate, None),
        (own.DenseDiffPool, own.molecules, "graphs"),
    ],
)
def test_a_recording_gives_the_tables_of_the_live_run(model, data, more):
    run = OwnRun.of(model(), data())
    run.log(loss=0.5)
    written = dict(tables.table_files(run, 1))
    assert list(written) == [*(f"{name}.csv" for name in tables.names_of(run)), "embeddings.npz"]
    assert more is None or f"{more}.csv" in written
    again = dict(tables.table_files(recorded(run), 1))
    assert [name for name in written if name.endswith(".csv") and written[name] != again[name]] == []
    assert tables.table(run, "curves", 1).iloc[1].to_dict() == {"epoch": 1, "loss": 0.5}
    assert len(tables.embeddings(run, 1)) == len(tables.table(run, "smoothing", 1)) == run.source.info.depth + 1


def test_one_table_is_made_alone_and_a_missing_one_is_explained(monkeypatch):
    run = OwnRun.of(own.TwoLayers(), own.karate())
    monkeypatch.setattr(measures, "measure", None)
    assert len(tables.table(run, "nodes", 0)) == 34
    with pytest.raises(Refusal, match=r"It has nodes, receptive_field.*No layer of this model has attention"):
        tables.table(run, "attention", 0)
