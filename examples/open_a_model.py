"""Open a model that is trained already, and read its numbers: python examples/open_a_model.py"""

import torch
import torch.nn.functional as F
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import GAT

import explorer

data = KarateClub()[0]
data.test_mask = ~data.train_mask
model = GAT(data.num_features, 16, num_layers=2, out_channels=4, heads=4, v2=True)

optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in range(50):
    optimizer.zero_grad()
    scores = model(data.x, data.edge_index)
    F.cross_entropy(scores[data.train_mask], data.y[data.train_mask]).backward()
    optimizer.step()

run = explorer.explore(model, data)

for sentence in run.table("checkup").sentence:
    print(sentence)
print(run.table("attention").query("target == 33").nlargest(5, "weight"))
