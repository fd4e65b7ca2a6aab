"""What happens to this node's numbers?"""

from dataclasses import replace

from explorer.app.board import Board
from explorer.app.cards.layer import model, steps, toys, what_if
from explorer.app.cards.stepping import layer_key
from explorer.app.live import live
from explorer.app.moment import Moment

TABS = {"steps": "Steps", "model": "Model", "what-if": "What if", "aggregators": "Aggregators", "paper": "On paper"}
OF_THE_RUN = {"steps": steps.board, "model": model.board, "what-if": what_if.board}
TOYS = {"aggregators": toys.aggregators, "paper": toys.on_paper}


def draw(moment: Moment) -> Board:
    tab = moment.choice("inside", "", TABS, "What to look at")
    if tab.value in TOYS:
        board = TOYS[tab.value](moment)
        return replace(board, toolbar=[tab, *board.toolbar])
    numbers = range(1, moment.experiment.depth + 1)
    layer = moment.choice(layer_key(moment, "inside.layer"), "Layer", numbers, "Which layer to open up")
    board = OF_THE_RUN[tab.value](moment, layer.value)
    return replace(board, toolbar=[tab, layer, *board.toolbar])


live(draw)
