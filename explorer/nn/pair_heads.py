"""Heads that score pairs of nodes: [N, D] embeddings and [2, P] pairs give [P, K] scores.

Given a [P] `kind`, they give only that score of each pair, as [P, 1]. On an undirected graph
(u, v) and (v, u) get the same scores.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explorer.nn.parts import Linear


class PairHead(nn.Module):
    def __init__(self, width: int, outputs: int, directed: bool) -> None:
        super().__init__()
        self.outputs, self.directed = outputs, directed

    def table(self, h: Tensor, sources: Tensor) -> Tensor:
        """[S, K, N]: these nodes' link scores with every node."""
        raise NotImplementedError


class Dot(PairHead):
    """h_uᵀ h_v. For two classes it is the second one's score against the first."""

    def forward(self, h: Tensor, pairs: Tensor, kind: Tensor | None = None) -> Tensor:
        score = (h.index_select(0, pairs[0]) * h.index_select(0, pairs[1])).sum(1, keepdim=True)
        return score if kind is not None or self.outputs == 1 else torch.cat([torch.zeros_like(score), score], 1)

    def table(self, h: Tensor, sources: Tensor) -> Tensor:
        return (h[sources] @ h.T)[:, None].repeat(1, self.outputs, 1)


class Concat(PairHead):
    """Linear([h_u ‖ h_v]), computed as a term for u plus a term for v."""

    def __init__(self, width: int, outputs: int, directed: bool) -> None:
        super().__init__(width, outputs, directed)
        self.w = Linear(2 * width, outputs)

    def terms(self, h: Tensor) -> tuple[Tensor, Tensor]:
        first, second = self.w.weight.chunk(2)
        if not self.directed:
            first = second = (first + second) / 2
        return F.linear(h, first.T, self.w.bias), h @ second

    def forward(self, h: Tensor, pairs: Tensor, kind: Tensor | None = None) -> Tensor:
        first, second = self.terms(h)
        return _pick(first, pairs[0], kind) + _pick(second, pairs[1], kind)

    def table(self, h: Tensor, sources: Tensor) -> Tensor:
        first, second = self.terms(h)
        return first[sources, :, None] + second.T


class Bilinear(PairHead):
    """h_uᵀ W_k h_v + b_k, with one matrix for each class or relation k."""

    def __init__(self, width: int, outputs: int, directed: bool) -> None:
        super().__init__(width, outputs, directed)
        self.w = nn.Parameter(torch.randn(outputs, width, width) / width)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def turned(self, h: Tensor) -> Tensor:
        """[N, K, D]: h_uᵀ W_k."""
        return torch.einsum("nd,kde->nke", h, self.w if self.directed else (self.w + self.w.mT) / 2)

    def table(self, h: Tensor, sources: Tensor) -> Tensor:
        return self.turned(h[sources]) @ h.T + self.bias[:, None]

    def forward(self, h: Tensor, pairs: Tensor, kind: Tensor | None = None) -> Tensor:
        left = _pick(self.turned(h), pairs[0], kind)  # [P, K or 1, D]
        bias = self.bias if kind is None else self.bias.index_select(0, kind)[:, None]
        return (left * h.index_select(0, pairs[1])[:, None]).sum(2) + bias


def _pick(values: Tensor, nodes: Tensor, kind: Tensor | None) -> Tensor:
    """[N, K, …] to [P, K, …], or to [P, 1, …] without ever holding every kind for every pair."""
    if kind is None:
        return values.index_select(0, nodes)
    return values.flatten(0, 1).index_select(0, nodes * values.shape[1] + kind).unsqueeze(1)


PAIR_HEADS: dict[str, type[PairHead]] = {"dot": Dot, "concat": Concat, "bilinear": Bilinear}
