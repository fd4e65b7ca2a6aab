"""What a user would write with PyG. Stock is what its examples do; tuned adds what an expert would."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, SAGEConv
from torch_geometric.utils import to_torch_csr_tensor

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Role
from explorer.graphs.prepare import prepare
from explorer.graphs.splits import split_of


def _convolutions(e: Experiment, inputs: int, classes: int, tuned: bool) -> list[nn.Module]:
    if e.layer == "gat":
        p = e.attention_dropout
        return [GATConv(inputs, e.hidden, e.heads, dropout=p), GATConv(e.hidden * e.heads, classes, dropout=p)]
    if e.layer == "gcn":
        return [GCNConv(inputs, e.hidden, cached=tuned), GCNConv(e.hidden, classes, cached=tuned)]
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
    if tuned and experiment.layer != "gat":
        edges = to_torch_csr_tensor(edges.flip(0), size=graph.num_nodes)
    model = nn.ModuleList(_convolutions(experiment, x.shape[1], len(graph.node_labels.classes), tuned)).to(device)
    optimiser = torch.optim.Adam(model.parameters(), experiment.lr, weight_decay=5e-4, fused=tuned or None)
    activation, p = getattr(F, experiment.activation), experiment.dropout

    def forward() -> Tensor:
        if x.is_sparse_csr:
            values = F.dropout(x.values(), p, model.training)
            h = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
            h = h.to_dense() if experiment.layer == "sage" else h  # SAGEConv cannot read sparse features
        else:
            h = F.dropout(x, p, model.training)
        return model[1](F.dropout(activation(model[0](h, edges)), p, model.training), edges)

    def epoch() -> float:
        model.train()
        optimiser.zero_grad()
        F.cross_entropy(forward()[train], y[train]).backward()
        optimiser.step()
        model.eval()
        with torch.no_grad():
            return float((forward()[val].argmax(1) == y[val]).float().mean())

    return epoch
