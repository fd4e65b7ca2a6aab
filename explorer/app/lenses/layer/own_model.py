"""The Steps tab for somebody's own model: the messages that reach a node, and what the layer makes of them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.steps import REDUCERS, Heard, all_heard, heard_by, reducers
from explorer.analysis.scene import Scene
from explorer.analysis.view import ModelView
from explorer.app.lenses import shipping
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
from explorer.app.lenses.layer.picker import distinct_messages, heaviest, senders
from explorer.app.lenses.layer.strips import bar, classes, number, scale, sentences, strip
from explorer.app.lenses.shipping import MOST_EDGES, drawable, gap, template
from explorer.app.lenses.stepping import counted
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.picker import Picker
from explorer.inspection.seam import LayerInfo, ModelInfo, Offer

TITLES = {"aggregate": "Aggregate", "output": "Layer's output", "activation": "Activated"}
REST = '<div class="line rest"><span class="who"><b>{:,} more</b></span><span><em>weight {} in all</em></span></div>'
NOBODY = Markup('<p class="nobody">No edge of this layer leads into this node.</p>')


def board(context: PageContext, chosen: Control[int]) -> Board:
    layer = context.view.info.layer(chosen.value)
    heard = heard_by(context.view, layer.number, context.node)
    toolbar = [chosen]
    head = 0
    if layer.heads > 1:
        toolbar.append(context.choice("flow-head", "Head", range(1, layer.heads + 1), "Whose messages to show"))
        head = toolbar[-1].value - 1
    about = Card(
        "equation", f"{layer.name}: {layer.kind}", _about(context.view.info, layer, heard, heard.reduce), grow=2.3
    )
    picture = Card("layer-graph", body=neighbours(context, heard.sources))
    note = sentences("The model is in eval mode, so dropout is off.") + scale()
    rows = [
        Row([about, picture], 0.36),
        Row([Card("flow", body=_flow(context, layer, heard, head), footer=note)], 0.64),
    ]
    view = context.view
    picker = Picker("own:steps", lambda: _arrays(view, context.scene, layer, head))
    return Board(_headline(context, layer, heard, head), rows, list(toolbar), picker)


def _arrays(view: ModelView, scene: Scene, layer: LayerInfo, head: int) -> dict[str, Any] | None:
    """For the browser to draw any node (assets/stage/pick-own.js)."""
    graph = view.graph
    starts, heard = all_heard(view, layer.number)
    if max(graph.num_edges, len(heard.sources)) > MOST_EDGES:
        return None
    messages: dict[str, Any] = {
        "starts": starts,
        "sources": heard.sources,
        "weights": heard.weights[:, head] if len(heard.sources) else [],
        "scores": None if heard.scores is None else heard.scores[:, head],
        "heaviest": heaviest(abs(heard.weights), starts),
    }
    reduce = np.zeros(graph.num_nodes, dtype=int)
    if heard.sent is not None:
        messages |= distinct_messages(heard.sent_by(head), heard.sources)
        if "aggregate" in heard.vectors:
            reduce = reducers(heard.sent, starts, heard.vectors["aggregate"])
    flows = (_layout(layer, heard, gap, named, gap("rows"), gap("lines"), gap("curves")) for named in (False, True))
    return {
        "graph": drawable(scene, graph, True),
        "senders": senders(graph),
        "heard": messages,
        "vectors": {
            name: {"rows": shipping.rows(vectors), "marked": list(_marked(heard, name, head))}
            for name, vectors in heard.vectors.items()
        },
        "says": _sentences(layer, heard, head),
        "reduce": reduce,
        "abouts": [_about(view.info, layer, heard, name) for name in REDUCERS],
        "markup": {
            "flows": [template(flow) for flow in flows],
            "row": template(_line(heard, gap("source"), gap("who"), gap("weights"), gap("sent"))),
            "rest": REST,
            "nobody": NOBODY,
        },
    }


def _sentences(layer: LayerInfo, heard: Heard, head: int) -> dict[str, str]:
    """The headline in each case, which the browser fills too."""
    start = template(html("In <b>{}</b>, <b>{}</b> gets", layer.name, gap("name")))
    if Offer.MESSAGES not in layer.offers:
        return {"nobody": f"{start} a vector of <b>{counted(layer.width, 'number')}</b>. Its messages cannot be seen."}
    gets = start + " <b>{heard}</b>"
    most = "most weight" if heard.sent is None else "largest part"
    where = f" in head {head + 1}" if layer.heads > 1 else ""
    return {
        "nobody": f"{start} no message.",
        "zero": f"{gets}, but all are zero.",
        "even": f"{gets}, all with the same weight." if heard.sent is None else f"{gets}, all of the same length.",
        "most": f"{gets}. The {most}{where}, <b>{{share:.0%}}</b>, comes from <b>{{who}}</b>.",
    }


def _headline(context: PageContext, layer: LayerInfo, heard: Heard, head: int) -> Markup:
    says = _sentences(layer, heard, head)
    if Offer.MESSAGES not in layer.offers or not len(heard.sources):
        return html(says["nobody"], name=context.node_name)
    shares = heard.shares(head)
    case = "most"
    if not shares.any():
        case = "zero"
    elif len(shares) > 1 and np.allclose(shares, shares[0]):
        case = "even"
    top = heard.sources[shares.argmax()]
    who = "itself" if top == context.node else name_of(context.graph, top)
    count = counted(len(heard.sources), "message")
    return html(says[case], name=context.node_name, heard=count, share=shares.max(), who=who)


def _about(info: ModelInfo, layer: LayerInfo, heard: Heard, reduce: str | None) -> Markup:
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
    if reduce:
        lines.append(f"The aggregate is the {reduce} of the messages, entry by entry.")
    if "aggregate" in heard.vectors:
        lines.append("Whatever else the layer does, such as adding a bias, lies between the aggregate and the output.")
    return joined(html("<p>{}</p>", line) for line in lines)


def _heading(name: str, title: str) -> Markup:
    return html('<span class="heading t-{}"><b>{}</b></span>', name, title)


def _marked(heard: Heard, name: str, head: int) -> range:
    return heard.entries_of(head) if name == "aggregate" else range(0)


def _layout(
    layer: LayerInfo, heard: Heard, vector: Callable[[str], Markup], named: bool, rows: Markup, lines: Any, curves: Any
) -> Markup:
    columns = (column(_heading(name, TITLES[name]), vector(name), f"t-{name}") for name in heard.vectors)
    chain = joined(columns, arrow("→"))
    if Offer.MESSAGES not in layer.offers:
        return html('<div class="flow own alone"><div class="chain">{}</div></div>', chain)
    headings = _heading("weights", "Weights" if heard.scores is None else "Scores → weights")
    if heard.sent is not None:
        headings += _heading("messages", "Messages")
    return layout(classes(own=True, unseen=heard.sent is None, named=named), headings, rows, lines, curves, chain)


def _flow(context: PageContext, layer: LayerInfo, heard: Heard, head: int) -> Markup:
    def vector(name: str) -> Markup:
        return strip(heard.vectors[name], NUMBERS_UP_TO, _marked(heard, name, head), upright=True)

    shares = heard.shares(head) if len(heard.sources) else np.zeros(0)
    ranked = np.argsort(-shares, kind="stable")
    shown, rest = np.split(ranked, [MOST_ROWS if len(ranked) <= MOST_ROWS else MOST_ROWS - 1])
    shown = np.sort(shown)
    rows = [_row(context, heard, head, index) for index in shown]
    sizes = shares[shown].tolist()
    if len(rest):
        rows.append(html(REST, len(rest), number(heard.weights[rest, head].sum(dtype=np.float64))))
        sizes.append(shares[rest].sum())
    named = has_long_names(context.graph, heard.sources[shown])
    return _layout(layer, heard, vector, named, joined(rows) or NOBODY, max(len(rows), 2), funnel(sizes))


def _row(context: PageContext, heard: Heard, head: int, index: int) -> Markup:
    source = int(heard.sources[index])
    weight = float(heard.weights[index, head])
    score = "" if heard.scores is None else html("<em>{}</em>", number(heard.scores[index, head]))
    filled = abs(weight) / float(abs(heard.weights).max(initial=1))
    sent = "" if heard.sent is None else strip(heard.sent_by(head)[index], NUMBERS_UP_TO)
    who = sender(context.graph, source, context.node, colours_of(context.graph, np.array([source]))[0])
    return _line(heard, source, who, score + bar(filled, number(weight)), sent)


def _line(heard: Heard, source: object, who: Markup, weights: str, sent: str) -> Markup:
    cells = html('<span class="cell t-weights">{}</span>', weights)
    if heard.sent is not None:
        cells += html('<span class="cell t-messages">{}</span>', sent)
    return html('<div class="line" data-node="{}">{}{}</div>', source, who, cells)
