"""The Playground's own cards: the answers on the graph and the embedding map, with the words that pages share."""

import numpy as np

from explorer.analysis.predictions import number_text, predictions
from explorer.analysis.projection import anchors, project
from explorer.analysis.tasks.results import placed
from explorer.analysis.view import ModelView
from explorer.app.ui.board import Card, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.figures.predictions import RAMP, RANKS, Span, answers_figure, embedding_map, span_of
from explorer.figures.theme import CLASSES, CLUSTERS, palette
from explorer.graphs.graph import Labels, Role
from explorer.graphs.splits.targets import targets

LEGEND_UP_TO = 10
PLURALS = {"person": "people", "entity": "entities"}


def when(context: PageContext) -> str:
    """The opening of a sentence about the weights that are shown."""
    return f"At epoch {context.epoch}" if context.epoch or context.own_run else "Untrained"


def things(view: ModelView, count: int = 2) -> str:
    """What the task is about: "members", "edges", "graphs"."""
    noun = view.graph.noun if view.experiment.level == "node" else view.experiment.level
    return noun if count == 1 else PLURALS.get(noun, f"{noun}s")


def scale(context: PageContext) -> Span:
    """A number's colour scale, which is that of the graph trained on."""
    labels = targets(context.run.graph, context.experiment)
    return span_of(labels or predictions(context.view).predicted)


def legend(labels: Labels, span: Span = (0, 1), colours: tuple[str, ...] = CLASSES) -> str:
    if not labels.classes:
        template = '<span>{} {} <i class="ramp" style="background:linear-gradient(90deg,{})"></i> {}</span>'
        return html(template, f"{labels.name}:", number_text(span[0]), ",".join(RAMP), number_text(span[1]))
    shown = labels.classes[:LEGEND_UP_TO]
    more = [f"and {len(labels.classes) - len(shown)} more"] if len(labels.classes) > len(shown) else []
    return joined([*map(swatch, palette(len(shown), colours), shown), *more])


def keys(*texts: str) -> str:
    return joined(html("<span>{}</span>", text) for text in texts)


def label_text(labels: Labels, item: int) -> str:
    if not labels[[item]].known[0]:
        return "unlabelled"
    return labels.classes[labels.values[item]] if labels.classes else number_text(labels.values[item])


def answers_legend(context: PageContext, view: ModelView) -> str:
    predicted = predictions(view).predicted
    if view.experiment.task_spec.draws_non_edges:
        return joined(map(swatch, RANKS.values(), RANKS))
    if view.task.labels is None and predicted.classes:
        return legend(predicted, colours=CLUSTERS)
    return legend(predicted, scale(context))


def answers_card(context: PageContext) -> Card:
    title, notes = _title_and_notes(context)
    figure = answers_figure(context.view, context.scene, context.node, scale(context))
    footer = answers_legend(context, context.view) + context.scene.note
    return Card("answers", title, figure, keys(*notes), footer, grow=1.6)


def _title_and_notes(context: PageContext) -> tuple[str, list[str]]:
    answers = predictions(context.view)
    has_classes = bool(answers.predicted.classes)
    level = context.experiment.level
    if answers.truth is None:
        if not context.own_run:
            return "Clusters", ["paler: less sure"]
        return "Output", ["colour: which of its outputs is largest" if has_classes else "colour: its output"]
    if context.experiment.task_spec.draws_non_edges:
        return "Held-out edges", ["colour: how its score ranks", "faint: edges that carry messages"]
    if level == "graph":
        sure = f", {answers.confidence[context.member]:.0%} sure" if has_classes else ""
        said, true = (label_text(labels, context.member) for labels in (answers.predicted, answers.truth))
        return f"Graph {context.member}", [html("Predicted <b>{}</b>{}; it is {}", said, sure, true)]
    wrong = "× wrong, in its true colour"
    if level == "edge" and has_classes:
        return "Predictions", ["colour: a held-out edge's predicted class", wrong]
    if level == "edge":
        return "Predictions", ["colour: a held-out edge's predicted number"]
    if has_classes:
        return "Predictions", ["colour: predicted class", "paler: less sure", "■ training node", wrong]
    return "Predictions", ["colour: predicted number", "■ training node"]


def embeddings_card(context: PageContext) -> Card:
    view = context.view
    scene = context.scene
    labels = scene.graph.node_labels
    square = np.zeros(len(scene.nodes), dtype=bool)
    if view.experiment.level == "node" and view.task.labels:
        drawn = predictions(view)[placed(view, scene).items]
        labels = drawn.truth
        square = drawn.roles == Role.TRAIN
    if context.own_run and scene.graph.node_types:  # each of its layers may hold one type of node only
        h = view.node_outputs
        name = "output"
    else:
        h = view.embedding(view.info.depth)
        name = f"layer {view.info.depth}"
    xy = project(h[scene.nodes], anchors(scene.xy, labels))
    note = f"{name}, PCA"
    if labels:
        note += ", true classes" if labels.classes else ", true values"
    return Card("embeddings", "Embeddings", embedding_map(xy, scene, labels, square, context.node), note, grow=1.2)
