"""What does a GNN learn on this graph?"""

from explorer.app.board import Board, Column, Row
from explorer.app.cards import attention, playground, pooling, reach, smoothing
from explorer.app.live import live
from explorer.app.moment import Moment


def draw(moment: Moment) -> Board:
    no_graph = playground.baseline(moment)
    if moment.experiment.task == "cluster" and (clusters := pooling.clusters_of(moment)):
        headline, main = pooling.headline(moment, clusters), pooling.cluster_cards(moment, clusters)[0]
    else:
        headline, main = playground.headline(moment, no_graph), playground.answers_card(moment)
    side = Column([*playground.curve_cards(moment, no_graph), playground.embeddings_card(moment)], merged=True)
    thumbnails = [view.thumbnail(moment) for view in (attention, reach, smoothing, pooling)]
    return Board(headline, [Row([main, side], 0.71), Row(thumbnails, 0.29)])


live(draw)
