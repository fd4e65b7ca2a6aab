"""Runs of models that users might write, one for each kind of attention."""

from functools import cache

import torch
import torch_geometric.nn as gnn
from torch import nn

from explorer.inspection.own.run import OwnRun
from tests.inspection import own_models
from tests.inspection.own_models import WIDTH, DenseGCN, GraphClassifier, TwoLayers, karate, molecules, papers


class Signed(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = gnn.FAConv(WIDTH)
        self.head = nn.Linear(WIDTH, 4)

    def forward(self, x, edge_index):
        return self.head(self.conv(x, x, edge_index))


class Typed(nn.Module):
    def __init__(self):
        super().__init__()
        kinds = papers().edge_types
        self.convs = nn.ModuleList(
            gnn.HeteroConv({kind: gnn.GATConv((-1, -1), 3, 2, False, add_self_loops=False) for kind in kinds})
            for _ in range(2)
        )

    def forward(self, x_dict, edge_index_dict):
        for conv in self.convs:
            x_dict = conv(x_dict, edge_index_dict)
        return x_dict["paper"]


class ByRelation(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = gnn.HANConv({"author": 4, "paper": WIDTH}, 8, papers().metadata(), heads=2)
        self.head = nn.Linear(8, 3)

    def forward(self, x_dict, edge_index_dict):
        return self.head(self.conv(x_dict, edge_index_dict)["paper"])


MODELS = {
    "gat": lambda: (own_models.gat(), karate()),
    "mixed": lambda: (TwoLayers(second=gnn.GATConv(16, 2, heads=2)), karate()),
    "signed": lambda: (Signed(), karate()),
    "typed": lambda: (Typed(), papers()),
    "relations": lambda: (ByRelation(), papers()),
    "global": lambda: (GraphClassifier(gnn.GPSConv(WIDTH, gnn.GCNConv(WIDTH, WIDTH), heads=2)), molecules()),
    "gcn": lambda: (TwoLayers(), karate()),
    "dense": lambda: (DenseGCN(), karate()),
}


@cache
def own_run(name):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        run = OwnRun.of(*MODELS[name]())
    if name != "typed":  # its lazy layers have no weights yet
        run.log(loss=1.0)
    return run
