"""The What if tab: three changes to a node's neighbourhood, each beside the model as it is."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.steps import has_steps, heard_by, steps_of
from explorer.analysis.layer.what_if import Question, Response, Trials, movement, trials
from explorer.app.lenses.layer.common import layer_choice, name_of, neighbours
from explorer.app.lenses.layer.strips import number, scale, strip
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.figures.network import ring
from explorer.figures.theme import ACCENT, WARM, Figure, palette
from explorer.inspection.inside import flat
from explorer.inspection.seam import Offer

MOST_LISTED = 60
MOST_CLASSES = 4
PASSES = 6


@dataclass
class Shuffles(State):
    owner = Owner.MODEL
    count: int = 0


@dataclass(frozen=True)
class Shuffle(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Shuffles).count += 1


def board(context: PageContext) -> Board:
    graph = context.graph
    node = context.node
    layer = layer_choice(context)
    heard = graph.adjacency[[node]].indices
    heard = heard[heard != node]
    names = {int(u): name_of(graph, u) for u in _loudest(context, layer.value, heard)} | {node: "the node itself"}
    chosen = context.choice("neighbour", "Neighbour", names, "Whose feature to change, and whom to remove")
    u = chosen.value
    question = Question(context.view, layer.value, node, next(iter(names)) if u == node else u)
    feature = _feature(context, u)
    amount = context.number("amount", "Add", "How much to add to that feature", 2.0, -5, 5, 0.5, slider=True)
    asked = layer.value, node, question.other, (u, feature.value, amount.value), context.state(Shuffles).count
    found = context.compute(trials, *asked, seconds=context.seconds(PASSES)).value

    def card(key: str, title: str, controls: Markup, nothing: str = "") -> Card:
        if found is None or getattr(found, key) is None:
            body = message(nothing if found else "Running the model again…")
        else:
            body = _compared(question, _about(context, question), found.now, getattr(found, key))
        return Card(key, title, html('<div class="trial"><div class="setup">{}</div>{}</div>', controls, body))

    was = float(graph.x[u, feature.value])
    change = html("{}{}<span>{} → <b>{}</b></span>", feature, amount, number(was), number(was + amount.value))
    cut = Markup()
    if found and found.removed:
        cut = html("<span>Its edge to {} is cut. Its other edges stay.</span>", context.node_name)
    uncut = "Pick a neighbour to remove." if len(heard) else "This node hears nobody."
    cards = [
        card("changed", f"Change a feature of {names[u]}", change),
        card("removed", "Remove it", cut, context.view.info.why_not(Offer.CUTS) or uncut),
    ]
    if has_steps(context.view):
        cards.append(
            card("shuffled", "Shuffle the order", _order(context, found), "There are no two messages to reorder.")
        )
    picture = Card("layer-graph", body=_picture(context, heard, u), grow=1.3)
    legend = Card("what-if-key", "How to read these", _key(context, layer.value, names[u]), footer=scale())
    headline = _headline(found) if found else "Running the model again with each change…"
    return Board(headline, [Row(cards, 0.62), Row([picture, legend], 0.38)], [layer, chosen])


def _loudest(context: PageContext, layer: int, heard: np.ndarray) -> np.ndarray:
    """The neighbours that are offered: of a hub's, those whose messages count most."""
    if len(heard) <= MOST_LISTED:
        return heard
    read = steps_of if has_steps(context.view) else heard_by
    messages = read(context.view, layer, context.node)
    loudest = np.intersect1d(heard, messages.sources[np.argsort(-messages.shares(), kind="stable")[:MOST_LISTED]])
    return loudest if len(loudest) else heard[:MOST_LISTED]


def _picture(context: PageContext, heard: np.ndarray, changed: int) -> Figure:
    figure = neighbours(context, heard)
    nodes = next(trace for trace in figure["data"] if trace.get("meta", {}).get("nodes"))
    at = nodes["customdata"] == changed
    figure["data"].append(
        ring(np.stack([nodes["x"][at], nodes["y"][at]], axis=1), np.max(nodes["marker"]["size"]), WARM)
    )
    return figure


def _order(context: PageContext, found: Trials | None) -> Markup:
    if found is None or found.order is None:
        return Markup()
    text = "These neighbours are all alike, so no order differs." if found.alike else _listed(context, found.order)
    again = context.button("shuffle", "Shuffle again", Shuffle(), "Another order")
    return html('{}<span class="order">{}</span>', again, text)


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


def _compared(question: Question, about: str, now: Response, then: Response) -> Markup:
    moved = movement(now.vector, then.vector)
    change = then.vector - now.vector if moved else np.zeros_like(now.vector)
    rows = {"before": now.vector, "after": then.vector, "change": change}
    strips = joined(html("<span>{}</span>{}", name, strip(vector, 6)) for name, vector in rows.items())
    verdict = html('<b class="moves">moves by {:.2g}</b>', moved) if moved else Markup("<b>does not move</b>")
    vectors = html('<h4>The vector after layer {} {}</h4><div class="pairs">{}</div>', question.number, verdict, strips)
    if now.answer is None or then.answer is None:
        return vectors
    answers = _answers(question.classes, now.answer, then.answer)
    return vectors + html('<h4>{}</h4><div class="pairs answers">{}</div>', about, answers)


def _answers(classes: tuple[str, ...], now: np.ndarray, then: np.ndarray) -> Markup:
    if not classes:
        return html("<span>value</span><span></span><span>{} → <b>{}</b></span>", number(now[0]), number(then[0]))
    shown = np.sort(np.argsort(-np.maximum(now, then))[:MOST_CLASSES])
    colour = palette(len(classes))
    template = (
        '<span title="{0}">{0}</span><span class="odds" style="color:{1}"><i style="width:{2:.1%}"></i>'
        '<i style="width:{3:.1%}"></i></span><span>{2:.1%} → <b>{3:.1%}</b></span>'
    )
    return joined(html(template, classes[k], colour[k], now[k], then[k]) for k in shown)


def _key(context: PageContext, layer: int, neighbour: str) -> Markup:
    text = html(
        "<p>Each card runs the model again with one change, and with the weights of epoch {}. Nothing is retrained.</p>"
        '<p>The vectors are those of <b style="color:{}">{}</b> after layer {}; the change is made to '
        '<b style="color:{}">{}</b>. Of each pair of bars the pale one is before, and the full one after.</p>',
        *(context.epoch, ACCENT, context.node_name, layer, WARM, neighbour),
    )
    if has_steps(context.view):
        text += html("<p>Neighbours have no order, so a layer should not depend on one. Only an LSTM does.</p>")
    return text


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
            parts.append(html("{} {}<b>{}</b>", name, "" if parts else "moves the vector ", amount))
    return joined(parts, "; ") + "."
