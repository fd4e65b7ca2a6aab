"""Whom does each head listen to, and does it matter?"""

from explorer.app.board import Board, Card, Column, Row, html, message
from explorer.app.cards.attention import graphs, listener, matter, words
from explorer.app.cards.attention.focus import TOGETHER, Focus
from explorer.app.cards.attention.measures import measures
from explorer.app.cards.attention.rolled import rolled_out
from explorer.app.live import live
from explorer.app.moment import Moment
from explorer.app.pins import side_by_side
from explorer.figures.attention import node_colours
from explorer.figures.network import network


def heads(focus: Focus) -> Board:
    switches, scores = matter.switches(focus)
    strip = 0 if not focus.attends or len(focus.shown) == 1 else 0.27 if len(focus.shown) <= TOGETHER else 0.34
    extra = 0.05 * max(len(focus.in_layer) - TOGETHER, 0)  # the graph gives up room for a number under each head
    graph = graphs.enlarged(focus, (1.15 if strip else 1.35) - extra / 2)
    node = Column([listener.senders(focus, 1.55), listener.over_epochs(focus, 1)], 1 + extra, merged=True)
    side = Column([switches, words.equations(focus, brief=len(focus.shown) > TOGETHER)], merged=True)
    main = Row([graph, node, side], 1 - strip)
    return Board(words.headline(focus, scores), [*(graphs.small_heads(focus, strip) if strip else []), main])


def layers(focus: Focus) -> Board:
    return Board(words.across_layers(focus), [graphs.all_heads(focus)])


def matrix(focus: Focus) -> Board:
    side = [graphs.enlarged(focus)]
    if focus.moment.experiment.layer == "gat":
        side.append(Card("static", "Why whole columns stand out", html("<p>{}</p>", words.STATIC), grow=0))
    return Board(words.headline(focus), [Row([graphs.whole_matrix(focus), Column(side)])])


VIEWS = {
    "heads": ("Heads", heads),
    "layers": ("All layers", layers),
    "matrix": ("Matrix", matrix),
    "measures": ("Measures", measures),
    "what-if": ("What if", matter.what_if),
    "rollout": ("Rollout", rolled_out),
}


def draw(moment: Moment) -> Board:
    use_gat = moment.switch("Use GAT", layer="gat")
    if moment.experiment.layer == "mlp":
        figure = network(moment.scene, node_colours(moment.graph)[moment.scene.nodes], selected=moment.node)
        cards = [
            Card("unused", "Edges that the model never uses", figure, grow=2),
            Card("none", body=message("", use_gat)),
        ]
        return Board(words.NO_MESSAGES, [Row(cards)])
    focus = Focus(moment)
    titles = {key: title for key, (title, _) in VIEWS.items() if focus.attends or key != "what-if"}
    view = moment.choice("attention-view", "", titles, "Which view of attention to show")
    board = VIEWS[view.value][1](focus)
    board.toolbar = [view, *(focus.pickers if view.value != "rollout" else [])]
    if focus.changes:
        board.toolbar.append(moment.button("attention-restore", "Restore heads", focus.restore, "Undo every change"))
    if focus.attends and words.alike(focus.graph):
        augment = tuple(dict.fromkeys([*moment.experiment.augment, "degree"]))
        board.toolbar.append(moment.switch("Add degree features", augment=augment))
    if not focus.attends and view.value != "heads":
        board.toolbar.append(use_gat)
    return board


MAIN = ("matrix", "enlarged", "all-heads", "measures", "changed", "rollout", "unused")
live(side_by_side(draw, MAIN, ("senders", "changes", "paths")))
