"""Sum, mean, max and LSTM over each node's neighbours. A node that hears nobody gets zeros."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explorer.nn.sparse import Pattern, SparseMatrix
from explorer.nn.wiring import Wiring


def shares(wiring: Wiring, reduce: str) -> Tensor:
    """[M, 1]: what each message is multiplied by. Only sum and mean read the edges' weights."""
    if reduce in ("sum", "mean"):
        return getattr(wiring, reduce).values[:, None]
    return torch.ones_like(wiring.weight)[:, None]


def aggregated(z: Tensor, wiring: Wiring, reduce: str) -> Tensor:
    """[N, F]: the sum, mean or max of the neighbours' rows of z, with no [M, F] tensor."""
    if reduce == "max":
        return F.embedding_bag(wiring.source, z.contiguous(), wiring.pattern.starts[:-1].long(), mode="max")
    return getattr(wiring, reduce) @ z


def sparse_max(h: SparseMatrix, edges: Tensor, weights: Tensor | None, wiring: Wiring) -> SparseMatrix:
    """The max of the neighbours' sparse rows, itself sparse, at a cost that follows the stored values."""

    def places() -> tuple[Tensor, Tensor, Tensor, Tensor, Pattern]:
        entry, message = h.pattern.entries_of(edges[0])
        cell = edges[1][message] * h.shape[1] + h.pattern.col[entry]
        cells, place, count = cell.unique(return_inverse=True, return_counts=True)
        pattern = Pattern(cells // h.shape[1], cells % h.shape[1], h.shape)
        meets_zero = count < edges[1].bincount(minlength=h.shape[0])[pattern.row]
        return entry, message, place, torch.where(meets_zero, h.values.new_zeros(()), -torch.inf), pattern

    usual = edges is wiring.edge_index
    entry, message, place, floor, pattern = wiring.derived(("max", h.pattern), places) if usual else places()
    values = h.values.index_select(0, entry)
    values = values if weights is None else values * weights[message, 0]
    return SparseMatrix(pattern, floor.scatter_reduce(0, place, values, "amax"))


class Reader(nn.Module):
    """An LSTM that reads each node's messages in turn and keeps its last state.

    Nodes are read in groups of like degree, so padding at most doubles the work, and is never heard.
    """

    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        self.lstm, self.seed = nn.LSTM(width, width), seed

    def order(self, wiring: Wiring) -> Tensor:
        """[2, M]: the edges in reading order. It is drawn anew in training, and fixed by the seed otherwise."""

        def by(keys: Tensor) -> Tensor:
            return wiring.edge_index[:, (wiring.target * 2**31 + keys).argsort(stable=True)]

        if self.training:
            return by(torch.randint(2**31, wiring.target.shape, device=wiring.target.device))
        return wiring.derived(("order", self.seed), lambda: by(_hashed(wiring, self.seed)))

    def forward(self, messages: Tensor, target: Tensor, num_nodes: int) -> Tensor:
        """[N, F] from [M, F] messages, grouped by ascending target."""
        degree = target.bincount(minlength=num_nodes)
        first, group = degree.cumsum(0) - degree, degree.float().log2().ceil()
        out = messages.new_zeros(num_nodes, messages.shape[1])
        for size in group[degree > 0].unique():
            nodes = (group == size).nonzero()[:, 0]
            last = degree[nodes] - 1
            step = torch.arange(int(last.max()) + 1, device=target.device)[:, None].minimum(last)  # [T, nodes]
            states, _ = self.lstm(F.embedding(first[nodes] + step, messages))
            out = out.index_put((nodes,), states[last, torch.arange(len(nodes), device=target.device)])
        return out


def _hashed(wiring: Wiring, seed: int) -> Tensor:
    """[M] keys below 2³¹ that depend on the edge's two ends alone, so no other edge can change a node's order."""
    key = torch.full_like(wiring.source, seed)
    for part in (wiring.source, wiring.target, wiring.source):
        key = (key + part + 1) * 1_597_334_677 % (2**31 - 1)
        key = key ^ (key >> 15)
    return key
