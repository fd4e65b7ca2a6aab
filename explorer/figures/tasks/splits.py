"""One phase of a split."""

import numpy as np

from explorer.analysis.tasks.phases import Phase
from explorer.figures.network import SVG_UP_TO, lines, network, node_size, points
from explorer.figures.predictions import Span, label_colours, strokes, tip
from explorer.figures.theme import ACCENT, FAINT, GRID, MUTED, PAPER, WARM, Figure
from explorer.memo import memo

NON_EDGES_UP_TO = 40  # more of them would hide the graph


@memo(2)
def phase_figure(
    phase: Phase, span: Span, links: bool, selected: int, send: str | None = None, first: int = 0
) -> Figure:
    """What is seen is grey, what is scored is in colour, what is removed is dashed, and the rest is a ghost.

    In a scene of several graphs, `selected` counts from the node `first`.
    """
    scene = phase.scene
    count = len(phase.seen)
    labels = phase.labels
    thin = 1.2 if scene.graph.num_edges < 600 else 0.6
    faded = {"opacity": 0.75 if phase.removed.shape[1] < 120 else 0.3}
    traces = [
        lines(scene.xy, phase.removed, WARM, 1.15 * thin, "dot") | faded,
        lines(scene.xy, phase.messages, MUTED, thin) | {"opacity": 0.5},
    ]
    colour = np.where(phase.seen, FAINT, PAPER).astype(object)
    tips = {"in this phase": np.select([phase.scored, phase.seen], ["scored", "seen"], "not seen").astype(object)}
    if labels is not None and links:
        real = labels.values == 1
        if (~real).sum() <= NON_EDGES_UP_TO:
            traces += strokes(scene, phase.asked[:, ~real], ACCENT, 1.4, "dot")
        traces += strokes(scene, phase.asked[:, real], ACCENT, 3)
    elif labels is not None and not phase.scored.any():
        traces += strokes(scene, phase.asked, label_colours(labels, span)[: phase.asked.shape[1]], 3)
    elif labels is not None:
        colour = np.where(phase.scored, label_colours(labels, span), colour)
        tips[labels.name] = tip(labels)
    size = node_size(count) * np.select([phase.scored, phase.seen], [1.15 if send is None else 0.9, 0.8], 0.45)
    size = size * (1 if count <= SVG_UP_TO else np.where(phase.scored, 1.3, 1))
    traces.append(
        points(scene.xy[~phase.seen], FAINT if count <= SVG_UP_TO else GRID, size[~phase.seen] + 4, among=count)
    )
    drawing = network(
        scene,
        colour,
        size=size,
        selected=first + selected,
        tips=tips,
        edge_colour=None,
        captions=False,
        highlight=False,
        under=traces,
    )
    for trace in drawing["data"]:
        if trace.get("meta", {}).get("nodes"):
            trace["meta"] = trace["meta"] | {"links": phase.messages.T.ravel()} | ({"send": send} if send else {})
        elif follow := trace.get("meta", {}).get("follow"):
            follow["nodes"] = follow["nodes"] - first
    return drawing
