"""What every source's `LocalModel` shares: choosing the edges, and falling back on passes over the whole graph."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from explorer.inspection.local.region import message_hops, region_of
from explorer.inspection.seam import InspectedModel, ModelSource, Slopes
from explorer.lazy import cached_property
from explorer.training.tasks.edge import EdgeTask

Cut: TypeAlias = Sequence[int] | np.ndarray

MOST_EDGES = 6_000
EDGES_IF_ALL_MATTER = 500  # where every edge has some effect: the receptive field, filled up to this many


class Local:
    """A subclass runs many copies of the receptive field in one pass. That is used only if it proves exact."""

    def __init__(self, model: InspectedModel, source: ModelSource, item: int) -> None:
        self.model = model
        self.task = source.task
        self.info = source.info
        self.item = item
        self.region = region_of(source.task, item)
        self.hops = message_hops(source.info)

    # What a source says

    @cached_property
    def reach(self) -> int | None:
        """Edges further upstream than this change nothing. None if any edge may."""
        raise NotImplementedError

    @cached_property
    def together(self) -> int:
        """How many copies fit one pass; 0 if copies of the receptive field do not give the whole graph's result."""
        raise NotImplementedError

    def copies_without(self, cuts: Sequence[np.ndarray]) -> np.ndarray:
        """[B, C] from one pass. Here a cut holds the graph's own numbers of edges."""
        raise NotImplementedError

    def loaded(self) -> AbstractContextManager[Any]:
        """While it lasts, no other thread changes the weights."""
        raise NotImplementedError

    def masked(self, edges: Tensor, features: Tensor | None) -> Tensor:
        """[B, C] with gradients. The [B, E + 1] mask ends in a one, for messages along no edge in `edges`."""
        raise NotImplementedError

    # The seam's LocalModel

    @cached_property
    def edges(self) -> np.ndarray:
        if self.reach is not None:
            return self.region.edges_within(self.reach)[:MOST_EDGES]
        near = len(self.region.edges_within(self.hops + 1))
        return self.region.edges_within(np.inf)[: np.clip(near, EDGES_IF_ALL_MATTER, MOST_EDGES)]

    @property
    def complete(self) -> bool:
        return len(self.edges) == len(self.region.edges_within(np.inf if self.reach is None else self.reach))

    @cached_property
    def scores(self) -> np.ndarray:
        return self.whole_without(np.zeros(0, dtype=np.int64))

    def without(self, cuts: Sequence[Cut]) -> np.ndarray:
        edges = [self.edges[np.asarray(cut, dtype=np.int64)] for cut in cuts]
        if size := self.together:
            parts = [self.copies_without(edges[first : first + size]) for first in range(0, len(edges), size)]
        else:
            parts = [self.whole_without(cut)[None] for cut in edges]
        return np.concatenate([self.scores[None][:0], *parts])

    def slopes(self, read: Callable[[Tensor], Tensor], edges: np.ndarray, features: np.ndarray | None) -> Slopes:
        size = max(self.together, 1)
        rows = [slice(first, first + size) for first in range(0, len(edges), size)]
        parts = [self._slopes(read, edges[part], None if features is None else features[part]) for part in rows]
        joined: list[Any] = [None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True)]
        return Slopes(*joined)

    # Shared steps

    def whole_without(self, edges: np.ndarray) -> np.ndarray:
        """[C] from a pass over the whole graph."""
        task, inputs = self.task, replace(self.region.inputs, cut=edges.tolist())
        if isinstance(task, EdgeTask):
            kinds = None if task.kinds is None else task.kinds[[self.item]]
            return self.model.score_pairs(task.pairs[:, [self.item]], kinds, inputs)[0]
        return self.model.predict(inputs)[self.region.row]

    def copies_are_exact(self, cuts: Sequence[np.ndarray]) -> bool:
        wanted = [self.whole_without(cut) if len(cut) else self.scores for cut in cuts]
        return np.allclose(self.copies_without(cuts), wanted, rtol=1e-5, atol=1e-5)

    def mask_columns(self, ends: np.ndarray) -> Tensor:
        """[M]: which column of the mask on edges applies to each of these [2, M] messages."""
        return torch.as_tensor(self._column_of_edge[self.region.edges_of(ends)], device="cpu")

    @cached_property
    def _column_of_edge(self) -> np.ndarray:
        columns = np.full(self.region.graph.num_edges + 1, len(self.edges))
        columns[self.edges] = np.arange(len(self.edges))
        return columns

    def _slopes(self, read: Callable[[Tensor], Tensor], edges: np.ndarray, features: np.ndarray | None) -> Slopes:
        def leaf(mask: np.ndarray) -> Tensor:
            return torch.tensor(mask, dtype=torch.float32, device="cpu", requires_grad=True)

        masks = [leaf(edges)] if features is None else [leaf(edges), leaf(features)]
        with self.loaded(), torch.enable_grad():
            on_edges = torch.nn.functional.pad(masks[0], (0, 1), value=1.0)
            value = read(self.masked(on_edges, None if features is None else masks[1]))
            found = torch.autograd.grad(value.sum(), masks, allow_unused=True) if value.requires_grad else [None]
        slopes = [None if each is None else each.numpy() for each in (*found, None)]
        return Slopes(value.detach().numpy(), slopes[0], slopes[1])
