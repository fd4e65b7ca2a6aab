"""Which nodes can reach this one, and which do?"""

from explorer.app.board import Board, Row
from explorer.app.cards import reach
from explorer.app.live import live
from explorer.app.moment import Moment


def draw(moment: Moment) -> Board:
    return Board(reach.headline(moment), [Row([reach.rings_card(moment), reach.growth_card(moment)])])


live(draw)
