"""What every layer shares: two routes on one set of weights."""

import functools
import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from explorer.experiment import Experiment
from explorer.nn.parts import Linear, Weights
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Groups, Wiring

AT_ONCE = 2**22  # numbers in messages that nobody looks at
LETTERS = {
    "w.weight": "W",
    "own.weight": "B",
    "a.weight": "A",
    "p.weight": "P",
    "p.bias": "c",
    "u.weight": "U",
    "q.weight": "Q",
    "k.weight": "K",
    "e.weight": "E",
    "e.bias": "c",
    "a_edge": "a, for the edge",
    "second.weight": "W₂",
    "second.bias": "b₂",
    "epsilon": "ε",
    "bias": "b",
    "mix": "Each relation's mix of bases",
    "reader.lstm.weight_ih_l0": "LSTM, on the message",
    "reader.lstm.weight_hh_l0": "LSTM, on its state",
    "reader.lstm.bias_ih_l0": "LSTM bias 1",
    "reader.lstm.bias_hh_l0": "LSTM bias 2",
}


@dataclass(frozen=True)
class Slot:
    """A layer's place in the stack."""

    inputs: int
    outputs: int  # per head
    number: int = 1
    gives_scores: bool = False  # the last layer, with nothing after it: one head, exactly `outputs` wide
    relations: int = 1
    edge_inputs: int = 0  # how many edge features it reads


class Layer(MessagePassing):
    """`readable` passes each message through the probe; `fused` gives the same result without making them."""

    def __init__(self, outputs: int, reduce: str = "sum", edge_inputs: int = 0) -> None:
        super().__init__(aggr="max" if reduce == "max" else "sum", node_dim=0)  # a mean is a sum of shares
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.edge_inputs = edge_inputs

    def forward(self, h: Rows, wiring: Wiring, probe: Probe = SILENT, groups: Groups | None = None) -> Tensor:
        """Only a layer that attends to whole graphs reads `groups`."""
        if probe.readable:
            return self.finish(probe("summed", self.readable(h, wiring, probe) + probe("bias", self.bias.clone())))
        return self.finish(self.fused(h, wiring) + self.bias)

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        raise NotImplementedError

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        raise NotImplementedError

    def finish(self, summed: Tensor) -> Tensor:
        """What each node does alone once it has heard its neighbours."""
        return summed

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        """Its weights, under the names and in the shapes of the exported script's layer."""
        raise NotImplementedError

    def lettered(self, relations: tuple[str, ...]) -> Weights:
        """Its weights under the letters of its equation. A matrix is [out, in], as in W h."""
        named = {}
        for name, value in self.named_parameters():
            shaped = value.T if name.endswith(".weight") else value.flatten(1) if value.ndim > 2 else value
            named[LETTERS.get(name, name)] = shaped
        return named

    def shrink(self, factor: float) -> None:
        """Divide the first weights by this factor."""
        for linear in self.modules():
            if isinstance(linear, Linear):
                linear.weight.data /= factor

    def gather(self, z: Tensor, weights: Tensor, wiring: Wiring, probe: Probe) -> Tensor:
        """Aggregate weights_ij · z_j at each i, head by head: [N, H, F] and [M, H] give [N, H, F]."""
        edge_index = probe("edges", wiring.edge_index)
        weights = probe("weights", weights)
        features = probe("edge_features", edge_features(wiring)) if self.edge_inputs else weights[:, :0]
        if self.aggr == "max" or probe.watches("messages"):
            return self.propagate(edge_index, z=z, weights=weights, probe=probe, features=features)
        size = max(len(z), AT_ONCE // z.shape[1:].numel())  # a sum can be taken a part of the messages at a time
        parts = zip(edge_index.split(size, dim=1), weights.split(size), features.split(size), strict=True)
        sums = (self.propagate(edges, z=z, weights=part, probe=probe, features=e) for edges, part, e in parts)
        return functools.reduce(torch.add, sums)

    def message(self, z_j: Tensor, weights: Tensor, probe: Probe, features: Tensor) -> Tensor:
        return weigh(self.with_edge(z_j, features) if self.edge_inputs else z_j, weights, probe)

    def with_edge(self, z_j: Tensor, features: Tensor) -> Tensor:
        """What the [M, D] edge features make of the [M, H, F] messages."""
        return z_j


def weigh(messages: Tensor, weights: Tensor, probe: Probe) -> Tensor:
    """[M, H, F] messages times their [M, H] weights."""
    return weights.unsqueeze(-1) * probe("messages", messages)


def edge_features(wiring: Wiring) -> Tensor:
    """[M, D], for a layer that was built to read them."""
    assert wiring.features is not None
    return wiring.features


def identity_mix(slot: Slot, experiment: Experiment) -> float | None:
    """GCNII's β for this layer, or None where identity mapping is off or the matrix is not square."""
    if experiment.identity and not slot.gives_scores:
        return math.log(1 + experiment.identity / slot.number)
    return None


def with_own(heard: Tensor, own: Tensor, concatenates: bool) -> Tensor:
    """The aggregate with the self message beside it, or added to it."""
    return torch.cat([heard, own], dim=1) if concatenates else heard + own
