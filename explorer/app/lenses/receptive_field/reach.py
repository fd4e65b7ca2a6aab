"""Which nodes can reach the selected one, and what the page's other tabs share with this one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.analysis.receptive_field import reach, unrolled
from explorer.analysis.scene import Scene
from explorer.app.lenses.receptive_field.picker import picker
from explorer.app.lenses.shipping import is_number, with_gaps
from explorer.app.lenses.stepping import capital, counted, scale, stepper
from explorer.app.ui.board import Board, Card, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.picker import slot
from explorer.figures.network import SVG_UP_TO
from explorer.figures.profiles import Series, band, profile
from explorer.figures.receptive_field import reach as draw
from explorer.figures.receptive_field.unrolled import computation_tree, count_text
from explorer.figures.theme import ACCENT, INK, MUTED, Figure
from explorer.graphs.graph import Graph
from explorer.graphs.names import distinct_names
from explorer.inspection.seam import Offer
from explorer.memo import memo

HOPS = "reach.hops"
SAYS = {  # the browser fills these too
    "hears": "{}, <b>{}</b> can hear <b>{:,} of {:,}</b> nodes. {}{}",
    "exactly": "Without self-loops, only the {:,} with a walk of exactly {} get through.",
    "whole": "Its field stopped growing at {}.",
    "stopped": "Its field stopped growing at {}; no route leads to it from the rest.",
    "typical": "A typical {} hears {:,.0f}.",
    "oneStep": "one step reads all {field}",
    "inputs": "inputs: {inputs}, from a field of {field}",
    "folded": " · ▲ and +n are folded",
}
THUMBNAIL = "{} can hear {:,} of {:,} nodes"


def name_of(context: PageContext, node: int) -> str:
    """What to call any node in a sentence, in the way of `PageContext.node_name`."""
    return _name(context.graph, context.source.num_graphs > 1, node)


def all_names(context: PageContext) -> np.ndarray:
    """[N]: `name_of` each node."""
    return _all_names(context.graph, context.source.num_graphs > 1)


def _name(graph: Graph, in_collection: bool, node: int) -> str:
    id, name = graph.ids[node], graph.captions[node]
    if in_collection and name != id:
        return f"{graph.noun} {id} ({name})"
    return f"{graph.noun} {name}" if name.isdigit() else distinct_names(graph)[node]


@memo(1)
def _all_names(graph: Graph, in_collection: bool) -> np.ndarray:
    return np.array([_name(graph, in_collection, node) for node in range(graph.num_nodes)], dtype=object)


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
    slider = stepper(context, HOPS, "Layers", help, reach.layers_that_hop(info), len(radii) - 1, "Grow")
    return slider, radii


def in_slot(name: str, control: Control[int]) -> Control[int]:
    return replace(control, markup=slot(name, control.markup))


def slider_arrays(context: PageContext, slider: Control[int], sent: str) -> dict[str, Any]:
    """The `layer_slider` at its longest, for the browser to shorten. `sent` is the text that it was set to."""
    info = context.view.info
    depth = reach.layers_that_hop(info)
    radii = reach.radii(info, reach.MOST_HOPS)
    return {
        "radii": radii,
        "depth": depth,
        "asked": int(np.clip(float(sent), 0, len(radii))) if is_number(sent) else depth,
        "after": np.array([after_layers(context, *step) for step in enumerate(radii)], dtype=object),
        "markup": with_gaps(slider.markup, "max", "value"),
    }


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


def _drops_itself(context: PageContext) -> bool:
    """Whether layers drop a node's own embedding, so that part of the field may never arrive."""
    return not unrolled.hears_itself(context.view) and context.view.settings.skip == "none"


def _sentences(context: PageContext) -> dict[str, str]:
    says = SAYS | {"seesAll": _sees_all(context), "mixing": mixing_note(context)}
    if not context.view.info.offers(Offer.RETRAINING):
        says["inputs"] += " · drawn as if every hop has self-loops"
    return says


def _remark(context: PageContext, distances: np.ndarray, radius: float, field: int, typical: float) -> str:
    graph = context.graph
    if np.isinf(radius):
        return _sees_all(context)
    arrive = reach.exactly(graph, context.node, int(radius)) if _drops_itself(context) else field
    if arrive != field:
        return SAYS["exactly"].format(arrive, counted(int(radius), "step"))
    farthest = reach.farthest(distances)
    if field == 1 or radius < farthest:
        return SAYS["typical"].format(graph.noun, typical)
    return SAYS["whole" if field == graph.num_nodes else "stopped"].format(counted(farthest, "hop"))


