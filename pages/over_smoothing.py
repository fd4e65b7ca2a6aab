"""Why does deeper get worse, and what cures it?"""

from dataclasses import replace

from explorer.app.pages.smoothing import layers, sweep
from explorer.app.session.pins import side_by_side
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live

TABS = {
    "layers": ("Layer by layer", layers.layer_by_layer),
    "cases": ("Three cases", layers.three_cases),
    "sweep": ("Depth sweep", sweep.depth_sweep),
}


def draw(context: PageContext) -> Board:
    tab = context.choice("smooth.tab", "", {key: title for key, (title, _) in TABS.items()}, "Which view of depth")
    board = TABS[tab.value][1](context)
    return replace(board, toolbar=[tab, *board.toolbar])


live(side_by_side(draw, ("tinted", "trained", "working"), ("cosines", "cosine", "energy")))
