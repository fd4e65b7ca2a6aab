"""The Relations page's first tab, the typed graph and its schema, and what its other tabs share."""

from typing import Any

import numpy as np

from explorer.analysis.attention.scenes import close_up
from explorer.analysis.relations import commonest, relations_of, same_class, schema, sizes, types_of
from explorer.analysis.scene import scene_of
from explorer.app.lenses.attention.redrawn import graph_arrays, is_plain
from explorer.app.lenses.stepping import layer_key
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.picker import RINGS, Picker
from explorer.experiment.layers import LAYER_SPECS
from explorer.experiment.layers.sage import SAGE
from explorer.experiment.layers.spec import LayerSpec
from explorer.experiment.task_specs import LINK, NODE
from explorer.figures.relations import in_drawing_order, schema_figure, typed_graph
from explorer.figures.theme import ACCENT_PALE, CLASSES, CLUSTERS, FAINT, MUTED, colours, palette
from explorer.graphs.graph import Graph

RELATION_COLOURS = (CLASSES[2], CLASSES[5], CLASSES[6], CLASSES[4], CLASSES[3], CLASSES[7], CLASSES[8], CLASSES[9])
IN_SCHEMA = 8
LISTED = 300
NEAR = 60
MOST_SENT = 100_000  # edges, from which the browser draws any node's surroundings
FOOTER = "{}<span>{}</span>"
WHOLE_UP_TO = 1_000
UNTYPED = LAYER_SPECS[SAGE.name]  # with the mean, it is the typed layer with one matrix for all edges
CROWDED = 15  # edges for each node, past which the page opens on one relation


def is_typed(graph: Graph) -> bool:
    return len(relations_of(graph).classes) > 1


def typed_layer() -> LayerSpec:
    """The layer that gives each relation its own matrix."""
    return next(spec for spec in LAYER_SPECS.values() if spec.reads_relations)


def way_in(context: PageContext) -> list[Any]:
    """The button to a model that sees types, unless this is one."""
    layer = typed_layer()
    if context.own_run:
        return []
    if not is_typed(context.source):
        return [context.switch("Open Friends and foes", "friends-and-foes", layer=layer.name, task=NODE.name)]
    if context.graph.relations is None:  # the types are what is being predicted
        task = NODE if context.source.node_labels else LINK
        return [context.switch(f"Let {layer.title} see the types", layer=layer.name, task=task.name)]
    if context.view.settings.layer_spec.reads_relations:
        return []
    return [context.switch(f"Use {layer.title}", layer=layer.name)]


def layer_choice(context: PageContext) -> Control[int]:
    layers = range(1, context.view.info.depth + 1)
    return context.choice(layer_key(context, "rel.layer"), "Layer", layers, "Which layer to show")


def all_alike() -> str:
    return f"Only {typed_layer().title} gives each relation its own matrix. This model treats all edges alike."


def relation_colours(context: PageContext) -> np.ndarray:
    """For each relation that the graph or the model has. Rarer ones are faint; an inverse shares its relation's."""
    own = relations_of(context.source)
    seen = relations_of(context.graph).classes
    colour = np.full(max(len(own.classes), len(seen)), FAINT, dtype=object)
    first = commonest(own)[: len(RELATION_COLOURS)]
    colour[first] = RELATION_COLOURS[: len(first)] if is_typed(context.source) else MUTED
    if len(seen) >= 2 * (count := len(own.classes)) and context.experiment.inverse and context.source.directed:
        colour[count : 2 * count] = colour[:count]
    return colour


def _relation_list(graph: Graph, colour: np.ndarray, only: int) -> str:
    relations = relations_of(graph)
    alike = same_class(graph)
    template = (
        '<button class="relation" data-send="rel.only" data-value="{}" aria-pressed="{}">{}<small>{}</small></button>'
    )
    rows = [html(template, -1, str(only < 0).lower(), "All", f"{graph.num_edges:,}")]
    counts = sizes(relations)
    for at in commonest(relations)[:LISTED].tolist():
        facts = f"{counts[at]:,}" + ("" if np.isnan(alike[at]) else f" · {alike[at]:.0%} within a class")
        rows.append(html(template, at, str(at == only).lower(), swatch(colour[at], relations.classes[at]), facts))
    return joined(rows)


def graph_card(context: PageContext, only: int = -1, kind: int = -1) -> Card:
    """The graph as it was given, with the edges of one relation, or those that touch one node type."""
    graph = context.original
    node = context.node
    parts = {"near": "Around the node", "all": "Whole"}
    part = context.choice("rel.part", "", parts, "How much to draw", "near" if graph.num_nodes > WHOLE_UP_TO else "all")
    is_near = part.value == "near" and graph.num_nodes > NEAR
    scene = close_up(graph, min(node, graph.num_nodes - 1), NEAR) if is_near else scene_of(graph, node)
    colour = relation_colours(context)
    if only >= 0 and colour[only] == FAINT:
        colour[only] = CLASSES[0]
    figure = typed_graph(scene, _node_colours(scene.graph), colour, _shown(scene.graph, only, kind), node)
    picker = Picker("schema:near", lambda: _arrays(graph, colour, only, kind)) if is_near else RINGS
    footer = html(FOOTER, _legend(graph), scene.note)
    return Card("typed", graph.name, figure, part if graph.num_nodes > NEAR else "", footer, grow=1.7, picker=picker)


