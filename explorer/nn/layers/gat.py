"""Graph attention."""

import torch
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.layers.attention import SLOPE, Attention, score_vectors
from explorer.nn.layers.base import Slot, edge_features
from explorer.nn.parts import Linear, Weights
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Wiring


class GAT(Attention):
    """e_ij = LeakyReLU(aᵀ[W h_i ‖ W h_j]);  z_j = W h_j   (Veličković et al. 2018)

    With edge features x_ij, the vector in brackets is [W h_i ‖ W h_j ‖ E x_ij].
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot, experiment)
        self.w = Linear(slot.inputs, self.heads * slot.outputs, bias=False)
        self.a = score_vectors(self.heads, 2, slot.outputs)  # for h_i, then h_j
        if slot.edge_inputs:
            self.a_edge = score_vectors(self.heads, slot.outputs)

    def scored(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        z = self.w(h).unflatten(1, (self.heads, -1))  # [N, H, F]
        listens, speaks = (z * self.a[:, 0]).sum(-1), (z * self.a[:, 1]).sum(-1)  # [N, H]
        e = listens[wiring.target] + speaks[wiring.source]
        if self.e is not None:
            e = e + (self.e(edge_features(wiring)).unflatten(1, (self.heads, -1)) * self.a_edge).sum(-1)
        return z, F.leaky_relu(e, SLOPE)

    def scored_by_head(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        block, z = wiring.per_head(self.heads), self.w(h)
        listens, speaks = ((z @ torch.block_diag(*a).T).flatten() for a in self.a.unbind(1))  # [N·H] each
        e = listens.index_select(0, block.row).add_(speaks.index_select(0, block.col))
        if self.e is not None:
            e = e + wiring.by_head(edge_features(wiring) @ (self.e.weight @ torch.block_diag(*self.a_edge).T))
        return z.unflatten(1, (self.heads, -1)), F.leaky_relu_(e, SLOPE)

    def twin_weights(self) -> Weights:
        edge = {} if self.e is None else {"att_edge": self.a_edge[None]}
        return {"lin.weight": self.w.weight.T, "att_dst": self.a[None, :, 0], "att_src": self.a[None, :, 1]} | edge
