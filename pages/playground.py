"""What does a GNN learn on this graph?"""

from explorer.app.board import Board, Column, Row
from explorer.app.cards import attention, playground, pooling, reach, smoothing
from explorer.app.live import live
from explorer.app.moment import Moment
from explorer.app.pins import side_by_side


def answers(moment: Moment) -> Board:
    no_graph = playground.baseline(moment)
    if moment.experiment.task == "cluster" and (clusters := pooling.clusters_of(moment)):
        headline, main = pooling.headline(moment, clusters), pooling.cluster_cards(moment, clusters)[0]
    else:
        headline, main = playground.headline(moment, no_graph), playground.answers_card(moment)
    side = Column([*playground.curve_cards(moment, no_graph), playground.embeddings_card(moment)], merged=True)
    return Board(headline, [Row([main, side], 0.71)])


def draw(moment: Moment) -> Board:
    board = answers(moment)
    thumbnails = [view.thumbnail(moment) for view in (attention, reach, smoothing, pooling)]
    return Board(board.headline, [*board.rows, Row(thumbnails, 0.29)])


live(side_by_side(draw, ("answers", "clustered"), ("score", "link", "embeddings"), answers))
