"""What happens to this node's numbers?"""

from dataclasses import replace

from explorer.app.pages.layer import model, steps, toys, what_if
from explorer.app.pages.stepping import layer_key
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live

TABS = {"steps": "Steps", "model": "Model", "what-if": "What if", "aggregators": "Aggregators", "paper": "On paper"}
OF_THE_RUN = {"steps": steps.board, "model": model.board, "what-if": what_if.board}
TOYS = {"aggregators": toys.aggregators, "paper": toys.on_paper}


def draw(context: PageContext) -> Board:
    tab = context.choice("inside", "", TABS, "What to look at")
    if tab.value in TOYS:
        board = TOYS[tab.value](context)
        return replace(board, toolbar=[tab, *board.toolbar])
    numbers = range(1, context.experiment.depth + 1)
    layer = context.choice(layer_key(context, "inside.layer"), "Layer", numbers, "Which layer to open up")
    board = OF_THE_RUN[tab.value](context, layer.value)
    return replace(board, toolbar=[tab, layer, *board.toolbar])


live(draw)
