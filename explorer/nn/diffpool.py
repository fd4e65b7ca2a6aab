"""DiffPool (Ying et al. 2018): X′ = SᵀZ and A′ = SᵀAS, with losses that keep clusters connected and crisp.

The paper's link loss, ‖A − SSᵀ‖, asks every cluster to be a clique. On a sparse graph the cheapest answer is then to
assign every node evenly, and a hub pulls its neighbours into one cluster. Here SSᵀ is scaled to the edges that K
equal clusters would hold, K·d_i·d_j / ΣA, and each pair is weighed by 1 / (K·d_i·d_j). Up to a constant that leaves

    link = 1 − 2·tr(SᵀAS) / ΣA + K·‖SᵀDS / ΣA‖²

for each graph: 0 for K equal clusters with no edge between them, 1 − 1/K for an even assignment, and K − 1 for
one cluster. Only K × K products remain, so nothing here is N × N.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, to_dense_batch

from explorer.nn.parts import Linear
from explorer.nn.sparse import SparseMatrix
from explorer.nn.wiring import Batch

TINY = 1e-30


@dataclass(frozen=True)
class Level:
    """The pooled graphs and their losses."""

    x: Tensor  # [B, K, F]
    adjacency: Tensor  # [B, K, K]
    link: Tensor  # [B]
    entropy: Tensor  # [B]


def pool_nodes(s: Tensor, z: Tensor, batch: Batch) -> Level:
    """The first level: [N, K] assignments and [N, F] embeddings of sparse graphs. A's mean weight counts as 1."""

    def mean(values: Tensor, graph_of: Tensor) -> Tensor:
        return scatter(values, graph_of, dim_size=batch.num_graphs, reduce="mean")

    def constants() -> tuple[SparseMatrix, Tensor]:
        wiring = batch.wiring
        graph_of = batch.graph_of[wiring.target]
        weight = wiring.weight / mean(wiring.weight, graph_of).clamp(min=TINY)[graph_of]
        degree = wiring.incoming(weight).index_add(0, wiring.source, weight) / 2
        return SparseMatrix(wiring.pattern, weight), degree[:, None]

    adjacency, degree = batch.wiring.derived("diffpool", constants)
    k, columns = s.shape[1], torch.cat([s, adjacency @ s, degree * s, z], dim=1)
    padded = columns[None]
    if batch.num_graphs > 1:  # with rows of zeros, which add nothing to any product
        padded, _ = to_dense_batch(columns, batch.graph_of, batch_size=batch.num_graphs)
    pooled, overlap, x = (padded[..., :k].mT @ padded[..., k:]).tensor_split([k, 2 * k], dim=-1)  # SᵀAS, SᵀDS, SᵀZ
    return Level(x, pooled, _link(pooled, overlap), mean(_entropy(s), batch.graph_of))


def pool_clusters(s: Tensor, z: Tensor, adjacency: Tensor) -> Level:
    """A later level: [B, K, K′] assignments and [B, K, F] embeddings of the graphs that the last level made."""
    given = adjacency.detach()  # this level's link loss is not to rearrange the one below
    degree = (given.sum(1) + given.sum(2))[..., None] / 2
    link = _link(s.mT @ given @ s, s.mT @ (degree * s))
    return Level(s.mT @ z, s.mT @ adjacency @ s, link, _entropy(s).mean(1))


def _link(pooled: Tensor, overlap: Tensor) -> Tensor:
    """[B], from SᵀAS and SᵀDS. A graph without edges has no loss."""
    total = pooled.detach().sum((1, 2))  # ΣA, since the rows of S sum to 1
    scale = torch.where(total > 0, total, 1)
    inside = pooled.diagonal(dim1=1, dim2=2).sum(1)
    return (total - 2 * inside + overlap.shape[1] * overlap.square().sum((1, 2)) / scale) / scale


def _entropy(s: Tensor) -> Tensor:
    return -(s * s.clamp(min=TINY).log()).sum(-1)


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
