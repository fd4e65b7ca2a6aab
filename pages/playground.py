"""What does a GNN learn on this graph?"""

from explorer.app.pages.attention import graphs as attention
from explorer.app.pages.playground import cards
from explorer.app.pages.pooling import clusters as pooling
from explorer.app.pages.receptive_field import reach
from explorer.app.pages.smoothing import layers
from explorer.app.session.pins import side_by_side
from explorer.app.ui.board import Board, Column, Row
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live


def answers(context: PageContext) -> Board:
    no_graph = cards.baseline(context)
    if context.experiment.task == "cluster" and (clusters := pooling.clusters_of(context)):
        headline, main = pooling.headline(context, clusters), pooling.cluster_cards(context, clusters)[0]
    else:
        headline, main = cards.headline(context, no_graph), cards.answers_card(context)
    side = Column([*cards.curve_cards(context, no_graph), cards.embeddings_card(context)], merged=True)
    return Board(headline, [Row([main, side], 0.71)])


def draw(context: PageContext) -> Board:
    board = answers(context)
    thumbnails = [view.thumbnail(context) for view in (attention, reach, layers, pooling)]
    return Board(board.headline, [*board.rows, Row(thumbnails, 0.29)])


live(side_by_side(draw, ("answers", "clustered"), ("score", "link", "embeddings"), answers))
