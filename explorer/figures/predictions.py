"""The model's answers: on the graph, and among the embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.analysis.predictions import ROLE_NAMES, Predictions, predictions
from explorer.analysis.scene import Scene
from explorer.analysis.tasks.results import beaten, placed
from explorer.analysis.view import ModelView
from explorer.figures.network import (
    SVG_UP_TO,
    arrows,
    frame,
    lines,
    network,
    node_size,
    pickable,
    points,
    selection,
)
from explorer.figures.theme import ACCENT, CLASSES, CLUSTERS, FAINT, INK, MUTED, PAPER, WARM, Figure, Trace, colours
from explorer.graphs.graph import Labels, Role

CORNERS = np.array([[-1.0, -1.0], [1.0, 1.0]])
RAMP = (
    "#46499c",
    "#3a62a4",
    "#2f7ba0",
    "#269298",
    "#25a788",
    "#48b972",
    "#7cc654",
    "#b5cb38",
    "#e8c525",
)  # low to high
RANKS = {"beats 90% of non-edges": ACCENT, "beats half": MUTED, "fewer": WARM}
Span = tuple[float, float]


def span_of(labels: Labels | None) -> Span:
    """The ends of a number's colour scale. They come from the truth, so they hold still."""
    if labels is None or labels.classes or not labels.known.any():
        return 0, 1
    low, high = np.quantile(labels.values[labels.known], [0.02, 0.98]).tolist()
    return low, high if high > low else low + 1


def label_colours(labels: Labels, span: Span | None = None) -> np.ndarray:
    """A colour for each class or number."""
    if labels.classes:
        return colours(labels.values)
    low, high = span or span_of(labels)
    step = np.clip((np.nan_to_num(labels.values) - low) / (high - low), 0, 1) * (len(RAMP) - 1)
    return np.array([*RAMP, FAINT], dtype=object)[np.where(labels.known, step.round().astype(int), -1)]


def tip(labels: Labels) -> np.ndarray:
    return labels.text() if labels.classes else labels.values


def strokes(scene: Scene, ends: np.ndarray, colour: Any, width: float, dash: str = "solid") -> list[Trace]:
    """Lines for [2, P] pairs of drawn nodes, with one colour or one each. They are thinner where there are many."""
    each = np.broadcast_to(np.asarray(colour, dtype=object), ends.shape[1])
    width *= float(np.clip((40 / max(ends.shape[1], 1)) ** 0.25, 0.45, 1))
    parts = {str(one): ends[:, each == one] for one in dict.fromkeys(each)}
    if scene.graph.directed and dash == "solid":
        return [arrows(scene.xy, part, one, width, node_size(len(scene.nodes)) / 2) for one, part in parts.items()]
    return [lines(scene.xy, part, one, width, dash) for one, part in parts.items()]


def backdrop(scene: Scene, selected: int | None, traces: Sequence[Trace], marks: Sequence[Trace] = ()) -> Figure:
    """Plain nodes and faint edges, for a figure that is about some of the pairs."""
    count = len(scene.nodes)
    if count <= SVG_UP_TO:
        return network(scene, FAINT, selected=selected, highlight=False, under=traces, over=marks)
    return network(
        scene, FAINT, size=0.6 * node_size(count), selected=selected, highlight=False, over=[*traces, *marks]
    )


