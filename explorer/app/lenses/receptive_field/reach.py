"""Which nodes can reach the selected one, and what the page's other tabs share with this one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.analysis.receptive_field import reach, unrolled
from explorer.analysis.scene import Scene
from explorer.app.lenses.stepping import capital, counted, scale, stepper
from explorer.app.ui.board import Board, Card, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.figures.network import SVG_UP_TO
from explorer.figures.profiles import Series, band, profile
from explorer.figures.receptive_field import reach as draw
from explorer.figures.receptive_field.unrolled import computation_tree, count_text
from explorer.figures.theme import ACCENT, INK, MUTED, Figure
from explorer.graphs.names import distinct_names
from explorer.inspection.seam import Offer


def name_of(context: PageContext, node: int) -> str:
    """What to call any node in a sentence, in the way of `PageContext.node_name`."""
    graph = context.graph
    id, name = graph.ids[node], graph.captions[node]
    if context.source.num_graphs > 1 and name != id:
        return f"{graph.noun} {id} ({name})"
    return f"{graph.noun} {name}" if name.isdigit() else distinct_names(graph)[node]


def field_drawing(context: PageContext, radius: float, drawing: Callable[[Scene], Figure]) -> tuple[Figure, Any, str]:
    """Draw on the whole graph or on rings. Gives the figure, the layout's control, and a note of what is left out."""
    if np.isinf(radius):  # the field is the whole graph
        return drawing(context.scene), "", context.scene.note
    layouts = {"graph": "Whole graph", "rings": "Rings"}
    usual = "graph" if context.graph.num_nodes <= SVG_UP_TO else "rings"
    layout = context.choice("reach.layout", "", layouts, "The graph as ever, or the field with a ring a hop", usual)
    if layout.value == "graph":
        return drawing(context.scene), layout, context.scene.note
    scene = reach.in_rings(context.graph, context.node, int(radius))
    return draw.as_rings(drawing(scene), scene, context.node), layout, scene.note


def has_pair_norm(context: PageContext) -> bool:
    return context.view.info.offers(Offer.RETRAINING) and context.view.settings.norm == "pair"


def mixing_note(context: PageContext) -> str:
    return " PairNorm also mixes in every other node." if has_pair_norm(context) else ""


def layer_slider(context: PageContext, *distances: np.ndarray) -> tuple[Control[int], np.ndarray]:
    """The slider, and the radius at each step. It starts at the model's depth, and goes on while the fields grow."""
    info = context.view.info
    radii = reach.radii(info, min(max(1, *map(reach.farthest, distances)), reach.MOST_HOPS))
    help = "How many layers to show. It starts at the model's depth, and does not change the model."
    return stepper(context, "reach.hops", "Layers", help, reach.layers_that_hop(info), len(radii) - 1, "Grow"), radii


def after_layers(context: PageContext, layers: int, radius: float) -> str:
    """How a headline begins. It names the hops where they are not as many as the layers."""
    depth = reach.layers_that_hop(context.view.info)
    if not layers:
        return "Before any layer" if depth else "Without message passing"
    remarks = []
    if np.isfinite(radius) and radius != layers:
        remarks.append(counted(int(radius), "hop"))
    if layers > depth:
        remarks.append(f"the model has {depth}" if depth else "of message passing, which this model lacks")
    text = f"After {counted(layers, 'layer')}"
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def _sees_all(context: PageContext) -> str:
    """A sentence on where the model first reads the whole graph."""
    first = next((layer for layer in context.view.info.layers if layer.sees_all), None)
    who = f"Layer {first.number} ({first.kind})" if first else "The model's last step"
    if reach.sides(context.view) is not None:
        return f"{who} reads every node on its side of the split at once."
    return f"{who} reads every node at once, with or without a route."


def _without_loops(context: PageContext, layers: int, field: int) -> str:
    """A warning that part of the field never arrives, where layers drop a node's own embedding."""
    if unrolled.hears_itself(context.view) or context.view.settings.skip != "none":
        return ""
    arrive = reach.exactly(context.graph, context.node, layers)
    if arrive == field:
        return ""
    return f"Without self-loops, only the {arrive:,} with a walk of exactly {counted(layers, 'step')} get through."


