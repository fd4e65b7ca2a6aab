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
from explorer.app.ui.board import Board, Card, Column, Row, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, SERVER
from explorer.inspection.seam import Offer

LENSES = (attention, reach, layers, pooling)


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
    """On a large graph the answers are shown at once, and the thumbnails follow one by one."""
    answers = without_thumbnails(context)
    thumbnails = [Card(f"coming-{place}", body=message("Working…")) for place in range(len(LENSES))]

    def so_far() -> Board:
        return replace(answers, rows=[replace(answers.rows[0], height=0.73), Row(list(thumbnails), 0.27)])

    for place, lens in reversed(list(enumerate(LENSES))):  # the slowest is on the left
        context.meanwhile(so_far())
        card = lens.thumbnail(context)
        thumbnails[place] = replace(card, picker=card.picker or SERVER)
    return so_far()
