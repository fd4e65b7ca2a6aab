"""DiffPool (Ying et al. 2018): X′ = SᵀZ and A′ = SᵀAS, with losses that keep clusters connected and crisp.

The link loss is ‖Â − c·SSᵀ‖² / ΣÂ for each graph, where Â is A with loops, scaled so that its largest
entry is 1. The paper has c = 1, which asks every cluster to be a clique; on a sparse graph the cheapest
answer is then to assign every node evenly. Here c = min(1, K·ΣÂ / N²), the density that K equal
clusters would have if they held every edge, and training weighs the loss by 1/c. Expanding the square
leaves only K × K products, so nothing here is N × N.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, to_dense_batch

from explorer.nn.parts import Linear
from explorer.nn.sparse import SparseMatrix
from explorer.nn.wiring import Batch


@dataclass(frozen=True)
class Level:
    """The pooled graphs and their losses."""

    x: Tensor  # [B, K, F]
    adjacency: Tensor  # [B, K, K]
    link: Tensor  # [B], weighed by 1/c and measured from the loss of an even assignment
    entropy: Tensor  # [B]


def pool_nodes(s: Tensor, z: Tensor, batch: Batch) -> Level:
    """The first level: [N, K] assignments and [N, F] embeddings of sparse graphs."""

    def per_graph(values: Tensor, graph_of: Tensor, reduce: str = "sum") -> Tensor:
        return scatter(values, graph_of, dim_size=batch.num_graphs, reduce=reduce)

    def constants() -> tuple[SparseMatrix, Tensor, Tensor]:
        wiring = batch.wiring
        graph_of = batch.graph_of[wiring.target]
        weight = wiring.weight * (wiring.source != wiring.target)
        weight = weight / per_graph(weight, graph_of, "max").clamp(min=1e-12)[graph_of]
        nodes = per_graph(torch.ones_like(batch.graph_of, dtype=weight.dtype), batch.graph_of)
        return SparseMatrix(wiring.pattern, weight), per_graph(weight, graph_of) + nodes, nodes

    adjacency, total, nodes = batch.wiring.derived("diffpool", constants)
    k = s.shape[1]
    padded, _ = to_dense_batch(torch.cat([s, adjacency @ s, z], dim=1), batch.graph_of, batch_size=batch.num_graphs)
    overlap, pooled, x = (padded[..., :k].mT @ padded).tensor_split([k, 2 * k], dim=-1)  # SᵀS, SᵀAS, SᵀZ
    entropy = per_graph(_entropy(s), batch.graph_of, "mean")
    return Level(x, pooled, _link(pooled + overlap, overlap, total, nodes), entropy)


def pool_clusters(s: Tensor, z: Tensor, adjacency: Tensor) -> Level:
    """A later level: [B, K, K′] assignments and [B, K, F] embeddings of the graphs that the last level made."""
    eye = torch.eye(s.shape[1], device=s.device)
    between = adjacency.detach() * (1 - eye)
    looped = between / between.amax((1, 2), keepdim=True).clamp(min=1e-12) + eye
    link = _link(s.mT @ looped @ s, s.mT @ s, looped.sum((1, 2)), s.shape[1])
    return Level(s.mT @ z, s.mT @ adjacency @ s, link, _entropy(s).mean(1))


def _link(inside: Tensor, overlap: Tensor, total: Tensor, nodes: Tensor | int) -> Tensor:
    """‖Â − c·SSᵀ‖² / (c·ΣÂ), less its value for even S, from `inside` = SᵀÂS and `overlap` = SᵀS."""
    k = overlap.shape[-1]
    c = (k * total / nodes**2).clamp(max=1)
    spread = overlap.square().sum((1, 2)) - (nodes / k) ** 2
    return (c * spread - 2 * (inside.diagonal(dim1=1, dim2=2).sum(1) - total / k)) / total


def _entropy(s: Tensor) -> Tensor:
    return -(s * s.clamp(min=1e-12).log()).sum(-1)


class PooledLayer(nn.Module):
    """h′_a = ReLU(W [h_a ‖ Σ_b w_ab h_b ‖ Σ_b w_ab]) on a pooled graph, with w = ln(1 + A′) between clusters.

    A sum, not a mean: how strongly clusters are joined is what tells a ring of groups from a chain.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.w = Linear(2 * inputs + 1, outputs)

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        w = adjacency.log1p() * (1 - torch.eye(x.shape[1], device=x.device))
        return self.w(torch.cat([x, w @ x, w.sum(-1, keepdim=True)], dim=-1)).relu()
