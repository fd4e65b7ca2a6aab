"""Models and data as users of PyG write them."""

import inspect

import torch
import torch.nn.functional as F
import torch_geometric.nn as gnn
from torch import nn
from torch_geometric.data import Data, HeteroData
from torch_geometric.datasets import KarateClub
from torch_geometric.utils import softmax, to_dense_adj, to_dense_batch, to_undirected

WIDTH = 6


def karate():
    data, random = KarateClub()[0], torch.Generator().manual_seed(0)
    data.x = torch.randn(34, WIDTH, generator=random)
    data.test_mask = ~data.train_mask
    return data


def karate_with_edge_data():
    data, random = karate(), torch.Generator().manual_seed(1)
    data.edge_attr = torch.rand(data.num_edges, WIDTH, generator=random)
    data.edge_type = (data.edge_index.sum(0) % 3).long()
    data.pos = torch.rand(34, 3, generator=random)
    data.normal = torch.rand(34, 3, generator=random)
    data.node_type = torch.arange(34) % 2
    return data


def molecules(count=12):
    random, graphs = torch.Generator().manual_seed(0), []
    for index in range(count):
        nodes = torch.arange(5 + index % 4)
        ring = to_undirected(torch.stack([nodes, nodes.roll(1)])[:, index % 2 :])
        graphs.append(Data(torch.randn(len(nodes), WIDTH, generator=random), ring, y=torch.tensor([index % 2])))
    return graphs


