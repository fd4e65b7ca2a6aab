"""A graph transformer: a local layer beside attention over all the nodes of a graph."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.utils import softmax

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.layers.gine import GINE
from explorer.nn.parts import Linear, Weights, drop, under
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Rows, dense, sampled_product
from explorer.nn.wiring import Groups, Wiring

OF_PAIRS = ("edges", "scores", "weights", "messages", "gathered")


class GPS(Layer):
    """s_i = (GINE(h)_i + h_i) + (O [Σ_j α_ij V h_j, head by head] + b + h_i);  h′_i = s_i + MLP(s_i)

    α_ij is the softmax of (Q h_i)·(K h_j) / √d over every node j of i's graph   (Rampášek et al. 2022). This is PyG's
    GPSConv with `norm=None`: the stack's own norm follows it. A layer that gives the scores ends with a matrix S.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        width = experiment.width
        super().__init__(width)
        self.heads = experiment.heads
        self.p = experiment.attention_dropout
        self.local = GINE(replace(slot, outputs=width), experiment)
        self.qkv = Linear(width, 3 * width)
        self.o = Linear(width, width, bias=False)
        self.widen = Linear(width, 2 * width)
        self.narrow = Linear(2 * width, width)
        self.to_scores = Linear(width, slot.outputs) if slot.gives_scores else None
        for linear in (self.o, self.narrow):
            linear.weight.data /= 4  # even attention adds the same to every node, and at full size would drown them

    def forward(self, h: Rows, wiring: Wiring, probe: Probe = SILENT, groups: Groups | None = None) -> Tensor:
        h = dense(h)
        groups = groups or Groups(wiring.source.new_zeros(len(h)))
        qkv = self.qkv(h).unflatten(1, (3, self.heads, -1))  # [N, 3, H, F]
        if not probe.readable:
            return self.finish(self.o(self._attend_padded(qkv, groups)) + self.local(h, wiring) + 2 * h + self.bias)
        local = probe("local.output", self.local(h, wiring, probe.within("local")))
        if any(map(probe.watches, OF_PAIRS)):
            heard = probe("gathered", self._attend(qkv, groups.pairs, probe))
        else:  # as when only the local messages are masked
            heard = self._attend_padded(qkv, groups)
        total = probe("aggregate", self.o(heard.flatten(1))) + probe("self", local + 2 * h)
        return self.finish(probe("summed", total + probe("bias", self.bias.clone())))

    def _attend(self, qkv: Tensor, pairs: Wiring, probe: Probe) -> Tensor:
        """[N, H, F], with a message for each pair of nodes."""
        q, k, v = qkv.unbind(1)
        heads = zip(q.unbind(1), k.unbind(1), strict=True)
        products = [sampled_product(pairs.pattern, query.contiguous(), key.contiguous()) for query, key in heads]
        e = probe("scores", torch.stack(products, dim=1) * q.shape[-1] ** -0.5)
        alpha = drop(softmax(e, pairs.target, num_nodes=pairs.num_nodes), self.p, self.training)
        return self.gather(v, alpha, pairs, probe)

    def _attend_padded(self, qkv: Tensor, groups: Groups) -> Tensor:
        """[N, H·F], by torch's own kernel on graphs padded to one size."""
        table, real, cell = groups.padded
        q, k, v = qkv.index_select(0, table.flatten()).unflatten(0, table.shape).permute(2, 0, 3, 1, 4)  # [B, H, n, F]
        heard = F.scaled_dot_product_attention(q, k, v, real[:, None, None], self.p if self.training else 0.0)
        return heard.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, cell)

    def finish(self, summed: Tensor) -> Tensor:
        out = summed + self.narrow(self.widen(summed).relu())
        return out if self.to_scores is None else self.to_scores(out)

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        attention = {f"in_proj_{name}": value for name, value in self.qkv.pyg_weights().items()}
        attention |= {"out_proj.weight": self.o.weight.T, "out_proj.bias": self.bias}
        conv = under("conv", self.local.pyg_weights(None, weighted)) | under("attn", attention)
        conv |= under("mlp.0", self.widen.pyg_weights()) | under("mlp.3", self.narrow.pyg_weights())
        return under("conv", conv) | ({} if self.to_scores is None else under("out", self.to_scores.pyg_weights()))

    def lettered(self, relations: tuple[str, ...]) -> Weights:
        named = dict(zip("QKV", self.qkv.weight.T.chunk(3), strict=True)) | {"O": self.o.weight.T, "b": self.bias}
        named |= {f"Local {letter}": value for letter, value in self.local.lettered(relations).items()}
        parts = {"Q, K and V": self.qkv, "MLP 1": self.widen, "MLP 2": self.narrow, "S": self.to_scores}
        for name, linear in parts.items():
            if linear is not None and linear is not self.qkv:
                named[name] = linear.weight.T
            if linear is not None and linear.bias is not None:
                named[f"Bias of {name}"] = linear.bias
        return named
