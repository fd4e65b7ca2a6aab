"""Mistakes: which items are wrong, what kind they are, and what the edges did for them."""

from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.explain import mistakes
from explorer.analysis.explain.mistakes import Breakdown
from explorer.analysis.predictions import Predictions, number_text, predictions
from explorer.analysis.tasks.results import confusion, placed
from explorer.app.lenses.edgeless import edgeless
from explorer.app.lenses.explain.subject import explain_event, item_name, items_noun
from explorer.app.lenses.score_card import score_card
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.errors import Refusal
from explorer.figures.explain.charts import breakdown_bars, residuals
from explorer.figures.network import SVG_UP_TO, network, node_size, points
from explorer.figures.predictions import backdrop, label_colours, span_of, strokes
from explorer.figures.theme import FAINT, PAPER, palette
from explorer.graphs.graph import Role

SHOW = "explain.show"  # "wrong", "helped", "hurt", or a cell of the confusion matrix as "true.predicted"
ROLES = {Role.TEST: "test", Role.VAL: "validation", Role.TRAIN: "training"}
MOST_LISTED = 30
MOST_CLASSES = 10  # in the matrix
MOST_DOTS = 2_000
FEWEST_TO_COMPARE = 10  # items in a group, for the headline to name it


def board(context: PageContext) -> Board:
    view = context.view
    answers = predictions(view)
    roles = {name: role for role, name in ROLES.items() if answers.truth and len(mistakes.scored_items(answers, role))}
    if not roles:
        raise Refusal("This task has no labels to score, so no prediction can be called a mistake.")
    role = context.choice("explain.role", "", list(roles), "Which part of the split to look at")
    items = mistakes.scored_items(answers, roles[role.value])
    sets = {"wrong": mistakes.worst_first(answers, items)}
    if (plain := edgeless(context)) is not None:
        sets["helped"], sets["hurt"] = mistakes.helped_and_hurt(answers, plain, items)
    key, title, chosen = _selection(context, answers, items, sets)
    if answers.predicted.classes:
        first = _confusion(answers, roles[role.value], key)
    else:
        first = _residuals(context, answers, items)
    left = Column([first, _edges_effect(context, sets, key, bool(answers.predicted.classes))], 1.35, merged=True)
    top: list[Card | Column] = [left, _graph(context, answers, chosen), _list(context, answers, chosen, title, key)]
    groups = mistakes.breakdowns(view.task, answers, items)
    is_number = not answers.predicted.classes
    score = "RMSE" if is_number else "Right"
    charts = [Card(f"by-{each.key}", f"{score}, by {each.title}", breakdown_bars(each, is_number)) for each in groups]
    headline = _headline(context, answers, items, role.value, groups)
    middle = [Row(charts, 0.34)] if charts else []
    return Board(headline, [Row(top, 0.66), *middle, Row([score_card(context)], 0)], [role], picker=RINGS)


def _selection(
    context: PageContext, answers: Predictions, items: np.ndarray, sets: dict[str, np.ndarray]
) -> tuple[str, str, np.ndarray]:
    """The control's value, a title, and the items that it selects."""
    key, classes = context.controls.get(SHOW, ""), answers.predicted.classes
    if key in sets and key != "wrong":
        return key, f"The edges {key} these", sets[key]
    cell = [int(part) for part in key.split(".") if part.isdecimal() and len(part) < 9]
    if len(cell) == 2 and max(cell) < len(classes) and answers.truth is not None:
        inside = (answers.truth.values[items] == cell[0]) & (answers.predicted.values[items] == cell[1])
        return key, f"{classes[cell[0]]}, called {classes[cell[1]]}", mistakes.surest_first(answers, items[inside])
    if classes:
        return "wrong", "Most confident errors", sets["wrong"]
    return "wrong", "Largest errors", sets["wrong"][:MOST_LISTED]


def _headline(
    context: PageContext, answers: Predictions, items: np.ndarray, role: str, groups: list[Breakdown]
) -> Markup:
    which = f"{len(items):,} {role} {items_noun(context.view)}"
    if not answers.predicted.classes:
        rmse, worst = np.sqrt(answers.losses[items].mean()), items[answers.losses[items].argmax()]
        template = "On {} the RMSE is <b>{}</b>. The largest error is <b>{}</b>, for {}."
        largest = number_text(np.sqrt(answers.losses[worst]))
        return html(template, which, number_text(rmse), largest, item_name(context.view, int(worst)))
    if not (wrong := int(answers.wrong[items].sum())):
        return html("<b>None</b> of the {} is wrong.", which)
    sentence = html("<b>{:,}</b> of {} {} wrong.", wrong, which, "is" if wrong == 1 else "are")
    gaps = []
    for each in groups:
        if len(large := np.flatnonzero(each.counts >= FEWEST_TO_COMPARE)):
            low, high = large[each.scores[large].argmin()], large[each.scores[large].argmax()]
            gaps.append((each.scores[high] - each.scores[low], each, low, high))
    if not gaps or (widest := max(gaps, key=lambda gap: gap[0]))[0] < 0.1:
        return sentence
    _, each, low, high = widest
    template = "{} The widest gap is by <b>{}</b>: <b>{:.0%}</b> are right at {}, and <b>{:.0%}</b> at {}."
    return html(template, sentence, each.title, each.scores[low], each.names[low], each.scores[high], each.names[high])


