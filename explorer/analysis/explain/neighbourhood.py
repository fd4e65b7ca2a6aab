"""The few nodes around a prediction that are drawn: the nearest, and those at the edges that weigh most."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from explorer.analysis.scene import Scene
from explorer.graphs.layout import layout
from explorer.inspection.local.region import Region

NEAREST = 8  # nodes
WHOLE_UP_TO = 18  # nodes of a receptive field
MOST_OF_A_GRAPH = 150  # nodes, where the prediction is about all of them


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    scene: Scene
    edges: np.ndarray  # for each of the scene's edges, its position among those that were weighed
    roots: np.ndarray  # positions among the scene's nodes; none for a whole graph

    def upright(self) -> "Neighbourhood":
        """Turned by a right angle if it is wider than high, for a narrow card."""
        width, height = np.ptp(self.scene.xy, axis=0)
        if width <= height:
            return self
        return replace(self, scene=replace(self.scene, xy=self.scene.xy[:, ::-1] * np.array([-1, 1], dtype=np.float32)))


def neighbourhood(region: Region, edges: np.ndarray, strongest: Iterable[np.ndarray]) -> Neighbourhood:
    """`strongest` holds positions in `edges` that must be drawn. Each comes with a path to the prediction."""
    graph = region.graph
    field = np.union1d(region.roots, graph.edges[:, edges])
    whole_graph = len(region.roots) == graph.num_nodes > 2
    if len(field) <= (MOST_OF_A_GRAPH if whole_graph else WHOLE_UP_TO):
        nodes = field
    else:
        nearest = field[np.argsort(region.distance[field], kind="stable")[:NEAREST]]
        wanted = graph.edges[:, edges[np.concatenate([np.zeros(0, dtype=int), *strongest])]]
        nodes = _with_paths(region, np.union1d(nearest, wanted))
    shown = np.flatnonzero(np.isin(graph.edges[:, edges], nodes).all(axis=0))
    shown = shown[np.argsort(edges[shown])]
    part = graph.with_edges(edges[shown]).subgraph(nodes)
    roots = np.zeros(0, dtype=int) if whole_graph else np.searchsorted(nodes, region.roots)
    if len(nodes) == graph.num_nodes and whole_graph:
        xy = layout(graph)
    else:  # a pair is laid out as if it were linked, so that its two sides lie together
        joined = np.hstack([part.edges, roots[:, None]]) if len(roots) == 2 else part.edges
        xy = layout(replace(part, edges=joined, positions=None))
    note = f"{len(shown):,} of {len(edges):,} edges" if len(shown) < len(edges) else ""
    first = graph.starts[0 if graph.graph_of is None else graph.graph_of[nodes[0]]]  # the page counts within a graph
    return Neighbourhood(Scene(part, nodes - first, xy, note), shown, roots)


def _with_paths(region: Region, nodes: np.ndarray) -> np.ndarray:
    source, target = region.graph.arcs[0]
    found = set(nodes.tolist())
    for node in nodes[np.isfinite(region.distance[nodes])]:
        while region.distance[node] > 0:
            onward = target[(source == node) & (region.distance[target] < region.distance[node])]
            node = next((each for each in onward if each in found), onward[0])
            found.add(int(node))
    return np.array(sorted(found))
