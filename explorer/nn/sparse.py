"""Sparse products whose index work is done once, and which never make an [M, F] tensor."""

import warnings
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

warnings.filterwarnings("ignore", message="Sparse (CSR tensor support|invariant checks)")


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

    def csr(self, values: Tensor) -> Tensor:
        return torch.sparse_csr_tensor(
            *self._compressed, values, self.shape, device=values.device, check_invariants=False
        )


class SparseMatrix:
    """A pattern and its values. `matrix @ dense` has gradients for both."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern, self.values, self.shape = pattern, values, pattern.shape

    def __matmul__(self, dense: Tensor) -> Tensor:
        if torch.is_grad_enabled():
            return _Product.apply(self, self.values, dense)
        return _multiply(self.csr, dense)

    @cached_property
    def csr(self) -> Tensor:
        return self.pattern.csr(self.values.detach())

    @cached_property
    def transposed_csr(self) -> Tensor:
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


def _sample(pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
    if len(pattern.row) > pattern.shape[0] * pattern.shape[1]:  # repeated entries; torch would drop the surplus
        return (a @ b.T)[pattern.row, pattern.col]
    return torch.sparse.sampled_addmm(pattern.csr(a.new_zeros(len(pattern.row))), a, b.T).values()


def _multiply(csr: Tensor, x: Tensor) -> Tensor:
    out = x.new_zeros(csr.shape[0], x.shape[1])
    return torch.addmm(out, csr, x.contiguous(), out=out)  # `csr @ x` would copy the result once more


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
