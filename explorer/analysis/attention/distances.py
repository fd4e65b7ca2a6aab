"""How many hops away global attention looks."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from explorer.analysis.attention.weights import Attention
from explorer.graphs.graph import Graph
from explorer.memo import memo

FARTHEST = 10  # hops; senders beyond are counted with these


@dataclass(frozen=True)
class Distances:
    """Columns are the heads, and lastly even attention."""

    names: tuple[str, ...]  # "0", "1", … and perhaps "10+" and "no path"
    shares: np.ndarray  # [names, H + 1]: the share of a listener's weight on senders that far away
    mean: np.ndarray  # [H + 1]: the weighted mean of the hops, over the senders that a path leads from


def _between(graph: Graph, index: int) -> np.ndarray:
    """[n, n]: the hops between the nodes of one graph of a collection, whichever way the edges point."""
    nodes = slice(*graph.starts[index : index + 2])
    return csgraph.shortest_path(graph.adjacency[nodes, nodes], directed=False, unweighted=True).astype(np.float32)


@memo(1)
def _all_between(graph: Graph) -> np.ndarray:
    return np.concatenate([_between(graph, index).ravel() for index in range(graph.num_graphs)])


def hops(attention: Attention, graph: Graph) -> np.ndarray:
    """[M]: how far each sender is from its listener. Infinite where there is no path."""
    sizes = np.diff(graph.starts)
    member = np.repeat(np.arange(len(sizes)), sizes)[attention.target]
    first_cell = np.cumsum(sizes**2) - sizes**2
    row = attention.target - graph.starts[member]
    column = attention.source - graph.starts[member]
    return _all_between(graph)[first_cell[member] + row * sizes[member] + column]


@memo(1)
def distances(attention: Attention, graph: Graph) -> Distances:
    apart = hops(attention, graph)
    reached = np.isfinite(apart)
    weights = np.column_stack([attention.shares, 1 / attention.senders])
    longest = int(apart[reached].max(initial=0))
    names = [str(count) for count in range(min(longest, FARTHEST) + 1)]
    if longest > FARTHEST:
        names[-1] += "+"
    row = np.where(reached, np.minimum(apart, FARTHEST), len(names)).astype(int)
    if not reached.all():
        names.append("no path")
    totals = np.stack([np.bincount(row, column, len(names)) for column in weights.T], axis=1)
    mean = apart[reached] @ weights[reached] / np.maximum(weights[reached].sum(axis=0), 1e-30)
    return Distances(tuple(names), totals / np.maximum(totals.sum(axis=0), 1e-30), mean)
