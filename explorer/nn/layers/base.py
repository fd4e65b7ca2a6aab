"""What every layer shares: two routes on one set of weights."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from explorer.experiment import Experiment
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Wiring


@dataclass(frozen=True)
class Slot:
    """A layer's place in the stack."""

    inputs: int
    outputs: int  # per head
    number: int = 1
    gives_scores: bool = False  # the last layer, with nothing after it: one head, exactly `outputs` wide
    relations: int = 1


class Layer(MessagePassing):
    """`readable` passes each message through the probe; `fused` gives the same result without making them."""

    uses_weights: ClassVar[bool] = True

    def __init__(self, outputs: int, aggr: str = "sum") -> None:
        super().__init__(aggr=aggr, node_dim=0)
        self.bias = nn.Parameter(torch.zeros(outputs))

    @classmethod
    def width(cls, experiment: Experiment) -> int:
        """The width of a hidden layer's output."""
        return experiment.hidden

    def forward(self, h: Rows, wiring: Wiring, probe: Probe = SILENT) -> Tensor:
        if probe.readable:
            return self.readable(h, wiring, probe) + probe("bias", self.bias.clone())
        return self.fused(h, wiring) + self.bias

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        raise NotImplementedError

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        raise NotImplementedError

    def gather(self, z: Tensor, weights: Tensor, wiring: Wiring, probe: Probe) -> Tensor:
        """Aggregate weights_ij · z_j at each i, head by head: [N, H, F] and [M, H] give [N, H, F]."""
        edge_index = probe("edges", wiring.edge_index)
        return self.propagate(edge_index, z=z, weights=probe("weights", weights), probe=probe)

    def message(self, z_j: Tensor, weights: Tensor, probe: Probe) -> Tensor:
        return weights.unsqueeze(-1) * probe("messages", z_j)  # [M, H, F]


def identity_mix(slot: Slot, experiment: Experiment) -> float | None:
    """GCNII's β for this layer, or None where identity mapping is off or the matrix is not square."""
    if experiment.identity and not slot.gives_scores:
        return math.log(1 + experiment.identity / slot.number)
    return None
