"""Heads drawn on the graph: small, enlarged, all at once, and as a matrix."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from explorer.analysis.attention import Attention, Changes, Head, by_layer
from explorer.analysis.listening import close_up, node_classes
from explorer.analysis.scene import Scene
from explorer.app.board import Card, Row, html, joined, message, swatch
from explorer.app.cards.attention import words
from explorer.app.cards.attention.focus import TOGETHER, Focus, name_of
from explorer.app.moment import Moment
from explorer.figures.attention import every_head, head_graph, star, star_scene
from explorer.figures.attention_maps import matrix
from explorer.figures.theme import palette

WHOLE_UP_TO, EDGES_UP_TO = 150, 1_500
MOST_SENDERS = 60
MOST_ARROWS = 16_000  # in all the small graphs together
BOARD = (1000, 560)  # pixels, on a small laptop


def is_small(moment: Moment) -> bool:
    return moment.graph.num_nodes <= WHOLE_UP_TO and moment.graph.num_edges <= EDGES_UP_TO


def scene_near(moment: Moment, most: int = 40) -> Scene:
    return moment.scene if is_small(moment) else close_up(moment.graph, moment.node, most)


def weights(moment: Moment, layers: Mapping[int, Attention], heads: Iterable[Head]) -> Callable[[], pd.DataFrame]:
    """A card's data: the weight that each of these heads gives to every message."""
    ids = moment.graph.ids

    def rows(layer: int, head: int) -> pd.DataFrame:
        ends = {"source": ids[layers[layer].source], "target": ids[layers[layer].target]}
        return pd.DataFrame({"layer": layer, "head": head, **ends, "weight": layers[layer].weights[:, head - 1]})

    return lambda: pd.concat([rows(*head) for head in heads])


def thumbnail(moment: Moment) -> Card:
    """The least even head of the first two layers, so that a deep model costs no more than a shallow one."""
    layers = by_layer(moment.view, Changes(), range(1, min(moment.experiment.depth, 2) + 1))
    link = moment.link("attention")
    if not layers:
        return Card("attention", "Attention", message(words.NO_MESSAGES), link)
    layer = min(layers, key=lambda number: layers[number].entropy.min())
    attention, head = layers[layer], int(layers[layer].entropy.argmin())
    footer = f"Layer {layer}, head {head + 1}: {words.summary(attention, moment.graph, head)}"
    if attention.scores is None:
        footer = "Fixed weights: this layer does not attend"
    elif attention.entropy[head] >= words.NEARLY_EVEN:
        footer = f"Layer {layer}: every head is nearly even"
    figure = head_graph(scene_near(moment), moment.graph, attention, head, moment.node, small=True)
    data = weights(moment, layers, [(layer, head + 1)])
    return Card("attention", "Attention", figure, link, footer, send=("page", "attention"), data=data)


def small_heads(focus: Focus, height: float) -> list[Row]:
    scene, crowded, cards = scene_near(focus.moment), len(focus.shown) > 4, []
    for place, head in enumerate(focus.shown):
        attention, column, off = focus.layers[head[0]], head[1] - 1, head in focus.changes.off
        figure = head_graph(scene, focus.graph, attention, column, focus.node, small=True, off=off)
        note = words.summary(attention, focus.graph, column)
        if crowded:
            note = html('<span title="{}">{}</span>', note, words.summary(attention, focus.graph, column, brief=True))
        note = "off" if off else "even" if head in focus.changes.even else note
        title = focus.title(head)
        if crowded:
            title = f"Head {head[1]}" if focus.shown == focus.in_layer else "L{} head {}".format(*head)
        send, data = (focus.pick, name_of(head)), weights(focus.moment, focus.layers, [head])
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
    off, senders = focus.head in focus.changes.off, int((attention.target == node).sum())
    if zoom.value == "graph" or off:
        scene = scene_near(moment, 70) if zoom.value == "graph" else star_scene(graph, attention, node, MOST_SENDERS)
        figure = head_graph(scene, graph, attention, focus.column, node, off=off)
        loops = (attention.source == attention.target).any()
        remark = "switched off" if off else "arrow: to the listener" + "; ring: to itself" * bool(loops)
    else:
        figure = star(star_scene(graph, attention, node, MOST_SENDERS), graph, attention, focus.column, node)
        remark = f"the strongest {MOST_SENDERS} of {senders:,} senders" if senders > MOST_SENDERS else "width: weight"
        remark += f"; ★ {words.planted_name(graph)[:-1]}" * (graph.planted_edges is not None)
    return Card(
        "enlarged",
        focus.title(focus.head),
        figure,
        zoom,
        joined([words.scale(), html("<span>{}</span>", remark)]),
        grow,
        data=weights(moment, focus.layers, [focus.head]),
    )


def all_heads(focus: Focus) -> Row:
    layers, scene = focus.every_layer, scene_near(focus.moment)
    across = max(head for _, head in focus.heads)
    high = max(BOARD[1] / focus.depth, min(BOARD[0] / across, 130))
    side, note = min(BOARD[0] / across, high), scene.note
    if len(focus.heads) * len(scene.graph.arcs[1]) > MOST_ARROWS or side < 90:
        scene, note = star_scene(focus.graph, layers[1], focus.node, 9), f"what {focus.moment.node_name} hears"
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
    return Card("matrix", "Who listens to whom", figure, scene.note, key, grow=1.3)
