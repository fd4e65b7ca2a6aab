"""Lists of the task's nodes, pairs or graphs that click through to the graph, and what the tabs share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from explorer.analysis.predictions import predictions
from explorer.analysis.tasks import results
from explorer.app.lenses.playground.cards import answers_card, label_text, things
from explorer.app.lenses.playground.sentences import no_score
from explorer.app.lenses.tasks.events import ShowItem
from explorer.app.lenses.tasks.splits import PHASES
from explorer.app.ui.board import Board, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.picker import RINGS, chosen_with
from explorer.graphs.graph import Role

LISTED = 20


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
    return Board(no_score(context), [Row([answers_card(context)])], picker=RINGS)


def partner(context: PageContext) -> int | None:
    """The second node of the selected pair."""
    text = context.controls.get("partner", "")
    return int(text) if text.isdecimal() and len(text) < 10 and int(text) < context.original.num_nodes else None


def item_key(context: PageContext) -> str:
    """The control that takes the visitor to an item: its graph, its node or its pair."""
    return context.on("show item", ShowItem(context.view.task))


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
    member, (node,) = results.whereabouts(context.view.task, item)
    name = task.graph.captions[item]
    return f"{task.graph.ids[item]} in graph {member}" if context.source.num_graphs > 1 else name


def _row_class(context: PageContext, item: int) -> str:
    member, nodes = results.whereabouts(context.view.task, item)
    is_here = member == context.member and nodes[1:] in ([], [partner(context)])
    return chosen_with(nodes[0], context.node) if is_here and nodes else row_class(is_here)


def row_class(is_chosen: bool) -> str:
    return html('class="{}"', "chosen" if is_chosen else "")


def clickable(head: Sequence[str], rows: Iterable[tuple[object, str, Sequence[Any]]], key: str) -> str:
    """A table whose rows are (what a click sends, its `row_class`, cells)."""
    template = '<tr data-send="{}" data-value="{}" tabindex="0" role="button" {}>{}</tr>'
    body = (
        html(template, key, value, chosen, joined(html("<td>{}</td>", cell) for cell in cells))
        for value, chosen, cells in rows
    )
    titles = joined(html("<th>{}</th>", title) for title in head)
    return html('<table class="picks"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', titles, joined(body))


def item_table(context: PageContext, items: np.ndarray, total: float | None = None) -> str:
    """The first of these items with their answers, or given the `total` loss, their shares of it."""
    answers = predictions(context.view)
    links = context.experiment.task_spec.draws_non_edges
    truth = answers.truth
    assert truth is not None

    def cells(item: int) -> list[str]:
        true = ("non\N{NON-BREAKING HYPHEN}edge", "edge")[truth.values[item]] if links else label_text(truth, item)
        said = f"{answers.probabilities[item, 1]:.1%}" if links else label_text(answers.predicted, item)
        if truth.classes and not links:
            said = html("{} <small>{:.0%}</small>", said, answers.confidence[item])
        return [item_name(context, item), true, said, *([f"{answers.losses[item] / total:.1%}"] if total else [])]

    head = ["Pair" if links else things(context.view, 1).capitalize(), "true", "link" if links else "predicted"]
    rows = ((item, _row_class(context, item), cells(item)) for item in items[:LISTED].tolist())
    return clickable([*head, "share"] if total else head, rows, item_key(context))
