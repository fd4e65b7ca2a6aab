"""The flow through a layer, left to right: a row for each neighbour, then a column for each vector."""

import numpy as np
from markupsafe import Markup

from explorer.app.lenses.layer.equation import Focus
from explorer.app.lenses.layer.strips import bar, classes, number, strip
from explorer.app.ui.board import html, joined
from explorer.figures.theme import CLUSTERS, MUTED, palette
from explorer.graphs.graph import Graph
from explorer.inspection.inside import flat

MOST_ROWS = 11
MOST_RELATIONS = 3
ROOM = 8  # columns with full headings
NUMBERS_UP_TO = 16  # in a column
OF_A_ROW = ("vectors", "edge", "messages", "weights")
SHORT_TITLES = {"vectors": "Neighbour", "edge": "Edge"}  # where a row has one more column
PLUS = {"self": "+", "bias": "+", "summed": "=", "gate": "×", "carried": "+"}


def flow(focus: Focus, graph: Graph, colour: np.ndarray, relation: int | None = None, most: int = MOST_ROWS) -> Markup:
    """`colour` has an entry for each message. The rows favour the messages of `relation`."""
    steps = focus.steps
    if "messages" not in focus.terms:
        own = column(
            html('<span class="heading"><b>Own vector</b></span>'), strip(steps.own, NUMBERS_UP_TO, upright=True)
        )
        return html('<div class="flow alone"><div class="chain">{}{}</div></div>', own, _chain(focus, graph, relation))
    shown, rest = steps.largest(most, focus.head, relation)
    rows = [_row(focus, graph, index, colour[index]) for index in shown]
    sizes = steps.shares(focus.head)
    shares = sizes[shown].tolist()
    if len(rest):
        first = steps.reduce == "lstm"
        rows.insert(0 if first else len(rows), _rest(focus, rest))
        shares.insert(0 if first else len(shares), sizes[rest].sum())
    if not rows:
        rows = [Markup('<p class="nobody">No edge leads into this node, so its aggregate is all zeros.</p>')]
    chain = _chain(focus, graph, relation)
    headings = joined(_heading(focus, name) for name in OF_A_ROW if name in focus.terms)
    wide = {
        "scored": steps.scores is not None,
        "typed": steps.relation is not None and bool(graph.relations),
        "edged": steps.edge_features is not None,
    }
    kinds = classes(
        **wide,
        tight=chain.count('class="vector ') > ROOM - sum(wide.values()),
        unweighted="weights" not in focus.terms,
        named=has_long_names(graph, steps.sources[shown]),
    )
    return layout(kinds, headings, rows, funnel(shares, focus.state("aggregate")), chain)


def layout(kinds: str, headings: Markup, rows: list[Markup], curves: Markup, chain: Markup) -> Markup:
    return html(
        '<div class="flow {}"><div class="heard"><div class="headings"><span></span>{}</div>'
        '<div class="lines" style="--lines:{}"><div>{}</div>{}</div></div><div class="chain">{}</div></div>',
        *(kinds, headings, max(len(rows), 2), joined(rows), curves, chain),
    )


def has_long_names(graph: Graph, nodes: np.ndarray) -> bool:
    return any(len(name) > 5 for name in graph.captions[nodes])


def sender(graph: Graph, source: int, node: int, colour: str, tag: str = "") -> Markup:
    """The start of a row: who sends it."""
    name = "itself" if source == node else graph.captions[source]
    if source != node and len(name) <= 2 and (graph.captions == name).sum() > 1:  # one atom among many alike
        name = f"{graph.ids[source]} {name}"
    template = '<span class="who" title="{0} ({1})"><i style="background:{2}"></i><b>{0}</b>{3}</span>'
    return html(template, name, graph.ids[source], colour, tag)


def _heading(focus: Focus, name: str) -> Markup:
    term = focus.terms[name]
    title = "Scores → weights" if name == "weights" and focus.steps.scores is not None else term.title
    if "edge" in focus.terms:
        title = SHORT_TITLES.get(name, title)
    title = title.replace("Aggregate", "Aggre\xadgate").replace("Activation", "Acti\xadvation")
    symbol = html('<span class="maths">{}</span>', term.written())
    if name == "carried" and title != "Skip":
        symbol = Markup()
    template = '<button class="heading t-{} {}" data-send="{}term" data-value="{}" title="{}"><b>{}</b>{}</button>'
    return html(template, name, focus.state(name), focus.prefix, name, term.text, title, symbol)


def _cells(focus: Focus, **cells: Markup) -> Markup:
    present = (name for name in cells if name in focus.terms)
    return joined(
        html('<span class="cell t-{} {}">{}</span>', name, focus.state(name), cells[name]) for name in present
    )


