"""What a user would write with PyG. Stock is what its examples do; tuned adds what an expert would."""

from collections.abc import Callable
from itertools import pairwise

import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import (
    MLP,
    DenseGCNConv,
    DenseGraphConv,
    GATConv,
    GATv2Conv,
    GCNConv,
    GINConv,
    RGCNConv,
    SAGEConv,
    dense_diff_pool,
)
from torch_geometric.utils import to_dense_adj, to_dense_batch, to_torch_csr_tensor

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Role
from explorer.graphs.splits.roles import split_of
from explorer.graphs.transforms.prepare import prepare

RELATIONS = 4


def _convolutions(e: Experiment, inputs: int, classes: int, tuned: bool) -> list[nn.Module]:
    if e.layer in ("gat", "gatv2"):
        conv, p = GATConv if e.layer == "gat" else GATv2Conv, e.attention_dropout
        return [conv(inputs, e.hidden, e.heads, dropout=p), conv(e.hidden * e.heads, classes, dropout=p)]
    if e.layer == "gcn":
        return [GCNConv(inputs, e.hidden, cached=tuned), GCNConv(e.hidden, classes, cached=tuned)]
    if e.layer == "gin":
        return [GINConv(MLP([a, e.hidden, b], norm=None)) for a, b in ((inputs, e.hidden), (e.hidden, classes))]
    if e.layer == "rgcn":
        return [RGCNConv(inputs, e.hidden, RELATIONS), RGCNConv(e.hidden, classes, RELATIONS)]
    return [SAGEConv(inputs, e.hidden), SAGEConv(e.hidden, classes)]


def pyg_epoch(graph: Graph, experiment: Experiment, device: torch.device, tuned: bool) -> Callable[[], float]:
    """One optimiser step and one evaluation of a two-layer network on the whole graph."""
    graph = prepare(graph, experiment)
    assert graph.node_labels is not None
    roles = torch.tensor(split_of(graph, experiment).roles, device=device)
    train, val = ((roles == role).nonzero().flatten() for role in (Role.TRAIN, Role.VAL))
    y = torch.tensor(graph.node_labels.values, device=device)
    x = torch.tensor(sparse.csr_array(graph.x).toarray(), device=device)
    edges = torch.tensor(graph.arcs[0], device=device)
    if tuned and sparse.issparse(graph.x):
        x = x.to_sparse_csr()
    if tuned and experiment.layer in ("gcn", "sage", "gin"):
        edges = to_torch_csr_tensor(edges.flip(0), size=graph.num_nodes)
    typed = [torch.tensor(graph.relations.values[graph.arcs[1]], device=device)] if graph.relations else []
    model = nn.ModuleList(_convolutions(experiment, x.shape[1], len(graph.node_labels.classes), tuned)).to(device)
    optimiser = torch.optim.Adam(model.parameters(), experiment.lr, weight_decay=5e-4, fused=tuned or None)
    activation, p = getattr(F, experiment.activation), experiment.dropout

    def forward() -> Tensor:
        if x.is_sparse_csr:
            values = F.dropout(x.values(), p, model.training)
            h = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
            h = h.to_dense() if experiment.layer in ("sage", "gin", "rgcn") else h  # these cannot read sparse features
        else:
            h = F.dropout(x, p, model.training)
        return model[1](F.dropout(activation(model[0](h, edges, *typed)), p, model.training), edges, *typed)

    def epoch() -> float:
        model.train()
        optimiser.zero_grad()
        F.cross_entropy(forward()[train], y[train]).backward()
        optimiser.step()
        model.eval()
        with torch.no_grad():
            return float((forward()[val].argmax(1) == y[val]).float().mean())

    return epoch


def diffpool_epoch(graph: Graph, e: Experiment, device: torch.device) -> Callable[[], float]:
    """One pass over a collection's training graphs in dense batches, and one evaluation of them all."""
    assert graph.graph_labels is not None
    members = [graph.member(index) for index in range(graph.num_graphs)]
    data = [
        Data(torch.tensor(member.x), torch.tensor(member.arcs[0]), y=int(y))
        for member, y in zip(members, graph.graph_labels.values, strict=True)
    ]
    roles = split_of(graph, e).roles
    taught = DataLoader(
        [each for each, role in zip(data, roles, strict=True) if role == Role.TRAIN], e.batch_size, True
    )
    widths = list(pairwise([graph.num_features] + [e.hidden] * e.depth))
    embed, assign = (nn.ModuleList(DenseGCNConv(a, b) for a, b in widths) for _ in range(2))
    choose, pooled, head = nn.Linear(e.hidden, e.clusters), DenseGraphConv(e.hidden, e.hidden), nn.Linear(e.hidden, 2)
    model = nn.ModuleList([embed, assign, choose, pooled, head]).to(device)
    optimiser = torch.optim.Adam(model.parameters(), e.lr)

    def forward(batch: Data) -> tuple[Tensor, Tensor]:
        x, mask = to_dense_batch(batch.x, batch.batch)
        adjacency, z, s = to_dense_adj(batch.edge_index, batch.batch), x, x
        for embeds, assigns in zip(embed, assign, strict=True):
            z, s = embeds(z, adjacency, mask).relu(), assigns(s, adjacency, mask).relu()
        x, adjacency, link, entropy = dense_diff_pool(z, adjacency, choose(s), mask)
        return head(pooled(x, adjacency).relu().mean(1)), link + entropy

    def epoch() -> float:
        for batch in taught:
            optimiser.zero_grad()
            scores, own_loss = forward(batch.to(device))
            (F.cross_entropy(scores, batch.y) + own_loss).backward()
            optimiser.step()
        with torch.no_grad():
            batches = (batch.to(device) for batch in DataLoader(data, e.batch_size))
            return sum(float((forward(batch)[0].argmax(1) == batch.y).sum()) for batch in batches) / len(data)

    return epoch
