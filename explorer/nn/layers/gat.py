"""Graph attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.utils import softmax

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.parts import Linear, drop
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows, SparseMatrix
from explorer.nn.wiring import Wiring


class GAT(Layer):
    """e_ij = LeakyReLU(aᵀ[W h_i ‖ W h_j]);  α_ij = softmax over j ∈ N(i) ∪ {i};  h′_i = Σ_j α_ij W h_j

    (Veličković et al. 2018). Heads are concatenated.
    """

    uses_weights = False

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        heads = 1 if slot.gives_scores else experiment.heads
        super().__init__(heads * slot.outputs)
        self.heads, self.p = heads, experiment.attention_dropout
        self.w = Linear(slot.inputs, heads * slot.outputs, bias=False)
        bound = (6 / (heads + slot.outputs)) ** 0.5
        self.a = nn.Parameter(torch.empty(heads, 2, slot.outputs).uniform_(-bound, bound))  # for h_i, then h_j

    @classmethod
    def width(cls, experiment: Experiment) -> int:
        return experiment.hidden * experiment.heads

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        wiring = wiring.looped
        z = self.w(h).unflatten(1, (self.heads, -1))  # [N, H, F]
        listens, speaks = (z * self.a[:, 0]).sum(-1), (z * self.a[:, 1]).sum(-1)  # [N, H]
        e = probe("scores", F.leaky_relu(listens[wiring.target] + speaks[wiring.source], 0.2))  # [M, H]
        alpha = drop(softmax(e, wiring.target, num_nodes=wiring.num_nodes), self.p, self.training)
        return probe("aggregate", self.gather(z, alpha, wiring, probe).flatten(1))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        block = wiring.looped.per_head(self.heads)
        z = self.w(h).unflatten(1, (self.heads, -1)).transpose(0, 1).contiguous()  # [H, N, F]
        listens, speaks = (self.a @ z.mT).transpose(0, 1).flatten(1)  # [H·N] each
        e = F.leaky_relu(listens.index_select(0, block.row) + speaks.index_select(0, block.col), 0.2)  # [H·M]
        top = torch.full_like(listens, -torch.inf).scatter_reduce_(0, block.row, e.detach(), "amax")
        share = (e - top.index_select(0, block.row)).exp()
        total = torch.zeros_like(listens).scatter_add(0, block.row, share)
        out = SparseMatrix(block, drop(share, self.p, self.training)) @ z.flatten(0, 1) / total[:, None]
        return out.view_as(z).transpose(0, 1).flatten(1)
