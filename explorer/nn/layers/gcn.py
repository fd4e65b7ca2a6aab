"""Graph convolutions, whose weights on neighbours are fixed by the graph."""

from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot, identity_mix
from explorer.nn.parts import Linear, Weights
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows, SparseMatrix
from explorer.nn.wiring import Wiring


class GCN(Layer):
    """h′_i = Σ_{j ∈ N(i) ∪ {i}} w_ij W h_j / √(d̂_i d̂_j)   (Kipf and Welling 2017)"""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs)
        self.w = Linear(slot.inputs, slot.outputs, bias=False, beta=identity_mix(slot, experiment))

    def shares(self, wiring: Wiring) -> tuple[Wiring, SparseMatrix]:
        return wiring.looped, wiring.looped.symmetric

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        wiring, shares = self.shares(wiring)
        return probe("aggregate", self.gather(self.w(h)[:, None], shares.values[:, None], wiring, probe)[:, 0])

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        return self.shares(wiring)[1] @ self.w(h)

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        if self.w.beta is not None:
            return {"conv.weight1": self.w.weight, "bias": self.bias}
        return {"lin.weight": self.w.weight.T, "bias": self.bias}


class MeanGCN(GCN):
    """h′_i = Σ_{j ∈ N(i)} W h_j / |N(i)|, a weighted mean where edges have weights."""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot, experiment)
        self.self_loops = experiment.self_loops

    def shares(self, wiring: Wiring) -> tuple[Wiring, SparseMatrix]:
        wiring = wiring.looped if self.self_loops else wiring
        return wiring, wiring.mean

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        return {"lin.weight": self.w.weight.T, "bias": self.bias}
