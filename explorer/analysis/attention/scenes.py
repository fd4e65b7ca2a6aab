"""The part of a graph around one node, and the groups that nodes are coloured and ordered by."""

import numpy as np
from scipy.sparse import csgraph

from explorer.analysis.scene import Scene, nearest
from explorer.graphs.graph import Graph
from explorer.graphs.layout import layout
from explorer.memo import memo

TINY = 8  # parts of up to this many nodes are shown several at a time, in a grid
ACROSS = 3
DOWN = 2


@memo(1)
def _parts(graph: Graph) -> np.ndarray:
    return csgraph.connected_components(graph.adjacency, directed=False)[1]


@memo(8)
def close_up(graph: Graph, node: int, most: int) -> Scene:
    """The `most` nodes nearest to this one. A tiny part of the graph is shown with its next fellows."""
    if len(nearest(graph, node, TINY + 1)) <= TINY:
        part = _parts(graph)
        tiny = np.flatnonzero(np.bincount(part) <= TINY)
        first = np.searchsorted(tiny, part[node]) // (ACROSS * DOWN) * (ACROSS * DOWN)
        return _side_by_side(graph, tuple(tiny[first : first + ACROSS * DOWN]))
    nodes = np.sort(nearest(graph, node, most))
    near = graph.subgraph(nodes)
    return Scene(near, nodes, layout(near), f"the nearest {len(nodes)} of {graph.num_nodes:,}")


@memo(2)
def _side_by_side(graph: Graph, parts: tuple[int, ...]) -> Scene:
    nodes = np.flatnonzero(np.isin(_parts(graph), parts))
    xy = np.zeros((len(nodes), 2), dtype=np.float32)
    for place, part in enumerate(parts):
        inside = _parts(graph)[nodes] == part
        own = layout(graph.subgraph(nodes[inside]))
        own = (own - (own.min(axis=0) + own.max(axis=0)) / 2) / np.maximum(np.ptp(own, axis=0), 1e-9)
        xy[inside] = 0.76 * own + [place % ACROSS, -(place // ACROSS)]
    return Scene(graph.subgraph(nodes), nodes, xy, f"{len(nodes)} of {graph.num_nodes:,}")


@memo(1)
def node_classes(graph: Graph) -> tuple[np.ndarray, tuple[str, ...]]:
    """What nodes are coloured and ordered by: a class, or −1, for each; and the classes' names.

    Nodes that are named after a feature, as atoms are, go by that if they outnumber the labelled ones.
    Where an answer is planted, a sender has the class that its features name, as "says B" does.
    """
    labels = next((each for each in (graph.node_labels, graph.node_types) if each and each.classes), None)
    used = set() if graph.names is None else set(graph.names)
    names = graph.feature_names if used & set(graph.feature_names) else ()
    place = {name: column for column, name in enumerate(names)}
    named = np.array([place.get(name, -1) for name in graph.captions])
    if labels is None or (named >= 0).sum() > labels.known.sum():
        return named, names
    values = labels.values.copy()
    if graph.planted_edges is not None and isinstance(graph.x, np.ndarray):
        for column, name in enumerate(graph.feature_names):
            if (told := name.rpartition(" ")[2]) in labels.classes:
                values[~labels.known & (graph.x[:, column] > 0)] = labels.classes.index(told)
    return values, labels.classes


@memo(2)
def spread_out(graph: Graph, node: int, most: int) -> Scene:
    """About `most` nodes from all over the graph, this one among them. They have no places: it is for a matrix."""
    nodes = np.union1d(np.random.default_rng(0).permutation(graph.num_nodes)[:most], [node])
    note = f"{len(nodes)} of {graph.num_nodes:,}, drawn at random" if len(nodes) < graph.num_nodes else ""
    return Scene(graph.subgraph(nodes), nodes, np.zeros((len(nodes), 2), dtype=np.float32), note)
