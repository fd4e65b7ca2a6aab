"""The Steps tab for somebody's own model: the messages that reach a node, and what the layer makes of them."""

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.steps import Heard, heard_by
from explorer.app.lenses.layer.common import colours_of, name_of, neighbours
from explorer.app.lenses.layer.flow import (
    MOST_ROWS,
    NUMBERS_UP_TO,
    arrow,
    column,
    funnel,
    has_long_names,
    layout,
    sender,
)
from explorer.app.lenses.layer.strips import bar, classes, number, scale, sentences, strip
from explorer.app.lenses.stepping import counted
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.inspection.seam import LayerInfo, Offer

TITLES = {"aggregate": "Aggregate", "output": "Layer's output", "activation": "Activated"}
NOBODY = Markup('<p class="nobody">No edge of this layer leads into this node.</p>')


def board(context: PageContext, chosen: Control[int]) -> Board:
    layer = context.view.info.layer(chosen.value)
    heard = heard_by(context.view, layer.number, context.node)
    toolbar = [chosen]
    head = 0
    if layer.heads > 1:
        toolbar.append(context.choice("flow-head", "Head", range(1, layer.heads + 1), "Whose messages to show"))
        head = toolbar[-1].value - 1
    about = Card("equation", f"{layer.name}: {layer.kind}", _about(context, layer, heard), grow=2.3)
    picture = Card("layer-graph", body=neighbours(context, heard.sources))
    note = sentences("The model is in eval mode, so dropout is off.") + scale()
    rows = [
        Row([about, picture], 0.36),
        Row([Card("flow", body=_flow(context, layer, heard, head), footer=note)], 0.64),
    ]
    return Board(_headline(context, layer, heard, head), rows, list(toolbar))


def _headline(context: PageContext, layer: LayerInfo, heard: Heard, head: int) -> Markup:
    start = html("In <b>{}</b>, <b>{}</b>", layer.name, context.node_name)
    if Offer.MESSAGES not in layer.offers:
        return start + html(" gets a vector of <b>{}</b>. Its messages cannot be seen.", counted(layer.width, "number"))
    if not len(heard.sources):
        return start + " gets no message."
    start += html(" gets <b>{}</b>", counted(len(heard.sources), "message"))
    shares = heard.shares(head)
    if not shares.any():
        return start + ", but all are zero."
    if len(shares) > 1 and np.allclose(shares, shares[0]):
        return start + (", all with the same weight." if heard.sent is None else ", all of the same length.")
    top = heard.sources[shares.argmax()]
    who = "itself" if top == context.node else name_of(context.graph, top)
    most = "most weight" if heard.sent is None else "largest part"
    where = f" in head {head + 1}" if layer.heads > 1 else ""
    return start + html(". The {}{}, <b>{:.0%}</b>, comes from <b>{}</b>.", most, where, shares.max(), who)


def _about(context: PageContext, layer: LayerInfo, heard: Heard) -> Markup:
    info = context.view.info
    reach = "every node of the graph" if layer.sees_all else f"{counted(layer.hops, 'hop')} upstream"
    lines = [
        f"It is call {layer.number} of {info.depth}. Its output has {counted(layer.width, 'number')}, and sees {reach}."
    ]
    if Offer.MESSAGES not in layer.offers:
        lines.append(info.why_not(Offer.MESSAGES) or "This layer does not pass its messages one by one.")
    elif heard.sent is None:
        lines.append(info.why_not(Offer.VECTORS) or "The numbers in this layer's messages cannot be seen.")
    else:
        lines.append("A message is what the layer's message() returned, with any weight that it applies there.")
    if heard.reduce:
        lines.append(f"The aggregate is the {heard.reduce} of the messages, entry by entry.")
    if "aggregate" in heard.vectors:
        lines.append("Whatever else the layer does, such as adding a bias, lies between the aggregate and the output.")
    return joined(html("<p>{}</p>", line) for line in lines)


def _heading(name: str, title: str) -> Markup:
    return html('<span class="heading t-{}"><b>{}</b></span>', name, title)


def _flow(context: PageContext, layer: LayerInfo, heard: Heard, head: int) -> Markup:
    columns = []
    for name, vector in heard.vectors.items():
        marked = heard.entries_of(head) if name == "aggregate" else ()
        body = strip(vector, NUMBERS_UP_TO, marked, upright=True)
        columns.append(column(_heading(name, TITLES[name]), body, f"t-{name}"))
    chain = joined(columns, arrow("→"))
    if Offer.MESSAGES not in layer.offers:
        return html('<div class="flow own alone"><div class="chain">{}</div></div>', chain)
    shares = heard.shares(head)
    ranked = np.argsort(-shares, kind="stable")
    shown, rest = np.split(ranked, [MOST_ROWS if len(ranked) <= MOST_ROWS else MOST_ROWS - 1])
    shown = np.sort(shown)
    rows = [_row(context, heard, head, index) for index in shown]
    sizes = shares[shown].tolist()
    if len(rest):
        total = heard.weights[rest, head].sum()
        who = html('<span class="who"><b>{:,} more</b></span>', len(rest))
        rows.append(html('<div class="line rest">{}<span><em>weight {} in all</em></span></div>', who, number(total)))
        sizes.append(shares[rest].sum())
    headings = _heading("weights", "Weights" if heard.scores is None else "Scores → weights")
    if heard.sent is not None:
        headings += _heading("messages", "Messages")
    kinds = classes(own=True, unseen=heard.sent is None, named=has_long_names(context.graph, heard.sources[shown]))
    return layout(kinds, headings, joined(rows) or NOBODY, max(len(rows), 2), funnel(sizes), chain)


def _row(context: PageContext, heard: Heard, head: int, index: int) -> Markup:
    source = int(heard.sources[index])
    weight = heard.weights[index, head]
    score = "" if heard.scores is None else html("<em>{}</em>", number(heard.scores[index, head]))
    filled = abs(weight) / max(1, abs(heard.weights).max())
    cells = html('<span class="cell t-weights">{}{}</span>', score, bar(filled, number(weight)))
    if heard.sent is not None:
        cells += html('<span class="cell t-messages">{}</span>', strip(heard.sent_by(head)[index], NUMBERS_UP_TO))
    who = sender(context.graph, source, context.node, colours_of(context.graph, np.array([source]))[0])
    return html('<div class="line" data-node="{}">{}{}</div>', source, who, cells)