def _row(focus: Focus, graph: Graph, index: int, colour: str) -> Markup:
    steps = focus.steps
    head = focus.head
    source = int(steps.sources[index])
    weight = steps.weights[index, head]
    kind = Markup("")
    if steps.relation is not None and graph.relations:
        kind = _relation(graph, int(steps.relation[index]))
    score = "" if steps.scores is None else html("<em>{}</em>", number(steps.scores[index, head]))
    cells = _cells(
        focus,
        vectors=strip(flat(steps.vectors[[index]])),
        edge=Markup() if steps.edge_features is None else _edge(graph, steps.edge_features[index]),
        messages=strip(flat(steps.messages[head][[index]]), 8, focus.entries("aggregate"), f"{focus.prefix}entry"),
        weights=score + bar(weight / max(1, steps.weights.max()), number(weight)),
    )
    send = html(' data-send="{}node" data-value="{}"', focus.prefix, source) if focus.prefix else ""
    who = sender(graph, source, steps.node, colour, kind)
    return html('<div class="line" data-node="{}"{}>{}{}</div>', source, send, who, cells)


def _edge(graph: Graph, features: np.ndarray) -> Markup:
    """Features that only mark categories are given in words."""
    if not (features.any() and np.isin(features, (0, 1)).all()):
        return strip(features, 2)
    marked = [graph.edge_feature_names[k] for k in np.flatnonzero(features)]
    words = ", ".join(name.rpartition("=")[2].strip() for name in marked)
    return html('<em title="{}">{}</em>', ", ".join(marked), words)


def _relation(graph: Graph, relation: int) -> Markup:
    assert graph.relations is not None
    name, colour = graph.relations.classes[relation], palette(relation + 1, CLUSTERS)[relation]
    return html('<small class="relation" style="border-color:{}" title="{}">{}</small>', colour, name, name)


def _rest(focus: Focus, rest: np.ndarray) -> Markup:
    """One row that counts for all the messages left out: their weighted mean and total weight, or their max."""
    steps = focus.steps
    total = float(steps.weights[rest, focus.head].sum())
    what = {"sum": "weighted mean", "max": "their max", "lstm": "read before these"}[steps.reduce]
    sent = Markup("")
    if steps.reduce != "lstm":
        together = steps.together(rest, focus.head) / (total if steps.reduce == "sum" and total else 1)
        sent = strip(together, 8, focus.entries("aggregate"))
    weights = bar(total / max(1, steps.weights.max()), number(total))
    if steps.scores is not None:
        weights = Markup("<em></em>") + weights
    cells = _cells(focus, vectors=html("<em>{}</em>", what), edge=Markup(), messages=sent, weights=weights)
    return html('<div class="line rest"><span class="who"><b>{:,} more</b></span>{}</div>', len(rest), cells)


def funnel(shares: list[float], state: str = "") -> Markup:
    """A curve from each row to the aggregate, as thick as its part in it."""
    curve = '<path d="M0 {0:.1f}C55 {0:.1f} 45 50 100 50" stroke-width="{1:.1f}"/>'
    rows = max(len(shares), 1)
    curves = joined(html(curve, 100 * (k + 0.5) / rows, 0.8 + 11 * share) for k, share in enumerate(shares))
    template = '<svg class="funnel t-aggregate {}" viewBox="0 0 100 100" preserveAspectRatio="none">{}</svg>'
    return html(template, state, curves)


def column(heading: Markup, body: Markup, kinds: str = "") -> Markup:
    return html('<div class="vector {}">{}<div>{}</div></div>', kinds, heading, body)


def arrow(text: str, state: str = "") -> Markup:
    return html('<span class="sign {}">{}</span>', state, text)


def _chain(focus: Focus, graph: Graph, relation: int | None) -> Markup:
    parts = _relations(focus, graph, relation)
    for name, vector in focus.chain.items():
        if name != "aggregate":
            sign = "‖" if name == "self" and focus.steps.concatenates else PLUS.get(name, "→")
            sign = "=" if name == "output" and ("carried" in focus.chain or focus.steps.gives_scores) else sign
            parts.append(arrow("→" if name == next(iter(focus.chain)) else sign, focus.state(name)))
        send = "flow-cell" if len(vector) > focus.width else "entry"
        body = strip(vector, NUMBERS_UP_TO, focus.entries(name), focus.prefix + send, upright=True)
        parts.append(column(_heading(focus, name), body, f"t-{name} {focus.state(name)}"))
    return joined(parts)


def _relations(focus: Focus, graph: Graph, favoured: int | None) -> list[Markup]:
    """Each relation's mean message, where there are several; they add up to the aggregate."""
    given = focus.steps.by_relation()
    parts = []
    if len(given) < 2 or not graph.relations:
        return []
    ranked = sorted(given, key=lambda r: (r != favoured, -np.linalg.norm(given[r])))
    shown = sorted(ranked[: MOST_RELATIONS - (len(given) > MOST_RELATIONS)])
    columns = [(_relation(graph, r), f"c = {np.count_nonzero(focus.steps.relation == r)}", given[r]) for r in shown]
    if others := [given[r] for r in given if r not in shown]:
        tag = html('<small class="relation" style="border-color:{}">{} more</small>', MUTED, len(others))
        columns.append((tag, "relations", np.sum(others, axis=0)))
    for tag, count, vector in columns:
        heading = html('<span class="heading">{}<small>{}</small></span>', tag, count)
        body = strip(vector, NUMBERS_UP_TO, focus.entries("aggregate"), f"{focus.prefix}entry", upright=True)
        parts += [column(heading, body, f"t-aggregate {focus.state('aggregate')}"), arrow("+")]
    return [*parts[:-1], arrow("=")]
