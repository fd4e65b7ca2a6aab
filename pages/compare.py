"""Is one model better than another, or was it a lucky seed?"""

from dataclasses import replace

from explorer.app.pages.compare import tabs
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live

TABS = {"pins": ("Pinned", tabs.pinned), "sweep": ("Sweep", tabs.swept)}


def draw(context: PageContext) -> Board:
    tab = context.choice("compare.tab", "", {key: title for key, (title, _) in TABS.items()}, "What to compare")
    board = TABS[tab.value][1](context)
    return replace(board, toolbar=[tab, *board.toolbar])


live(draw)
