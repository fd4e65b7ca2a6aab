"""Whole models, on each kind of data and task."""

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
import torch_geometric.transforms as T
from sklearn.metrics import roc_auc_score
from torch import nn
from torch_geometric.data import Batch
from torch_geometric.loader import DataLoader
from torch_geometric.utils import to_dense_adj

from explorer.errors import Refusal
from explorer.graphs.graph import Role
from explorer.inspection.own.run import OwnRun
from explorer.inspection.seam import WHOLE, Inputs, Offer, names
from tests.inspection import own_models as models
from tests.inspection.own_models import WIDTH


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def opened(model, data, forward=None):
    source = OwnRun.of(model.eval(), data, forward).source
    return source, source.at(0)


def close(found, expected):
    np.testing.assert_allclose(found, expected.detach(), atol=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        models.TwoLayers,
        lambda: gnn.GCN(WIDTH, 8, 2, 4),
        lambda: gnn.GAT(WIDTH, 8, 2, 4, heads=2, v2=True, jk="cat", norm="batch"),
        lambda: gnn.GraphSAGE(WIDTH, 8, 2, 4),
        lambda: gnn.GIN(WIDTH, 8, 2, 4),
        lambda: gnn.Sequential(
            "x, edge_index",
            [
                (gnn.GCNConv(WIDTH, 8), "x, edge_index -> x"),
                nn.ReLU(inplace=True),
                (gnn.GCNConv(8, 4), "x, edge_index -> x"),
            ],
        ),
    ],
)
def test_a_node_classifier_is_scored_on_its_masks(make):
    net, data = make(), models.karate()
    source, model = opened(net, data)
    scores = net(data.x, data.edge_index)
    close(model.predict(), scores)
    right = (scores.argmax(1) == data.y).float()
    assert model.evaluate()["test"] == pytest.approx(right[data.test_mask].mean())
    assert [layer.hops for layer in source.info.layers] == [1, 2]
    assert (model.trace(WHOLE, ["layers.1.output"])["layers.1.output"] < 0).any()  # from before the ReLU


def test_cuts_features_and_gradients_are_those_of_a_fresh_pass():
    net, data = models.TwoLayers(gnn.GCNConv(WIDTH, 16, cached=True)), models.karate()
    net(data.x, data.edge_index)
    source, model = opened(net, data)
    net.conv1.cached, net.conv1._cached_edge_index = False, None
    u, v = source.task.graph.edges[:, 5]
    kept = ~torch.isin(data.edge_index, torch.tensor([u, v])).all(0)
    close(model.predict(Inputs(cut=[5], x=2 * data.x.numpy())), net(2 * data.x, data.edge_index[:, kept]))
    slopes = torch.autograd.functional.jacobian(lambda x: net(x, data.edge_index)[3], data.x)
    close(np.stack(list(model.gradients(WHOLE, 3, np.eye(4)))), slopes)


@pytest.mark.parametrize("one_hot", [False, True])
def test_plain_torch_has_embeddings_hops_and_influence(one_hot):
    data = models.karate()
    data.x = torch.eye(34) if one_hot else data.x
    net, adj = models.DenseGCN(data.num_features), to_dense_adj(data.edge_index)[0]
    for forward in (None, lambda model, data: model(data.x, adj)):
        source, model = opened(net, data, forward)
        close(model.predict(), net(data.x, adj))
        assert [(layer.width, layer.hops) for layer in source.info.layers] == [(16, 1), (4, 2)]
        assert source.info.offers(Offer.CUTS) == (forward is None)
        assert not source.info.offers(Offer.MESSAGES)
        reached = np.flatnonzero(abs(next(model.gradients(WHOLE, 16, np.ones((1, 4))))).sum(1))
        assert set(reached) == set(nx.ego_graph(nx.karate_club_graph(), 16, 2))


def test_a_sparse_adjacency():
    data = T.ToSparseTensor(layout=torch.sparse_csr)(models.karate())
    net = models.TwoLayers()
    source, model = opened(net, data, lambda model, data: model(data.x, data.adj_t))
    close(model.predict(), net(data.x, data.adj_t))
    assert (source.task.graph.num_edges, source.info.hops) == (78, 2)


class Typed(nn.Module):
    def __init__(self, conv):
        super().__init__()
        self.conv, self.head = conv, gnn.Linear(-1, 3)

    def forward(self, x_dict, edge_index_dict):
        return self.head(self.conv(x_dict, edge_index_dict)["paper"].relu())


@pytest.mark.parametrize("kind", ["HGTConv", "HANConv", "HeteroConv"])
def test_typed_attention_is_on_the_right_edges(kind):
    data = models.papers()
    if kind == "HeteroConv":
        conv = gnn.HeteroConv({key: gnn.GATConv((-1, -1), 4, 2, add_self_loops=False) for key in data.edge_types})
    else:
        conv = getattr(gnn, kind)({"author": 4, "paper": WIDTH}, 8, metadata=data.metadata(), heads=2)
    net = Typed(conv).eval()
    scores = net(data.x_dict, data.edge_index_dict)
    source, model = opened(net, data)
    close(model.predict()[9:], scores)
    assert all(layer.attends and layer.heads == 2 for layer in source.info.layers)
    trace = model.trace(WHOLE, names(range(1, source.info.depth + 1), "edges"))
    assert {*map(tuple, np.hstack(list(trace.values())).T)} == {*map(tuple, source.task.graph.arcs[0].T)}
    silent = model.predict(edits={"layers.1.weights": torch.zeros_like})
    assert not np.allclose(silent[9:], scores.detach(), atol=1e-4)


