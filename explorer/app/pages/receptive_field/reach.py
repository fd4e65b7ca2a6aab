"""The receptive field's cards: who can reach a node, and what two nodes share."""

from collections.abc import Callable

import numpy as np

from explorer.analysis.receptive_field import reach, unrolled
from explorer.analysis.scene import Scene
from explorer.analysis.smoothing.embedding_maps import similarity
from explorer.app.pages.stepping import capital, counted, percent, scale, stepper
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control, labelled
from explorer.app.ui.node_search import node_search
from explorer.figures.network import SVG_UP_TO
from explorer.figures.profiles import Series, band, bars, profile
from explorer.figures.receptive_field import reach as draw
from explorer.figures.receptive_field.unrolled import computation_tree, count_text
from explorer.figures.theme import ACCENT, CLASSES, INK, MUTED, Figure
from explorer.graphs.names import distinct_names


def name_of(context: PageContext, node: int) -> str:
    """What to call any node in a sentence, in the way of `PageContext.node_name`."""
    graph = context.graph
    id, name = graph.ids[node], graph.captions[node]
    if context.source.num_graphs > 1 and name != id:
        return f"{graph.noun} {id} ({name})"
    return f"{graph.noun} {name}" if name.isdigit() else distinct_names(graph)[node]


def field_drawing(
    context: PageContext, hops: int, drawing: Callable[[Scene], Figure]
) -> tuple[Figure, Control[str], str]:
    """Draw on the whole graph or on rings. Gives the figure, the layout's control, and a note of what is left out."""
    layouts = {"graph": "Whole graph", "rings": "Rings"}
    usual = "graph" if context.graph.num_nodes <= SVG_UP_TO else "rings"
    layout = context.choice("reach.layout", "", layouts, "The graph as ever, or the field with a ring a hop", usual)
    if layout.value == "graph":
        return drawing(context.scene), layout, context.scene.note
    scene = reach.in_rings(context.graph, context.node, hops)
    return draw.as_rings(drawing(scene), scene, context.node), layout, scene.note


def mixing_note(context: PageContext) -> str:
    return " PairNorm also mixes in every other node." if context.experiment.norm == "pair" else ""


def _layers(context: PageContext, *distances: np.ndarray) -> tuple[Control[int], int]:
    """The slider starts at the model's depth, and goes on to where the fields stop growing."""
    depth = reach.depth_of(context.experiment)
    last = min(max(depth, 1, *map(reach.farthest, distances)), reach.MOST_HOPS)
    help = "How many layers to show. It starts at the model's depth, and does not change the model."
    return stepper(context, "reach.hops", "Layers", help, depth, last, "Grow"), last


def _after(context: PageContext, layers: int) -> str:
    depth = reach.depth_of(context.experiment)
    if not layers:
        return "Before any layer" if depth else "Without message passing"
    text = f"After {counted(layers, 'layer')}"
    if layers > depth:
        text += f" (the model has {depth})" if depth else " (of message passing, which an MLP lacks)"
    return text


def _without_loops(context: PageContext, layers: int, field: int) -> str:
    """A warning that part of the field never arrives, where layers drop a node's own embedding."""
    experiment = context.experiment
    if unrolled.hears_itself(experiment) or experiment.skip != "none":
        return ""
    arrive = reach.exactly(context.graph, context.node, layers)
    if arrive == field:
        return ""
    return f"Without self-loops, only the {arrive:,} with a walk of exactly {counted(layers, 'step')} get through."


def can_reach(context: PageContext) -> Board:
    graph, node = context.graph, context.node
    distances = reach.hops(graph, node)
    layers, last = _layers(context, distances)
    hops = layers.value
    grown = reach.growth(distances, last)
    others = reach.spread(graph)[:, : last + 1]
    ever = int(np.isfinite(distances).sum())
    remark: str = html("A typical {} hears {:,.0f}.", graph.noun, np.median(others[:, hops]))
    if grown[hops] == ever > 1:
        rest = "" if ever == graph.num_nodes else "; no route leads to it from the rest"
        remark = html("Its field stopped growing at {}{}.", counted(reach.farthest(distances), "hop"), rest)
    remark = _without_loops(context, hops, grown[hops]) or remark
    text = "{}, <b>{}</b> can hear <b>{:,} of {:,}</b> nodes. {}{}"
    sizes = grown[hops], graph.num_nodes
    headline = html(text, _after(context, hops), context.node_name, *sizes, remark, mixing_note(context))

    extent = max(hops, reach.depth_of(context.experiment), 1)
    figure, layout, left_out = field_drawing(context, extent, lambda scene: draw.rings(scene, distances, hops, node))
    colour = draw.hop_colours(distances)
    field = Card("rings", "Who can reach it", figure, layout, joined([_key(distances, colour, hops), left_out]), 1.5)

    low, tenth, median, ninetieth, high = np.percentile(others, [0, 10, 50, 90, 100], axis=0)
    lines = [
        Series("median", dict(enumerate(median)), MUTED, "dot"),
        Series("this one", dict(enumerate(grown)), ACCENT),
    ]
    bands = [band(low, high, 0.25), band(tenth, ninetieth, 0.5)]
    log = graph.num_nodes > SVG_UP_TO
    curve = profile(lines, last, (log, graph.num_nodes), "layers", now=hops, log=log, send="reach.hops", under=bands)
    whose = f"{'all' if len(others) == graph.num_nodes else 'a sample of'} {len(others):,} nodes"
    growth = Card("growth", "How the field grows", curve, footer=f"Bands: the middle 80% and the range of {whose}")
    return Board(
        headline, [Row([field, growth], 0.63), Row([_tree(context, hops, colour, grown[hops])], 0.37)], [layers]
    )


