"""The flow through a layer, left to right: a row for each neighbour, then a column for each vector."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup

from explorer.app.lenses.layer.common import has_namesake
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
LONG_NAME = 5  # letters
REST = {"sum": "weighted mean", "max": "their max", "lstm": "read before these"}
SENDER = '<span class="who" title="{0} ({1})"><i style="background:{2}"></i><b>{0}</b>{3}</span>'
NOBODY = Markup('<p class="nobody">No edge leads into this node, so its aggregate is all zeros.</p>')


def flow(focus: Focus, graph: Graph, colour: np.ndarray, relation: int | None = None, most: int = MOST_ROWS) -> Markup:
    """`colour` has an entry for each message. The rows favour the messages of `relation`."""
    steps = focus.steps

    def vector(name: str) -> Markup:
        return strip(focus.chain[name], NUMBERS_UP_TO, focus.entries(name), sends(focus, name), upright=True)

    chain = joined([*_relations(focus, graph, relation), chain_of(focus, vector)])
    if "messages" not in focus.terms:
        return alone(strip(steps.own, NUMBERS_UP_TO, upright=True), chain)
    shown, rest = steps.largest(most, focus.head, relation)
    rows = [_row(focus, graph, index, colour[index]) for index in shown]
    sizes = steps.shares(focus.head)
    shares = sizes[shown].tolist()
    if len(rest):
        first = steps.reduce == "lstm"
        rows.insert(0 if first else len(rows), _rest(focus, rest))
        shares.insert(0 if first else len(shares), sizes[rest].sum())
    kinds = kinds_of(focus, graph, chain.count('class="vector '), has_long_names(graph, steps.sources[shown]))
    curves = funnel(shares, focus.state("aggregate"))
    return layout(kinds, headings_of(focus), joined(rows) or NOBODY, max(len(rows), 2), curves, chain)


def kinds_of(focus: Focus, graph: Graph, columns: int, named: bool) -> str:
    """The CSS classes of a flow with this many columns in its chain."""
    steps = focus.steps
    wide = {
        "scored": steps.scores is not None,
        "typed": steps.relation is not None and bool(graph.relations),
        "edged": steps.edge_features is not None,
    }
    tight = columns > ROOM - sum(wide.values())
    return classes(**wide, tight=tight, unweighted="weights" not in focus.terms, named=named)


def alone(own: Markup, chain: Markup) -> Markup:
    """The flow of a layer that passes no messages."""
    first = column(html('<span class="heading"><b>Own vector</b></span>'), own)
    return html('<div class="flow alone"><div class="chain">{}{}</div></div>', first, chain)


def layout(kinds: str, headings: Markup, rows: Markup, lines: object, curves: Markup, chain: Markup) -> Markup:
    return html(
        '<div class="flow {}"><div class="heard"><div class="headings"><span></span>{}</div>'
        '<div class="lines" style="--lines:{}"><div>{}</div>{}</div></div><div class="chain">{}</div></div>',
        *(kinds, headings, lines, rows, curves, chain),
    )


def has_long_names(graph: Graph, nodes: np.ndarray) -> bool:
    return any(len(name) > LONG_NAME for name in graph.captions[nodes])


def sender_name(graph: Graph, source: int) -> str:
    name = graph.captions[source]
    if len(name) <= 2 and has_namesake(graph, source):  # one atom among many alike
        return f"{graph.ids[source]} {name}"
    return name


def sender(graph: Graph, source: int, node: int, colour: str, tag: str = "") -> Markup:
    """The start of a row: who sends it."""
    return html(SENDER, "itself" if source == node else sender_name(graph, source), graph.ids[source], colour, tag)


def headings_of(focus: Focus) -> Markup:
    return joined(_heading(focus, name) for name in OF_A_ROW if name in focus.terms)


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


def cells_of(focus: Focus, **cells: Markup) -> Markup:
    present = (name for name in cells if name in focus.terms)
    return joined(
        html('<span class="cell t-{} {}">{}</span>', name, focus.state(name), cells[name]) for name in present
    )


def _row(focus: Focus, graph: Graph, index: int, colour: str) -> Markup:
    steps = focus.steps
    head = focus.head
    source = int(steps.sources[index])
    weight = float(steps.weights[index, head])
    kind = Markup("")
    if steps.relation is not None and graph.relations:
        kind = relation_tag(graph, int(steps.relation[index]))
    score = "" if steps.scores is None else html("<em>{}</em>", number(steps.scores[index, head]))
    cells = cells_of(
        focus,
        vectors=strip(flat(steps.vectors[[index]])),
        edge=Markup() if steps.edge_features is None else edge_cell(graph, steps.edge_features[index]),
        messages=strip(flat(steps.messages[head][[index]]), 8, focus.entries("aggregate"), f"{focus.prefix}entry"),
        weights=score + bar(weight / float(steps.weights.max(initial=1)), number(weight)),
    )
    send = html(' data-send="{}node" data-value="{}"', focus.prefix, source) if focus.prefix else ""
    who = sender(graph, source, steps.node, colour, kind)
    return html('<div class="line" data-node="{}"{}>{}{}</div>', source, send, who, cells)


def marks_categories(features: np.ndarray) -> np.ndarray:
    """For each edge's features, whether they are all 0 or 1, and not all 0."""
    return features.any(axis=-1) & ((features == 0) | (features == 1)).all(axis=-1)


