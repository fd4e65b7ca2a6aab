"""Watch your own loop train a graph classifier, and save it: python examples/watch_training.py"""

import networkx as nx
import torch
import torch.nn.functional as F
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GraphConv, global_mean_pool
from torch_geometric.utils import degree, from_networkx

import explorer


def make_graph(seed):
    """Class 0 is a ring with shortcuts, and class 1 has hubs."""
    has_hubs = seed % 2
    graph = nx.barabasi_albert_graph(40, 2, seed) if has_hubs else nx.watts_strogatz_graph(40, 4, 0.2, seed)
    edge_index = from_networkx(graph).edge_index
    return Data(x=degree(edge_index[0]).log()[:, None] - 1, edge_index=edge_index, y=torch.tensor([has_hubs]))


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = GraphConv(1, 16)
        self.conv2 = GraphConv(16, 16)
        self.head = torch.nn.Linear(16, 2)

    def forward(self, x, edge_index, batch):
        h = self.conv1(x, edge_index).relu()
        h = self.conv2(h, edge_index).relu()
        return self.head(global_mean_pool(h, batch))


graphs = [make_graph(seed) for seed in range(60)]
model = Net()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

run = explorer.explore(model, {"train": graphs[:40], "test": graphs[40:]})

for _ in range(30):
    for batch in DataLoader(graphs[:40], batch_size=20, shuffle=True):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(batch.x, batch.edge_index, batch.batch), batch.y)
        loss.backward()
        optimizer.step()
    run.log(loss=loss)

print(run.summary())
run.save("graph-classifier.zip")  # it opens anywhere, without this file
