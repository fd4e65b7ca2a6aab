"""One prediction: its probabilities, and the edges and features for and against it, by each method."""

import numpy as np
from markupsafe import Markup

from explorer.analysis.explain.methods import ATTENTION, METHODS, OCCLUSION, Method
from explorer.analysis.explain.neighbourhood import Neighbourhood, neighbourhood
from explorer.analysis.explain.report import Report, report
from explorer.app.lenses.explain.answer import answer_picker
from explorer.app.lenses.explain.subject import Subject, pair_name, stroke_key
from explorer.app.ui.board import Board, Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.tabs import switch_to_offer
from explorer.figures.explain.charts import for_and_against
from explorer.figures.explain.graphs import weighed_graph
from explorer.figures.theme import ACCENT, WARM
from explorer.graphs.graph import Graph
from explorer.inspection.seam import Offer

LISTED = 7  # edges, and features
DRAWN = 4  # of each method's strongest edges, however far away
SLIGHT = 0.01  # of a probability
UNITS = {
    "occlusion": "fall in probability",
    "integrated-gradients": "share of the log-odds",
    "gnnexplainer": "mask, 0 to 1",
    "attention": "attention that crosses it",
}


def board(context: PageContext) -> Board:
    subject = Subject(context)
    work = context.compute(report, subject.item, seconds=subject.seconds(90))
    if (found := work.value) is None:
        return subject.waiting(work, "working", "Weighing its edges and features")
    methods = [METHODS[name] for name in found.weights if len(found.edges)]
    small = [subject.answer_card("answer", "Prediction", found.answer), _features(subject, found)]
    if context.experiment.level == "node" and not work.pending:
        small[0].picker = answer_picker(context.view)
    if not methods:
        small.insert(1, Card("edges", "Edges", _no_edges(subject, found)))
        return Board(subject.says(found.answer) + ".", [Row(small, 0.5)], subject.toolbar, subject.picker)
    asked = context.controls.get("explain.method")
    chosen = next((method for method in methods if method.name == asked), methods[0])
    strongest = [_strongest(found.weights[each.name], LISTED if each is methods[0] else DRAWN) for each in methods]
    around = neighbourhood(subject.region, found.edges, strongest)
    if len(methods) == len(METHODS):
        around = around.upright()
    pictures = [_picture(subject, found, around, method, method is chosen) for method in methods]
    small.insert(1, _edges(subject, found, chosen))
    small[0].footer = work.note
    toolbar = [*subject.toolbar, subject.legend(around)]
    return Board(_headline(subject, found), [Row(pictures, 0.6), Row(small, 0.4)], toolbar, subject.picker)


def _headline(subject: Subject, found: Report) -> Markup:
    answer, says = found.answer, subject.says(found.answer)
    if (falls := found.weights.get(OCCLUSION.name)) is None:
        edge = _edge_name(subject, found, int(found.weights[ATTENTION.name].argmax()))
        return html("{}. The most attention crosses the edge <b>{}</b>.", says, edge)
    place = int(np.abs(falls).argmax() if answer.is_number or falls.max() < SLIGHT else falls.argmax())
    edge, after = _edge_name(subject, found, place), answer.value - falls[place]
    if answer.is_number:
        return html("{}. Without the edge <b>{}</b> it would say <b>{:.3g}</b>.", says, edge, after)
    if abs(falls[place]) < SLIGHT:
        return html("{}. Removing any one edge moves that by less than a point.", says)
    moves = "falls" if falls[place] > 0 else "rises"
    return html("{}. Without the edge <b>{}</b> that {} to <b>{:.0%}</b>.", says, edge, moves, after)


def _picture(subject: Subject, found: Report, around: Neighbourhood, method: Method, chosen: bool) -> Card:
    figure = weighed_graph(around, found.weights[method.name], subject.node_colours(around))
    template = (
        '<button class="link" data-send="explain.method" data-value="{}" aria-pressed="{}" title="{}">{}</button>'
    )
    pick = html(
        template, method.name, str(chosen).lower(), "List this method's edges", "listed ↓" if chosen else "list"
    )
    words = ("raises it", "lowers it") if found.answer.is_number else ("for", "against")
    keys = [stroke_key(ACCENT, words[0]), stroke_key(WARM, words[1])]
    if not method.signed:
        keys = [stroke_key(ACCENT, "attended to" if method is ATTENTION else "kept")]
    footer = html('{}<span class="explain-count">{}</span>', joined(keys), around.scene.note)
    return Card(f"method-{method.name}", method.title, figure, pick, footer, selected=chosen)


def _edges(subject: Subject, found: Report, method: Method) -> Card:
    weights = found.weights[method.name]
    places = _strongest(weights, LISTED)
    unit = "its share of the number" if found.answer.is_number and method.signed else UNITS[method.name]
    footer = "" if found.complete else f"Only the nearest {len(found.edges):,} edges were tried."
    if not len(places):
        return Card("edges", "Edges", message(f"{method.title} gives every edge a weight of zero."), grow=1.2)
    names = [_edge_name(subject, found, place) for place in places]
    figure = for_and_against(names, weights[places], _texts(weights[places], method.signed))
    return Card("edges", "Edges for and against" if method.signed else "Edges", figure, unit, footer, grow=1.2)


def _features(subject: Subject, found: Report) -> Card:
    title = "Features for and against"
    if found.features is None:
        why = subject.view.info.why_not(Offer.EDITS, Offer.GRADIENTS)
        return Card("features", title, message(why or "This model's output has no gradient by its features."), grow=1.2)
    columns = _strongest(found.features, LISTED)
    if not len(columns):
        return Card("features", title, message("No feature moves this prediction."), grow=1.2)
    names = [_feature_name(subject.region.graph, column) for column in columns]
    figure = for_and_against(names, found.features[columns], _texts(found.features[columns], True))
    return Card("features", title, figure, "integrated gradients", grow=1.2)


def _feature_name(graph: Graph, column: int) -> str:
    """A column that only marks one node is called after it."""
    if graph.feature_names:
        return graph.feature_names[column]
    marked = graph.x[:, [column]].nonzero()[0]
    if graph.num_features >= graph.num_nodes and marked.tolist() == [column]:
        return f"being {graph.captions[column]}"
    return f"feature {column}"


def _no_edges(subject: Subject, found: Report) -> Markup:
    info = subject.view.info
    if not found.weights:
        return message(found.why_not[OCCLUSION.name])
    if not info.offers(Offer.MESSAGES):
        return message(info.why_not(Offer.MESSAGES), switch_to_offer(subject.context, Offer.MESSAGES))
    return message("No edge leads here, so this prediction rests on features alone.")


def _edge_name(subject: Subject, found: Report, place: int) -> str:
    graph = subject.region.graph
    return pair_name(graph, graph.edges[:, found.edges[place]])


def _strongest(weights: np.ndarray, most: int) -> np.ndarray:
    """The places of those largest in size, from most for to most against. Rounding noise is left out."""
    places = np.argsort(-np.abs(weights), kind="stable")[:most]
    places = places[np.abs(weights[places]) > 1e-4 * np.abs(weights).max(initial=0)]
    return places[np.argsort(-weights[places], kind="stable")]


def _texts(values: np.ndarray, signed: bool) -> list[str]:
    largest = np.abs(values).max()
    style = ".0f" if largest >= 100 else ".2f" if largest >= 0.1 else ".3f" if largest >= 0.005 else ".0e"
    return [format(value, f"+{style}" if signed else style).replace("-", "−") for value in values]
