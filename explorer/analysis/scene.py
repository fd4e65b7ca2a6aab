"""The part of a graph that is drawn, and where."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.graphs.graph import Graph
from explorer.graphs.layout import layout
from explorer.memo import memo

MOST_NODES = 5_000
MOST_EDGES = 30_000


@dataclass(frozen=True, eq=False)
class Scene:
    """Index an array over the whole graph's nodes with `nodes` to get one over those drawn."""

    graph: Graph  # the drawn nodes and the edges between them
    nodes: np.ndarray  # [n], ascending: each drawn node's number in the whole graph
    xy: np.ndarray  # [n, 2]
    note: str = ""  # says what was left out
    centre: int = 0  # of a part: the node of the whole graph that it lies around

    def local(self, nodes: np.ndarray | int) -> np.ndarray:
        """The position among the drawn nodes of each of these, or −1."""
        at = np.minimum(np.searchsorted(self.nodes, nodes), len(self.nodes) - 1)
        return np.where(self.nodes[at] == nodes, at, -1)


@memo(1)
def default_node(graph: Graph) -> int:
    """The node to show before anyone picks one: labelled, on a planted edge if there are any, and hearing about ten."""
    cost = abs(np.diff(graph.adjacency.indptr) - 10).astype(np.int64)
    if graph.node_labels:
        cost[~graph.node_labels.known] += graph.num_edges
    if graph.planted_edges is not None:
        cost[~np.isin(np.arange(graph.num_nodes), graph.edges[:, graph.planted_edges])] += graph.num_edges
    return int(np.argmin(cost))


def scene_of(graph: Graph, node: int | None = None, original: Graph | None = None) -> Scene:
    """The whole graph, or past MOST_NODES a part of it that holds `node`.

    Given the `original` that the graph was prepared from, nodes keep the places they have there.
    """
    if graph.num_nodes <= MOST_NODES:
        return _whole(graph, original or graph)
    original = original or graph
    part = around(original, default_node(original), MOST_NODES)
    if node is not None and node < original.num_nodes and part.local(node) < 0:
        part = around(original, node, MOST_NODES)
    return part if graph is original else _same_part(graph, part, original.num_nodes)


@memo(2)
def _same_part(graph: Graph, part: Scene, own: int) -> Scene:
    nodes = np.concatenate([part.nodes, np.arange(own, graph.num_nodes)])
    return _thinned(Scene(graph.subgraph(nodes), nodes, _with_virtual(part.xy, len(nodes)), part.note, part.centre))


@memo(2)
def _whole(graph: Graph, original: Graph) -> Scene:
    return _thinned(Scene(graph, np.arange(graph.num_nodes), _with_virtual(layout(original), graph.num_nodes)))


def _with_virtual(xy: np.ndarray, count: int) -> np.ndarray:
    """Nodes beyond the graph's own go above them."""
    above = [xy[:, 0].mean(), xy[:, 1].max() + 0.12 * np.ptp(xy[:, 1])]
    return np.vstack([xy, np.tile(above, (count - len(xy), 1))]).astype(np.float32)


@memo(1)
def _either_way(graph: Graph) -> sparse.csr_array:
    return graph.adjacency + graph.adjacency.T if graph.directed else graph.adjacency


def nearest(graph: Graph, node: int, most: int) -> np.ndarray:
    """The first `most` nodes of a breadth-first search that ignores direction. It goes no further than it must."""
    links = _either_way(graph)
    rings = [np.array([node])]
    seen = np.arange(graph.num_nodes) == node
    found = 1
    while found < most and len(rings[-1]):
        ring = pd.unique(links[rings[-1]].indices)
        rings.append(ring := ring[~seen[ring]])
        seen[ring] = True
        found += len(ring)
    return np.concatenate(rings)[:most]


@memo(8)
def around(graph: Graph, node: int, most: int) -> Scene:
    """The `most` nodes nearest to this one, whichever way the edges point, laid out on their own."""
    near = nearest(graph, node, most)
    if len(near) < most // 2:  # a small component: add the nodes numbered next to it
        start = max(0, min(node - most // 4, graph.num_nodes - most // 2))
        near = np.union1d(near, np.arange(start, min(start + most // 2, graph.num_nodes)))
    part = graph.subgraph(nodes := np.sort(near))
    note = f"{len(nodes):,} of {graph.num_nodes:,} nodes, around {graph.captions[node]}"
    return _thinned(Scene(part, nodes, layout(part), note, node))


def _thinned(scene: Scene) -> Scene:
    if (edges := scene.graph.num_edges) <= MOST_EDGES:
        return scene
    note = "; ".join(filter(None, [scene.note, f"{MOST_EDGES:,} of {edges:,} edges"]))
    return replace(scene, graph=scene.graph.with_edges(_sample(edges)), note=note)


def _sample(edges: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(edges, MOST_EDGES, replace=False))


def drawn_edges(graph: Graph, scene: Scene) -> np.ndarray:
    """The number in this graph of each edge of a scene of it."""
    edges = graph.edges_among(scene.nodes)
    return edges if len(edges) <= MOST_EDGES else edges[_sample(len(edges))]


@memo(16)
def member_of(graph: Graph, index: int) -> Graph:
    """A collection's graph, kept so that its layout is too."""
    return graph.member(index)
