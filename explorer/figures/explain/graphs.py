"""A prediction's neighbourhood, with each edge as thick as it weighs."""

from typing import Any

import numpy as np

from explorer.analysis.explain.neighbourhood import Neighbourhood
from explorer.analysis.scene import Scene
from explorer.figures.network import arrows, lines, network, node_size, points, ring
from explorer.figures.theme import ACCENT, FAINT, INK, PAPER, WARM, Figure, Trace

PLANTED = "#e69f0055"  # pale gold, on light and on dark
LEVELS = 8  # of width
WIDEST = 7.5


def weighed_graph(around: Neighbourhood, weights: np.ndarray, colour: Any) -> Figure:
    """`weights` has one for each edge that was weighed. The largest in size is drawn widest."""
    drawn = weights[around.edges]
    level = np.round(LEVELS * drawn / (np.abs(weights).max(initial=0) or 1)).astype(int)
    traces = _planted(around.scene)
    for step in sorted(set(level.tolist()) - {0}, key=abs):
        width = 0.7 + (WIDEST - 0.7) * abs(step) / LEVELS
        stroke = _stroke(around.scene, level == step, ACCENT if step > 0 else WARM, width)
        traces.append(stroke | {"opacity": 0.45 + 0.55 * abs(step) / LEVELS})
    return _drawing(around, around.scene, colour, traces)


def cut_graph(around: Neighbourhood, removed: np.ndarray, colour: Any, after: bool) -> Figure:
    """With the `removed` edges picked out, or else `after` they have gone."""
    scene, gone = around.scene, np.isin(around.edges, removed)
    if not after:
        return _drawing(around, scene, colour, [*_planted(scene), _stroke(scene, gone, ACCENT, 5)])
    ends = scene.graph.edges[:, gone]
    left = Scene(scene.graph.with_edges(~gone), scene.nodes, scene.xy)
    middle = scene.xy[ends].mean(axis=0)
    marks = [points(middle, PAPER, 18), points(middle, WARM, 10, symbol="x-thin", line={"width": 3, "color": WARM})]
    return _drawing(around, left, colour, [*_planted(left), lines(scene.xy, ends, WARM, 1.6, "dot"), *marks])


def _drawing(around: Neighbourhood, scene: Scene, colour: Any, under: list[Trace]) -> Figure:
    rings = [ring(scene.xy[around.roots], node_size(len(scene.nodes)), INK)] if len(around.roots) else []
    if len(around.roots) == 2:
        under = [*under, lines(scene.xy, around.roots[:, None], INK, 1.4, "dash")]
    figure = network(scene, colour, edge_colour=FAINT, under=under, over=rings)
    figure["layout"]["meta"]["fit"] = (470, 380)
    for side in ("xaxis", "yaxis"):
        low, high = figure["layout"][side]["range"]
        figure["layout"][side]["range"] = [low - 0.03 * (high - low), high + 0.03 * (high - low)]
    return figure


def _planted(scene: Scene) -> list[Trace]:
    graph = scene.graph
    return [] if graph.planted_edges is None else [lines(scene.xy, graph.edges[:, graph.planted_edges], PLANTED, 15)]


def _stroke(scene: Scene, chosen: np.ndarray, colour: str, width: float) -> Trace:
    ends = scene.graph.edges[:, chosen]
    if scene.graph.directed:
        return arrows(scene.xy, ends, colour, width, node_size(len(scene.nodes)) / 2)
    return lines(scene.xy, ends, colour, width)
