"""GraphSAGE."""

from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.parts import Linear
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows
from explorer.nn.wiring import Wiring


class SAGE(Layer):
    """h′_i = W [h_i ‖ mean_j h_j] = B h_i + mean_j A h_j   (Hamilton, Ying and Leskovec 2017)"""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs)
        self.w = Linear(slot.inputs, 2 * slot.outputs, bias=False)  # A beside B, so that h is read once

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        sent, own = self.w(h).chunk(2, dim=1)
        heard = self.gather(sent[:, None], wiring.mean.values[:, None], wiring, probe)[:, 0]
        return probe("aggregate", heard) + probe("self", own)

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        sent, own = self.w(h).chunk(2, dim=1)
        return wiring.mean @ sent + own
