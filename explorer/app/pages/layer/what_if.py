"""The What if tab: three changes to a node's neighbourhood, each beside the model as it is."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.steps import flat, steps_of
from explorer.analysis.layer.what_if import Outcome, Question, Trials, movement, trials
from explorer.app.pages.layer.steps import name_of, neighbours
from explorer.app.pages.layer.strips import number, scale, strip
from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import Board, Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.figures.network import node_size, ring
from explorer.figures.theme import ACCENT, WARM, palette

MOST_LISTED = 60
MOST_CLASSES = 4
AT_ONCE = 150_000  # nodes and edges times layers; past it the passes go to a worker


@dataclass
class Shuffles(State):
    owner = Owner.MODEL
    count: int = 0


def board(context: PageContext, layer: int) -> Board:
    graph, node = context.graph, context.node
    heard = graph.adjacency[[node]].indices
    heard = heard[heard != node]
    steps = steps_of(context.view, layer, node)
    listed = heard
    if len(heard) > MOST_LISTED:
        loudest = np.intersect1d(heard, steps.sources[steps.largest(MOST_LISTED)[0]])
        listed = loudest if len(loudest) else heard[:MOST_LISTED]
    names = {int(u): name_of(graph, u) for u in listed} | {node: "the node itself"}
    chosen = context.choice("neighbour", "Neighbour", names, "Whose feature to change, and whom to remove")
    u = chosen.value
    question = Question(context.view, layer, node, next(iter(names)) if u == node else u)
    feature = _feature(context, u)
    amount = context.number("amount", "Add", "How much to add to that feature", 2.0, -5, 5, 0.5, slider=True)
    shuffles = context.visit.kept(Shuffles)
    asked = layer, node, question.other, (u, feature.value, amount.value), shuffles.count
    slow = context.experiment.depth * (graph.num_edges + graph.num_nodes) > AT_ONCE
    found = context.background(trials, *asked) if slow else trials(context.view, *asked)

    def card(key: str, title: str, controls: Markup, nothing: str = "") -> Card:
        if found is None or getattr(found, key) is None:
            body = message(nothing if found else "Running the model again…")
        else:
            body = _compared(question, _about(context, question), found.now, getattr(found, key))
        return Card(key, title, html('<div class="trial"><div class="setup">{}</div>{}</div>', controls, body))

    def shuffle() -> None:
        shuffles.count += 1

    was = float(graph.x[u, feature.value])
    change = html("{}{}<span>{} → <b>{}</b></span>", feature, amount, number(was), number(was + amount.value))
    cut = html("<span>Its edge to {} is cut. Its other edges stay.</span>", context.node_name) * (u != node)
    order = Markup("")
    if found and found.shuffled:
        text = "These neighbours are all alike, so no order differs." if found.alike else _listed(context, found.order)
        again = context.button("shuffle", "Shuffle again", shuffle, "Another order")
        order = html('{}<span class="order">{}</span>', again, text)
    cards = [
        card("changed", f"Change a feature of {names[u]}", change),
        card("removed", "Remove it", cut, "Pick a neighbour to remove." if len(heard) else "This node hears nobody."),
        card("shuffled", "Shuffle the order", order, "There are no two messages to reorder."),
    ]

    figure = neighbours(context, heard)
    nodes = next(trace for trace in figure["data"] if trace.get("meta", {}).get("nodes"))
    at = nodes["customdata"] == u
    figure["data"].append(ring(np.stack([nodes["x"][at], nodes["y"][at]], axis=1), node_size(len(at)), WARM))
    picture = Card("layer-graph", body=figure, grow=1.3)
    legend = Card("what-if-key", "How to read these", _key(context, layer, names[u]), footer=scale())
    headline = _headline(found) if found else "Running the model again with each change…"
    return Board(headline, [Row(cards, 0.62), Row([picture, legend], 0.38)], [chosen])


def _listed(context: PageContext, nodes: np.ndarray) -> str:
    """By name, or by id where names repeat."""
    names = context.graph.captions[nodes[:30]]
    return ", ".join(names if len(set(names)) == len(names) else context.graph.ids[nodes[:30]])


def _feature(context: PageContext, node: int) -> Control[int]:
    """One of the graph's features; where there are many, one of those that this node has, or of the first."""
    graph = context.graph
    values = flat(graph.x[[node]])
    offered = np.union1d(np.flatnonzero(values)[:MOST_LISTED], np.arange(min(len(values), MOST_LISTED)))
    names = {int(k): graph.feature_names[k] if graph.feature_names else f"feature {k + 1}" for k in offered}
    largest = int(offered[np.abs(values[offered]).argmax()])
    return context.choice("feature", "", names, "Which feature to change", largest)


def _about(context: PageContext, question: Question) -> str:
    if context.experiment.level == "edge":
        return f"Prediction for its edge with {name_of(context.graph, question.other)}"
    return "Prediction for the whole graph" if context.experiment.level == "graph" else "Its prediction"


def _compared(question: Question, about: str, now: Outcome, then: Outcome) -> Markup:
    moved = movement(now.vector, then.vector)
    change = then.vector - now.vector if moved else np.zeros_like(now.vector)
    rows = {"before": now.vector, "after": then.vector, "change": change}
    strips = joined(html("<span>{}</span>{}", name, strip(vector, 6)) for name, vector in rows.items())
    verdict = html('<b class="moves">moves by {:.2g}</b>', moved) if moved else Markup("<b>does not move</b>")
    template = (
        '<h4>The vector after layer {} {}</h4><div class="pairs">{}</div><h4>{}</h4><div class="pairs answers">{}</div>'
    )
    return html(template, question.number, verdict, strips, about, _answers(question.classes, now.answer, then.answer))


def _answers(classes: tuple[str, ...], now: np.ndarray, then: np.ndarray) -> Markup:
    if not classes:
        return html("<span>value</span><span></span><span>{} → <b>{}</b></span>", number(now[0]), number(then[0]))
    shown, colour = np.sort(np.argsort(-np.maximum(now, then))[:MOST_CLASSES]), palette(len(classes))
    template = (
        '<span title="{0}">{0}</span><span class="odds" style="color:{1}"><i style="width:{2:.1%}"></i>'
        '<i style="width:{3:.1%}"></i></span><span>{2:.1%} → <b>{3:.1%}</b></span>'
    )
    return joined(html(template, classes[k], colour[k], now[k], then[k]) for k in shown)


def _key(context: PageContext, layer: int, neighbour: str) -> Markup:
    return html(
        "<p>Each card runs the model again with one change, and with the weights of epoch {}. Nothing is retrained.</p>"
        '<p>The vectors are those of <b style="color:{}">{}</b> after layer {}; the change is made to '
        '<b style="color:{}">{}</b>. Of each pair of bars the pale one is before, and the full one after.</p>'
        "<p>A graph gives a node's neighbours no order, so a layer should not depend on one. "
        "Only GraphSAGE's LSTM does.</p>",
        *(context.epoch, ACCENT, context.node_name, layer, WARM, neighbour),
    )


def _headline(found: Trials) -> str:
    outcomes = {
        "Changing the feature": found.changed,
        "removing the neighbour": found.removed,
        "shuffling the order": found.shuffled,
    }
    parts: list[Markup] = []
    for name, outcome in outcomes.items():
        if outcome is not None:
            moved = movement(found.now.vector, outcome.vector)
            amount = f"by {moved:.2g}" if moved else "not at all"
            parts.append(html("{} {}<b>{}</b>", name, "moves the vector " * (not parts), amount))
    return joined(parts, "; ") + "."
