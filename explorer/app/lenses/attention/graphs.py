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
from explorer.app.lenses.stepping import percent
from explorer.app.session.events import Open
from explorer.app.ui.board import Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.figures.attention.graphs import every_head, head_graph, star, star_scene
from explorer.inspection.seam import Offer

WHOLE_UP_TO = 150  # nodes
EDGES_UP_TO = 1_500
MOST_SENDERS = 60
MOST_ARROWS = 16_000  # in all the small graphs together
BOARD = (1000, 560)  # pixels, on a small laptop


def is_small(context: PageContext) -> bool:
    return context.graph.num_nodes <= WHOLE_UP_TO and context.graph.num_edges <= EDGES_UP_TO


def scene_near(context: PageContext, most: int = 40) -> Scene:
    return context.scene if is_small(context) else close_up(context.graph, context.node, most)


def weights(context: PageContext, layers: Mapping[int, Attention], heads: Iterable[Head]) -> Callable[[], pd.DataFrame]:
    """A card's data: the weight that each of these heads gives to every message."""
    return lambda: weights_table(context.graph, layers, heads)


def thumbnail(context: PageContext) -> Card:
    """The least even head of the first two layers that attend, so that depth costs nothing."""
    view = context.view
    numbers = (layers_with(view, Offer.ATTENTION) or layers_with(view, Offer.MESSAGES))[:2]
    if not numbers:
        return Card("attention", "Attention", message(view.info.why_not(Offer.MESSAGES)), context.link("attention"))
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
    scene = scene_near(context)
    figure = head_graph(scene, context.graph, layers[head[0]], head[1] - 1, context.node, small=True)
    return Card("attention", "Attention", figure, link, footer, send=send, data=weights(context, layers, [head]))


def _small_head(focus: Focus, place: int, head: Head) -> Card:
    context = focus.context
    column = head[1] - 1
    summary = focus.summary(head[0])
    off = head in focus.changes.off
    crowded = len(focus.shown) > 4
    figure = head_graph(
        scene_near(context), focus.graph, focus.layers[head[0]], column, focus.node, small=True, off=off, named=False
    )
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
        f"head-{place}",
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
    if zoom.value == "graph" or off:
        scene = scene_near(context, 70) if zoom.value == "graph" else star_scene(graph, attention, node, MOST_SENDERS)
        figure = head_graph(scene, graph, attention, focus.column, node, off=off)
        remark = "switched off" if off else _graph_remark(focus)
    else:
        scene = star_scene(graph, attention, node, MOST_SENDERS)
        figure = star(scene, graph, attention, focus.column, node)
        remark = _star_remark(focus, scene)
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
        return f"arrows: to {focus.context.node_name} only"
    if attention.has_loops:
        return "arrow: to the listener; ring: to itself"
    return "arrow: to the listener"


def _star_remark(focus: Focus, scene: Scene) -> str:
    attention = focus.attention
    heard = attention.to(focus.node)
    drawn = heard[scene.local(attention.source[heard]) >= 0]
    remark = "width: weight"
    if len(drawn) < len(heard):
        share = percent(attention.shares[drawn, focus.column].sum(dtype=float))
        remark = f"{len(drawn)} of {len(heard):,} senders, with {share} of the weight"
    if focus.graph.planted_edges is not None:
        remark += f"; ★ {sentences.planted_name(focus.graph)[:-1]}"
    return remark


def all_heads(focus: Focus) -> Row:
    layers = focus.every_layer
    scene = scene_near(focus.context)
    across = max(head for _, head in focus.heads)
    high = max(BOARD[1] / focus.depth, min(BOARD[0] / across, 130))
    side = min(BOARD[0] / across, high)
    note = scene.note
    if len(focus.heads) * len(scene.graph.arcs[1]) > MOST_ARROWS or side < 90:
        heard = focus.attention
        scene = star_scene(focus.graph, heard, focus.node, 9)
        senders = len(np.union1d(heard.source[heard.to(focus.node)], [focus.node]))
        note = f"what {focus.context.node_name} hears"
        if len(scene.nodes) < senders:
            note += f", from {len(scene.nodes)} of {senders:,} senders"
    figure = every_head(scene, focus.graph, layers, focus.head, focus.node, focus.pick, side)
    notes = joined([html("<span>{}</span>", note), sentences.scale()])
    data = weights(focus.context, layers, focus.heads)
    return Row(
        [Card("all-heads", "Every head of every layer: click one to enlarge it", figure, notes, data=data)],
        high * focus.depth / BOARD[1],
    )
