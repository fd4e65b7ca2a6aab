"""How does a whole graph become one vector?"""

from explorer.app.board import Board, Card, Row
from explorer.app.cards import pooling
from explorer.app.live import live
from explorer.app.moment import Moment


def draw(moment: Moment) -> Board:
    clusters = pooling.clusters_of(moment)
    if clusters is None:
        return Board("There are no clusters to show yet.", [Row([Card("none", body=pooling.absent(moment))], 0.5)])
    return Board(pooling.headline(moment, clusters), [Row(pooling.cluster_cards(moment, clusters), 0.85)])


live(draw)
