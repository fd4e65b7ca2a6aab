"""The Results tab, and lists of items that click through to the graph."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from explorer.analysis.predictions import METRICS, Predictions, number_text, predictions, score_text
from explorer.analysis.tasks import results
from explorer.app.pages.playground.cards import (
    answers_card,
    label_text,
    legend,
    loss_card,
    scale,
    things,
    verdict,
    when,
)
from explorer.app.pages.tasks.splits import PHASES, stroke
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, table
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.figures.predictions import label_colours, tip
from explorer.figures.tasks.results import confusion_figure, picked_nodes, picked_pairs, roc_figure, scatter_figure
from explorer.figures.theme import ACCENT, INK, WARM, palette
from explorer.graphs.graph import Role

LISTED = 20
MOST_CLASSES = 60  # of a confusion matrix


def role_choice(context: PageContext, key: str, default: Role) -> Control[Role] | None:
    """Which split to look at, or None where nothing is scored."""
    answers = predictions(context.view)
    present = {role.name.lower(): title for role, title in PHASES.items() if answers.count(role)}
    if not present:
        return None
    chosen = default.name.lower() if answers.count(default) else list(present)[-1]
    control = context.choice(key, "", present, "Which part of the split to look at", chosen)
    return Control(Role[control.value.upper()], control.markup)


def unscored(context: PageContext) -> Board:
    text = f"{context.source.name} has no labels that the model knows, so there are predictions but no score."
    return Board(text, [Row([answers_card(context)])])


def partner(context: PageContext) -> int | None:
    """The second node of the selected pair."""
    text = context.visit.controls.get("partner", "")
    return int(text) if text.isdecimal() and len(text) < 10 and int(text) < context.original.num_nodes else None


def item_key(context: PageContext) -> str:
    """The control that takes the visitor to an item: its graph, its node or its pair."""
    view, visit = context.view, context.visit

    def show(text: str) -> None:
        if 0 <= int(text) < len(view.task.roles):
            member, nodes = results.whereabouts(view, int(text))
            visit.show_member(member)
            visit.node = nodes[0] if nodes else None
            visit.controls |= {"partner": str(nodes[1])} if len(nodes) == 2 else {}

    return context.on("show item", show)


def pair_name(context: PageContext, u: int, v: int, kind: int | None = None, first: int = 0) -> str:
    graph = context.source
    names = graph.ids if graph.num_graphs > 1 else graph.captions
    relations = context.view.task.original.relations
    between = "→" if graph.directed else "–"
    if kind is not None and relations and context.view.task.width > 1:
        between = html("<small>{}</small>", relations.classes[kind])
    return html("{} {} {}", names[first + u], between, names[first + v])


def item_name(context: PageContext, item: int) -> str:
    task: Any = context.view.task
    if context.experiment.level == "edge":
        u, v = task.pairs[:, item]
        return pair_name(context, u, v, None if task.kinds is None else task.kinds[item])
    if context.experiment.level == "graph":
        return f"Graph {item}"
    member, (node,) = results.whereabouts(context.view, item)
    name = task.graph.captions[item]
    return f"{task.graph.ids[item]} in graph {member}" if context.source.num_graphs > 1 else name


def is_shown(context: PageContext, item: int) -> bool:
    member, nodes = results.whereabouts(context.view, item)
    return member == context.member and nodes == [context.node, partner(context)][: len(nodes)]


def clickable(head: Sequence[str], rows: Iterable[tuple[object, bool, Sequence[Any]]], key: str) -> str:
    """A table whose rows are (what a click sends, whether it is the chosen one, cells)."""
    template = '<tr data-send="{}" data-value="{}" tabindex="0" role="button" class="{}">{}</tr>'
    body = (
        html(template, key, value, "chosen" * chosen, joined(html("<td>{}</td>", cell) for cell in cells))
        for value, chosen, cells in rows
    )
    titles = joined(html("<th>{}</th>", title) for title in head)
    return html('<table class="picks"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', titles, joined(body))


def item_table(context: PageContext, items: np.ndarray, total: float | None = None) -> str:
    """The first of these items with their answers, or given the `total` loss, their shares of it."""
    answers, links = predictions(context.view), context.experiment.task == "link"
    truth = answers.truth
    assert truth is not None

    def cells(item: int) -> list[str]:
        true = ("non\N{NON-BREAKING HYPHEN}edge", "edge")[truth.values[item]] if links else label_text(truth, item)
        said = f"{answers.probabilities[item, 1]:.1%}" if links else label_text(answers.predicted, item)
        if truth.classes and not links:
            said = html("{} <small>{:.0%}</small>", said, answers.confidence[item])
        return [item_name(context, item), true, said, *([f"{answers.losses[item] / total:.1%}"] if total else [])]

    head = ["Pair" if links else things(context.view, 1).capitalize(), "true", "link" if links else "predicted"]
    rows = ((item, is_shown(context, item), cells(item)) for item in items[:LISTED].tolist())
    return clickable(head + ["share"] * bool(total), rows, item_key(context))


def metrics_card(context: PageContext) -> Card:
    metrics, metric = context.view.metrics, context.view.task.metric or ""
    splits = [split for split in ("train", "val", "test") if split in metrics]
    titles = {"": METRICS[metric], "_f1": "Macro-F1", "_ap": "Average precision", "_loss": "Loss"}
    rows = [
        [
            title,
            *(
                f"{v:.3f}" if suffix == "_loss" and metric != "rmse" else score_text(metric, v)
                for v in (metrics[s + suffix] for s in splits)
            ),
        ]
        for suffix, title in titles.items()
        if splits[0] + suffix in metrics
    ]
    return Card("metrics", body=table([html("<h3>Epoch {}</h3>", context.epoch), *splits], rows), grow=0)


def _cell(context: PageContext, answers: Predictions) -> int | None:
    text, count = context.visit.controls.get("cell", ""), len(answers.predicted.classes)
    return int(text) if text.isdecimal() and len(text) < 10 and int(text) < count**2 else None


def chart_cards(context: PageContext, role: Role, cell: int | None) -> list[Card]:
    answers, controls = predictions(context.view), context.visit.controls
    truth = answers.truth
    assert truth is not None
    if not truth.classes:
        items, known = np.flatnonzero(answers.roles == role), truth.values[truth.known]
        span = float(known.min()), float(max(known.max(), known.min() + 1e-6))
        figure = scatter_figure(truth.values[items], answers.predicted.values[items], items, span, item_key(context))
        note = f"Always guessing the mean gives RMSE {number_text(results.error_of_the_mean(answers, role))}"
        return [Card("scatter", "Predicted against true", figure, footer=note, grow=1.4), loss_card(context, 1)]
    key = context.on("pick cell", lambda text: controls.update(cell="" if text == controls.get("cell") else text))
    matrix: Any = message(f"{len(truth.classes):,} classes are too many to draw.")
    if len(truth.classes) <= MOST_CLASSES:
        matrix = confusion_figure(results.confusion(answers, role), truth.classes, key, cell)
    curves = results.roc_curves(answers, role)
    roc: Any = (
        roc_figure(curves, truth.classes, palette(len(truth.classes)))
        if curves
        else message("This part holds one class only.")
    )
    note = f"{'mean ' * (len(curves) > 1)}area {np.mean([curve.area for curve in curves]):.2f}" if curves else ""
    hint = "cut at 50%; click a cell" if context.experiment.task == "link" else "click a cell"
    return [
        Card("confusion", "Confusion", matrix, hint, grow=1.1),
        Card("roc", "ROC curve" + "s" * (len(curves) > 1), roc, note),
    ]


def graph_card(context: PageContext, picked: np.ndarray, title: str) -> Card:
    """The picked items on the graph, in their true colours."""
    view, scene = context.view, context.scene
    if context.experiment.level == "graph":
        return answers_card(context)
    answers, here = predictions(view), results.placed(view, scene)
    assert answers.truth is not None
    note, key = "in their true colours", legend(answers.truth, scale(context))
    if context.experiment.level == "node":
        truth = answers.truth[here.items]
        tips = {"true": tip(truth), "predicted": tip(answers.predicted[here.items])}
        figure = picked_nodes(scene, label_colours(truth, scale(context)), picked[here.items], context.node, tips)
    else:
        here = here[picked[here.items]]
        colour, real = label_colours(answers.truth[here.items], scale(context)), here.items < context.source.num_edges
        if context.experiment.task == "link":
            note, colour = "", np.where(real, ACCENT, WARM)
            key = stroke(ACCENT, "edge", width=3) + stroke(WARM, "non-edge", "dotted")
        other = partner(context)
        marked = (scene.local(np.array([context.node, -1 if other is None else other])) == here.at.T).all(axis=1)
        key += stroke(INK, "chosen pair", width=3) * bool(marked.any())
        figure = picked_pairs(scene, here.at, colour, real, context.node, here.at[:, marked])
    if context.source.num_graphs > 1:
        note = f"graph {context.member} holds {picked[here.items].sum():,}; click a row"
    return Card("picked", title, figure, note, key + scene.note, grow=1.6)


def board(context: PageContext) -> Board:
    if (choice := role_choice(context, "part", Role.TEST)) is None:
        return unscored(context)
    view, role = context.view, choice.value
    toolbar: list[Any] = [choice]
    answers = predictions(view)
    truth, cell, part = answers.truth, _cell(context, answers), answers.roles == role
    assert truth is not None
    headline = html("{}, the model {}.", when(context), verdict(view, role, PHASES[role].lower()))
    if cell is not None:
        true, said = divmod(cell, len(truth.classes))
        items = results.worst(answers, part & (truth.values == true) & (answers.predicted.values == said))
        title, list_title = f"{truth.classes[true]}, called {truth.classes[said]}: {len(items):,}", "In this cell"
        toolbar.append(
            context.button("clear cell", "Show all mistakes", lambda: context.visit.controls.pop("cell", ""))
        )
    elif truth.classes:
        items = results.worst(answers, part & answers.wrong)
        title, list_title = f"{len(items):,} mistake{'s' * (len(items) != 1)}", "Worst mistakes"
        if len(items) and context.experiment.task != "link":
            cells, counts = np.unique(
                np.stack([truth.values[items], answers.predicted.values[items]]), axis=1, return_counts=True
            )
            true, said = cells[:, counts.argmax()]
            text = " Most often it mistakes <b>{}</b> for <b>{}</b>." if counts.max() > 1 else ""
            headline += html(text, truth.classes[true], truth.classes[said])
    else:
        items = results.worst(answers, part)[: max(LISTED, part.sum() // 10)]
        title, list_title = f"The {len(items):,} largest errors", "Worst mistakes"
    picked = np.zeros(len(part), dtype=bool)
    picked[items] = True
    body = item_table(context, items) if len(items) else message("There are none.")
    listed = Card("mistakes", list_title, body, "click to find one" * bool(len(items)))
    cards: list[Card | Column] = [
        Column(chart_cards(context, role, cell), merged=True),
        graph_card(context, picked, title),
        Column([metrics_card(context), listed], 1.1),
    ]
    return Board(headline, [Row(cards)], toolbar)
