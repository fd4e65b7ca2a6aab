"""One node's messages, relation by relation, and the sum that they make."""

from typing import Any

import numpy as np

from explorer.analysis.heard import Heard, HeardByAll, heard, heard_by_all
from explorer.analysis.relations import relations_of
from explorer.app.lenses.playground.cards import when
from explorer.app.lenses.relations.schema import (
    all_alike,
    graph_card,
    layer_choice,
    relation_colours,
    way_in,
)
from explorer.app.lenses.stepping import counted
from explorer.app.ui.board import Board, Card, Row, html
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import Picker, by_node
from explorer.figures import relations as figures
from explorer.figures.network import hover_titles
from explorer.figures.theme import ACCENT, FAINT, INK, MUTED, plain

MOST_TERMS = 10
MOST_SENDERS = 26
OWN_MODEL = (
    "These are the node's senders. Your layers do not mark each message with its relation, so its sum is not split up."
)
MOST_NUMBERS = 400_000  # of all nodes' terms, for the browser
LAST_ROWS = [("self, W₀ h", ACCENT), ("bias", MUTED), ("<b>sum</b>", INK)]
NOTES = {"part": "{} of {:,} messages", "all": "click one to follow it"}
HEARS_NOBODY = "{} hears nobody, so only its self term is left."
HEARS = "{} hears <b>{}</b>. The longest message, <b>{:.2f}</b>, is “{}”; its own is <b>{:.2f}</b>."
EQUATION = (
    '<span class="maths">h′<sub>v</sub> = σ(Σ<sub>r</sub> Σ<sub>u ∈ N<sub>r</sub>(v)</sub> '
    "W<sub>r</sub> h<sub>u</sub> / c<sub>v,r</sub> + W<sub>0</sub> h<sub>v</sub>)</span>"
)


def board(context: PageContext) -> Board:
    layer = layer_choice(context)
    picker = Picker("relations:messages", lambda: _arrays(context, layer.value))
    if (terms := heard(context.view, layer.value, context.node)) is None:
        why = OWN_MODEL if context.own_run else all_alike()
        return Board(why, [Row([_senders_card(context), graph_card(context)])], way_in(context), picker)
    names = relations_of(context.graph).classes
    colour = relation_colours(context)
    first = np.argsort(-terms.neighbours, kind="stable")
    shown, rest = first[:MOST_TERMS], first[MOST_TERMS:]
    weighted = context.graph.weights is not None
    rows = [
        (terms.terms[at], f"{plain(names[r][:26])}  {'' if weighted else f'× 1/{terms.neighbours[at]}'}", colour[r])
        for at, r in zip(shown, terms.relations[shown], strict=True)
    ]
    if len(rest):
        rows.append((terms.terms[rest].sum(axis=0), f"{len(rest)} more relations", FAINT))
    rows += [(values, *row) for values, row in zip((terms.own, terms.bias, terms.total), LAST_ROWS, strict=True)]
    values, labels, tints = zip(*rows, strict=True)
    note = "c is the total weight of the relation's edges" if weighted else "purple is positive, orange negative"
    card = Card("terms", "What it adds up", figures.terms_figure(np.array(values), labels, tints), note, html(EQUATION))
    card.grow = 1.25
    cards = [_senders_card(context), card]
    return Board(_heard(context, terms, layer.value), [Row(cards)], [layer, *way_in(context)], picker)


def _arrays(context: PageContext, layer: int) -> dict[str, Any] | None:
    graph = context.graph
    arcs, edge = graph.arcs
    everyone = heard_by_all(context.view, layer)
    if len(edge) + (everyone.terms.size + everyone.own.size if everyone else 0) > MOST_NUMBERS:
        return None
    return {
        "senders": by_node(arcs[1], graph.num_nodes, source=arcs[0], relation=relations_of(graph).values[edge]),
        "relations": relations_of(graph).classes,
        "colours": relation_colours(context),
        "captions": graph.captions,
        "titles": hover_titles(context.scene),
        "line": figures.sender_lines(np.zeros((1, 2)), np.zeros((2, 0), dtype=int), INK),
        "notes": NOTES,
        "mostTerms": MOST_TERMS,
        "mostSenders": MOST_SENDERS,
        "terms": _term_arrays(context, everyone, layer) if everyone else None,
    }


def _term_arrays(context: PageContext, everyone: HeardByAll, layer: int) -> dict[str, Any]:
    columns = {"relations": everyone.relations, "neighbours": everyone.neighbours, "terms": everyone.terms}
    return {
        "heard": by_node(everyone.nodes, context.graph.num_nodes, **columns),
        "own": everyone.own,
        "bias": everyone.bias,
        "weighted": context.graph.weights is not None,
        "last": LAST_ROWS,
        "faint": FAINT,
        "says": {"name": _opening(context, layer), "some": HEARS, "none": HEARS_NOBODY},
    }


def _opening(context: PageContext, layer: int) -> str:
    return f"{when(context)}, in layer {layer}, {{}}"


def _heard(context: PageContext, terms: Heard, layer: int) -> str:
    name = _opening(context, layer).format(context.node_name)
    own = np.linalg.norm(terms.own)
    if not len(terms.relations):
        return html(HEARS_NOBODY, name)
    lengths = np.linalg.norm(terms.terms, axis=1)
    loudest = relations_of(context.graph).classes[terms.relations[lengths.argmax()]]
    return html(HEARS, name, counted(len(lengths), "relation"), lengths.max(), loudest, own)


def _senders_card(context: PageContext) -> Card:
    graph = context.graph
    arcs, edge = graph.arcs
    mine = slice(*np.searchsorted(arcs[1], [context.node, context.node + 1]))
    source = arcs[0, mine]
    relation = relations_of(graph).values[edge[mine]]
    present, counts = np.unique(relation, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MOST_TERMS]
    each = max(most for most in range(1, MOST_SENDERS + 1) if np.minimum(counts[order], most).sum() <= MOST_SENDERS)
    groups = [source[relation == present[at]][:each] for at in order]
    names = [f"{relations_of(graph).classes[present[at]][:22]} ({counts[at]})" for at in order]
    figure = figures.senders(graph, context.node, groups, names, list(relation_colours(context)[present[order]]))
    drawn = sum(map(len, groups))
    note = NOTES["part"].format(drawn, len(source)) if drawn < len(source) else NOTES["all"]
    return Card("senders", "Whom it hears, by relation", figure, note)