def _key(distances: np.ndarray, colour: np.ndarray, hops: int) -> str:
    """Each ring's colour and size, or past seven rings the run of colours."""
    rings = [np.flatnonzero(distances == hop) for hop in range(1, min(hops, reach.farthest(distances)) + 1)]
    if len(rings) > len(draw.HOPS):
        return scale("1 hop", [colour[ring[0]] for ring in rings], f"{len(rings)} hops")
    named = (swatch(colour[ring[0]], f"{counted(hop, 'hop')}: {len(ring):,}") for hop, ring in enumerate(rings, 1))
    return joined([swatch(INK, "itself"), *named])


def _tree(context: PageContext, hops: int, colour: np.ndarray, distinct: int) -> Card:
    about = context.graph, context.node, hops, unrolled.hears_itself(context.experiment)
    root = unrolled.unroll(*about)
    widths = unrolled.widths(*about)
    note = f"inputs: {count_text(widths[-1])}, from a field of {counted(distinct, 'node')}"
    if any(branch.folded for branch in root.walk()):
        note += " · ▲ and +n are folded"
    return Card("tree", "Computation tree", computation_tree(root, context.graph, colour, widths), note)


def _second(context: PageContext) -> Control[int]:
    graph, visit = context.graph, context.visit
    text = visit.controls.get("reach.other", "")
    chosen = text.isdecimal() and len(text) < 10 and int(text) < graph.num_nodes
    context.check("reach.other", "Second node", chosen, f"a number from 0 to {graph.num_nodes - 1}")
    other = int(text) if chosen else reach.partner(graph, context.node, reach.depth_of(context.experiment))

    def choose(node: int) -> None:
        visit.controls["reach.other"] = str(node)

    def swap() -> None:
        visit.node = other
        choose(context.node)

    field = node_search(context, "reach.other", "Second node", graph, other, choose)
    picker = labelled("Compare with", "The second node. Clicking one in the picture picks it too.", field)
    return Control(other, html("{} {}", picker, context.button("reach.swap", "Swap", swap, "Select the second node")))


def two_nodes(context: PageContext) -> Board:
    graph = context.graph
    other = _second(context)
    depth = context.experiment.depth
    pair = context.node, other.value
    first, second = (reach.hops(graph, node) for node in pair)
    layers, last = _layers(context, first, second)
    hops = layers.value
    counts = reach.overlap(first, second, last)
    names = [name_of(context, node) for node in pair]
    share = counts[1] / counts.sum(axis=0)
    nearly = np.flatnonzero(share >= 0.9)
    if share[hops] >= 0.9:
        remark = ""
    elif len(nearly):
        remark = f"By {counted(nearly[0], 'layer')} they share {percent(share[nearly[0]])}."
    elif last < max(reach.farthest(first), reach.farthest(second)):
        remark = f"Up to {last} layers they share at most {percent(share.max())}."
    else:
        remark = f"They never share more than {percent(share.max())}."
    text = "{}, <b>{}</b> and <b>{}</b> share <b>{:,} of the {:,}</b> nodes that they hear. {}"
    headline = html(text, _after(context, hops), *names, counts[1, hops], counts[:, hops].sum(), remark)

    groups = [
        ("both", counts[1], draw.BOTH),
        (f"only {names[0]}", counts[0], draw.FIRST),
        (f"only {names[1]}", counts[2], draw.SECOND),
    ]
    legend = joined([*(swatch(colour, f"{name}: {n[hops]:,}") for name, n, colour in groups), context.scene.note])
    figure = draw.restyled(draw.two_fields(context.scene, first, second, hops, pair), "reach.other")
    fields = Card("fields", "Two fields", figure, "click a node to compare with it", legend, 1.5)
    stack = Card("shared", "Nodes heard", bars(groups, "layers", stacked=True))
    cosines = {k: similarity(context.view.embedding(k), np.array(pair))[0, 1] for k in range(depth + 1)}
    lines = [
        Series("usual overlap", dict(enumerate(reach.usual_overlap(graph)[: last + 1])), MUTED, "dot"),
        Series("cosine", {k: value for k, value in cosines.items() if k <= last}, CLASSES[2], "dash", "diamond"),
        Series("overlap", dict(enumerate(share)), draw.BOTH),
    ]
    low = -1 if any(value < -0.02 for value in cosines.values()) else 0
    curve = profile(lines, last, (low, 1), "layers", now=hops, send="reach.hops")
    footer = f"Overlap is shared ÷ heard; cosine is of the two embeddings at epoch {context.epoch}"
    overlap = Card("overlap", "Overlap, and likeness", curve, footer=footer, grow=1.15)
    return Board(headline, [Row([fields, Column([stack, overlap])])], [layers, other])


def thumbnail(context: PageContext) -> Card:
    distances = reach.hops(context.graph, context.node)
    depth = reach.depth_of(context.experiment)
    heard = int((distances <= depth).sum())
    footer = f"{capital(context.node_name)} can hear {heard:,} of {context.graph.num_nodes:,} nodes"
    if context.graph.num_nodes <= SVG_UP_TO:
        figure = draw.rings(context.scene, distances, depth, context.node)
    else:
        scene = reach.in_rings(context.graph, context.node, depth)
        figure = draw.as_rings(draw.rings(scene, distances, depth, context.node), scene, context.node)
    link = context.link("receptive-field")
    return Card("reach", "Receptive field", figure, link, footer, send=("page", "receptive-field"))
