"""Why does deeper get worse, and what cures it?"""

from explorer.app.board import Board, Row
from explorer.app.cards import smoothing
from explorer.app.live import live
from explorer.app.moment import Moment


def draw(moment: Moment) -> Board:
    rows = [Row([smoothing.maps_card(moment)], 0.55), Row([smoothing.curve_card(moment)], 0.45)]
    return Board(smoothing.headline(moment), rows)


live(draw)
