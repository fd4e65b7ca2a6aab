"""What the attention layers share: everything but the score."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import softmax

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot, with_own
from explorer.nn.parts import Linear, Weights, drop, under
from explorer.nn.probe import Probe
from explorer.nn.sparse import Rows, SparseMatrix, row_softmax
from explorer.nn.wiring import Wiring

SLOPE = 0.2  # of LeakyReLU


class Attention(Layer):
    """α_ij = softmax of e_ij over j ∈ N(i) ∪ {i};  h′_i = Σ_j α_ij z_j in each head; then the heads are joined.

    Without self-loops the softmax is over N(i) alone. A self message B h_i is added to the result, or set beside it.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs if slot.gives_scores else experiment.width, edge_inputs=slot.edge_inputs)
        self.heads = 1 if slot.gives_scores else experiment.heads
        self.join = "concat" if slot.gives_scores else experiment.join
        self.p = experiment.attention_dropout
        self.loops = experiment.loops
        self.concatenates = experiment.concatenates and not slot.gives_scores
        joined = slot.outputs * (self.heads if self.join == "concat" else 1)
        self.own = Linear(slot.inputs, joined, bias=False) if experiment.own_message else None
        self.e = Linear(slot.edge_inputs, self.heads * slot.outputs, bias=False) if slot.edge_inputs else None

    def scored(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        """What each node sends, z [N, H, F], and the scores e [M, H]."""
        raise NotImplementedError

    def scored_by_head(self, h: Rows, wiring: Wiring) -> tuple[Tensor, Tensor]:
        """The same, fast, with e in the order of `wiring.per_head`."""
        raise NotImplementedError

    def twin_weights(self) -> Weights:
        """The weights that score and send, as the PyG layer with the same score holds them."""
        raise NotImplementedError

    def summed(self, z: Tensor, alpha: SparseMatrix, wiring: Wiring) -> Tensor:
        """[N, H, F]: the weighted sum of the messages, fast."""
        return (alpha @ z.flatten(0, 1)).view(z.shape)

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        wiring = wiring.looped if self.loops else wiring
        z, e = self.scored(h, wiring)
        alpha = drop(softmax(probe("scores", e), wiring.target, num_nodes=wiring.num_nodes), self.p, self.training)
        out = self.gather(z, alpha, wiring, probe)  # [N, H, F]
        heard = probe("aggregate", self._joined(out if self.join == "concat" else probe("gathered", out)))
        return heard if self.own is None else with_own(heard, probe("self", self.own(h)), self.concatenates)

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        wiring = wiring.looped if self.loops else wiring
        block = wiring.per_head(self.heads)
        z, e = self.scored_by_head(h, wiring)
        shares = row_softmax(block, e) if len(e) else e  # without loops there may be no message at all
        alpha = SparseMatrix(block, drop(shares, self.p, self.training))
        heard = self._joined(self.summed(z, alpha, wiring))
        return heard if self.own is None else with_own(heard, self.own(h), self.concatenates)

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        twin = self.twin_weights() | ({} if self.e is None else under("lin_edge", self.e.pyg_weights()))
        conv = twin if stock else under("conv", twin)
        own = {} if self.own is None else under("lin_self", self.own.pyg_weights())
        return conv | own | {"bias": self.bias}

    def _joined(self, out: Tensor) -> Tensor:
        if self.join == "concat":
            return out.flatten(1)
        return out.sum(1) if self.join == "sum" else out.mean(1)


def score_vectors(heads: int, *shape: int) -> nn.Parameter:
    bound = (6 / (heads + shape[-1])) ** 0.5
    return nn.Parameter(torch.empty(heads, *shape).uniform_(-bound, bound))
