"""Whether heads are even, and whether they copy one another. The Attention page and the check-up both ask here."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from explorer.analysis.attention.preferences import Preference, preferences
from explorer.analysis.attention.weights import UNEDITED, Attention, Changes, block_of, by_layer, record
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.inspection.seam import Inputs, graph_of
from explorer.memo import memo

NEARLY_EVEN = 0.95  # in entropy
NEAR_COPY = 0.95  # in overlap
SAMPLED_GRAPHS = 64
SAMPLED_NODES = 2_000


class Copy(NamedTuple):
    """Two heads of one layer, counted from 1."""

    one: int
    other: int
    overlap: float


@dataclass(frozen=True, eq=False)
class Summary:
    """One layer's heads on the whole graph, or on a sample of a collection's graphs."""

    attention: Attention
    graph: Graph

    @cached_property
    def preferences(self) -> list[Preference | None]:
        return preferences(self.attention, self.graph)

    @cached_property
    def even(self) -> np.ndarray:
        """[H]: the heads that have a high entropy and no clear preference."""
        return (self.attention.entropy >= NEARLY_EVEN) & [each is None for each in self.preferences]

    @cached_property
    def copies(self) -> list[Copy]:
        """The closest first. Even heads always overlap, so they count only if they stray from even in the same way."""
        found = []
        moved = self.attention.moved
        is_on = self.attention.weights.any(axis=0)
        for pair in map(list, combinations(np.flatnonzero(is_on).tolist(), 2)):
            overlap = float(self.attention.overlap[pair[0], pair[1]])
            stray_alike = 1 - overlap < 0.1 * moved[pair].min() - 1e-6
            if overlap >= NEAR_COPY and (stray_alike or not self.even[pair].any()):
                found.append(Copy(pair[0] + 1, pair[1] + 1, overlap))
        return sorted(found, key=lambda copy: -copy.overlap)


@memo(1)
def _sample(graph: Graph) -> tuple[Inputs, Graph]:
    """Graphs from all through a collection. One alone is too small to show what a head prefers."""
    count = int(np.clip(SAMPLED_NODES * graph.num_graphs // graph.num_nodes, 2, SAMPLED_GRAPHS))
    members = tuple(np.unique(np.linspace(0, graph.num_graphs - 1, count).astype(int)).tolist())
    return Inputs(members), graph_of(graph, members)


def summaries(view: ModelView, changes: Changes, layers: tuple[int, ...]) -> dict[int, Summary]:
    return {layer: _summaries(view, changes, block_of(view, layer))[layer] for layer in layers}


@memo(8)
def _summaries(view: ModelView, changes: Changes, layers: tuple[int, ...]) -> dict[int, Summary]:
    if view.task.graph.num_graphs == 1:
        graph = view.graph
        found = by_layer(view, changes, layers)
    else:
        inputs, graph = _sample(view.task.graph)
        found = record(view, inputs, graph, changes, layers)
    return {layer: Summary(attention, graph) for layer, attention in found.items()}


def is_even(view: ModelView, layer: int) -> bool:
    """Whether every head of the layer is nearly even."""
    return bool(summaries(view, UNEDITED, (layer,))[layer].even.all())


def near_copies(view: ModelView, layer: int) -> list[Copy]:
    return summaries(view, UNEDITED, (layer,))[layer].copies