def _shown(graph: Graph, only: int, kind: int) -> np.ndarray:
    """[E]: the edges that the two filters let through."""
    shown = (relations_of(graph).values == only) | (only < 0)
    return shown & ((types_of(graph).values[graph.edges] == kind).any(axis=0) | (kind < 0))


def _node_colours(graph: Graph) -> np.ndarray:
    labels = graph.node_types or graph.node_labels
    return colours(labels.values) if labels and labels.classes else np.full(graph.num_nodes, ACCENT_PALE, dtype=object)


def _legend(graph: Graph) -> str:
    labels = graph.node_types or graph.node_labels
    names = labels.classes[:8] if labels else ()
    return joined(map(swatch, palette(len(names)), names))


def _arrays(graph: Graph, colour: np.ndarray, only: int, kind: int) -> dict[str, Any] | None:
    if graph.num_edges > MOST_SENT or not is_plain(graph):
        return None
    strokes = in_drawing_order(colour)
    stroke = np.array(list(map(strokes.index, colour)))[relations_of(graph).values]
    node_colours = _node_colours(graph)
    return {
        "graph": graph_arrays(graph, None) | {"colours": node_colours, "pale": node_colours[0] == ACCENT_PALE},
        "most": NEAR,
        "strokes": strokes,
        "stroke": np.where(_shown(graph, only, kind), stroke, -1),
        "types": graph.node_types.text() if graph.node_types else None,
        "legend": _legend(graph),
        "footer": FOOTER,
    }


def board(context: PageContext) -> Board:
    graph = context.source
    colour = relation_colours(context)
    relations = relations_of(graph)
    types = types_of(graph)
    crowded = is_typed(graph) and graph.num_edges > CROWDED * graph.num_nodes
    only = context.number(
        "rel.only", "", "", int(commonest(relations)[0]) if crowded else -1, -1, len(relations.classes)
    ).value
    only = only if only < len(relations.classes) else -1
    kinds = {-1: "All", **dict(enumerate(types.classes[:LISTED]))}
    kind = context.choice("rel.type", "Node type", kinds, "Show only the edges that touch nodes of this type")

    triples = schema(graph)
    chosen = triples[np.argsort(triples[:, 1] != only, kind="stable")[:IN_SCHEMA]]
    chosen = chosen[np.lexsort((chosen[:, 1], -chosen[:, 3]))]
    rings = colours(np.arange(len(types.classes)), CLASSES if graph.node_types else CLUSTERS)
    note = f"{len(chosen)} of {len(triples):,} kinds of edge" if len(triples) > len(chosen) else ""
    side = [
        Card("schema", "Schema", schema_figure(graph, chosen, rings, colour), note, grow=1.15),
        Card("relation-list", "Relations", _relation_list(graph, colour, only), "click one to see it alone"),
    ]
    tools = [kind, *way_in(context)] if len(types.classes) > 1 else way_in(context)
    return Board(
        _headline(context, only), [Row([graph_card(context, only, kind.value), Column(side)])], tools, picker=RINGS
    )


def _headline(context: PageContext, only: int) -> str:
    graph = context.source
    relations = relations_of(graph)
    alike = same_class(graph)
    kinds = len(types_of(graph).classes)
    if not is_typed(graph):
        return html(
            "{} has <b>one kind of edge</b>, so {} is the same as {} with the mean.",
            graph.name,
            typed_layer().title,
            UNTYPED.title,
        )
    if only >= 0:
        count = sizes(relations)[only]
        text = "<b>{}</b> has {:,} edges, <b>{:.1%}</b> of all."
        return html(text, relations.classes[only], count, count / max(graph.num_edges, 1))
    counts = html("<b>{:,}</b> relations", len(relations.classes))
    counts += html(" join <b>{:,}</b> node types", kinds) if kinds > 1 else ""
    alike = np.where(sizes(relations) >= 0.02 * graph.num_edges, alike, np.nan)  # a rare one is extreme by chance
    if np.isfinite(alike).sum() > 1:
        most, least = np.nanargmax(alike), np.argsort(alike)[0]
        text = "{}: <b>{:.0%}</b> of “{}” edges stay within a class, and <b>{:.0%}</b> of “{}” edges."
        if graph.node_labels and not graph.node_labels.known.all():
            text += " Only edges between labelled nodes count."
        if most != least:
            return html(text, counts, alike[most], relations.classes[most], alike[least], relations.classes[least])
    first = commonest(relations)[0]
    share = sizes(relations)[first] / max(graph.num_edges, 1)
    return html("{}. The commonest, “{}”, has <b>{:.0%}</b> of the edges.", counts, relations.classes[first], share)
