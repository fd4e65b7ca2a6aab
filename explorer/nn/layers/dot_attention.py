"""The Transformer's attention, over neighbours only."""

from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.layers.attention import Attention
from explorer.nn.layers.base import Slot, edge_features
from explorer.nn.parts import Linear, Weights
from explorer.nn.sparse import Rows, SparseMatrix, sampled_product
from explorer.nn.wiring import Wiring


class DotAttention(Attention):
    """e_ij = (Q h_i)·(K h_j) / √d;  z_j = W h_j   (Vaswani et al. 2017; Shi et al. 2021)

    With edge features x_ij, E x_ij is added to the key K h_j and to the message, as in PyG's TransformerConv.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot, experiment)
        self.q, self.k, self.w = (Linear(slot.inputs, self.heads * slot.outputs, bias=False) for _ in range(3))
        self.scale = slot.outputs**-0.5

    def scored(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        q, k, z = self._projected(h)
        keys = k[wiring.source]
        if self.e is not None:
            keys = self.with_edge(keys, edge_features(wiring))
        return z, (q[wiring.target] * keys).sum(-1) * self.scale

    def scored_by_head(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        q, k, z = self._projected(h)
        e = sampled_product(wiring.per_head(self.heads), q.flatten(0, 1), k.flatten(0, 1))
        if self.e is not None:
            e = e + wiring.by_head((q.index_select(0, wiring.target) * self._of_edges(edge_features(wiring))).sum(-1))
        return z, e * self.scale

    def summed(self, z: Tensor, alpha: SparseMatrix, wiring: Wiring) -> Tensor:
        heard = super().summed(z, alpha, wiring)
        if self.e is None:
            return heard
        weights = wiring.by_message(alpha.values, self.heads)
        return heard.index_add(0, wiring.target, weights[..., None] * self._of_edges(edge_features(wiring)))

    def with_edge(self, z_j: Tensor, features: Tensor) -> Tensor:
        return z_j + self._of_edges(features)

    def twin_weights(self) -> Weights:
        parts = {"query": self.q, "key": self.k, "value": self.w}
        inputs, outputs = self.w.weight.shape
        unused = self.bias.new_zeros(outputs if self.join == "concat" else outputs // self.heads, inputs)
        return {f"lin_{name}.weight": linear.weight.T for name, linear in parts.items()} | {"lin_skip.weight": unused}

    def _of_edges(self, features: Tensor) -> Tensor:
        assert self.e is not None
        return self.e(features).unflatten(1, (self.heads, -1))  # [M, H, F]

    def _projected(self, h: Rows) -> list[Tensor]:
        return [linear(h).unflatten(1, (self.heads, -1)) for linear in (self.q, self.k, self.w)]  # [N, H, F]
