"""Every head of every layer as a small graph, all in one figure."""

from collections.abc import Mapping

import numpy as np

from explorer.analysis.attention.weights import Attention, Head
from explorer.analysis.scene import Scene
from explorer.figures.attention.graphs import halos, node_colours, routes, weighted_arrows
from explorer.figures.network import points
from explorer.figures.theme import ACCENT, PAPER, Figure, axis, figure
from explorer.graphs.graph import Graph


def head_grid(layers: Mapping[int, Attention], chosen: Head, send: str, side: float) -> Figure:
    """An empty place for each head, about `side` pixels across, and a row of them for each layer.

    A click sends "layer.head" to the control `send`.
    """
    heads = [(layer, head + 1) for layer, attention in layers.items() for head in range(attention.heads)]
    row = {layer: place for place, layer in enumerate(layers, start=1)}
    centres = np.array([(head, -row[layer]) for layer, head in heads], dtype=np.float32)
    entropy = np.concatenate([attention.entropy for attention in layers.values()])
    targets = points(centres, PAPER, 1.3 * side, opacity=0) | {
        "type": "scattergl",
        "customdata": [f"{layer}.{head}" for layer, head in heads],
        "hovertext": [f"Layer {layer}, head {head}" for layer, head in heads],
        "meta": {"nodes": True, "send": send, "tips": [{"label": "Entropy", "values": entropy}]},
    }
    across = max(head for _, head in heads)
    depth = len(layers)
    box = {"x0": chosen[1] - 0.48, "x1": chosen[1] + 0.48, "y0": -row[chosen[0]] - 0.48, "y1": -row[chosen[0]] + 0.48}
    columns = {"tickvals": list(range(1, across + 1)), "ticktext": [f"Head {k + 1}" for k in range(across)]}
    rows = {"tickvals": [-row[layer] for layer in layers], "ticktext": [f"Layer {layer}" for layer in layers]}
    return figure(
        [targets],
        xaxis=axis(range=[0.5, across + 0.5], side="top", tickangle=0, automargin=False, **columns),
        yaxis=axis(range=[-depth - 0.5, -0.5], automargin=False, **rows),
        shapes=[{"type": "rect", "line": {"color": ACCENT, "width": 2}, **box}],
        margin={"l": 56, "r": 2, "t": 22, "b": 2},
    )


def every_head(
    grid: Figure, scene: Scene, graph: Graph, layers: Mapping[int, Attention], selected: int, side: float
) -> Figure:
    """A `head_grid` with the scene in each of its places."""
    (targets,) = grid["data"]
    centres = np.stack([targets["x"], targets["y"]], axis=1)
    low, high = scene.xy.min(axis=0), scene.xy.max(axis=0)
    size = float(np.clip(0.26 * side / len(scene.nodes) ** 0.5, 3, 14))
    scale = float(np.clip(side / 330, 0.5, 1))

    def tiled(xy: np.ndarray, at: np.ndarray) -> np.ndarray:
        return (at[:, None] + 0.78 * (xy - (low + high) / 2) / np.maximum(high - low, 1e-3)).reshape(-1, 2)

    arrow_parts = []
    ring_parts = []
    for row, attention in enumerate(layers.values(), start=1):
        messages, start, end, loops, own = routes(scene, attention, selected)
        at = centres[centres[:, 1] == -row]
        arrow_parts.append((tiled(start, at), tiled(end, at), attention.relative[messages].T.ravel()))
        ring_parts.append((tiled(own, at), attention.relative[loops].T.ravel()))
    start, end, on_arrows = map(np.concatenate, zip(*arrow_parts, strict=True))
    own, on_rings = map(np.concatenate, zip(*ring_parts, strict=True))
    colour = np.tile(node_colours(graph)[scene.nodes], len(centres))
    traces = [
        *weighted_arrows(start, end, on_arrows, size, scale),
        *halos(own, on_rings, size - 2),
        points(tiled(scene.xy, centres), colour, size) | {"type": "scattergl"},
        targets,
    ]
    return grid | {"data": traces}
