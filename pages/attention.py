"""Whom does each head listen to, and does it matter?"""

from explorer.analysis.attention import by_layer
from explorer.app.board import Board, Card, Row, message
from explorer.app.cards import attention as cards
from explorer.app.live import live
from explorer.app.moment import Moment


def draw(moment: Moment) -> Board:
    layers, switch = by_layer(moment.view), moment.switch("Use GAT", layer="gat")
    if not layers:
        return Board(cards.NO_MESSAGES, [Row([Card("none", body=message("", switch))], 0.4)])
    layer = moment.choice("layer", "Layer", list(layers), "Which layer's heads to show")
    attention = layers[layer.value]
    heads = cards.head_cards(moment, attention)
    across = 2 if len(heads) <= 4 else 4
    rows = [Row(heads[k : k + across], 0.5 if len(heads) > across else 1) for k in range(0, len(heads), across)]
    key = "Blue: more than an even share. Orange: less. Each is drawn next to the listener."
    toolbar = [layer, key, *([switch] if attention.scores is None else [])]
    return Board(cards.headline(moment, layer.value, attention), rows, toolbar)


live(draw)
