"""A graph as a small SVG picture that suits both light and dark backgrounds."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph

from explorer.analysis.scene import MOST_NODES, around, default_node
from explorer.figures.theme import colours
from explorer.graphs.graph import Graph
from explorer.graphs.layout import layout

WIDTH, HEIGHT = 900, 520
MOST_EDGES = 800
PIECES = 6


def _sample(graph: Graph) -> Graph:
    """Of many small pieces, a few; of a very large graph, one neighbourhood."""
    if graph.num_graphs > 1:
        sizes = np.diff(graph.starts)
        typical = np.argsort(abs(sizes - np.median(sizes)), kind="stable")[:60]
        members = np.sort(typical)[np.linspace(0, len(typical) - 1, PIECES if np.median(sizes) < 20 else 4, dtype=int)]
        return replace(
            graph.subgraph(np.flatnonzero(np.repeat(np.isin(range(len(sizes)), members), sizes))), positions=None
        )
    if graph.num_nodes > MOST_NODES:
        return around(graph, default_node(graph), 160).graph
    piece = csgraph.connected_components(graph.adjacency, directed=False)[1]
    if np.bincount(piece).max() < graph.num_nodes / 20:
        return replace(graph.subgraph(np.flatnonzero(piece < PIECES)), positions=None)
    return graph


def thumbnail(graph: Graph) -> str:
    graph = _sample(graph)
    labels = (
        graph.graph_labels[graph.graph_of] if graph.graph_labels and graph.graph_of is not None else graph.node_labels
    )
    values = labels.values if labels and labels.classes else np.zeros(graph.num_nodes, dtype=np.int64)
    dot = float(np.clip(270 / np.sqrt(graph.num_nodes), 8, 40))
    xy = layout(graph)
    scale = ((np.array([WIDTH, HEIGHT]) - 2 * dot) / np.maximum(np.ptp(xy, axis=0), 1e-9)).min()
    xy = np.rint((xy - (xy.min(axis=0) + xy.max(axis=0)) / 2) * [scale, -scale] + [WIDTH / 2, HEIGHT / 2]).astype(int)
    edges = graph.edges[:, :: graph.num_edges // MOST_EDGES + 1]
    lines = "".join("M{} {} {} {}".format(*ends) for ends in np.hstack(xy[edges]).tolist())
    paths = [f'<path d="{lines}" stroke="#8a92a6" opacity=".5" stroke-width="{dot / 9 + 0.6:.1f}"/>']
    for value in np.unique(values):
        dots = "".join(f"M{x} {y}h0" for x, y in xy[values == value].tolist())
        colour = colours(np.array([value]))[0] if value >= 0 else "#a2a9ba"
        paths.append(f'<path d="{dots}" stroke="{colour}" stroke-width="{dot:.0f}"/>')
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" stroke-linecap="round" fill="none"'
    return f"<svg {frame}>{''.join(paths)}</svg>"
