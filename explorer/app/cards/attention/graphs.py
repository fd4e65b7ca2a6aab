"""Heads drawn on the graph: small, enlarged, all at once, and as a matrix."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from explorer.analysis.attention import Attention, Changes, Head, by_layer, weights_table
from explorer.analysis.listening import close_up, node_classes
from explorer.analysis.scene import Scene
from explorer.app.board import Card, Row, html, joined, message, swatch
from explorer.app.cards.attention import words
from explorer.app.cards.attention.focus import TOGETHER, Focus, choose, name_of
from explorer.app.cards.stepping import percent
from explorer.app.moment import Moment
from explorer.figures.attention import every_head, head_graph, star, star_scene
from explorer.figures.attention_maps import matrix
from explorer.figures.theme import palette

WHOLE_UP_TO = 150  # nodes
EDGES_UP_TO = 1_500
MOST_SENDERS = 60
MOST_ARROWS = 16_000  # in all the small graphs together
BOARD = (1000, 560)  # pixels, on a small laptop


def is_small(moment: Moment) -> bool:
    return moment.graph.num_nodes <= WHOLE_UP_TO and moment.graph.num_edges <= EDGES_UP_TO


def scene_near(moment: Moment, most: int = 40) -> Scene:
    return moment.scene if is_small(moment) else close_up(moment.graph, moment.node, most)


def weights(moment: Moment, layers: Mapping[int, Attention], heads: Iterable[Head]) -> Callable[[], pd.DataFrame]:
    """A card's data: the weight that each of these heads gives to every message."""
    return lambda: weights_table(moment.graph, layers, heads)


def thumbnail(moment: Moment) -> Card:
    """The least even head of the first two layers, so that a deep model costs no more than a shallow one."""
    layers = by_layer(moment.view, Changes(), range(1, min(moment.experiment.depth, 2) + 1))
    if not layers:
        return Card("attention", "Attention", message(words.NO_MESSAGES), moment.link("attention"))
    layer = min(layers, key=lambda number: layers[number].entropy.min())
    attention = layers[layer]
    column = int(attention.entropy.argmin())
    head = layer, column + 1
    if attention.scores is None:
        footer = "Fixed weights: this layer does not attend"
    elif attention.entropy[column] >= words.NEARLY_EVEN:
        footer = f"Layer {layer}, head {column + 1}: nearly even"
    else:
        footer = f"Layer {layer}, head {column + 1}: {words.summary(attention, moment.graph, column)}"

    def open_at(name: str) -> None:
        choose(moment, name)
        moment.visit.controls.pop("attention-view", None)
        moment.visit.open("attention")

    send = moment.on("attention-open", open_at), name_of(head)
    link = html('<button class="link" data-send="{}" data-value="{}">Open →</button>', *send)
    figure = head_graph(scene_near(moment), moment.graph, attention, column, moment.node, small=True)
    return Card("attention", "Attention", figure, link, footer, send=send, data=weights(moment, layers, [head]))


def small_heads(focus: Focus, height: float) -> list[Row]:
    scene = scene_near(focus.moment)
    crowded = len(focus.shown) > 4
    cards = []
    for place, head in enumerate(focus.shown):
        attention = focus.layers[head[0]]
        column = head[1] - 1
        off = head in focus.changes.off
        figure = head_graph(scene, focus.graph, attention, column, focus.node, small=True, off=off)
        note = words.summary(attention, focus.graph, column)
        if crowded:
            note = html('<span title="{}">{}</span>', note, words.summary(attention, focus.graph, column, brief=True))
        note = "off" if off else "even" if head in focus.changes.even else note
        title = focus.title(head)
        if crowded:
            title = f"Head {head[1]}" if focus.shown == focus.in_layer else "L{} head {}".format(*head)
        send = focus.pick, name_of(head)
        data = weights(focus.moment, focus.layers, [head])
        cards.append(Card(f"head-{place}", title, figure, note, send=send, selected=head == focus.head, data=data))
    across = len(cards) if len(cards) <= TOGETHER else -(-len(cards) // 2)
    gaps = [Card(f"head-gap-{k}") for k in range(max(4 - across, -len(cards) % across))]
    rows = [cards + gaps] if across == len(cards) else [cards[:across], cards[across:] + gaps]
    return [Row(row, height / len(rows)) for row in rows]


def enlarged(focus: Focus, grow: float = 1) -> Card:
    moment, graph, attention, node = focus.moment, focus.graph, focus.attention, focus.node
    options = {"graph": "Graph", "node": graph.noun.capitalize()}
    help = "The graph, or only what the selected node hears"
    zoom = moment.choice("attention-zoom", "", options, help, "graph" if is_small(moment) else "node")
    off = focus.head in focus.changes.off
    if zoom.value == "graph" or off:
        scene = scene_near(moment, 70) if zoom.value == "graph" else star_scene(graph, attention, node, MOST_SENDERS)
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
        joined([words.scale(), html("<span>{}</span>", remark)]),
        grow,
        data=weights(moment, focus.layers, [focus.head]),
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
        remark += f"; ★ {words.planted_name(focus.graph)[:-1]}"
    return remark


def all_heads(focus: Focus) -> Row:
    layers = focus.every_layer
    scene = scene_near(focus.moment)
    across = max(head for _, head in focus.heads)
    high = max(BOARD[1] / focus.depth, min(BOARD[0] / across, 130))
    side = min(BOARD[0] / across, high)
    note = scene.note
    if len(focus.heads) * len(scene.graph.arcs[1]) > MOST_ARROWS or side < 90:
        scene = star_scene(focus.graph, layers[1], focus.node, 9)
        senders = len(np.union1d(layers[1].source[layers[1].target == focus.node], [focus.node]))
        note = f"what {focus.moment.node_name} hears"
        if len(scene.nodes) < senders:
            note += f", from {len(scene.nodes)} of {senders:,} senders"
    figure = every_head(scene, focus.graph, layers, focus.head, focus.pick, side)
    notes = joined([html("<span>{}</span>", note), words.scale()])
    data = weights(focus.moment, layers, focus.heads)
    return Row(
        [Card("all-heads", "Every head of every layer: click one to enlarge it", figure, notes, data=data)],
        high * focus.depth / BOARD[1],
    )


def whole_matrix(focus: Focus) -> Card:
    scene = scene_near(focus.moment, 40)
    figure = matrix(scene, focus.graph, focus.attention, focus.column, focus.node)
    values, classes = node_classes(focus.graph)
    present = sorted(set(values[scene.nodes].tolist()) - {-1})[:8]
    key = joined(swatch(palette(len(classes))[value], classes[value]) for value in present)
    title = f"Who listens to whom in {focus.title(focus.head).lower()}"
    data = weights(focus.moment, focus.layers, [focus.head])
    return Card("matrix", title, figure, scene.note, key, grow=1.3, data=data)
