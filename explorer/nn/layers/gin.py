"""The graph isomorphism network."""

import torch
from torch import Tensor, nn

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.parts import Linear, Weights, under
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Wiring


class GIN(Layer):
    """h′_i = MLP((1 + ε) h_i + Σ_j w_ij h_j), with MLP(s) = W₂ ReLU(W₁ s + b₁) + b₂   (Xu et al. 2019)

    W₁ commutes with the sum, so it comes first and the messages are narrow. ε is learnt.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(experiment.hidden)
        self.w = Linear(slot.inputs, experiment.hidden, bias=False)
        self.second = Linear(experiment.hidden, slot.outputs)
        self.bias.data.uniform_(-0.5, 0.5)  # without it a count only scales the output, and LayerNorm would undo that
        self.epsilon = nn.Parameter(torch.zeros(1))

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        z = self.w(h)
        heard = self.gather(z[:, None], wiring.weight[:, None], wiring, probe)[:, 0]
        return probe("aggregate", heard) + probe("self", (1 + self.epsilon) * z)

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        z = self.w(h)
        return (wiring.sum @ z).addcmul(z, 1 + self.epsilon)

    def finish(self, summed: Tensor) -> Tensor:
        return self.second(summed.relu())

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        first = self.w.pyg_weights() | {"bias": self.bias}
        return under("nn.0", first) | under("nn.2", self.second.pyg_weights()) | {"eps": self.epsilon}
