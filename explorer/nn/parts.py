"""Small parts that every network uses, able to read sparse features."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explorer.nn.sparse import Rows, SparseMatrix

Weights = dict[str, Tensor]

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "elu": F.elu,
    "leaky-relu": F.leaky_relu,
    "gelu": F.gelu,
    "tanh": torch.tanh,
    "none": lambda h: h,
}


def survivors(count: int, p: float, device: torch.device) -> Tensor:
    """[count] ones, each zero with probability p. One 64-bit draw decides four of them, or eight."""
    bits, kind = (8, torch.int8) if (256 * p).is_integer() else (16, torch.int16)
    draws = torch.empty(-(-count * bits // 64), dtype=torch.int64, device=device).random_(-(2**63), None)
    return draws.view(kind)[:count].ge_(round(p * 2**bits) - 2 ** (bits - 1))


def drop(values: Tensor, p: float, training: bool) -> Tensor:
    if not (training and p):
        return values
    scale = survivors(values.numel(), p, values.device).to(values.dtype).mul_(1 / (1 - p)).view(values.shape)
    return values * scale if values.requires_grad else scale.mul_(values)


def dropout(h: Rows, p: float, training: bool) -> Rows:
    """Dropout. Zeros stay zero, so for sparse rows only the stored values are drawn."""
    if isinstance(h, SparseMatrix):
        return SparseMatrix(h.pattern, drop(h.values, p, training)) if training and p else h
    return drop(h, p, training)


class Linear(nn.Module):
    """h W + b, with W as [in, out]. With `beta`, W stands for (1 − β)I + βW (Chen et al. 2020)."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True, beta: float | None = None) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None
        self.beta = beta

    def forward(self, h: Rows) -> Tensor:
        w: Tensor = self.weight
        if self.beta is not None:
            w = torch.eye(len(w), dtype=w.dtype, device=w.device).lerp(w, self.beta)
        return h @ w if self.bias is None else h @ w + self.bias

    def pyg_weights(self) -> Weights:
        """As torch's own Linear holds them."""
        return {"weight": self.weight.T} | ({} if self.bias is None else {"bias": self.bias})


def under(prefix: str, weights: Weights) -> Weights:
    return {f"{prefix}.{name}": value for name, value in weights.items()}


class MLP(nn.Module):
    """Linear layers of these widths, with dropout before each and the activation between them."""

    def __init__(self, widths: Sequence[int], activation: str = "relu", p: float = 0.0) -> None:
        super().__init__()
        self.linears = nn.ModuleList(Linear(a, b) for a, b in pairwise(widths))
        self.activation, self.p = ACTIVATIONS[activation], p

    def forward(self, h: Rows) -> Rows:
        for number, linear in enumerate(self.linears):
            if number and isinstance(h, Tensor):
                h = self.activation(h)
            h = linear(dropout(h, self.p, self.training))
        return h