def answers_figure(view: ModelView, scene: Scene, selected: int | None, span: Span | None = None) -> Figure:
    """What the model says about the scene, whatever the task."""
    answers = predictions(view)
    here = placed(view, scene)
    span = span or span_of(answers.truth)
    if view.experiment.level != "edge":
        drawn = answers[here.items]
        if view.experiment.level == "graph":
            drawn = Predictions(drawn.predicted, drawn.scores, drawn.truth, np.zeros_like(drawn.roles))
        return _nodes(scene, drawn, selected, span)
    assert answers.truth is not None
    here = here[answers.roles[here.items] == answers.roles.max()]
    drawn = answers[here.items]
    if view.experiment.task_spec.draws_non_edges:
        links = here[answers.truth.values[here.items] == 1]
        rank = np.digitize(beaten(answers, links.items), [0.9, 0.5])
        return backdrop(scene, selected, strokes(scene, links.at, np.array([*RANKS.values()], dtype=object)[rank], 3))
    wrong = drawn.wrong
    marks = []
    if wrong.any():
        middle = scene.xy[here.at[:, wrong]].mean(axis=0)
        colour = colours(answers.truth.values[here.items][wrong])
        marks = _mistakes(middle, colour, 40 if len(middle) <= 60 else len(scene.nodes), np.zeros(2))
    return backdrop(scene, selected, strokes(scene, here.at, label_colours(drawn.predicted, span), 2.6), marks)


def sureness(probabilities: np.ndarray) -> np.ndarray:
    """Opacity: pale at a guess, full at certainty."""
    chance = 1 / max(probabilities.shape[1], 2)
    return 0.3 + 0.7 * np.sqrt(np.clip((probabilities.max(axis=1) - chance) / (1 - chance), 0, 1))


def _nodes(scene: Scene, drawn: Predictions, selected: int | None, span: Span) -> Figure:
    """Colour is the predicted class. Training nodes are square, and a mistake wears a cross in its true colour."""
    tips = {"predicted": tip(drawn.predicted)}
    marks = []
    are_clusters = drawn.truth is None and drawn.predicted.classes
    colour = colours(drawn.predicted.values, CLUSTERS) if are_clusters else label_colours(drawn.predicted, span)
    opacity: Any = 1
    if drawn.predicted.classes:
        opacity = np.where(drawn.predicted.known, sureness(drawn.probabilities), 1)
        tips["sure, %"] = np.where(drawn.predicted.known, np.round(100 * drawn.confidence), np.nan)
    if drawn.truth is not None:
        tips |= {"true": tip(drawn.truth)} | ({"role": ROLE_NAMES[drawn.roles]} if drawn.roles.any() else {})
    if drawn.truth is not None and drawn.truth.classes:
        wrong = drawn.wrong & (drawn.roles != Role.UNUSED)
        true = colours(drawn.truth.values, CLASSES)[wrong]
        marks = _mistakes(scene.xy[wrong], true, len(scene.nodes), np.ptp(scene.xy, axis=0))
    square = drawn.roles == Role.TRAIN
    return network(scene, colour, opacity=opacity, square=square, selected=selected, tips=tips, over=marks)


def _mistakes(xy: np.ndarray, colour: np.ndarray, among: int, extent: np.ndarray) -> list[Trace]:
    size = node_size(among)
    if among > SVG_UP_TO:
        return [points(xy, colour, 1.15 * size, among=among, symbol="x-thin", line={"width": 1.3, "color": colour})]
    corner = xy + 0.42 * size * extent / (590, 390)
    return [
        points(corner, colour, 0.3 * size + 5, among=among, line={"color": PAPER, "width": 1}),
        points(corner, PAPER, 0.14 * size + 1.5, among=among, symbol="x-thin", line={"color": "#ffffff", "width": 1.5}),
    ]


def embedding_map(xy: np.ndarray, scene: Scene, labels: Labels | None, square: np.ndarray, selected: int) -> Figure:
    """The scene's nodes at their projected embeddings, in their true colours."""
    count = len(xy)
    size = float(np.clip(130 / np.sqrt(count), 7, 20))
    outline = {"color": np.where(square, INK, PAPER).astype(object), "width": 1 if count <= SVG_UP_TO else 0}
    symbol = np.where(square, "square", "circle").astype(object)
    dots = points(xy, label_colours(labels) if labels else MUTED, size, symbol=symbol, line=outline)
    traces = [pickable(dots, scene, {"true": tip(labels)} if labels else None)]
    return frame([*traces, *selection(scene, selected, size + 6, xy)], CORNERS, "embeddings", 0.06)
