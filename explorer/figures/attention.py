"""Attention on the graph."""

import numpy as np

from explorer.analysis.attention import Attention
from explorer.analysis.scene import Scene
from explorer.figures.network import lines, network, node_size
from explorer.figures.theme import ACCENT, GRID, MUTED, WARM, Figure, colours

# How many times the even weight a message gets, and how such messages are drawn.
BANDS = (
    (0, 0.8, WARM, 1.0, 0.45),
    (1.1, 1.4, ACCENT, 1.8, 0.45),
    (1.4, 2.5, ACCENT, 3, 0.8),
    (2.5, np.inf, ACCENT, 5, 1),
)


def head_graph(scene: Scene, attention: Attention, head: int, selected: int) -> Figure:
    """Each message is drawn on the half of its edge next to the listener, by its weight relative to even."""
    source, target = scene.local(attention.source), scene.local(attention.target)
    drawn = (source >= 0) & (target >= 0) & (source != target)
    source, target, relative = source[drawn], target[drawn], attention.relative[drawn, head]
    start = scene.xy[source] if scene.graph.directed else (scene.xy[source] + scene.xy[target]) / 2
    xy, halves = np.vstack([scene.xy, start]), np.stack([len(scene.xy) + np.arange(len(start)), target])
    count = len(scene.nodes)
    thin = 1 if count <= 400 else 0.5
    bands = [
        lines(xy, halves[:, (low <= relative) & (relative < high)], colour, thin * width)
        | {"opacity": opacity, "type": lines(scene.xy, halves[:, :0], colour)["type"]}
        for low, high, colour, width, opacity in BANDS
    ]
    labels = scene.graph.node_labels
    colour = colours(labels.values) if labels and labels.classes else MUTED
    size = 0.8 * node_size(count)
    return network(scene, colour, size=size, edge_colour=GRID, under=bands, selected=selected, highlight=False)
