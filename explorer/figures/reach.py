"""A receptive field on the graph."""

import numpy as np

from explorer.analysis.scene import Scene
from explorer.figures.network import network, node_size
from explorer.figures.theme import ACCENT, FAINT, INK, Figure


def rings(scene: Scene, distances: np.ndarray, depth: int, selected: int) -> Figure:
    """Nodes within `depth` hops, paler with each hop."""
    hops = distances[scene.nodes]
    inside = hops <= depth
    colour = np.where(hops == 0, INK, np.where(inside, ACCENT, FAINT)).astype(object)
    opacity = np.where(inside, 1 - 0.7 * np.clip(hops - 1, 0, depth) / max(depth - 1, 1.5), 0.5)
    usual = node_size(len(hops))
    size = np.where(inside, max(usual, 7), usual)
    tips = {"hops away": np.where(np.isfinite(hops), hops, np.nan)}
    return network(scene, colour, opacity=opacity, size=size, selected=selected, tips=tips, highlight=False)
