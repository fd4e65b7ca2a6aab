"""The Playground's board: the answers, the curves and the embeddings, above a glimpse of four other lenses."""

from dataclasses import replace

from explorer.app.lenses.attention import graphs as attention
from explorer.app.lenses.playground.cards import answers_card, embeddings_card
from explorer.app.lenses.playground.curves import curve_cards
from explorer.app.lenses.playground.sentences import headline
from explorer.app.lenses.pooling import clusters as pooling
from explorer.app.lenses.receptive_field import reach
from explorer.app.lenses.score_card import score_strip
from explorer.app.lenses.smoothing import layers
from explorer.app.ui.board import Board, Column, Row
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, SERVER
from explorer.inspection.seam import Offer


def without_thumbnails(context: PageContext) -> Board:
    only_clusters = context.view.task.labels is None and context.view.info.offers(Offer.CLUSTERS)
    if only_clusters and (clusters := pooling.clusters_of(context)):
        sentence = pooling.headline(context, clusters)
        main = pooling.cluster_cards(context, clusters)[0]
    else:
        sentence = headline(context)
        main = answers_card(context)
    side = Column([*curve_cards(context), embeddings_card(context)], merged=True)
    return Board(sentence, [Row([Column([Row([main, side]), *score_strip(context)])])], picker=RINGS)


def board(context: PageContext) -> Board:
    answers = without_thumbnails(context)
    thumbnails = [lens.thumbnail(context) for lens in (attention, reach, layers, pooling)]
    thumbnails = [replace(card, picker=card.picker or SERVER) for card in thumbnails]
    return replace(answers, rows=[replace(answers.rows[0], height=0.73), Row(thumbnails, 0.27)])