def edge_cell(graph: Graph, features: np.ndarray) -> Markup:
    """Features that only mark categories are given in words."""
    if not marks_categories(features):
        return strip(features, 2)
    marked = [graph.edge_feature_names[k] for k in np.flatnonzero(features)]
    words = ", ".join(name.rpartition("=")[2].strip() for name in marked)
    return html('<em title="{}">{}</em>', ", ".join(marked), words)


def relation_tag(graph: Graph, relation: int) -> Markup:
    assert graph.relations is not None
    name, colour = graph.relations.classes[relation], palette(relation + 1, CLUSTERS)[relation]
    return html('<small class="relation" style="border-color:{}" title="{}">{}</small>', colour, name, name)


def _rest(focus: Focus, rest: np.ndarray) -> Markup:
    """One row that counts for all the messages left out: their weighted mean and total weight, or their max."""
    steps = focus.steps
    total = float(steps.weights[rest, focus.head].sum(dtype=np.float64))
    sent = Markup("")
    if steps.reduce != "lstm":
        together = steps.together(rest, focus.head) / (total if steps.reduce == "sum" and total else 1)
        sent = strip(together, 8, focus.entries("aggregate"))
    weights = bar(total / float(steps.weights.max(initial=1)), number(total))
    if steps.scores is not None:
        weights = Markup("<em></em>") + weights
    cells = cells_of(
        focus, vectors=html("<em>{}</em>", REST[steps.reduce]), edge=Markup(), messages=sent, weights=weights
    )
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


def sends(focus: Focus, name: str) -> str:
    """The key under which a click on a cell of this vector is sent."""
    return focus.prefix + ("flow-cell" if len(focus.chain[name]) > focus.width else "entry")


def chain_of(focus: Focus, vector: Callable[[str], Markup]) -> Markup:
    """A column for each vector of the chain, with signs between them."""
    parts = []
    for name in focus.chain:
        if name != "aggregate":
            sign = "‖" if name == "self" and focus.steps.concatenates else PLUS.get(name, "→")
            sign = "=" if name == "output" and ("carried" in focus.chain or focus.steps.gives_scores) else sign
            parts.append(arrow("→" if name == next(iter(focus.chain)) else sign, focus.state(name)))
        parts.append(column(_heading(focus, name), vector(name), f"t-{name} {focus.state(name)}"))
    return joined(parts)


def relation_column(focus: Focus, tag: Markup, count: str, body: Markup) -> Markup:
    heading = html('<span class="heading">{}<small>{}</small></span>', tag, count)
    return column(heading, body, f"t-aggregate {focus.state('aggregate')}")


def more_relations(count: object) -> Markup:
    return html('<small class="relation" style="border-color:{}">{} more</small>', MUTED, count)


def _relations(focus: Focus, graph: Graph, favoured: int | None) -> list[Markup]:
    """Each relation's mean message, where there are several; they add up to the aggregate."""
    given = focus.steps.by_relation()
    parts = []
    if len(given) < 2 or not graph.relations:
        return []
    ranked = sorted(given, key=lambda r: (r != favoured, -np.linalg.norm(given[r])))
    shown = sorted(ranked[: MOST_RELATIONS - (len(given) > MOST_RELATIONS)])
    columns = [(relation_tag(graph, r), f"c = {np.count_nonzero(focus.steps.relation == r)}", given[r]) for r in shown]
    if others := [given[r] for r in given if r not in shown]:
        columns.append((more_relations(len(others)), "relations", np.sum(others, axis=0)))
    for tag, count, vector in columns:
        body = strip(vector, NUMBERS_UP_TO, focus.entries("aggregate"), f"{focus.prefix}entry", upright=True)
        parts += [relation_column(focus, tag, count, body), arrow("+")]
    return [*parts[:-1], arrow("=")]
