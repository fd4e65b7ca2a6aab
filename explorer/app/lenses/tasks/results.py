"""The Results tab: scores, the confusion matrix, and the mistakes on the graph."""

from typing import Any

import numpy as np

from explorer.analysis.predictions import Predictions, number_text, predictions, score_text
from explorer.analysis.scores.judgement import majority
from explorer.analysis.tasks import results
from explorer.app.lenses.playground.cards import answers_card, legend, scale, when
from explorer.app.lenses.playground.curves import loss_card
from explorer.app.lenses.playground.sentences import verdict
from explorer.app.lenses.score_card import score_strip
from explorer.app.lenses.stepping import counted
from explorer.app.lenses.tasks.events import PickCell
from explorer.app.lenses.tasks.items import LISTED, item_key, item_table, partner, role_choice, unscored
from explorer.app.lenses.tasks.splits import PHASES, stroke
from explorer.app.session.events import SetControls
from explorer.app.ui.board import Board, Card, Column, Row, html, message, table
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, SERVER
from explorer.experiment.metrics import MACRO_F1, METRIC_SPECS
from explorer.figures.predictions import label_colours, tip
from explorer.figures.tasks.results import confusion_figure, picked_nodes, picked_pairs, roc_figure, scatter_figure
from explorer.figures.theme import ACCENT, INK, WARM, palette
from explorer.graphs.graph import Role

MOST_CLASSES = 60  # of a confusion matrix


def metrics_card(context: PageContext) -> Card:
    metrics = context.view.metrics
    metric = METRIC_SPECS[context.view.task.metric or ""]
    splits = [split for split in ("train", "val", "test") if split in metrics]
    titles = {"": metric.title, "_f1": MACRO_F1.title, "_ap": "Average precision", "_loss": "Loss"}
    if metric is MACRO_F1:
        del titles["_f1"]

    def text(suffix: str, value: float) -> str:
        return f"{value:.3f}" if suffix == "_loss" and metric.of_classes else score_text(metric.name, value)

    rows = [
        [title, *(text(suffix, metrics[split + suffix]) for split in splits)]
        for suffix, title in titles.items()
        if splits[0] + suffix in metrics
    ]
    return Card("metrics", body=table([html("<h3>Epoch {}</h3>", context.epoch), *splits], rows), grow=0)


def _cell(context: PageContext, answers: Predictions) -> int | None:
    text = context.controls.get("cell", "")
    count = len(answers.predicted.classes)
    return int(text) if text.isdecimal() and len(text) < 10 and int(text) < count**2 else None


def chart_cards(context: PageContext, role: Role, cell: int | None) -> list[Card]:
    answers = predictions(context.view)
    truth = answers.truth
    assert truth is not None
    if not truth.classes:
        items = np.flatnonzero(answers.roles == role)
        known = truth.values[truth.known]
        span = float(known.min()), float(max(known.max(), known.min() + 1e-6))
        figure = scatter_figure(truth.values[items], answers.predicted.values[items], items, span, item_key(context))
        note = f"Always guessing the mean gives RMSE {number_text(majority(context.view.task, role).score)}"
        return [Card("scatter", "Predicted against true", figure, footer=note, grow=1.4), loss_card(context, 1)]
    key = context.on("pick cell", PickCell())
    matrix: Any = message(f"{len(truth.classes):,} classes are too many to draw.")
    if len(truth.classes) <= MOST_CLASSES:
        matrix = confusion_figure(results.confusion(answers, role), truth.classes, key, cell)
    curves = results.roc_curves(answers, role)
    roc: Any = (
        roc_figure(curves, truth.classes, palette(len(truth.classes)))
        if curves
        else message("This part holds one class only.")
    )
    title, area = ("ROC curves", "mean area") if len(curves) > 1 else ("ROC curve", "area")
    note = f"{area} {np.mean([curve.area for curve in curves]):.2f}" if curves else ""
    hint = "cut at 50%; click a cell" if context.experiment.task_spec.draws_non_edges else "click a cell"
    return [
        Card("confusion", "Confusion", matrix, hint, grow=1.1),
        Card("roc", title, roc, note),
    ]


