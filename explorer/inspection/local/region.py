"""Where in the graph one prediction is made, and how far upstream of it each node and edge lies."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from explorer.graphs.graph import Graph
from explorer.inspection.seam import WHOLE, Inputs, ModelInfo
from explorer.lazy import cached_property
from explorer.training.tasks import Task
from explorer.training.tasks.edge import EdgeTask


@dataclass(frozen=True, eq=False)
class Region:
    graph: Graph  # as the model sees it: the member of a collection that holds the item, or else all of it
    inputs: Inputs  # that choose this graph
    roots: np.ndarray  # the nodes that the prediction is read from: one, a pair, or all of a graph's
    row: int  # of the prediction, among those for `inputs`

    @cached_property
    def distance(self) -> np.ndarray:
        """[N] hops that a message takes from each node to a root; infinite if there is no path."""
        return csgraph.dijkstra(self.graph.adjacency, indices=self.roots, unweighted=True, min_only=True)

    @cached_property
    def edge_distance(self) -> np.ndarray:
        """[E] hops that a message takes to a root if it starts along each edge: 1 for the roots' own edges."""
        source, target = self.distance[self.graph.edges]
        return 1 + (target if self.graph.directed else np.minimum(source, target))

    def edges_within(self, hops: float) -> np.ndarray:
        """Nearest first."""
        edges = np.flatnonzero(self.edge_distance <= hops)
        return edges[np.argsort(self.edge_distance[edges], kind="stable")]

    def edges_of(self, ends: np.ndarray) -> np.ndarray:
        """[M]: the edge that each of these [2, M] messages runs along; −1 for none, as for a loop that a layer adds.

        Messages that repeat a pair of nodes take that pair's parallel edges in turn.
        """
        if not len(self._keys):
            return np.full(ends.shape[1], -1)
        keys = ends[1] * self.graph.num_nodes + ends[0]
        order = np.argsort(keys, kind="stable")
        repeat = np.empty_like(order)
        repeat[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        first, last = np.searchsorted(self._keys, keys), np.searchsorted(self._keys, keys, side="right") - 1
        return np.where(first <= last, self.graph.arcs[1][np.minimum(first + repeat, last)], -1)

    @cached_property
    def _keys(self) -> np.ndarray:
        source, target = self.graph.arcs[0]
        return target * self.graph.num_nodes + source


def region_of(task: Task, item: int) -> Region:
    """For one of the task's nodes, pairs or graphs."""
    graph = task.graph
    if isinstance(task, EdgeTask):
        return Region(graph, WHOLE, task.own[task.pairs[:, item]], item)
    if task.experiment.level == "graph":
        member = graph.member(item)
        return Region(member, Inputs((item,)), np.arange(member.num_nodes), 0)
    if graph.graph_of is None or graph.num_graphs == 1:
        return Region(graph, WHOLE, np.array([item]), item)
    index = int(graph.graph_of[item])
    node = item - int(graph.starts[index])
    return Region(graph.member(index), Inputs((index,)), np.array([node]), node)


def message_hops(info: ModelInfo) -> int:
    """How far the model's messages travel along edges. Global attention reaches further, but not along them."""
    return min(info.hops, info.depth) if info.sees_all else info.hops