def test_to_hetero_with_lazy_layers():
    data = models.papers()
    net = gnn.to_hetero(models.TwoLayers(gnn.SAGEConv((-1, -1), 8), gnn.SAGEConv((-1, -1), 3), 0.0), data.metadata())
    run = OwnRun.of(net.eval(), data)
    assert any(map(nn.parameter.is_lazy, net.parameters()))
    scores = net(data.x_dict, data.edge_index_dict)["paper"]
    run.log()
    close(run.source.at(1).predict()[9:], scores)
    assert [layer.hops for layer in run.source.info.layers] == [1, 1, 1, 2, 2, 2]
    assert run.source.info.layer(1).name == "conv1.author writes paper"


def test_a_data_set_with_its_split():
    net, graphs = models.GraphClassifier(), models.molecules(150)
    source, model = opened(net, {"train": DataLoader(graphs[:100], 8, shuffle=True), "test": graphs[100:]})
    batch = Batch.from_data_list(graphs)
    close(model.predict(), net(batch))
    assert np.bincount(source.task.roles).tolist() == [0, 100, 0, 50]
    whole = model.trace(WHOLE, ["layers.1.edges", "layers.1.output"])
    close(whole["layers.1.output"], net.conv(batch.x, batch.edge_index))
    assert whole["layers.1.edges"].max() == batch.num_nodes - 1
    close(model.trace(Inputs((3,)), ["nodes"])["nodes"], net.conv(graphs[3].x, graphs[3].edge_index))


@pytest.mark.parametrize("pool", [gnn.dense_diff_pool, gnn.dense_mincut_pool])
def test_clusters_of_a_dense_pooling(pool):
    net, graphs = models.Pooling(pool), models.molecules()
    source, model = opened(net, graphs)
    trace = model.trace(Inputs((2,)), ["pool.1.assignment", "pool.1.adjacency"])
    s = net.assign(net.conv(graphs[2].x, graphs[2].edge_index).relu()).softmax(-1)
    close(trace["pool.1.assignment"], s)
    close(trace["pool.1.adjacency"][0], s.T @ to_dense_adj(graphs[2].edge_index)[0] @ s)
    assert [layer.name for layer in source.info.layers] == ["conv"]


@pytest.mark.parametrize("padded", [False, True])
def test_a_dense_model_on_a_data_set(padded):
    net, graphs = models.DenseDiffPool(), models.molecules()
    dense = [T.ToDense(10)(graph) for graph in graphs]
    source, model = opened(net, dense if padded else graphs)
    close(model.predict(), net(*(torch.stack([graph[key] for graph in dense]) for key in ("x", "adj", "mask")))[0])
    assert [(layer.name, layer.hops) for layer in source.info.layers] == [("embed", 1), ("assign", 1)]
    assert source.info.offers(Offer.CLUSTERS)


class PairScorer(models.LinkPredictor):
    def forward(self, x, edge_index, edge_label_index):
        return self.decode(self.encode(x, edge_index), edge_label_index).sigmoid()


@pytest.mark.parametrize("make", [models.LinkPredictor, PairScorer, lambda: gnn.GAE(models.TwoLayers())])
def test_links_are_scored_on_the_pairs_given(make):
    net = make()
    parts = T.RandomLinkSplit(0.2, 0.2, is_undirected=True, add_negative_train_samples=False)(models.karate())
    source, model = opened(net, parts)
    scores = net.decode(net.encode(parts[0].x, parts[0].edge_index), parts[2].edge_label_index)
    assert model.evaluate()["test"] == pytest.approx(roc_auc_score(parts[2].edge_label, scores.detach()), abs=1e-6)
    assert source.task.graph.num_edges == parts[0].num_edges // 2
    assert (source.task.roles == Role.TEST).sum() == len(parts[2].edge_label)


@pytest.mark.parametrize(
    ("y", "metric", "columns"), [(torch.arange(34.0), "rmse", 1), ((torch.arange(34) % 2).float(), "accuracy", 2)]
)
def test_one_column_is_a_number_or_two_classes(y, metric, columns):
    data = models.karate()
    data.y = y
    source, model = opened(models.TwoLayers(second=gnn.GCNConv(16, 1)), data)
    assert (source.task.metric, model.predict().shape[1]) == (metric, columns)


def test_a_model_without_features_or_labels():
    class Learnt(nn.Module):
        def __init__(self):
            super().__init__()
            self.table, self.net = nn.Embedding(34, WIDTH), models.TwoLayers()

        def forward(self, edge_index):
            return self.net(self.table(torch.arange(34)), edge_index)

    data = models.karate()
    del data.x, data.y
    data.num_nodes = 34
    source, model = opened(Learnt(), data)
    assert (source.info.hops, source.task.metric, model.evaluate()) == (2, None, {})
    assert "no gradient" in source.info.why_not(Offer.GRADIENTS)


def test_what_cannot_be_called_is_refused_with_the_remedy():
    class Needy(models.TwoLayers):
        def forward(self, x, edge_index, temperature):
            return super().forward(x, edge_index) / temperature

    with pytest.raises(Refusal, match="temperature.*forward=lambda"):
        opened(Needy(), models.karate())
    with pytest.raises(Refusal, match=r"model\(x, edge_index\) fails with RuntimeError"):
        opened(models.TwoLayers(gnn.GCNConv(3, 16)), models.karate())
    with pytest.raises(Refusal, match="holds no graph"):
        opened(models.TwoLayers(), "cora")
