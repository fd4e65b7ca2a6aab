"""Who hears whom, with the sparse matrices that layers derive from it built once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from explorer.lazy import cached_property
from explorer.nn.sparse import Pattern, Rows, SparseMatrix

T = TypeVar("T")


@dataclass(eq=False)
class Wiring:
    """M messages, sorted by target and then by source. `Wiring.of` sorts them."""

    edge_index: Tensor  # [2, M]: sources, then targets
    weight: Tensor  # [M]; ones for a graph without weights
    num_nodes: int
    relation: Tensor | None = None  # [M]
    mutual: bool = False  # each message has a twin that goes the other way, with the same weight
    features: Tensor | None = None  # [M, D]
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        edge_index: Tensor,
        num_nodes: int,
        weight: Tensor | None = None,
        relation: Tensor | None = None,
        features: Tensor | None = None,
    ) -> "Wiring":
        if weight is None:
            weight = torch.ones(edge_index.shape[1], device=edge_index.device)
        order = (edge_index[1] * num_nodes + edge_index[0]).argsort(stable=True)
        return cls(edge_index, weight, num_nodes, relation, features=features).select(order)

    @property
    def source(self) -> Tensor:
        return self.edge_index[0]

    @property
    def target(self) -> Tensor:
        return self.edge_index[1]

    def select(self, index: Tensor) -> "Wiring":
        relation = None if self.relation is None else self.relation[index]
        features = None if self.features is None else self.features[index]
        return Wiring(self.edge_index[:, index], self.weight[index], self.num_nodes, relation, features=features)

    def standing_for_all(self, index: Tensor) -> "Wiring":
        """A sample of each listener's messages, weighted up so that their sum is right on average."""
        part = self.select(index)
        share = part.incoming(torch.ones_like(part.weight)) / self.incoming(torch.ones_like(self.weight))
        return replace(part, weight=part.weight / share[part.target])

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
        """With exactly one loop at each node. A loop that was there keeps its weight.

        A loop's features are the mean of those of the node's other edges, as in PyG.
        """
        loop, count = self.source == self.target, self.num_nodes
        nodes, own, plain = torch.arange(count, device=loop.device), self.weight.new_ones(count), self
        if loop.any():
            own, plain = own.index_put((self.source[loop],), self.weight[loop]), self.select(~loop)
        places = plain.target + (plain.source > plain.target)  # how many loops go before each message
        loops = torch.searchsorted(places, nodes, right=True) + nodes
        places += torch.arange(len(places), device=loop.device)

        def merged(others: Tensor, of_loops: Tensor) -> Tensor:
            out = others.new_empty(*others.shape[:-1], len(places) + count)
            return out.index_copy_(-1, places, others).index_copy_(-1, loops, of_loops)

        edge_index = merged(plain.edge_index, nodes.expand(2, -1))
        features = None
        if plain.features is not None:
            means = scatter(plain.features, plain.target, dim_size=count, reduce="mean")
            features = merged(plain.features.T, means.T).T.contiguous()
        return Wiring(edge_index, merged(plain.weight, own), count, mutual=self.mutual, features=features)

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.target, self.source, (self.num_nodes, self.num_nodes))

    @cached_property
    def sum(self) -> SparseMatrix:
        return SparseMatrix(self.pattern, self.weight, self.mutual)

    @cached_property
    def mean(self) -> SparseMatrix:
        total = self.incoming(self.weight)[self.target]
        return SparseMatrix(self.pattern, torch.where(total > 0, self.weight / total, 0))

    @cached_property
    def symmetric(self) -> SparseMatrix:
        degree = self.incoming(self.weight)
        scale = torch.where(degree > 0, degree.rsqrt(), 0)
        return SparseMatrix(self.pattern, scale[self.source] * scale[self.target] * self.weight, self.mutual)

    def per_head(self, heads: int) -> Pattern:
        """One copy of the pattern for each head. Head h of node i is row i·H + h, so [N, H·F] needs no copy."""

        def woven() -> Pattern:
            places, head = self.places(heads), torch.arange(heads, device=self.target.device)
            row, col = (
                torch.empty_like(places).index_copy_(0, places, (heads * end[:, None] + head).flatten())
                for end in (self.target, self.source)
            )
            return Pattern(row, col, (heads * self.num_nodes,) * 2)

        return self.pattern if heads == 1 else self.derived(("heads", heads), woven)

    def by_head(self, values: Tensor) -> Tensor:
        """[M, H] values, in the order of the entries of `per_head`."""
        places = self.derived(("places", values.shape[1]), lambda: self.places(values.shape[1]))
        return values.new_empty(values.numel()).index_copy_(0, places, values.flatten())

    def by_message(self, values: Tensor, heads: int) -> Tensor:
        """The inverse of `by_head`."""
        places = self.derived(("places", heads), lambda: self.places(heads))
        return values.index_select(0, places).view(-1, heads)

    def places(self, heads: int) -> Tensor:
        """[M·H]: where each message's heads are among the entries of `per_head`."""
        first, last = (self.pattern.starts[self.target + k].long()[:, None] for k in (0, 1))
        message, head = (torch.arange(count, device=first.device) for count in (len(first), heads))
        return ((heads - 1) * first + message[:, None] + head * (last - first)).flatten()


@dataclass(frozen=True, eq=False)
class Groups:
    """Which nodes share a graph, for attention over all of them."""

    graph_of: Tensor  # [N], in any order
    listener: int | None = None  # the only node whose pairs are wanted

    @cached_property
    def _sorted(self) -> tuple[Tensor, Tensor, Tensor]:
        """The nodes graph by graph, each graph's size, and where it starts among them."""
        sizes = self.graph_of.bincount()
        return self.graph_of.argsort(stable=True), sizes, sizes.cumsum(0) - sizes

    @cached_property
    def padded(self) -> tuple[Tensor, Tensor, Tensor]:
        """A [B, n] table of each graph's nodes, which of its cells are real, and the [N] cell of each node."""
        order, sizes, starts = self._sorted
        column = torch.arange(int(sizes.max()), device=order.device)
        real = column < sizes[:, None]
        table = order[(starts[:, None] + column).clamp(max=len(order) - 1)]
        return table, real, real.flatten().nonzero()[:, 0][order.argsort()]

    @cached_property
    def pairs(self) -> Wiring:
        """A message to each node from every node of its graph, itself included."""
        order, sizes, starts = self._sorted
        heard = sizes[self.graph_of]
        if self.listener is not None:
            heard = torch.where(torch.arange(len(order), device=order.device) == self.listener, heard, 0)
        target = torch.repeat_interleave(heard)
        offset = starts[self.graph_of] - (heard.cumsum(0) - heard)
        source = order[torch.arange(len(target), device=order.device) + offset[target]]
        return Wiring(torch.stack([source, target]), torch.ones(len(target), device=order.device), len(order))


@dataclass(frozen=True, eq=False)
class Batch:
    """A model's input: one graph, or several side by side."""

    x: Rows  # [N, F]
    wiring: Wiring
    graph_of: Tensor  # [N], ascending
    num_graphs: int = 1
    heard: tuple[Wiring, ...] = ()  # under neighbour sampling, what each layer hears in place of `wiring`

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.graph_of)
