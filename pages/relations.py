"""What changes when edges have types?"""

from explorer.app.pages.relations import messages, schema
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live

VIEWS = {
    "graph": ("Graph and schema", schema.graph_board),
    "messages": ("A node's messages", messages.messages_board),
    "weights": ("Matrices", messages.weights_board),
    "matter": ("Do types matter?", messages.matter_board),
}


def draw(context: PageContext) -> Board:
    tabs = context.choice("rel.view", "", {key: title for key, (title, _) in VIEWS.items()}, "What to look at")
    board = VIEWS[tabs.value][1](context)
    board.toolbar = [tabs, *board.toolbar]
    return board


live(draw)
