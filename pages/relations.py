"""What changes when edges have types?"""

from explorer.app.board import Board
from explorer.app.cards import relations, rgcn
from explorer.app.live import live
from explorer.app.moment import Moment

VIEWS = {
    "graph": ("Graph and schema", relations.graph_board),
    "messages": ("A node's messages", rgcn.messages_board),
    "weights": ("Matrices", rgcn.weights_board),
    "matter": ("Do types matter?", rgcn.matter_board),
}


def draw(moment: Moment) -> Board:
    tabs = moment.choice("rel.view", "", {key: title for key, (title, _) in VIEWS.items()}, "What to look at")
    board = VIEWS[tabs.value][1](moment)
    board.toolbar = [tabs, *board.toolbar]
    return board


live(draw)
