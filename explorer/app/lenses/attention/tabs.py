"""The tabs of the Attention page: which cards each has, and where."""

from collections.abc import Callable
from functools import wraps

from markupsafe import Markup

from explorer.analysis.attention import showcase
from explorer.app.lenses.attention import ablation, graphs, matrices, receiver, sentences
from explorer.app.lenses.attention.curves import over_epochs
from explorer.app.lenses.attention.equations import equations
from explorer.app.lenses.attention.events import OpenShowcase
from explorer.app.lenses.attention.focus import TOGETHER, Focus
from explorer.app.lenses.attention.measures import head_measures
from explorer.app.lenses.attention.rollout import rolled_out
from explorer.app.session.events import SetControls
from explorer.app.ui.board import Board, Card, Column, Row, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, SERVER
from explorer.app.ui.tabs import switch_to_offer
from explorer.figures.attention.graphs import node_colours
from explorer.figures.network import network
from explorer.graphs.catalog.gallery import GALLERY
from explorer.inspection.seam import Offer

RESTORE = SetControls({"attention-off": None, "attention-even": None})
SETTLED = 0.25  # of the epochs: heads that are even from here on are said to have stayed so


def _tab(draw: Callable[[Focus], Board]) -> Callable[[PageContext], Board]:
    """Gives a tab its `Focus`, and the toolbar that all tabs share."""

    @wraps(draw)
    def drawn(context: PageContext) -> Board:
        focus = Focus(context)
        board = draw(focus)
        board.toolbar = [*(focus.pickers if context.tab != "rollout" else []), *board.toolbar, *_buttons(focus)]
        if board.picker is SERVER:  # the tab has none of its own
            board.picker = focus.redrawn.picker()
        return board

    return drawn


def _buttons(focus: Focus) -> list[Markup]:
    context = focus.context
    if focus.changes:
        return [context.button("attention-restore", "Restore heads", RESTORE, "Undo every change")]
    if context.own_run:
        return []
    if not focus.learnt:
        return [] if context.tab == "heads" else [switch_to_offer(context, Offer.ATTENTION), _showcase(context)]
    if sentences.same_features(focus.graph):
        augment = tuple(dict.fromkeys([*focus.view.settings.augment, "degree"]))
        return [context.switch("Add degree features", augment=augment)]
    if "lesson" in context.controls:
        return []
    stayed_even = context.epoch >= SETTLED * context.run.end and sentences.all_even(focus)
    return [_showcase(context)] if stayed_even or context.run.graph.recipe == showcase.PLANTED.graph else []


def _showcase(context: PageContext) -> Markup:
    """It leads to the planted graph, which needs no download, and from there to real data."""
    if context.own_run:
        return Markup()
    if context.run.graph.recipe == showcase.PLANTED.graph and context.view.info.offers(Offer.ATTENTION):
        help = f"Train on {GALLERY[showcase.REAL.graph].title}, which is downloaded on first use"
        return context.button("attention-real", "See it on real data", OpenShowcase(showcase.REAL), help)
    help = f"Train on {GALLERY[showcase.PLANTED.graph].title}, where heads share out the work"
    return context.button(
        "attention-showcase", "See heads that differ", OpenShowcase(showcase.PLANTED), help, primary=True
    )


def no_messages(context: PageContext) -> Board:
    figure = network(context.scene, node_colours(context.graph)[context.scene.nodes], selected=context.node)
    why = context.view.info.why_not(Offer.MESSAGES)
    if context.own_run:
        return Board(why, [Row([Card("unused", "The graph", figure)])], picker=RINGS)
    ways_out = message("", _ways_to_attention(context))
    cards = [Card("unused", "Edges that the model never uses", figure, grow=2), Card("none", body=ways_out)]
    return Board(f"{why} No node listens to another.", [Row(cards)], picker=RINGS)


def _ways_to_attention(context: PageContext) -> Markup:
    return joined([switch_to_offer(context, Offer.ATTENTION), _showcase(context)])


@_tab
def heads(focus: Focus) -> Board:
    if focus.learnt:
        switches, scores = ablation.switches(focus)
    else:
        text = "Fixed weights have no heads to switch off. Attention learns its weights from the features."
        switches = Card("switches", "Does it matter?", message(text, _ways_to_attention(focus.context)))
        scores = {}
    strip = 0.0  # the share of the height that the small graphs take
    if focus.learnt and len(focus.shown) > 1:
        strip = 0.29 if len(focus.shown) <= TOGETHER else 0.34
    extra = 0.05 * max(len(focus.in_layer) - TOGETHER, 0)  # the graph gives up room for a number under each head
    graph = graphs.enlarged(focus, (1.15 if strip else 1.35) - extra / 2)
    node = Column([receiver.senders(focus, 1.55), over_epochs(focus, 1)], 1 + extra, merged=True)
    side = Column([switches, equations(focus, brief=len(focus.shown) > TOGETHER)], merged=True)
    small = graphs.small_heads(focus, strip) if strip else []
    return Board(sentences.headline(focus, scores), [*small, Row([graph, node, side], 1 - strip)])


@_tab
def layers(focus: Focus) -> Board:
    return Board(sentences.across_layers(focus), [graphs.all_heads(focus)])


matrix = _tab(matrices.whole_matrix)
measures = _tab(head_measures)
what_if = _tab(ablation.what_if)
rollout = _tab(rolled_out)
