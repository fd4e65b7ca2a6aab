"""Message, then aggregate: the layer that the others are special cases of."""

from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.aggregators import aggregated, shares
from explorer.nn.layers.base import Layer, Slot, with_own
from explorer.nn.parts import Linear, Weights, under
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Wiring


class Custom(Layer):
    """h′_i = AGG_{j ∈ N(i)} W h_j, with the self message B h_i added, concatenated or left out.

    A layer that gives the scores has no room to concatenate, and adds instead.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        concatenates = experiment.concatenates and not slot.gives_scores
        super().__init__(slot.outputs * (1 + concatenates), experiment.aggregate)
        self.concatenates, self.reduce = concatenates, experiment.aggregate
        self.w = Linear(slot.inputs, slot.outputs, bias=False)
        self.own = Linear(slot.inputs, slot.outputs, bias=False) if experiment.own_message else None

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        heard = probe("aggregate", self.gather(self.w(h)[:, None], shares(wiring, self.reduce), wiring, probe)[:, 0])
        return heard if self.own is None else with_own(heard, probe("self", self.own(h)), self.concatenates)

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        heard = aggregated(self.w(h), wiring, self.reduce)
        return heard if self.own is None else with_own(heard, self.own(h), self.concatenates)

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        own = {} if self.own is None else under("lin_self", self.own.pyg_weights())
        return under("lin", self.w.pyg_weights()) | own | {"bias": self.bias}
