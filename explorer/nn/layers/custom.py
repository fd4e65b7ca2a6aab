"""Message, then aggregate: the layer that the others are special cases of."""

import torch
from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.aggregators import aggregated, shares
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.parts import Linear
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Wiring


class Custom(Layer):
    """h′_i = AGG_{j ∈ N(i)} W h_j, with the self message B h_i added, concatenated or left out.

    A layer that gives the scores has no room to concatenate, and adds instead.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        concatenates = experiment.self_message == "concat" and not slot.gives_scores
        super().__init__(slot.outputs * (1 + concatenates), experiment.aggregate)
        self.concatenates, self.reduce = concatenates, experiment.aggregate
        self.w = Linear(slot.inputs, slot.outputs, bias=False)
        self.own = None if experiment.self_message == "none" else Linear(slot.inputs, slot.outputs, bias=False)

    @classmethod
    def width(cls, experiment: Experiment) -> int:
        return experiment.hidden * (2 if experiment.self_message == "concat" else 1)

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        heard = probe("aggregate", self.gather(self.w(h)[:, None], shares(wiring, self.reduce), wiring, probe)[:, 0])
        return heard if self.own is None else self._joined(heard, probe("self", self.own(h)))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        heard = aggregated(self.w(h), wiring, self.reduce)
        return heard if self.own is None else self._joined(heard, self.own(h))

    def _joined(self, heard: Tensor, own: Tensor) -> Tensor:
        return torch.cat([heard, own], dim=1) if self.concatenates else heard + own
