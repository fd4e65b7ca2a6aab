"""Is one model better than another, or was it a lucky seed?"""

from dataclasses import replace

from explorer.app.board import Board
from explorer.app.cards.compare import tabs
from explorer.app.live import live
from explorer.app.moment import Moment

TABS = {"pins": ("Pinned", tabs.pinned), "sweep": ("Sweep", tabs.swept)}


def draw(moment: Moment) -> Board:
    tab = moment.choice("compare.tab", "", {key: title for key, (title, _) in TABS.items()}, "What to compare")
    board = TABS[tab.value][1](moment)
    return replace(board, toolbar=[tab, *board.toolbar])


live(draw)
