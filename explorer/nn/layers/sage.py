"""GraphSAGE."""

import torch
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment import Experiment
from explorer.nn.aggregators import Reader, aggregated, shares, sparse_max
from explorer.nn.layers.base import Layer, Slot, weigh
from explorer.nn.parts import Linear, Weights, under
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Rows, SparseMatrix, dense
from explorer.nn.wiring import Wiring


class SAGE(Layer):
    """h′_i = W [h_i ‖ AGG_j h_j] = B h_i + A · AGG_j h_j, perhaps scaled to length 1   (Hamilton et al. 2017)

    A commutes with sum and mean, so there it comes first and the messages are narrow. Pool aggregates
    ReLU(P h_j + c), and the LSTM reads P h_j; P is as wide as the layer.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs, experiment.reduce)
        self.kind, self.reduce = experiment.aggregate, experiment.reduce
        self.l2, self.commutes = experiment.l2 and not slot.gives_scores, self.kind in ("sum", "mean")
        if self.commutes:
            self.w = Linear(slot.inputs, 2 * slot.outputs, bias=False)  # A beside B, so that h is read once
            return
        if self.kind != "max":
            self.p = Linear(slot.inputs, experiment.hidden, bias=self.kind == "pool")
        if self.kind == "lstm":
            self.reader = Reader(experiment.hidden, experiment.seed)
        self.a = Linear(slot.inputs if self.kind == "max" else experiment.hidden, slot.outputs, bias=False)
        self.own = Linear(slot.inputs, slot.outputs, bias=False)

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        weights = shares(wiring, self.reduce)
        if self.commutes:
            sent, own = self.w(h).chunk(2, dim=1)
            return probe("aggregate", self.gather(sent[:, None], weights, wiring, probe)[:, 0]) + probe("self", own)
        gathered: Rows
        if self.kind == "lstm":
            gathered = probe("gathered", self._read(h, wiring, probe))
        elif self.kind == "max" and isinstance(h, SparseMatrix):  # the messages are h's own rows, too wide to copy
            gathered = sparse_max(h, probe("edges", wiring.edge_index), probe("weights", weights), wiring)
            probe("gathered.cells", torch.stack([gathered.pattern.row, gathered.pattern.col]))
            probe("gathered.values", gathered.values)
        else:
            gathered = probe("gathered", self.gather(self._sent(h)[:, None], weights, wiring, probe)[:, 0])
        return probe("aggregate", self.a(gathered)) + probe("self", self.own(h))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        if self.commutes:
            sent, own = self.w(h).chunk(2, dim=1)
            return aggregated(sent, wiring, self.reduce) + own
        gathered: Rows
        if self.kind == "lstm":
            gathered = self._read(h, wiring, SILENT)
        elif self.kind == "max" and isinstance(h, SparseMatrix):
            gathered = sparse_max(h, wiring.edge_index, None, wiring)
        else:
            gathered = aggregated(self._sent(h), wiring, self.reduce)
        return self.a(gathered) + self.own(h)

    def finish(self, summed: Tensor) -> Tensor:
        return F.normalize(summed, dim=1) if self.l2 else summed

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        heard, own = self.w.weight.chunk(2, dim=1) if self.commutes else (self.a.weight, self.own.weight)
        left, right = ("lin_rel", "lin_root") if weighted else ("lin_l", "lin_r")
        conv = {f"{left}.weight": heard.T, f"{left}.bias": self.bias, f"{right}.weight": own.T}
        if stock:
            return conv
        sent = {} if self.commutes else under("lin", self.p.pyg_weights())
        if self.kind == "lstm":
            return conv | sent | under("lstm", self.reader.lstm.state_dict())
        return under("conv", conv) | sent

    def lettered(self, relations: tuple[str, ...]) -> Weights:
        named = super().lettered(relations)
        if self.commutes:
            named["A"], named["B"] = named.pop("W").chunk(2)
        return named

    def _sent(self, h: Rows) -> Tensor:
        return self.p(h).relu() if self.kind == "pool" else dense(h)

    def _read(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        source, target = probe("edges", self.reader.order(wiring))
        weights = probe("weights", shares(wiring, "lstm"))
        messages = weigh(self.p(h).index_select(0, source)[:, None], weights, probe)
        return self.reader(messages[:, 0], target, wiring.num_nodes)