def _confusion(answers: Predictions, role: Role, key: str) -> Card:
    counts, classes = confusion(answers, role), answers.predicted.classes
    errors = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:MOST_CLASSES])
    colours = palette(len(classes))
    most_wrong = max((counts - np.diag(counts.diagonal())).max(), 1)

    def name(k: int, side: str) -> Markup:
        text = classes[k] if side == "true" or len(shown) <= 4 else ""
        template = '<span class="key {}" title="{}"><i style="background:{}"></i>{}</span>'
        return html(template, side, classes[k], colours[k], text)

    def cell(true: int, said: int) -> Markup:
        count, value = counts[true, said], f"{true}.{said}"
        share = count / max(counts[true].sum(), 1) if true == said else count / most_wrong
        return html(
            '<button data-send="{}" data-value="{}" aria-pressed="{}" title="{}, called {}" '
            'style="background:color-mix(in srgb, var({}) {:.0%}, transparent)"{}>{:,}</button>',
            *(SHOW, "wrong" if value == key else value, str(value == key).lower(), classes[true], classes[said]),
            *("--accent" if true == said else "--warm", 0.08 + 0.42 * share if count else 0),
            *("" if count else " disabled", count),
        )

    cells = [Markup("<span></span>"), *(name(k, "predicted") for k in shown)]
    for true in shown:
        cells += [name(true, "true"), *(cell(true, said) for said in shown)]
    grid = html('<div class="explain-matrix" style="--classes:{}">{}</div>', len(shown), joined(cells))
    some = f" · the {len(shown)} most confused" if len(shown) < len(classes) else ""
    return Card("confusion", "Confusion", grid, f"rows true, columns predicted{some}")


def _residuals(context: PageContext, answers: Predictions, items: np.ndarray) -> Card:
    assert answers.truth is not None
    drawn = items[:: 1 + len(items) // MOST_DOTS]
    names = [item_name(context.view, item) for item in drawn.tolist()]
    note = f"{len(drawn):,} of {len(items):,}" if len(drawn) < len(items) else ""
    return Card(
        "residuals", "Residuals", residuals(answers.truth.values[drawn], answers.predicted.values[drawn], names), note
    )


def _edges_effect(context: PageContext, sets: dict[str, np.ndarray], key: str, of_classes: bool) -> Card:
    if "helped" not in sets:
        why = "The model without edges is training…" if context.waiting else "No model without edges to compare with."
        return Card("edges-effect", footer=why, grow=0)
    helps = {
        "helped": "Right with edges, and wrong without" if of_classes else "Nearer the truth with edges",
        "hurt": "Wrong with edges, and right without" if of_classes else "Nearer the truth without edges",
    }
    template = '<button data-send="{}" data-value="{}" aria-pressed="{}" title="{}">{} <b>{:,}</b></button>'
    buttons = joined(
        html(template, SHOW, "wrong" if name == key else name, str(name == key).lower(), help, name, len(sets[name]))
        for name, help in helps.items()
    )
    body = html('<span class="control"><span>The edges</span><span class="segments">{}</span></span>', buttons)
    return Card("edges-effect", footer=body, grow=0)


def _graph(context: PageContext, answers: Predictions, chosen: np.ndarray) -> Card:
    """The chosen items in the colour of their prediction, on the graph that is shown."""
    assert answers.truth is not None
    view, scene = context.view, context.scene
    here = placed(view, scene)
    if view.experiment.level != "graph":
        here = here[np.isin(here.items, chosen)]
    colour: Any = label_colours(answers.predicted[here.items], span_of(answers.truth))
    if view.experiment.level == "graph":
        return Card("where", item_name(view, context.member), network(scene, colour), "colour: predicted", grow=1.1)
    if view.experiment.level == "edge":
        figure = backdrop(scene, context.node, strokes(scene, here.at, colour, 3))
    elif len(scene.nodes) <= SVG_UP_TO:
        each = np.full(len(scene.nodes), FAINT, dtype=object)
        each[here.at] = colour
        figure = network(scene, each, selected=context.node, highlight=False)
    else:
        size = 1.2 * node_size(len(scene.nodes)) + 3
        dots = points(scene.xy[here.at], colour, size, among=len(scene.nodes), line={"color": PAPER, "width": 1})
        figure = backdrop(scene, context.node, [], [dots])
    title = "Where they are" if context.source.num_graphs == 1 else f"Those in graph {context.member}"
    return Card("where", title, figure, scene.note or "colour: predicted", grow=1.1)


def _list(context: PageContext, answers: Predictions, chosen: np.ndarray, title: str, key: str) -> Card:
    assert answers.truth is not None
    back = html('<button class="link" data-send="{}" data-value="wrong">all errors</button>', SHOW)
    note = joined([html("<span>{:,}</span>", len(chosen)), "" if key == "wrong" else back])
    if not len(chosen):
        return Card("items", title, message("There are none."), note, grow=1.2)
    view, classes, rows = context.view, answers.predicted.classes, []
    for item in chosen[:MOST_LISTED].tolist():
        true, said = answers.truth.values[item], answers.predicted.values[item]
        cells = (classes[true], classes[said]) if classes else (number_text(true), number_text(said))
        last = f"{answers.confidence[item]:.0%}" if classes else number_text(abs(said - true))
        event = explain_event(view, item)
        node = html(' data-node="{}"', event.node) if event.member == context.member and event.node is not None else ""
        send = context.on(f"explain item {item}", event)
        template = '<tr data-send="{}" tabindex="0" role="button"{}>{}</tr>'
        cell = '<td title="{0}">{0}</td>'
        rows.append(
            html(template, send, node, joined(html(cell, each) for each in (item_name(view, item), *cells, last)))
        )
    head = joined(html("<th>{}</th>", each) for each in ("", "True", "Predicted", "Sure" if classes else "Off by"))
    body = html(
        '<table class="picks explain-list"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', head, joined(rows)
    )
    return Card("items", title, body, note, "Click a row to see why.", grow=1.2)
