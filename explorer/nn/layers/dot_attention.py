"""The Transformer's attention, over neighbours only."""

from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.layers.attention import Attention
from explorer.nn.layers.base import Slot
from explorer.nn.parts import Linear, Weights
from explorer.nn.sparse import Rows, sampled_product
from explorer.nn.wiring import Wiring


class DotAttention(Attention):
    """e_ij = (Q h_i)·(K h_j) / √d;  z_j = W h_j   (Vaswani et al. 2017; Shi et al. 2021)"""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot, experiment)
        self.q, self.k, self.w = (Linear(slot.inputs, self.heads * slot.outputs, bias=False) for _ in range(3))
        self.scale = slot.outputs**-0.5

    def scored(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        q, k, z = self._projected(h)
        return z, (q[wiring.target] * k[wiring.source]).sum(-1) * self.scale

    def scored_by_head(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        q, k, z = self._projected(h)
        return z, sampled_product(wiring.per_head(self.heads), q.flatten(0, 1), k.flatten(0, 1)) * self.scale

    def twin_weights(self) -> Weights:
        parts = {"query": self.q, "key": self.k, "value": self.w}
        inputs, outputs = self.w.weight.shape
        unused = self.bias.new_zeros(outputs if self.join == "concat" else outputs // self.heads, inputs)
        return {f"lin_{name}.weight": linear.weight.T for name, linear in parts.items()} | {"lin_skip.weight": unused}

    def _projected(self, h: Rows) -> list[Tensor]:
        return [linear(h).unflatten(1, (self.heads, -1)) for linear in (self.q, self.k, self.w)]  # [N, H, F]
