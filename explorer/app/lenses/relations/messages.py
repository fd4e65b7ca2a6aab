"""One node's messages, relation by relation, and the sum that they make."""

import numpy as np

from explorer.analysis.relations import (
    Heard,
    heard,
    relations_of,
)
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
from explorer.figures import relations as figures
from explorer.figures.theme import ACCENT, FAINT, INK, MUTED, plain

MOST_TERMS = 10
MOST_SENDERS = 26
OWN_MODEL = (
    "These are the node's senders. Your layers do not mark each message with its relation, so its sum is not split up."
)
EQUATION = (
    '<span class="maths">h′<sub>v</sub> = σ(Σ<sub>r</sub> Σ<sub>u ∈ N<sub>r</sub>(v)</sub> '
    "W<sub>r</sub> h<sub>u</sub> / c<sub>v,r</sub> + W<sub>0</sub> h<sub>v</sub>)</span>"
)


def board(context: PageContext) -> Board:
    layer = layer_choice(context)
    if (terms := heard(context.view, layer.value, context.node)) is None:
        why = OWN_MODEL if context.own_run else all_alike()
        return Board(why, [Row([_senders_card(context), graph_card(context)])], way_in(context))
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
    rows += [(terms.own, "self, W₀ h", ACCENT), (terms.bias, "bias", MUTED), (terms.total, "<b>sum</b>", INK)]
    values, labels, tints = zip(*rows, strict=True)
    note = "c is the total weight of the relation's edges" if weighted else "purple is positive, orange negative"
    card = Card("terms", "What it adds up", figures.terms_figure(np.array(values), labels, tints), note, html(EQUATION))
    card.grow = 1.25
    return Board(_heard(context, terms, layer.value), [Row([_senders_card(context), card])], [layer, *way_in(context)])


def _heard(context: PageContext, terms: Heard, layer: int) -> str:
    name = f"{when(context)}, in layer {layer}, {context.node_name}"
    own = np.linalg.norm(terms.own)
    if not len(terms.relations):
        return html("{} hears nobody, so only its self term is left.", name)
    lengths = np.linalg.norm(terms.terms, axis=1)
    loudest = relations_of(context.graph).classes[terms.relations[lengths.argmax()]]
    text = "{} hears <b>{}</b>. The longest message, <b>{:.2f}</b>, is “{}”; its own is <b>{:.2f}</b>."
    return html(text, name, counted(len(lengths), "relation"), lengths.max(), loudest, own)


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
    note = f"{drawn} of {len(source):,} messages" if drawn < len(source) else "click one to follow it"
    return Card("senders", "Whom it hears, by relation", figure, note)
