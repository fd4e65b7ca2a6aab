"""GIN with edge features in its messages."""

import torch
from torch import Tensor, nn

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot, edge_features
from explorer.nn.parts import Linear, Weights, under
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows, dense
from explorer.nn.wiring import Wiring


class GINE(Layer):
    """h′_i = MLP((1 + ε) h_i + Σ_j w_ij ReLU(h_j + E x_ij + c)), for edge features x_ij   (Hu et al. 2020)

    MLP(s) = W₂ ReLU(W₁ s + b₁) + b₂. Without edge features a message is ReLU(h_j).
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(experiment.width, edge_inputs=slot.edge_inputs)
        self.w = Linear(slot.inputs, experiment.width, bias=False)
        self.second = Linear(experiment.width, slot.outputs)
        self.bias.data.uniform_(-0.5, 0.5)  # as in GIN
        self.epsilon = nn.Parameter(torch.zeros(1))
        if slot.edge_inputs:
            self.e = Linear(slot.edge_inputs, slot.inputs)

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        h = dense(h)
        z = h if self.edge_inputs else h.relu()
        heard = probe("gathered", self.gather(z[:, None], wiring.weight[:, None], wiring, probe)[:, 0])
        return probe("aggregate", self.w(heard)) + probe("self", (1 + self.epsilon) * self.w(h))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        h = dense(h)
        own = (1 + self.epsilon) * h
        if not self.edge_inputs:
            return self.w(own + wiring.sum @ h.relu())
        messages = self.e(edge_features(wiring)).add_(h.index_select(0, wiring.source)).relu_()
        return self.w(own.index_add(0, wiring.target, wiring.weight[:, None] * messages))

    def with_edge(self, z_j: Tensor, features: Tensor) -> Tensor:
        return (z_j + self.e(features)[:, None]).relu()

    def finish(self, summed: Tensor) -> Tensor:
        return self.second(summed.relu())

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        first = self.w.pyg_weights() | {"bias": self.bias}
        edge = under("lin", self.e.pyg_weights()) if self.edge_inputs else {}
        return under("nn.0", first) | under("nn.2", self.second.pyg_weights()) | {"eps": self.epsilon} | edge
