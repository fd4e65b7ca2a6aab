"""Attention whose ranking of neighbours can depend on who listens."""

import torch
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.layers.attention import SLOPE, Attention, score_vectors
from explorer.nn.layers.base import Slot, edge_features
from explorer.nn.parts import Linear, Weights
from explorer.nn.sparse import Pattern, Rows, SparseMatrix
from explorer.nn.wiring import Wiring


class GATv2(Attention):
    """e_ij = aᵀ LeakyReLU(U h_i + W h_j);  z_j = W h_j   (Brody, Alon and Yahav 2022)

    With edge features x_ij, E x_ij is a third term inside the LeakyReLU.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot, experiment)
        self.u = Linear(slot.inputs, self.heads * slot.outputs, bias=False)
        self.w = Linear(slot.inputs, self.heads * slot.outputs, bias=False)
        self.a = score_vectors(self.heads, slot.outputs)

    def scored(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        listens, z = (linear(h).unflatten(1, (self.heads, -1)) for linear in (self.u, self.w))  # [N, H, F]
        pairs = listens[wiring.target] + z[wiring.source]
        if self.e is not None:
            pairs = pairs + self.e(edge_features(wiring)).view_as(pairs)
        return z, (self.a * F.leaky_relu(pairs, SLOPE)).sum(-1)

    def scored_by_head(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        z = self.w(h)
        pairs = wiring.derived("ends", lambda: _ends(wiring)) @ torch.cat([self.u(h), z])  # the one [M, H·F] tensor
        if self.e is not None:
            pairs = pairs.addmm(edge_features(wiring), self.e.weight)
        e = F.leaky_relu_(pairs, SLOPE) @ torch.block_diag(*self.a).T  # [M, H]
        return z.unflatten(1, (self.heads, -1)), wiring.by_head(e)

    def twin_weights(self) -> Weights:
        return {"lin_l.weight": self.w.weight.T, "lin_r.weight": self.u.weight.T, "att": self.a[None]}


def _ends(wiring: Wiring) -> SparseMatrix:
    """[M, 2N]: adds each edge's target row, from the first N, to its source row, from the second."""
    count, device = len(wiring.target), wiring.target.device
    col = torch.stack([wiring.target, wiring.num_nodes + wiring.source], dim=1).flatten()
    pattern = Pattern(torch.arange(2 * count, device=device) // 2, col, (count, 2 * wiring.num_nodes))
    return SparseMatrix(pattern, wiring.weight.new_ones(2 * count))
