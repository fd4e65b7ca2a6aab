"""Sparse products whose index work is done once, and which never make an [M, F] tensor."""

import warnings
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

warnings.filterwarnings("ignore", message="Sparse (CSR tensor support|invariant checks)")

SAFE_EXPONENT = 30  # e³⁰ can be summed over any neighbourhood in float32


class Pattern:
    """Where a matrix's entries are, sorted by row and then by column."""

    def __init__(self, row: Tensor, col: Tensor, shape: tuple[int, int]) -> None:
        self.row, self.col, self.shape = row, col, shape

    @cached_property
    def _compressed(self) -> tuple[Tensor, Tensor]:
        rows = torch.arange(self.shape[0] + 1, device=self.row.device)
        return torch.searchsorted(self.row.contiguous(), rows, out_int32=True), self.col.int()

    @cached_property
    def flipped(self) -> tuple["Pattern", Tensor]:
        """The transpose's pattern, and the order that takes this one's values to it."""
        col, order = self.col.sort(stable=True)
        return Pattern(col, self.row[order], self.shape[::-1]), order.int()

    @property
    def starts(self) -> Tensor:
        """[rows + 1]: row i holds entries starts[i] to starts[i + 1]."""
        return self._compressed[0]

    def entries_of(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The entries of these rows end to end, and the position in `rows` that each came from."""
        first, last = self.starts[rows].long(), self.starts[rows + 1].long()
        owner = torch.repeat_interleave(last - first)
        return torch.arange(len(owner), device=rows.device) + (last - (last - first).cumsum(0))[owner], owner

    def row_totals(self, values: Tensor) -> Tensor:
        """For each entry, the sum of the values in its row."""
        return values.new_zeros(self.shape[0]).scatter_add_(0, self.row, values).index_select(0, self.row)

    def csr(self, values: Tensor) -> Tensor:
        return torch.sparse_csr_tensor(
            *self._compressed, values, self.shape, device=values.device, check_invariants=False
        )


class SparseMatrix:
    """A pattern and its values. `matrix @ dense` has gradients for both."""

    def __init__(self, pattern: Pattern, values: Tensor, symmetric: bool = False) -> None:
        self.pattern, self.values, self.shape, self.symmetric = pattern, values, pattern.shape, symmetric

    def __matmul__(self, dense: Tensor) -> Tensor:
        if torch.is_grad_enabled():
            return _Product.apply(self, self.values, dense)
        return _multiply(self.csr, dense)

    @cached_property
    def csr(self) -> Tensor:
        return self.pattern.csr(self.values.detach())

    @cached_property
    def transposed_csr(self) -> Tensor:
        if self.symmetric:
            return self.csr
        pattern, order = self.pattern.flipped
        return pattern.csr(self.values.detach().index_select(0, order))

    def to_dense(self) -> Tensor:
        index = self.pattern.row, self.pattern.col
        return self.values.new_zeros(self.shape).index_put(index, self.values, accumulate=True)


Rows = Tensor | SparseMatrix  # one row per node; only a model's input can be sparse


def dense(rows: Rows) -> Tensor:
    return rows.to_dense() if isinstance(rows, SparseMatrix) else rows


def sampled_product(pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
    """a_i · b_j for each entry (i, j) of the pattern."""
    return _SampledProduct.apply(pattern, a, b)


def row_softmax(pattern: Pattern, values: Tensor) -> Tensor:
    """The softmax over each row's entries."""
    return _RowSoftmax.apply(pattern, values)


def _sample(pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
    if len(pattern.row) > pattern.shape[0] * pattern.shape[1]:  # repeated entries; torch would drop the surplus
        return (a @ b.T)[pattern.row, pattern.col]
    return torch.sparse.sampled_addmm(pattern.csr(a.new_zeros(len(pattern.row))), a, b.T).values()


def _multiply(csr: Tensor, x: Tensor) -> Tensor:
    out = x.new_empty(csr.shape[0], x.shape[1])
    return torch.addmm(out, csr, x.contiguous(), beta=0, out=out)  # `csr @ x` would copy the result once more


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor, x: Tensor) -> Tensor:
        ctx.matrix = matrix
        if values.requires_grad:
            ctx.save_for_backward(x)
        return _multiply(matrix.csr, x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        grad, for_values, for_x = grad.contiguous(), None, None
        if ctx.needs_input_grad[1]:
            for_values = _sample(ctx.matrix.pattern, grad, ctx.saved_tensors[0])
        if ctx.needs_input_grad[2]:
            for_x = _multiply(ctx.matrix.transposed_csr, grad)
        return None, for_values, for_x


class _SampledProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(a, b)
        return _sample(pattern, a, b)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        (a, b), matrix = ctx.saved_tensors, SparseMatrix(ctx.pattern, grad.contiguous())
        return None, _multiply(matrix.csr, b), _multiply(matrix.transposed_csr, a)


class _RowSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, e: Tensor) -> Tensor:
        if not (e.is_cpu and e.abs().max() < SAFE_EXPONENT):  # on a GPU, asking would cost more than it saves
            top = e.new_full(pattern.shape[:1], -torch.inf).scatter_reduce_(0, pattern.row, e, "amax")
            e = e - top.index_select(0, pattern.row)
        shares = e.exp()
        ctx.pattern = pattern
        ctx.save_for_backward(shares.div_(pattern.row_totals(shares)))
        return shares

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        (shares,) = ctx.saved_tensors
        weighted = shares * grad
        return None, weighted.addcmul_(shares, ctx.pattern.row_totals(weighted), value=-1)
