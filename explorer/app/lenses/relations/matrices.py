"""Each relation's matrix, and how alike they are."""

import numpy as np

from explorer.analysis.relations import (
    commonest,
    likeness,
    matrices,
    multiple,
    relations_of,
)
from explorer.app.lenses.playground.cards import when
from explorer.app.lenses.relations.schema import (
    all_alike,
    graph_card,
    layer_choice,
    way_in,
)
from explorer.app.ui.board import Board, Card, Row, html
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.figures import relations as figures
from explorer.inspection.seam import Offer

PER_PAGE = 11
MOST_CELLS = 64


def _why_none(context: PageContext, layer: int) -> str:
    if not context.own_run:
        return all_alike()
    if not context.view.info.offers(Offer.EDITS):
        return "A saved run of your own model holds its results and not its weights, so it has no matrices to show."
    return f"Layer {layer}, a {context.view.info.layer(layer).kind}, has no stack of one matrix for each relation."


def board(context: PageContext) -> Board:
    layer = layer_choice(context)
    if (found := matrices(context.view, layer.value)) is None:
        toolbar = [layer] if context.own_run else way_in(context)
        return Board(_why_none(context, layer.value), [Row([graph_card(context)])], toolbar, picker=RINGS)
    weights, own, bases = found
    relations = relations_of(context.view.task.graph)
    pages = -(-len(weights) // PER_PAGE)
    page = context.number("rel.page", f"Page (of {pages})", "The commonest relations come first", 1, 1, pages)
    shown = commonest(relations)[PER_PAGE * (page.value - 1) :][:PER_PAGE]
    names = [*(relations.classes[at] for at in shown), "self, W₀"]
    every = np.concatenate([weights[shown], own[None]])
    most = figures.round_up(np.quantile(abs(every[:, :MOST_CELLS]), 0.98))
    cosine = likeness(every)
    shape = " × ".join(f"{min(n, MOST_CELLS)} of {n:,}" if n > MOST_CELLS else str(n) for n in own.shape)
    grid = figures.matrices_figure(every[:, :MOST_CELLS, :MOST_CELLS], names, most)
    note = f"{shape}, inputs down; orange −{most:g} to purple +{most:g}"
    footer = {0: "", 1: "Each is one shared basis, times a number of its own."}.get(
        bases, f"Each is a mix of {bases} shared bases."
    )
    cards = [
        Card("matrices", "Each relation's matrix", grid, note, footer, grow=1.6),
        Card("likeness", "How alike they are", figures.likeness_figure(cosine, names), "cosine; −1 is opposite"),
    ]
    headline = "There is one relation, so there is one matrix for all neighbours and one for the node itself."
    if bases == 1 and len(weights) == 2:
        smaller, larger, times = multiple(weights)
        text = "{}, in layer {}, the matrix of “{}” is <b>{:z.2f}</b> times that of “{}”."
        headline = html(text, when(context), layer.value, relations.classes[smaller], times, relations.classes[larger])
    elif len(shown) > 1:
        pairs = np.triu_indices(len(shown), 1)
        a, b = (end[abs(cosine[pairs]).argmax()] for end in pairs)
        kind = "pull opposite ways" if cosine[a, b] < -0.3 else "are alike" if cosine[a, b] > 0.3 else "are unrelated"
        rank = " That is the strongest tie here." if len(shown) > 2 else ""
        text = "{}, in layer {}, the matrices of “{}” and “{}” <b>{}</b>, with cosine <b>{:z.2f}</b>.{}"
        headline = html(text, when(context), layer.value, names[a], names[b], kind, cosine[a, b], rank)
    elif len(weights) > 1:
        headline = html("“{}” is the rarest of {} relations.", names[0], len(weights))
    pickers = [layer, page] if pages > 1 else [layer]
    return Board(headline, [Row(cards)], [*pickers, *way_in(context)], picker=RINGS)
