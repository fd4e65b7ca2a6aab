"""Sparse products whose index work is done once, and which never make an [M, F] tensor."""

import warnings
from typing import Any

import torch
from torch import Tensor

from explorer.lazy import cached_property

warnings.filterwarnings("ignore", message="Sparse (CSR tensor support|invariant checks)")

SAFE_EXPONENT = 30  # e³⁰ can be summed over any neighbourhood in float32
NO_SPARSE_KERNELS = ("mps", "meta")  # there a product gathers its rows, as message passing does
AT_ONCE = 2**22  # numbers gathered at a time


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
    def crowded(self) -> bool:
        """Repeated edges can make more entries than cells. cuSPARSE refuses that, and torch drops the surplus."""
        return len(self.row) > self.shape[0] * self.shape[1]

    def parts(self, width: int) -> list[slice]:
        """The entries, so few at a time that a row of this width can be gathered for each."""
        size = max(1, AT_ONCE // max(1, width))
        return [slice(start, start + size) for start in range(0, len(self.row), size)]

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
        return _multiply(self, dense)

    @cached_property
    def csr(self) -> Tensor:
        return self.pattern.csr(self.values.detach())

    @property
    def transposed(self) -> "SparseMatrix":
        """Without gradients."""
        return self if self.symmetric else self._flipped

    @cached_property
    def _flipped(self) -> "SparseMatrix":
        pattern, order = self.pattern.flipped
        return SparseMatrix(pattern, self.values.detach().index_select(0, order))

    def to_dense(self) -> Tensor:
        cell = self.pattern.row.long() * self.shape[1] + self.pattern.col
        return self.values.new_zeros(self.shape[0] * self.shape[1]).index_add_(0, cell, self.values).view(self.shape)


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
    if pattern.crowded:
        return (a @ b.T)[pattern.row, pattern.col]
    out = a.new_zeros(len(pattern.row))
    if a.device.type in NO_SPARSE_KERNELS:
        for part in pattern.parts(a.shape[1]):
            out[part] = (a[pattern.row[part]] * b[pattern.col[part]]).sum(dim=1)
        return out
    return torch.sparse.sampled_addmm(pattern.csr(out), a, b.T).values()


def _multiply(matrix: SparseMatrix, x: Tensor) -> Tensor:
    pattern = matrix.pattern
    if pattern.crowded:
        return matrix.to_dense() @ x
    out = x.new_empty(matrix.shape[0], x.shape[1])
    if x.device.type in NO_SPARSE_KERNELS:
        out.zero_()
        for part in pattern.parts(x.shape[1]):
            out.index_add_(0, pattern.row[part], matrix.values[part, None] * x[pattern.col[part]])
        return out
    return torch.addmm(out, matrix.csr, x.contiguous(), beta=0, out=out)  # `csr @ x` would copy the result once more


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor, x: Tensor) -> Tensor:
        ctx.matrix = matrix
        if values.requires_grad:
            ctx.save_for_backward(x)
        return _multiply(matrix, x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        grad, for_values, for_x = grad.contiguous(), None, None
        if ctx.needs_input_grad[1]:
            for_values = _sample(ctx.matrix.pattern, grad, ctx.saved_tensors[0])
        if ctx.needs_input_grad[2]:
            for_x = _multiply(ctx.matrix.transposed, grad)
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
        return None, _multiply(matrix, b), _multiply(matrix.transposed, a)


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
