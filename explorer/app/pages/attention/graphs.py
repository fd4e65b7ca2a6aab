"""Heads drawn on the graph: small, enlarged, all at once, and as a matrix."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from explorer.analysis.attention.receiver import close_up, node_classes
from explorer.analysis.attention.weights import Attention, Changes, Head, by_layer, weights_table
from explorer.analysis.scene import Scene
from explorer.app.pages.attention import sentences
from explorer.app.pages.attention.focus import TOGETHER, Focus, choose, name_of
from explorer.app.pages.stepping import percent
from explorer.app.ui.board import Card, Row, html, joined, message, swatch
from explorer.app.ui.context import PageContext
from explorer.figures.attention.graphs import every_head, head_graph, star, star_scene
from explorer.figures.attention.maps import matrix
from explorer.figures.theme import palette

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
    """The least even head of the first two layers, so that a deep model costs no more than a shallow one."""
    layers = by_layer(context.view, Changes(), range(1, min(context.experiment.depth, 2) + 1))
    if not layers:
        return Card("attention", "Attention", message(sentences.NO_MESSAGES), context.link("attention"))
    layer = min(layers, key=lambda number: layers[number].entropy.min())
    attention = layers[layer]
    column = int(attention.entropy.argmin())
    head = layer, column + 1
    if attention.scores is None:
        footer = "Fixed weights: this layer does not attend"
    elif attention.entropy[column] >= sentences.NEARLY_EVEN:
        footer = f"Layer {layer}, head {column + 1}: nearly even"
    else:
        footer = f"Layer {layer}, head {column + 1}: {sentences.summary(attention, context.graph, column)}"

    def open_at(name: str) -> None:
        choose(context, name)
        context.visit.controls.pop("attention-view", None)
        context.visit.open("attention")

    send = context.on("attention-open", open_at), name_of(head)
    link = html('<button class="link" data-send="{}" data-value="{}">Open →</button>', *send)
    figure = head_graph(scene_near(context), context.graph, attention, column, context.node, small=True)
    return Card("attention", "Attention", figure, link, footer, send=send, data=weights(context, layers, [head]))


def small_heads(focus: Focus, height: float) -> list[Row]:
    scene = scene_near(focus.context)
    crowded = len(focus.shown) > 4
    cards = []
    for place, head in enumerate(focus.shown):
        attention = focus.layers[head[0]]
        column = head[1] - 1
        off = head in focus.changes.off
        figure = head_graph(scene, focus.graph, attention, column, focus.node, small=True, off=off)
        note = sentences.summary(attention, focus.graph, column)
        if crowded:
            note = html(
                '<span title="{}">{}</span>', note, sentences.summary(attention, focus.graph, column, brief=True)
            )
        note = "off" if off else "even" if head in focus.changes.even else note
        title = focus.title(head)
        if crowded:
            title = f"Head {head[1]}" if focus.shown == focus.in_layer else "L{} head {}".format(*head)
        send = focus.pick, name_of(head)
        data = weights(focus.context, focus.layers, [head])
        cards.append(Card(f"head-{place}", title, figure, note, send=send, selected=head == focus.head, data=data))
    across = len(cards) if len(cards) <= TOGETHER else -(-len(cards) // 2)
    gaps = [Card(f"head-gap-{k}") for k in range(max(4 - across, -len(cards) % across))]
    rows = [cards + gaps] if across == len(cards) else [cards[:across], cards[across:] + gaps]
    return [Row(row, height / len(rows)) for row in rows]


def enlarged(focus: Focus, grow: float = 1) -> Card:
    context, graph, attention, node = focus.context, focus.graph, focus.attention, focus.node
    options = {"graph": "Graph", "node": graph.noun.capitalize()}
    help = "The graph, or only what the selected node hears"
    zoom = context.choice("attention-zoom", "", options, help, "graph" if is_small(context) else "node")
    off = focus.head in focus.changes.off
    if zoom.value == "graph" or off:
        scene = scene_near(context, 70) if zoom.value == "graph" else star_scene(graph, attention, node, MOST_SENDERS)
        figure = head_graph(scene, graph, attention, focus.column, node, off=off)
        remark = "switched off" if off else "arrow: to the listener"
        if not off and (attention.source == attention.target).any():
            remark += "; ring: to itself"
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


def _star_remark(focus: Focus, scene: Scene) -> str:
    attention = focus.attention
    heard = attention.target == focus.node
    drawn = heard & (scene.local(attention.source) >= 0)
    remark = "width: weight"
    if drawn.sum() < heard.sum():
        share = percent(attention.shares[drawn, focus.column].sum())
        remark = f"{drawn.sum()} of {heard.sum():,} senders, with {share} of the weight"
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
        scene = star_scene(focus.graph, layers[1], focus.node, 9)
        senders = len(np.union1d(layers[1].source[layers[1].target == focus.node], [focus.node]))
        note = f"what {focus.context.node_name} hears"
        if len(scene.nodes) < senders:
            note += f", from {len(scene.nodes)} of {senders:,} senders"
    figure = every_head(scene, focus.graph, layers, focus.head, focus.pick, side)
    notes = joined([html("<span>{}</span>", note), sentences.scale()])
    data = weights(focus.context, layers, focus.heads)
    return Row(
        [Card("all-heads", "Every head of every layer: click one to enlarge it", figure, notes, data=data)],
        high * focus.depth / BOARD[1],
    )


def whole_matrix(focus: Focus) -> Card:
    scene = scene_near(focus.context, 40)
    figure = matrix(scene, focus.graph, focus.attention, focus.column, focus.node)
    values, classes = node_classes(focus.graph)
    present = sorted(set(values[scene.nodes].tolist()) - {-1})[:8]
    key = joined(swatch(palette(len(classes))[value], classes[value]) for value in present)
    title = f"Who listens to whom in {focus.title(focus.head).lower()}"
    data = weights(focus.context, focus.layers, [focus.head])
    return Card("matrix", title, figure, scene.note, key, grow=1.3, data=data)
