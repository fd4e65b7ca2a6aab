"""Heads drawn on the graph: small, enlarged, and all at once."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from explorer.analysis.attention.scenes import close_up
from explorer.analysis.attention.verdicts import summaries
from explorer.analysis.attention.weights import UNEDITED, Attention, Head, by_layer, layers_with, weights_table
from explorer.analysis.scene import Scene
from explorer.app.lenses.attention import sentences
from explorer.app.lenses.attention.events import head_controls, name_of
from explorer.app.lenses.attention.focus import TOGETHER, Focus
from explorer.app.lenses.attention.redrawn import Redrawn, is_small
from explorer.app.lenses.stepping import percent
from explorer.app.session.events import Open
from explorer.app.ui.board import Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, slot
from explorer.figures.attention.every_head import every_head, head_grid
from explorer.figures.attention.graphs import backdrop, head_graph, star, star_scene
from explorer.figures.theme import Figure
from explorer.inspection.seam import Offer

MOST_SENDERS = 60
MOST_ARROWS = 16_000  # in all the small graphs together
NEAR = 40  # nodes in a small close-up
NEAR_ENLARGED = 70
IN_SMALL_STAR = 9
BOARD = (1000, 560)  # pixels, on a small laptop


def scene_near(context: PageContext, most: int = NEAR) -> Scene:
    return context.scene if is_small(context) else close_up(context.graph, context.node, most)


def weights(context: PageContext, layers: Mapping[int, Attention], heads: Iterable[Head]) -> Callable[[], pd.DataFrame]:
    """A card's data: the weight that each of these heads gives to every message."""
    return lambda: weights_table(context.graph, layers, heads)


def thumbnail(context: PageContext) -> Card:
    """The least even head of the first two layers that attend, so that depth costs nothing."""
    view = context.view
    numbers = (layers_with(view, Offer.ATTENTION) or layers_with(view, Offer.MESSAGES))[:2]
    if not numbers:
        why = message(view.info.why_not(Offer.MESSAGES))
        return Card("attention", "Attention", why, context.link("attention"), picker=RINGS)
    layers = by_layer(view, UNEDITED, numbers)
    measured = summaries(view, UNEDITED, numbers)

    def evenness(head: Head) -> tuple[bool, float]:
        summary = measured[head[0]]
        return bool(summary.even[head[1] - 1]), summary.attention.entropy[head[1] - 1]

    heads = [(layer, column + 1) for layer in numbers for column in range(layers[layer].heads)]
    if view.info.offers(Offer.ATTENTION):
        head = min(heads, key=evenness)
        footer = f"Layer {head[0]}, head {head[1]}: {sentences.head_words(measured[head[0]], head[1] - 1)}"
    else:
        head = heads[0]
        footer = "Fixed weights: this layer does not attend"
    event = Open("attention", controls={**head_controls(name_of(head)), "attention.tab": None})
    send = context.on("attention-open", event), name_of(head)
    link = html('<button class="link" data-send="{}" data-value="{}">Open →</button>', *send)
    redrawn = Redrawn(context)
    figure = _on_graph(context, redrawn, "attention", layers[head[0]], head, small=True)
    data = weights(context, layers, [head])
    return Card("attention", "Attention", figure, link, footer, send=send, data=data, picker=redrawn.picker("card"))


def _on_graph(
    context: PageContext,
    redrawn: Redrawn,
    key: str,
    attention: Attention,
    head: Head,
    small: bool,
    off: bool = False,
    named: bool = True,
) -> Figure:
    """A head on the graph, or on the part of it round the selected node."""
    most = NEAR if small else NEAR_ENLARGED
    scene = scene_near(context, most)
    behind = backdrop(scene, context.graph, small, off or attention.is_global) if redrawn.whole else None
    spec = {"layer": head[0], "head": head[1] - 1, "most": most, "small": small, "off": off, "named": named}
    redrawn.add_on_scene(key, "onGraph", lambda: spec, {head[0]: attention}, behind)
    return head_graph(scene, context.graph, attention, head[1] - 1, context.node, small, off, named)


def _small_head(focus: Focus, place: int, head: Head) -> Card:
    context = focus.context
    column = head[1] - 1
    summary = focus.summary(head[0])
    off = head in focus.changes.off
    crowded = len(focus.shown) > 4
    key = f"head-{place}"
    figure = _on_graph(context, focus.redrawn, key, focus.layers[head[0]], head, small=True, off=off, named=False)
    number = sentences.head_number(summary, column)
    note: str = html('<span title="{}">{}</span>', number, sentences.head_number(summary, column, brief=crowded))
    words = sentences.head_words(summary, column)
    if off:
        note = "off"
        words = "switched off"
    elif head in focus.changes.even:
        note = "even"
        words = "made even"
    brief = re.sub("senders (with |of )?", "", words) if crowded else words
    title = focus.title(head)
    if crowded:
        title = f"Head {head[1]}" if focus.shown == focus.in_layer else focus.short_title(head)
    return Card(
        key,
        title,
        figure,
        note,
        html('<span title="{}">{}</span>', words, brief) if len(focus.shown) <= TOGETHER else "",
        send=(focus.pick, name_of(head)),
        selected=head == focus.head,
        data=weights(context, focus.layers, [head]),
    )


