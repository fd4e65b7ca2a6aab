"""The baseline that ignores the graph."""

from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.parts import Linear, Weights
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Wiring


class NoGraph(Layer):
    """h′_i = W h_i"""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs)
        self.w = Linear(slot.inputs, slot.outputs, bias=False)

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        return probe("self", self.w(h))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        return self.w(h)

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        return self.w.pyg_weights() | {"bias": self.bias}
