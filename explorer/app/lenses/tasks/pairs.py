"""The Pairs tab: the score of any two nodes, and the links most likely to be missing."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from explorer.analysis.predictions import number_text, predictions
from explorer.analysis.tasks import pair_scores
from explorer.analysis.tasks.pair_scores import Suggestions
from explorer.app.lenses.playground.cards import answers_card, label_text, legend, scale, when
from explorer.app.lenses.tasks.events import ChoosePartner, ShowPair
from explorer.app.lenses.tasks.items import clickable, item_table, pair_name, partner, row_class
from explorer.app.lenses.tasks.splits import PHASES, stroke
from explorer.app.session.events import Tell
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import labelled
from explorer.app.ui.node_search import node_search
from explorer.app.ui.picker import RINGS
from explorer.experiment.task_specs import LINK
from explorer.figures.network import network, node_size, ring
from explorer.figures.predictions import label_colours, strokes, sureness, tip
from explorer.figures.theme import ACCENT, FAINT, INK, WARM
from explorer.graphs.graph import Labels, Role
from explorer.inspection.seam import Offer

SUGGESTED = 15
SECONDS_A_SCORE = 4e-8


def suggestions(context: PageContext, scope: str) -> Suggestions | None:
    if scope == "node":
        return pair_scores.missing_links(context.view, SUGGESTED, context.node)
    seconds = SECONDS_A_SCORE * pair_scores.search_size(context.view)
    return context.compute(pair_scores.missing_links, SUGGESTED, seconds=seconds).value


def partner_picker(context: PageContext, other: int) -> str:
    graph = context.original
    names = graph.ids if context.source.num_graphs > 1 else graph.captions
    field = node_search(context, "partner", "Second node", graph, other, ChoosePartner())
    return labelled(f"Pair {names[context.node]} with", "The first of the pair is the selected node.", field)


def status(context: PageContext, u: int, v: int) -> str:
    """What is true of the pair."""
    task = context.view.task
    if not len(edges := pair_scores.edges_between(context.view, u, v)):
        return "That is one node paired with itself, and it has no loop." if u == v else "No edge joins them."
    role = Role(task.roles[edges[0]])
    carries = task.split.messages[edges[0]]
    if role:
        kind = f"a {PHASES[role].lower()} edge"
    else:
        kind = "an edge that is not scored" if carries else "an edge that was cut"
    labels = task.original.relations if task.experiment.task_spec.draws_non_edges else task.labels
    known = f" ({', '.join(label_text(labels, edge) for edge in edges[:4])})" if labels else ""
    subject = "Its loop is" if u == v else "They share"
    return f"{subject} {kind}{known}, which {'carries' if carries else 'carries no'} messages."


def pair_card(context: PageContext, names: tuple[str, ...], values: np.ndarray, other: int) -> Card:
    first = int(context.source.starts[context.member])
    if names:
        template = (
            '<span>{}</span><span class="stack track"><i style="width:{:.1%};background:{}"></i></span><b>{:.1%}</b>'
        )
        rows = (html(template, names[k], values[k], ACCENT, values[k]) for k in np.argsort(-values, kind="stable")[:5])
        body = html('<div class="bars">{}</div>', joined(rows))
    else:
        body = html("<p>Predicted: <b>{}</b></p>", number_text(values[0]))
    return Card("pair", pair_name(context, context.node, other, first=first), body, grow=0)


def list_card(context: PageContext, found: Suggestions | None, other: int) -> Card:
    if found is None or not len(found.logits):
        return Card(
            "missing",
            "Most likely missing links",
            message("Scoring every pair…" if found is None else "There are none."),
        )

    first = int(context.source.starts[context.member])
    rows = (
        (
            f"{u} {v}",
            row_class((u, v) == (context.node, other)),
            [pair_name(context, u, v, kind, first), f"{z:.2f}", f"{p:.1%}"],
        )
        for u, v, kind, z, p in zip(*found.pairs.tolist(), found.kinds, found.logits, found.probabilities, strict=True)
    )
    partial = 1 < found.searched < context.original.num_nodes
    note = f"from a sample of {found.searched:,} nodes" if partial else "not edges of the graph"
    return Card(
        "missing",
        "Most likely missing links",
        clickable(["Pair", "score", "link"], rows, context.on("show pair", ShowPair())),
        note,
    )


def edges_card(context: PageContext) -> Card:
    node = context.source.starts[context.member] + context.node
    edges = np.flatnonzero((context.source.edges == node).any(axis=0))
    body = item_table(context, edges) if len(edges) else message("There are none.")
    return Card("missing", f"Edges of {context.node_name}", body, "click to choose one")


def no_pairs(context: PageContext) -> Board:
    why = context.view.info.why_not(Offer.PAIRS)
    body = message(why, context.switch(LINK.title, task=LINK.name))
    return Board("This model scores no pairs here.", [Row([Card("no-pairs", body=body)], 0.5)], picker=RINGS)


def second_node(context: PageContext) -> int:
    """The visitor's choice, or else the most likely missing link or a neighbour."""
    if (other := partner(context)) is not None:
        return other
    if asked := context.controls.get("partner"):
        context.correct({"partner": None})
        context.follow_up(Tell(f"There is no node number {asked[:20]!r} to pair with, so another is shown."))
    if context.experiment.task_spec.draws_non_edges:
        nearest = pair_scores.missing_links(context.view, 1, context.node).pairs[1]
    else:
        nearest = np.flatnonzero(context.original.adjacency[[context.node]].toarray())
    return int(nearest[0]) if len(nearest) else (context.node + 1) % context.original.num_nodes