def small_heads(focus: Focus, height: float) -> list[Row]:
    cards = [_small_head(focus, place, head) for place, head in enumerate(focus.shown)]
    across = len(cards) if len(cards) <= TOGETHER else -(-len(cards) // 2)
    gaps = [Card(f"head-gap-{k}") for k in range(max(4 - across, -len(cards) % across))]
    rows = [cards + gaps] if across == len(cards) else [cards[:across], cards[across:] + gaps]
    return [Row(row, height / len(rows)) for row in rows]


def enlarged(focus: Focus, grow: float = 1) -> Card:
    context = focus.context
    graph = focus.graph
    attention = focus.attention
    node = focus.node
    options = {"graph": "Graph", "node": graph.noun.capitalize()}
    help = "The graph, or only what the selected node hears"
    zoom = context.choice("attention-zoom", "", options, help, "graph" if is_small(context) else "node")
    off = focus.head in focus.changes.off
    if zoom.value == "graph":
        figure = _on_graph(context, focus.redrawn, "enlarged", attention, focus.head, small=False, off=off)
        remark = "switched off" if off else _graph_remark(focus)
    else:
        scene = star_scene(graph, attention, node, MOST_SENDERS)
        marks = "" if graph.planted_edges is None else f"; ★ {sentences.planted_name(graph)[:-1]}"
        spec = {"layer": focus.layer, "head": focus.column, "most": MOST_SENDERS, "marks": marks, "off": off}
        if off:
            figure = head_graph(scene, graph, attention, focus.column, node, off=True)
            remark = "switched off"
            focus.redrawn.add_on_scene("enlarged", "asStar", lambda: spec, {focus.layer: attention}, None)
        else:
            figure = star(scene, graph, attention, focus.column, node)
            remark = slot("remark", _star_remark(focus, scene) + marks)
            focus.redrawn.add("enlarged", "asStar", lambda: spec, {focus.layer: attention})
    return Card(
        "enlarged",
        focus.title(focus.head),
        figure,
        zoom,
        joined([sentences.scale(), html("<span>{}</span>", remark)]),
        grow,
        data=weights(context, focus.layers, [focus.head]),
    )


def _graph_remark(focus: Focus) -> str:
    attention = focus.attention
    if attention.is_global:
        return html("arrows: to {} only", slot("listener", focus.context.node_name))
    if attention.has_loops:
        return "arrow: to the listener; ring: to itself"
    return "arrow: to the listener"


def _star_remark(focus: Focus, scene: Scene) -> str:
    attention = focus.attention
    heard = attention.to(focus.node)
    drawn = heard[scene.local(attention.source[heard]) >= 0]
    if len(drawn) == len(heard):
        return "width: weight"
    share = percent(attention.shares[drawn, focus.column].sum(dtype=float))
    return f"{len(drawn)} of {len(heard):,} senders, with {share} of the weight"


def all_heads(focus: Focus) -> Row:
    layers = focus.every_layer
    scene = scene_near(focus.context)
    across = max(head for _, head in focus.heads)
    high = max(BOARD[1] / focus.depth, min(BOARD[0] / across, 130))
    side = min(BOARD[0] / across, high)
    note = scene.note
    most_arcs = MOST_ARROWS // len(focus.heads) if side >= 90 else -1
    if len(scene.graph.arcs[1]) > most_arcs:
        heard = focus.attention
        scene = star_scene(focus.graph, heard, focus.node, IN_SMALL_STAR)
        senders = len(np.union1d(heard.source[heard.to(focus.node)], [focus.node]))
        note = f"what {focus.context.node_name} hears"
        if len(scene.nodes) < senders:
            note += f", from {len(scene.nodes)} of {senders:,} senders"
    grid = head_grid(layers, focus.head, focus.pick, side)
    figure = every_head(grid, scene, focus.graph, layers, focus.node, side)
    spec = {"grid": grid, "side": side, "layer": focus.layer, "most": NEAR, "mostArcs": most_arcs}
    focus.redrawn.add("all-heads", "allHeads", lambda: spec | {"mostSenders": IN_SMALL_STAR}, layers)
    notes = joined([html("<span>{}</span>", slot("part", note)), sentences.scale()])
    data = weights(focus.context, layers, focus.heads)
    return Row(
        [Card("all-heads", "Every head of every layer: click one to enlarge it", figure, notes, data=data)],
        high * focus.depth / BOARD[1],
    )
