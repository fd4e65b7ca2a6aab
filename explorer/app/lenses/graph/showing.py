"""What every tab shares: the graph in its labels' colours, and its size in words."""

from typing import Any

from markupsafe import Markup

from explorer.analysis.predictions import score_text
from explorer.analysis.scene import Scene, scene_of
from explorer.app.lenses.score_card import judged
from explorer.app.ui.board import Card, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.network import Tips, network
from explorer.figures.theme import ACCENT, Figure, colours, palette
from explorer.graphs.graph import Graph, Labels
from explorer.graphs.readers import has_stand_in_labels, has_structural_features
from explorer.graphs.summary import predicted

LEGEND_UP_TO = 10


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def size(graph: Graph) -> str:
    if graph.num_graphs > 1:
        return f"{counted(graph.num_graphs, 'graph')}, {counted(graph.num_nodes, 'node')}"
    return f"{counted(graph.num_nodes, 'node')}, {counted(graph.num_edges, 'edge')}"


def introduced(graph: Graph) -> Markup:
    labels = predicted(graph)
    target = counted(len(labels.classes), "class") if labels and labels.classes else "a number to predict"
    if labels and labels is graph.node_labels and has_stand_in_labels(graph):
        target = f"{len(labels.classes)} detected communit{'y' if len(labels.classes) == 1 else 'ies'} as labels"
    features = counted(graph.num_features, "structural feature" if has_structural_features(graph) else "feature")
    return html("<b>{}</b> has {}, {} and {}.", graph.name, size(graph), features, target if labels else "no labels")


def shown_labels(graph: Graph) -> Labels | None:
    """Classes where there are any, else node types."""
    return next((labels for labels in (graph.node_labels, graph.node_types) if labels and labels.classes), None)


def picture(scene: Scene, selected: int | None = None) -> Figure:
    graph = scene.graph
    labels = shown_labels(graph)
    tips = {each.name: each.text() for each in (graph.node_labels, graph.node_types) if each}
    colour = colours(labels.values) if labels else ACCENT
    if labels is None and graph.graph_labels and graph.graph_labels.classes:
        colour = colours(graph.graph_labels.values)[0]
    return drawn(scene, colour, selected, tips)


def drawn(scene: Scene, colour: Any, selected: int | None, tips: Tips) -> Figure:
    """A ring, a grid or a molecule keeps its shape; other graphs fill the panel. Virtual edges stay dashed."""
    graph = scene.graph
    figure = network(scene, colour, selected=selected, tips=tips, highlight=graph.virtual_edges is None)
    if graph.positions is not None or graph.graph_of is not None:
        figure["layout"]["yaxis"]["scaleanchor"] = "x"
    return figure


def legend(graph: Graph) -> Markup:
    if not (labels := shown_labels(graph) or graph.graph_labels):
        return Markup()
    names = [name[:28] for name in labels.classes[:LEGEND_UP_TO]]
    more = len(labels.classes) - len(names)
    return joined([*map(swatch, palette(len(names)), names), f"and {more:,} more" if more else ""])


def graph_card(context: PageContext, grow: float = 1, note: str = "") -> Card:
    """The visitor's graph as they gave it."""
    graph = context.original
    scene = scene_of(graph, context.node)
    labels = shown_labels(graph)
    title = graph.name if context.source.num_graphs == 1 else f"{graph.name}, graph {context.member}"
    note = note or (f"colour: {labels.name}" if labels else "")
    return Card("graph", title, picture(scene, context.node), note, legend(graph) + scene.note, grow)


def bullets(lines: list[str] | tuple[str, ...], kind: str = "") -> Markup:
    return html('<ul class="findings {}">{}</ul>', kind, joined(html("<li>{}</li>", line) for line in lines))


def assumed(graph: Graph) -> Markup:
    """The graph's notes, with those about stand-in features and labels first."""
    return bullets(sorted(graph.notes, key=lambda note: not note.startswith("There are no")))


def held_out(context: PageContext) -> Markup:
    """How the training is going, as a sentence to follow another."""
    metrics = context.view.metrics
    metric = context.run.metric
    if context.epoch == 0:
        return html(" Press <b>Play</b> to train.")
    split = "test" if "test" in metrics else "train"
    if split not in metrics or metric is None:
        return Markup()
    where = "Held-out" if split == "test" else "Training"
    score = judged(context, score_text(metric, metrics[split]))
    return html(" {} {}: {}.", where, METRIC_SPECS[metric].phrase, score)