def can_reach(context: PageContext) -> Board:
    view = context.view
    graph = context.graph
    node = context.node
    distances = reach.distances_to(view, node)
    layers, radii = layer_slider(context, distances)
    now = layers.value
    radius = radii[now]
    grown = reach.growth(distances, radii)
    others = reach.percentiles(view, radii)
    remark = _remark(context, distances, radius, grown[now], others[2, now])
    start = after_layers(context, now, radius)
    headline = html(SAYS["hears"], start, context.node_name, grown[now], graph.num_nodes, remark, mixing_note(context))

    least = max(reach.radius(view.info), 1)
    figure, layout, left_out = field_drawing(
        context, max(radius, least), lambda scene: draw.rings(scene, distances, radius, node)
    )
    colour = draw.hop_colours(distances)
    field = Card("rings", "Who can reach it", figure, layout, joined([_key(distances, colour, radius), left_out]), 1.5)
    measured = len(reach.affordable(graph))
    whose = f"{'all' if measured == graph.num_nodes else 'a sample of'} {measured:,} nodes"
    footer = f"Bands: the middle 80% and the range of {whose}"
    growth = Card("growth", "How the field grows", _growth(graph, grown, others, now), footer=footer)
    tree = _tree(context, radii[: now + 1], colour, np.flatnonzero(distances <= radius))
    sent = context.controls.get(HOPS, "")

    def arrays() -> dict[str, Any]:
        return {
            "says": _sentences(context),
            "dropsItself": _drops_itself(context),
            "ringsTo": least if layout and layout.value == "rings" else None,
            "slider": slider_arrays(context, layers, sent),
            "spread": list(reach.percentiles(view, reach.radii(view.info, reach.MOST_HOPS))),
            "growth": _growth(graph, np.ones(2), np.ones((5, 2)), 0),
        }

    rows = [Row([field, growth], 0.63), Row([tree], 0.37)]
    return Board(headline, rows, [in_slot("layers", layers)], picker(context, "canReach", arrays))


def _growth(graph: Graph, grown: np.ndarray, others: np.ndarray, now: int) -> Figure:
    low, tenth, median, ninetieth, high = others
    lines = [
        Series("median", dict(enumerate(median)), MUTED, "dot"),
        Series("this one", dict(enumerate(grown)), ACCENT),
    ]
    bands = [band(low, high, 0.25), band(tenth, ninetieth, 0.5)]
    log = graph.num_nodes > SVG_UP_TO
    span = (1 if log else 0, graph.num_nodes)
    return profile(lines, len(grown) - 1, span, "layers", now=now, log=log, send=HOPS, under=bands)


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
        note = SAYS["oneStep"].format(field=counted(len(field), "node"))
    else:
        about = graph, node, int(radii[-1]), unrolled.hears_itself(context.view)
        root = unrolled.unroll(*about)
        widths = unrolled.widths(*about)
        figure = computation_tree(root, graph, colour, widths, "layer" if (np.diff(radii) == 1).all() else "hop")
        note = _sentences(context)["inputs"].format(inputs=count_text(widths[-1]), field=counted(len(field), "node"))
    if any(branch.folded for branch in root.walk()):
        note += SAYS["folded"]
    return Card("tree", "Computation tree", figure, note)


def thumbnail(context: PageContext) -> Card:
    distances = reach.distances_to(context.view, context.node)
    radius = reach.radius(context.view.info)
    heard = int((distances <= radius).sum())
    footer = THUMBNAIL.format(capital(context.node_name), heard, context.graph.num_nodes)
    is_whole = context.graph.num_nodes <= SVG_UP_TO or np.isinf(radius)
    if is_whole:
        figure = draw.rings(context.scene, distances, radius, context.node)
    else:
        scene = reach.in_rings(context.graph, context.node, int(radius))
        figure = draw.as_rings(draw.rings(scene, distances, radius, context.node), scene, context.node)
    link = context.link("receptive-field")
    redraws = picker(context, "thumbnail", lambda: {"says": THUMBNAIL, "ringsTo": None if is_whole else radius})
    return Card("reach", "Receptive field", figure, link, footer, send=("page", "receptive-field"), picker=redraws)
