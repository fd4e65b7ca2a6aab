"""What the attention layers share: everything but the score."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import softmax

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.parts import drop
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows, SparseMatrix, row_softmax
from explorer.nn.wiring import Wiring

SLOPE = 0.2  # of LeakyReLU


class Attention(Layer):
    """α_ij = softmax of e_ij over j ∈ N(i) ∪ {i};  h′_i = Σ_j α_ij z_j in each head; then the heads are joined."""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs if slot.gives_scores else self.width(experiment))
        self.heads, self.join = (1, "concat") if slot.gives_scores else (experiment.heads, experiment.join)
        self.p = experiment.attention_dropout

    @classmethod
    def width(cls, experiment: Experiment) -> int:
        return experiment.hidden * (experiment.heads if experiment.join == "concat" else 1)

    def scored(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        """What each node sends, z [N, H, F], and the scores e [M, H]."""
        raise NotImplementedError

    def scored_by_head(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        """The same, fast, with e in the order of `wiring.per_head`."""
        raise NotImplementedError

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        wiring = wiring.looped
        z, e = self.scored(h, wiring)
        alpha = drop(softmax(probe("scores", e), wiring.target, num_nodes=wiring.num_nodes), self.p, self.training)
        out = self.gather(z, alpha, wiring, probe)  # [N, H, F]
        return probe("aggregate", self._joined(out if self.join == "concat" else probe("gathered", out)))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        block = wiring.looped.per_head(self.heads)
        z, e = self.scored_by_head(h, wiring.looped)
        alpha = SparseMatrix(block, drop(row_softmax(block, e), self.p, self.training))
        return self._joined((alpha @ z.flatten(0, 1)).view(z.shape))

    def _joined(self, out: Tensor) -> Tensor:
        if self.join == "concat":
            return out.flatten(1)
        return out.sum(1) if self.join == "sum" else out.mean(1)


def score_vectors(heads: int, *shape: int) -> nn.Parameter:
    bound = (6 / (heads + shape[-1])) ** 0.5
    return nn.Parameter(torch.empty(heads, *shape).uniform_(-bound, bound))