def can_reach(context: PageContext) -> Board:
    graph = context.graph
    node = context.node
    distances = reach.distances_to(context.view, node)
    layers, radii = layer_slider(context, distances)
    now = layers.value
    radius = radii[now]
    grown = reach.growth(distances, radii)
    others = reach.spread(context.view, radii)
    ever = int(np.isfinite(distances).sum())
    if np.isinf(radius):
        remark = _sees_all(context)
    elif warning := _without_loops(context, int(radius), grown[now]):
        remark = warning
    elif grown[now] == ever > 1:
        rest = "" if ever == graph.num_nodes else "; no route leads to it from the rest"
        remark = f"Its field stopped growing at {counted(reach.farthest(distances), 'hop')}{rest}."
    else:
        remark = f"A typical {graph.noun} hears {np.median(others[:, now]):,.0f}."
    text = "{}, <b>{}</b> can hear <b>{:,} of {:,}</b> nodes. {}{}"
    sizes = grown[now], graph.num_nodes
    headline = html(text, after_layers(context, now, radius), context.node_name, *sizes, remark, mixing_note(context))

    extent = max(radius, reach.radius(context.view.info), 1)
    figure, layout, left_out = field_drawing(context, extent, lambda scene: draw.rings(scene, distances, radius, node))
    colour = draw.hop_colours(distances)
    field = Card("rings", "Who can reach it", figure, layout, joined([_key(distances, colour, radius), left_out]), 1.5)
    tree = _tree(context, radii[: now + 1], colour, np.flatnonzero(distances <= radius))
    return Board(headline, [Row([field, _growth(context, grown, others, now)], 0.63), Row([tree], 0.37)], [layers])


def _growth(context: PageContext, grown: np.ndarray, others: np.ndarray, now: int) -> Card:
    count = context.graph.num_nodes
    low, tenth, median, ninetieth, high = np.percentile(others, [0, 10, 50, 90, 100], axis=0)
    lines = [
        Series("median", dict(enumerate(median)), MUTED, "dot"),
        Series("this one", dict(enumerate(grown)), ACCENT),
    ]
    bands = [band(low, high, 0.25), band(tenth, ninetieth, 0.5)]
    log = count > SVG_UP_TO
    span = (1 if log else 0, count)
    curve = profile(lines, len(grown) - 1, span, "layers", now=now, log=log, send="reach.hops", under=bands)
    whose = f"{'all' if len(others) == count else 'a sample of'} {len(others):,} nodes"
    return Card("growth", "How the field grows", curve, footer=f"Bands: the middle 80% and the range of {whose}")


def _key(distances: np.ndarray, colour: np.ndarray, radius: float) -> str:
    """Each ring's colour and size, or past seven rings the run of colours."""
    rings = [np.flatnonzero(distances == hop) for hop in range(1, int(min(radius, reach.farthest(distances))) + 1)]
    if len(rings) > len(draw.HOPS):
        keys = [scale("1 hop", [colour[ring[0]] for ring in rings], f"{len(rings)} hops")]
    else:
        named = (swatch(colour[ring[0]], f"{counted(hop, 'hop')}: {len(ring):,}") for hop, ring in enumerate(rings, 1))
        keys = [swatch(INK, "itself"), *named]
    if np.isinf(radius) and (apart := int(np.isinf(distances).sum())):
        keys.append(swatch(draw.NO_ROUTE, f"no route: {apart:,}"))
    return joined(keys)


def _tree(context: PageContext, radii: np.ndarray, colour: np.ndarray, field: np.ndarray) -> Card:
    """The computation tree of the layers that have these radii, the input's first."""
    graph = context.graph
    node = context.node
    if np.isinf(radii[-1]):
        root = unrolled.one_step(node, field)
        figure = computation_tree(root, graph, colour, np.array([1, len(field)]), "step")
        note = f"one step reads all {counted(len(field), 'node')}"
    else:
        about = graph, node, int(radii[-1]), unrolled.hears_itself(context.view)
        root = unrolled.unroll(*about)
        widths = unrolled.widths(*about)
        figure = computation_tree(root, graph, colour, widths, "layer" if (np.diff(radii) == 1).all() else "hop")
        note = f"inputs: {count_text(widths[-1])}, from a field of {counted(len(field), 'node')}"
        if not context.view.info.offers(Offer.RETRAINING):
            note += " · drawn as if every hop has self-loops"
    if any(branch.folded for branch in root.walk()):
        note += " · ▲ and +n are folded"
    return Card("tree", "Computation tree", figure, note)


def thumbnail(context: PageContext) -> Card:
    distances = reach.distances_to(context.view, context.node)
    radius = reach.radius(context.view.info)
    heard = int((distances <= radius).sum())
    footer = f"{capital(context.node_name)} can hear {heard:,} of {context.graph.num_nodes:,} nodes"
    if context.graph.num_nodes <= SVG_UP_TO or np.isinf(radius):
        figure = draw.rings(context.scene, distances, radius, context.node)
    else:
        scene = reach.in_rings(context.graph, context.node, int(radius))
        figure = draw.as_rings(draw.rings(scene, distances, radius, context.node), scene, context.node)
    link = context.link("receptive-field")
    return Card("reach", "Receptive field", figure, link, footer, send=("page", "receptive-field"))
