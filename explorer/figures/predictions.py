"""The model's answers: on the graph, and among the embeddings."""

import numpy as np

from explorer.analysis.predictions import ROLE_NAMES, Predictions
from explorer.analysis.scene import Scene
from explorer.figures.network import SVG_UP_TO, frame, network, node_size, pickable, points, ring
from explorer.figures.theme import CLASSES, CLUSTERS, FAINT, INK, PAPER, Figure, Trace, colours
from explorer.graphs.graph import Labels, Role

CORNERS = np.array([[-1.0, -1.0], [1.0, 1.0]])


def sureness(probabilities: np.ndarray) -> np.ndarray:
    """Opacity: pale at a guess, full at certainty."""
    chance = 1 / max(probabilities.shape[1], 2)
    return 0.3 + 0.7 * np.sqrt(np.clip((probabilities.max(axis=1) - chance) / (1 - chance), 0, 1))


def predicted_nodes(scene: Scene, answers: Predictions, selected: int) -> Figure:
    """Colour is the predicted class. Training nodes are square, and a mistake wears a cross in its true colour."""
    nodes, count = scene.nodes, len(scene.nodes)
    predicted = answers.predicted[nodes]
    tips = {"predicted": predicted.text(), "sure, %": np.round(100 * answers.confidence[nodes])}
    opacity, marks = sureness(answers.probabilities[nodes]), []
    colour = colours(predicted.values, CLASSES if answers.truth else CLUSTERS)
    if answers.truth is not None:
        truth = answers.truth[nodes]
        tips |= {"true": truth.text(), "role": ROLE_NAMES[answers.roles[nodes]]}
        wrong = answers.wrong[nodes] & (answers.roles[nodes] != Role.UNUSED)
        marks = _mistakes(scene.xy[wrong], colours(truth.values)[wrong], count, np.ptp(scene.xy, axis=0))
    square = answers.roles[nodes] == Role.TRAIN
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
    dots = points(xy, colours(labels.values) if labels and labels.classes else FAINT, size, symbol=symbol, line=outline)
    traces = [pickable(dots, scene, {"true": labels.text()} if labels else None)]
    if (at := int(scene.local(selected))) >= 0:
        traces.append(ring(xy[[at]], size + 6))
    return frame(traces, CORNERS, "embeddings", 0.06)
