"""The relational graph convolution."""

import torch
from torch import Tensor, nn

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot, weigh
from explorer.nn.parts import Linear, Weights
from explorer.nn.probe import Probe
from explorer.nn.sparse import Pattern, Rows, SparseMatrix
from explorer.nn.wiring import Wiring

SMALL = 2**19  # numbers: below this, one product for all nodes and relations beats a product for each relation


class Pairs:
    """The P distinct (relation, source) pairs that send messages, sorted by relation. Each needs one W_r h_j."""

    def __init__(self, wiring: Wiring, relations: int) -> None:
        nodes = wiring.num_nodes
        self.of_edge = torch.zeros_like(wiring.source) if wiring.relation is None else wiring.relation  # [M]
        self.keys, pair = (self.of_edge * nodes + wiring.source).unique(return_inverse=True)
        self.relation, self.source = self.keys // nodes, self.keys % nodes
        self.counts: list[int] = self.relation.bincount(minlength=relations).tolist()

        groups, group = (wiring.target * relations + self.of_edge).unique(return_inverse=True)
        c = wiring.weight.new_zeros(len(groups)).index_add(0, group, wiring.weight)[group]
        self.shares = torch.where(c > 0, wiring.weight / c, 0)  # [M]
        order = (wiring.target * len(self.keys) + pair).argsort()
        self.mean = SparseMatrix(Pattern(wiring.target, pair[order], (nodes, len(self.keys))), self.shares[order])


class RGCN(Layer):
    """h′_i = Σ_r Σ_{j ∈ N_r(i)} W_r h_j / c_ir + W₀ h_i, with c_ir = |N_r(i)|   (Schlichtkrull et al. 2018)

    With bases, W_r = Σ_b a_rb V_b. Where edges have weights, the mean within each relation is weighted.
    """

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs)
        self.relations, bases = slot.relations, experiment.bases
        bound = (6 / (slot.inputs + slot.outputs) / slot.relations) ** 0.5  # so that many relations sum to one's size
        self.w = nn.Parameter(torch.empty(bases or slot.relations, slot.inputs, slot.outputs).uniform_(-bound, bound))
        self.mix = nn.Parameter(torch.randn(slot.relations, bases) / bases**0.5) if bases else None
        self.own = Linear(slot.inputs, slot.outputs, bias=False)

    def matrices(self) -> Tensor:
        """[R, in, out]: each relation's W_r."""
        return self.w if self.mix is None else torch.einsum("rb,bio->rio", self.mix, self.w)

    def shrink(self, factor: float) -> None:
        super().shrink(factor)
        self.w.data /= factor

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        pairs = self._pairs(wiring)
        (source, target), relation = probe("edges", wiring.edge_index), probe("relation", pairs.of_edge)
        sent = self._sent(h, pairs, wiring)[torch.searchsorted(pairs.keys, relation * wiring.num_nodes + source)]
        messages = weigh(sent[:, None], probe("weights", pairs.shares[:, None]), probe)
        heard = self.aggregate(messages, target, dim_size=wiring.num_nodes)[:, 0]
        return probe("aggregate", heard) + probe("self", self.own(h))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        pairs = self._pairs(wiring)
        return pairs.mean @ self._sent(h, pairs, wiring) + self.own(h)

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        mix = {} if self.mix is None else {"comp": self.mix}
        return {"weight": self.w, "root": self.own.weight, "bias": self.bias, **mix}

    def lettered(self, relations: tuple[str, ...]) -> Weights:
        each = zip(relations or ("every edge",), self.matrices(), strict=True)
        others = {name: value for name, value in super().lettered(relations).items() if name != "w"}
        return {f"W for {relation}": matrix.T for relation, matrix in each} | others

    def _pairs(self, wiring: Wiring) -> Pairs:
        return wiring.derived(("pairs", self.relations), lambda: Pairs(wiring, self.relations))

    def _sent(self, h: Rows, pairs: Pairs, wiring: Wiring) -> Tensor:
        """[P, out]: W_r h_j for each pair."""
        (count, _, outputs), size = self.w.shape, len(pairs.keys)
        if isinstance(h, SparseMatrix) and self.mix is not None:  # inputs are many, so never form the W_r
            each = (h @ self.w.transpose(0, 1).flatten(1)).view(-1, outputs)  # [N·B, out]
            pattern = wiring.derived(("bases", count), lambda: _over_bases(pairs, count, wiring.num_nodes))
            return SparseMatrix(pattern, self.mix.index_select(0, pairs.relation).flatten()) @ each
        if isinstance(h, SparseMatrix):
            entry, pattern = wiring.derived(("blocks", h.pattern), lambda: _in_blocks(h.pattern, pairs, count))
            return SparseMatrix(pattern, h.values.index_select(0, entry)) @ self.w.flatten(0, 1)
        w = self.matrices()
        if len(h) * len(w) <= max(2 * size, SMALL // outputs):
            each = (h @ w.transpose(0, 1).flatten(1)).view(-1, outputs)  # [N·R, out]
            return each.index_select(0, pairs.source * len(w) + pairs.relation)
        rows = h.index_select(0, pairs.source).split(pairs.counts)
        return torch.cat([part @ w_r for part, w_r in zip(rows, w.unbind(), strict=True)])


def _over_bases(pairs: Pairs, bases: int, nodes: int) -> Pattern:
    """[P, N·B]: each pair reads its source's row of every basis."""
    place = torch.arange(len(pairs.keys) * bases, device=pairs.keys.device)
    row = place // bases
    return Pattern(row, pairs.source[row] * bases + place % bases, (len(pairs.keys), nodes * bases))


def _in_blocks(features: Pattern, pairs: Pairs, relations: int) -> tuple[Tensor, Pattern]:
    """[P, R·in]: each pair's features, moved to its relation's columns; and which stored values they are."""
    entry, pair = features.entries_of(pairs.source)
    col = pairs.relation[pair] * features.shape[1] + features.col[entry]
    return entry, Pattern(pair, col, (len(pairs.keys), relations * features.shape[1]))