def answers_from(context: PageContext) -> tuple[tuple[str, ...], np.ndarray]:
    """What the columns stand for, and [N, columns] of probabilities. A number has no names, and one column."""
    task = context.view.task
    scores = pair_scores.scores_from(context.view, context.node).astype(np.float64)
    if context.experiment.task_spec.draws_non_edges:
        relations = task.original.relations
        return (relations.classes if relations and task.width > 1 else ("link",)), expit(scores)
    classes = predictions(context.view).predicted.classes
    return classes, softmax(scores, axis=1) if classes else scores


def graph_card(
    context: PageContext, names: tuple[str, ...], values: np.ndarray, other: int, found: Suggestions | None
) -> Card:
    scene = context.scene
    drawn = values[np.minimum(scene.nodes, len(values) - 1)]  # a virtual node has no row
    if context.experiment.task_spec.draws_non_edges:
        colour = np.full(len(drawn), ACCENT, dtype=object)
        opacity = 0.1 + 0.9 * drawn.max(axis=1) ** 3
        tips = {"link, %": 100 * drawn.max(axis=1)}
        key = stroke(WARM, "likely missing link", "dotted")
        note = f"darker: more likely linked to {context.node_name}"
    else:
        said = Labels(drawn.argmax(axis=1) if names else drawn[:, 0], names, predictions(context.view).predicted.name)
        colour = label_colours(said, scale(context))
        opacity = sureness(drawn) if names else np.ones(len(drawn))
        tips = {"predicted": tip(said)}
        key = legend(said, scale(context))
        note = f"colour: what an edge from {context.node_name} would be"
    lines = []
    rings = []
    if found is not None:
        ends = scene.local(found.pairs)
        lines += strokes(scene, ends[:, (ends >= 0).all(axis=0)], WARM, 2.2, "dot")
    if (ends := scene.local(np.array([[context.node], [other]]))).min() >= 0:
        lines += strokes(scene, ends, INK, 3)
        rings.append(ring(scene.xy[ends[1]], node_size(len(drawn)), INK))
    selected = scene.nodes == context.node
    colour = np.where(scene.nodes < len(values), np.where(selected, INK, colour), FAINT).astype(object)
    opacity = np.where(selected, 1, opacity)
    figure = network(
        scene, colour, opacity=opacity, selected=context.node, tips=tips, highlight=False, under=lines, over=rings
    )
    footer = key + stroke(INK, "chosen pair", width=3) + scene.note
    return Card("pairs", "Scores from one node", figure, note, footer, grow=1.9)


def headline(context: PageContext, names: tuple[str, ...], values: np.ndarray, other: int) -> str:
    name = pair_name(context, context.node, other, first=int(context.source.starts[context.member]))
    answer = f"{values.max():.0%}" if names else number_text(values[0])
    kind = f", for “{names[values.argmax()]}”" if len(names) > 1 else ""
    text = "{}, the model scores <b>{}</b> at <b>{}</b>{}. {}"
    return html(text, when(context), name, answer, kind, status(context, context.node, other))


def board(context: PageContext) -> Board:
    if context.node >= context.original.num_nodes:
        sentence = "The virtual node is in no pair. Select one of the graph's own nodes."
        return Board(sentence, [Row([answers_card(context)])])
    names, values = answers_from(context)
    other = second_node(context)
    toolbar: list[Any] = [partner_picker(context, other)]
    found = None
    if context.experiment.task_spec.draws_non_edges:
        scopes = {"graph": "the graph", "node": "this node"}
        scope = context.choice("missing", "Missing links of", scopes, "Where to look")
        toolbar.append(scope)
        found = suggestions(context, scope.value)
        listed = list_card(context, found, other)
    else:
        listed = edges_card(context)
    side = Column([pair_card(context, names, values[other], other), listed])
    cards: list[Card | Column] = [graph_card(context, names, values, other, found), side]
    return Board(headline(context, names, values[other], other), [Row(cards)], toolbar)