def graph_card(context: PageContext, picked: np.ndarray, title: str) -> Card:
    """The picked items on the graph, in their true colours."""
    view = context.view
    scene = context.scene
    if context.experiment.level == "graph":
        return answers_card(context)
    answers = predictions(view)
    here = results.placed(view, scene)
    assert answers.truth is not None
    note = "in their true colours"
    key = legend(answers.truth, scale(context))
    if context.experiment.level == "node":
        truth = answers.truth[here.items]
        tips = {"true": tip(truth), "predicted": tip(answers.predicted[here.items])}
        figure = picked_nodes(scene, label_colours(truth, scale(context)), picked[here.items], context.node, tips)
    else:
        here = here[picked[here.items]]
        colour = label_colours(answers.truth[here.items], scale(context))
        real = here.items < context.source.num_edges
        if context.experiment.task_spec.draws_non_edges:
            note = ""
            colour = np.where(real, ACCENT, WARM)
            key = stroke(ACCENT, "edge", width=3) + stroke(WARM, "non-edge", "dotted")
        other = partner(context)
        marked = (scene.local(np.array([context.node, -1 if other is None else other])) == here.at.T).all(axis=1)
        if marked.any():
            key += stroke(INK, "chosen pair", width=3)
        figure = picked_pairs(scene, here.at, colour, real, context.node, here.at[:, marked])
    has_pair = context.experiment.level == "edge" and partner(context) is not None
    if context.source.num_graphs > 1:
        note = f"graph {context.member} holds {picked[here.items].sum():,}; click a row"
    return Card("picked", title, figure, note, key + scene.note, grow=1.6, picker=SERVER if has_pair else None)


def board(context: PageContext) -> Board:
    if (choice := role_choice(context, "part", Role.TEST)) is None:
        return unscored(context)
    view = context.view
    role = choice.value
    toolbar: list[Any] = [choice]
    answers = predictions(view)
    truth = answers.truth
    cell = _cell(context, answers)
    part = answers.roles == role
    assert truth is not None
    headline = html("{}, the model {}.", when(context), verdict(view, role, PHASES[role].lower()))
    if cell is not None:
        true, said = divmod(cell, len(truth.classes))
        items = results.worst(answers, part & (truth.values == true) & (answers.predicted.values == said))
        title = f"{truth.classes[true]}, called {truth.classes[said]}: {len(items):,}"
        list_title = "In this cell"
        toolbar.append(context.button("clear cell", "Show all mistakes", SetControls({"cell": None})))
    elif truth.classes:
        items = results.worst(answers, part & answers.wrong)
        title = counted(len(items), "mistake")
        list_title = "Worst mistakes"
        if len(items) and not context.experiment.task_spec.draws_non_edges:
            cells, counts = np.unique(
                np.stack([truth.values[items], answers.predicted.values[items]]), axis=1, return_counts=True
            )
            true, said = cells[:, counts.argmax()]
            text = " Most often it mistakes <b>{}</b> for <b>{}</b>." if counts.max() > 1 else ""
            headline += html(text, truth.classes[true], truth.classes[said])
    else:
        items = results.worst(answers, part)[: max(LISTED, part.sum() // 10)]
        title = f"The {len(items):,} largest errors"
        list_title = "Worst mistakes"
    picked = np.zeros(len(part), dtype=bool)
    picked[items] = True
    body = item_table(context, items) if len(items) else message("There are none.")
    listed = Card("mistakes", list_title, body, "click to find one" if len(items) else "")
    cards: list[Card | Column] = [
        Column(chart_cards(context, role, cell), merged=True),
        graph_card(context, picked, title),
        Column([metrics_card(context), listed], 1.1),
    ]
    return Board(headline, [Row(cards, 0.95), Row(score_strip(context), 0)], toolbar, picker=RINGS)
