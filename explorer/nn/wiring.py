"""Who hears whom, with the sparse matrices that layers derive from it built once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch import Tensor

from explorer.nn.sparse import Pattern, Rows, SparseMatrix

T = TypeVar("T")


@dataclass(eq=False)
class Wiring:
    """M messages, sorted by target and then by source. `Wiring.of` sorts them."""

    edge_index: Tensor  # [2, M]: sources, then targets
    weight: Tensor  # [M]; ones for a graph without weights
    num_nodes: int
    relation: Tensor | None = None  # [M]
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, edge_index: Tensor, num_nodes: int, weight: Tensor | None = None, relation: Tensor | None = None
    ) -> "Wiring":
        if weight is None:
            weight = torch.ones(edge_index.shape[1], device=edge_index.device)
        order = (edge_index[1] * num_nodes + edge_index[0]).argsort(stable=True)
        return cls(edge_index, weight, num_nodes, relation).keeping(order)

    @property
    def source(self) -> Tensor:
        return self.edge_index[0]

    @property
    def target(self) -> Tensor:
        return self.edge_index[1]

    def keeping(self, index: Tensor) -> "Wiring":
        relation = None if self.relation is None else self.relation[index]
        return Wiring(self.edge_index[:, index], self.weight[index], self.num_nodes, relation)

    def standing_for_all(self, index: Tensor) -> "Wiring":
        """A sample of each listener's messages, weighted up so that their sum is right on average."""
        part = self.keeping(index)
        share = part.incoming(torch.ones_like(part.weight)) / self.incoming(torch.ones_like(self.weight))
        return Wiring(part.edge_index, part.weight / share[part.target], self.num_nodes, part.relation)

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returns, computed once for these edges and shared by every layer."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    def incoming(self, values: Tensor) -> Tensor:
        """[N]: the sum of the [M] values that arrive at each node."""
        return values.new_zeros(self.num_nodes).index_add(0, self.target, values)

    @cached_property
    def looped(self) -> "Wiring":
        """With exactly one loop at each node. A loop that was there keeps its weight."""
        loop = self.source == self.target
        nodes = torch.arange(self.num_nodes, device=loop.device)
        own = self.weight.new_ones(self.num_nodes).index_put((self.source[loop],), self.weight[loop])
        edge_index = torch.cat([self.edge_index[:, ~loop], nodes.expand(2, -1)], dim=1)
        return Wiring.of(edge_index, self.num_nodes, torch.cat([self.weight[~loop], own]))

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.target, self.source, (self.num_nodes, self.num_nodes))

    @cached_property
    def sum(self) -> SparseMatrix:
        return SparseMatrix(self.pattern, self.weight)

    @cached_property
    def mean(self) -> SparseMatrix:
        total = self.incoming(self.weight)[self.target]
        return SparseMatrix(self.pattern, torch.where(total > 0, self.weight / total, 0))

    @cached_property
    def symmetric(self) -> SparseMatrix:
        degree = self.incoming(self.weight)
        scale = torch.where(degree > 0, degree.rsqrt(), 0)
        return SparseMatrix(self.pattern, scale[self.source] * self.weight * scale[self.target])

    def per_head(self, heads: int) -> Pattern:
        """One copy of the pattern for each head, along the diagonal of an [H·N, H·N] matrix."""

        def stacked() -> Pattern:
            shift = self.num_nodes * torch.arange(heads, device=self.target.device)[:, None]
            size = heads * self.num_nodes
            return Pattern((self.target + shift).flatten(), (self.source + shift).flatten(), (size, size))

        return self.derived(("heads", heads), stacked)


@dataclass(frozen=True, eq=False)
class Batch:
    """A model's input: one graph, or several side by side."""

    x: Rows  # [N, F]
    wiring: Wiring
    graph_of: Tensor  # [N], ascending
    num_graphs: int = 1
    heard: tuple[Wiring, ...] = ()  # under neighbour sampling, what each layer hears in place of `wiring`
