"""Why does deeper get worse, and what cures it?"""

from dataclasses import replace

from explorer.app.board import Board
from explorer.app.cards import smoothing, sweep
from explorer.app.live import live
from explorer.app.moment import Moment
from explorer.app.pins import side_by_side

TABS = {
    "layers": ("Layer by layer", smoothing.layer_by_layer),
    "cases": ("Three cases", smoothing.three_cases),
    "sweep": ("Depth sweep", sweep.depth_sweep),
}


def draw(moment: Moment) -> Board:
    tab = moment.choice("smooth.tab", "", {key: title for key, (title, _) in TABS.items()}, "Which view of depth")
    board = TABS[tab.value][1](moment)
    return replace(board, toolbar=[tab, *board.toolbar])


live(side_by_side(draw, ("tinted", "trained", "working"), ("cosines", "cosine", "energy")))