def papers():
    data, random = HeteroData(), torch.Generator().manual_seed(0)
    data["author"].x = torch.randn(9, 4, generator=random)
    data["paper"].x = torch.randn(14, WIDTH, generator=random)
    data["paper"].y = torch.arange(14) % 3
    data["paper"].train_mask = torch.arange(14) < 8
    data["paper"].test_mask = torch.arange(14) >= 8
    writes = torch.stack([torch.arange(28) % 9, torch.arange(28) // 2])
    data["author", "writes", "paper"].edge_index = writes
    data["paper", "by", "author"].edge_index = writes.flip(0)
    data["paper", "cites", "paper"].edge_index = to_undirected(torch.stack([torch.arange(13), torch.arange(1, 14)]))
    return data


class TwoLayers(nn.Module):
    def __init__(self, first=None, second=None, dropout=0.5):
        super().__init__()
        self.conv1 = first or gnn.GCNConv(WIDTH, 16)
        self.conv2 = second or gnn.GCNConv(16, 4)
        self.dropout = dropout

    def forward(self, x, edge_index):
        h = self.conv1(x, edge_index).relu()
        return self.conv2(F.dropout(h, self.dropout, self.training), edge_index)


def gat():
    return TwoLayers(gnn.GATConv(WIDTH, 4, heads=4), gnn.GATConv(16, 4, heads=2, concat=False))


class HandMadeAttention(gnn.MessagePassing):
    """Its softmax is written out, before it propagates."""

    def __init__(self):
        super().__init__(aggr="sum")
        self.lin, self.score = nn.Linear(WIDTH, 16), nn.Linear(32, 1)

    def weights(self, h, edge_index):
        e = self.score(torch.cat([h[edge_index[0]], h[edge_index[1]]], 1)).tanh().exp()
        return e / torch.zeros(len(h), 1).index_add(0, edge_index[1], e)[edge_index[1]]

    def forward(self, x, edge_index):
        h = self.lin(x)
        return self.propagate(edge_index, h=h, share=self.weights(h, edge_index))

    def message(self, h_j, share):
        return share * h_j


class SoftmaxInMessage(gnn.MessagePassing):
    def __init__(self):
        super().__init__(aggr="sum")
        self.lin = nn.Linear(WIDTH, 16)

    def forward(self, x, edge_index):
        return self.propagate(edge_index, h=self.lin(x))

    def message(self, h_i, h_j, index):
        return softmax((h_i * h_j).sum(-1), index)[:, None] * h_j


class DenseGCN(nn.Module):
    """Plain torch."""

    def __init__(self, inputs=WIDTH):
        super().__init__()
        self.w1, self.w2 = nn.Parameter(torch.randn(inputs, 16)), nn.Linear(16, 4)

    def forward(self, x, adj):
        a = adj + torch.eye(len(adj))
        a = a / a.sum(1, keepdim=True)
        return a @ self.w2((a @ (x @ self.w1)).relu())


class GraphClassifier(nn.Module):
    def __init__(self, conv=None):
        super().__init__()
        self.conv, self.head = conv or gnn.GATConv(WIDTH, 3, heads=2), nn.Linear(WIDTH, 2)

    def forward(self, data):
        extra = [data.batch] if isinstance(self.conv, gnn.GPSConv) else []
        h = self.conv(data.x, data.edge_index, *extra).relu()
        return self.head(gnn.global_mean_pool(h, data.batch)).log_softmax(-1)


class Pooling(nn.Module):
    def __init__(self, pool):
        super().__init__()
        self.pool, self.conv, self.assign = pool, gnn.GCNConv(WIDTH, 8), nn.Linear(8, 3)
        self.after, self.head = gnn.DenseGraphConv(8, 8), nn.Linear(8, 2)

    def forward(self, x, edge_index, batch):
        h, mask = to_dense_batch(self.conv(x, edge_index).relu(), batch)
        h, adj, first_loss, second_loss = self.pool(h, to_dense_adj(edge_index, batch), self.assign(h), mask)
        return self.head(self.after(h, adj).mean(1)), first_loss + second_loss


class DenseDiffPool(nn.Module):
    def __init__(self):
        super().__init__()
        self.assign, self.embed = gnn.DenseSAGEConv(WIDTH, 3), gnn.DenseSAGEConv(WIDTH, 8)
        self.after, self.head = gnn.DenseSAGEConv(8, 8), nn.Linear(8, 2)

    def forward(self, x, adj, mask=None):
        h, adj, link, entropy = gnn.dense_diff_pool(self.embed(x, adj, mask), adj, self.assign(x, adj, mask), mask)
        return self.head(self.after(h, adj).mean(1)).log_softmax(-1), link, entropy


class LinkPredictor(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = TwoLayers()

    def encode(self, x, edge_index):
        return self.net(x, edge_index)

    def decode(self, z, edge_label_index):
        return (z[edge_label_index[0]] * z[edge_label_index[1]]).sum(-1)


def stock_layers():
    """Each of PyG's layers that needs no compiled extension, with the arguments of its `forward`."""
    known = {
        **dict.fromkeys(["in_channels", "out_channels", "channels", "dim", "edge_dim", "edge_attr_emb_dim"], WIDTH),
        **dict.fromkeys(["K", "num_relations", "num_edge_types", "num_blocks"], 3),
        **dict.fromkeys(["num_layers", "num_node_types", "kernel_size", "edge_type_emb_dim"], 2),
        "alpha": 0.1,
        "filter_size": 2,
        "aggregators": ["mean", "max"],
        "scalers": ["identity"],
        "deg": torch.ones(5),
    }
    networks = {"EdgeConv": (2 * WIDTH, WIDTH), "NNConv": (WIDTH, WIDTH**2), "ECConv": (WIDTH, WIDTH**2)}
    data = karate_with_edge_data()
    data.x_0, data.edge_weight = data.x, None
    for name in gnn.conv.classes:
        kind = getattr(gnn.conv, name)
        if not (isinstance(kind, type) and issubclass(kind, gnn.MessagePassing)) or kind is gnn.MessagePassing:
            continue
        parameters = inspect.signature(kind).parameters
        required = [key for key, each in parameters.items() if each.default is each.empty and key != "kwargs"]
        known["nn"] = nn.Linear(*networks.get(name, (WIDTH, WIDTH)))
        heads = {"heads": 3} if "heads" in parameters else {}
        try:
            layer = kind(**{key: known[key] for key in required} | heads).eval()
            needs = inspect.signature(layer.forward).parameters
            keys = [key for key, each in needs.items() if each.default is each.empty]
            keys += ["edge_type"] if "edge_type" in needs else []
            keys += ["edge_attr"] if name in ("GINEConv", "NNConv", "ECConv", "GMMConv", "HEATConv", "PDNConv") else []
            arguments = {key: data[key] for key in keys}
            layer(**arguments)
        except Exception:  # it needs more than this can give it
            continue
        yield name, layer, arguments
