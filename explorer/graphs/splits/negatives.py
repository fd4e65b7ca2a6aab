"""Non-edges for link prediction, drawn without an N × N matrix."""

from dataclasses import dataclass

import numpy as np

from explorer.graphs.graph import Graph, Role


@dataclass(frozen=True, eq=False)
class Pairs:
    ends: np.ndarray  # [2, P]
    kinds: np.ndarray | None  # [P]: relations, where links are typed
    roles: np.ndarray  # [P]


def link_kinds(graph: Graph) -> np.ndarray | None:
    """Each edge's relation, if there is more than one."""
    return graph.relations.values if graph.relations and len(graph.relations.classes) > 1 else None


class Corrupter:
    """Turns edges into pairs that are not among the `known` edges.

    A typed link keeps its head and relation and gets a random tail; a plain one gets two random
    ends. A new end has the old one's node type, and lies in the same graph and on the same side.
    """

    def __init__(self, graph: Graph, known: np.ndarray, sides: np.ndarray | None) -> None:
        self.graph = graph
        self.kinds = link_kinds(graph)
        self.taken = np.sort(self.keys(graph.edges[:, known], known))
        pool = np.zeros(graph.num_nodes, dtype=np.int64)
        for part in (graph.graph_of, sides, graph.node_types.values if graph.node_types else None):
            if part is not None:
                pool = pool * (int(part.max()) + 2) + part
        self.by_pool = np.argsort(pool, kind="stable")
        self.first, self.last = (np.searchsorted(pool[self.by_pool], pool, side) for side in ("left", "right"))

    def keys(self, ends: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """One number for each pair. Only a typed, directed link differs from its reverse."""
        u, v = ends if self.kinds is not None and self.graph.directed else (ends.min(0), ends.max(0))
        nodes = self.graph.num_nodes
        return ((0 if self.kinds is None else self.kinds[edges]) * nodes + u) * nodes + v

    def __call__(
        self, edges: np.ndarray, random: np.random.Generator, distinct: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """[2, P] pairs, and the edge each was made from. An edge that runs out of tries gives none."""
        taken = self.taken
        found = [np.empty((2, 0), dtype=np.int64)]
        origins = [edges[:0]]
        for _ in range(60 if distinct else 4):
            if not len(edges):
                break
            ends = self.graph.edges[:, edges]
            old = ends if self.kinds is None else ends[1:]
            first = self.first[old]
            old[:] = self.by_pool[first + (random.random(old.shape) * (self.last[old] - first)).astype(np.int64)]
            keys = self.keys(ends, edges)
            fresh = (ends[0] != ends[1]) & (taken.take(np.searchsorted(taken, keys), mode="clip") != keys)
            if distinct:
                once = np.zeros(len(keys), dtype=bool)
                once[np.unique(keys, return_index=True)[1]] = True
                fresh &= once
                taken = np.sort(np.concatenate([taken, keys[fresh]]), kind="stable")
            found.append(ends[:, fresh])
            origins.append(edges[fresh])
            edges = edges[~fresh]
        return np.hstack(found), np.concatenate(origins)


def scoring_negatives(graph: Graph, roles: np.ndarray, sides: np.ndarray | None, random: np.random.Generator) -> Pairs:
    """One for each scored edge. They avoid every true edge, and each other."""
    corrupt = Corrupter(graph, np.arange(graph.num_edges), sides)
    scored = random.permutation(np.flatnonzero(roles != Role.UNUSED))
    rank = np.zeros(len(scored), dtype=bool)
    rank[np.unique(roles[scored], return_index=True)[1]] = True  # where non-edges are scarce, each split gets one first
    ends, origin = corrupt(scored[np.argsort(~rank, kind="stable")], random, distinct=True)
    return Pairs(ends, None if corrupt.kinds is None else corrupt.kinds[origin], roles[origin])
