"""Attention's cards."""

from explorer.analysis.attention import Attention, by_layer
from explorer.analysis.scene import Scene, around
from explorer.app.board import Card, html, message
from explorer.app.moment import Moment
from explorer.figures.attention import head_graph

NEARLY_EVEN = 0.98
NO_MESSAGES = "An MLP passes no messages, so no node listens to another."


def _scene(moment: Moment) -> Scene:
    return moment.scene if moment.graph.num_nodes <= 150 else around(moment.graph, moment.node, 50)


def headline(moment: Moment, layer: int, attention: Attention) -> str:
    if attention.scores is None:
        return "This layer has no attention: the graph alone fixes the weight of each neighbour."
    head = int(attention.entropy.argmin())
    if attention.entropy[head] > NEARLY_EVEN:
        return html("In layer {}, every head listens <b>almost evenly</b> to its neighbours.", layer)
    text = "<b>Head {}</b> is the choosiest in layer {}: its entropy is <b>{:.2f}</b>, where even attention has 1."
    return html(text, head + 1, layer, attention.entropy[head])


def head_cards(moment: Moment, attention: Attention) -> list[Card]:
    scene = _scene(moment)
    return [
        Card(
            f"head-{head}",
            "Fixed weights" if attention.scores is None else f"Head {head + 1}",
            head_graph(scene, attention, head, moment.node),
            f"entropy {attention.entropy[head]:.2f}",
        )
        for head in range(attention.heads)
    ]


def thumbnail(moment: Moment) -> Card:
    layers, link = by_layer(moment.view), moment.link("attention")
    if not layers:
        return Card("attention", "Attention", message(NO_MESSAGES), link)
    layer = min(layers, key=lambda number: layers[number].entropy.min())
    head = int(layers[layer].entropy.argmin())
    fixed = layers[layer].scores is None
    footer = "Fixed weights: this layer does not attend" if fixed else f"Layer {layer}, head {head + 1}: the least even"
    figure = head_graph(_scene(moment), layers[layer], head, moment.node)
    return Card("attention", "Attention", figure, link, footer, send=("page", "attention"))
