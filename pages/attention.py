"""Whom does each head listen to, and does it matter?"""

from explorer.app.pages.attention import ablation, graphs, receiver, sentences
from explorer.app.pages.attention.focus import TOGETHER, Focus
from explorer.app.pages.attention.measures import measures
from explorer.app.pages.attention.rollout import rolled_out
from explorer.app.session.pins import side_by_side
from explorer.app.ui.board import Board, Card, Column, Row, html, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live
from explorer.figures.attention.graphs import node_colours
from explorer.figures.network import network


def heads(focus: Focus) -> Board:
    switches, scores = ablation.switches(focus)
    strip = 0 if not focus.attends or len(focus.shown) == 1 else 0.27 if len(focus.shown) <= TOGETHER else 0.34
    extra = 0.05 * max(len(focus.in_layer) - TOGETHER, 0)  # the graph gives up room for a number under each head
    graph = graphs.enlarged(focus, (1.15 if strip else 1.35) - extra / 2)
    node = Column([receiver.senders(focus, 1.55), receiver.over_epochs(focus, 1)], 1 + extra, merged=True)
    side = Column([switches, sentences.equations(focus, brief=len(focus.shown) > TOGETHER)], merged=True)
    main = Row([graph, node, side], 1 - strip)
    return Board(sentences.headline(focus, scores), [*(graphs.small_heads(focus, strip) if strip else []), main])


def layers(focus: Focus) -> Board:
    return Board(sentences.across_layers(focus), [graphs.all_heads(focus)])


def matrix(focus: Focus) -> Board:
    side = [graphs.enlarged(focus)]
    if focus.context.experiment.layer == "gat":
        side.append(Card("static", "Why whole columns stand out", html("<p>{}</p>", sentences.STATIC), grow=0))
    return Board(sentences.headline(focus), [Row([graphs.whole_matrix(focus), Column(side)])])


VIEWS = {
    "heads": ("Heads", heads),
    "layers": ("All layers", layers),
    "matrix": ("Matrix", matrix),
    "measures": ("Measures", measures),
    "what-if": ("What if", ablation.what_if),
    "rollout": ("Rollout", rolled_out),
}


def draw(context: PageContext) -> Board:
    use_gat = context.switch("Use GAT", layer="gat")
    if context.experiment.layer == "mlp":
        figure = network(context.scene, node_colours(context.graph)[context.scene.nodes], selected=context.node)
        cards = [
            Card("unused", "Edges that the model never uses", figure, grow=2),
            Card("none", body=message("", use_gat)),
        ]
        return Board(sentences.NO_MESSAGES, [Row(cards)])
    focus = Focus(context)
    titles = {key: title for key, (title, _) in VIEWS.items() if focus.attends or key != "what-if"}
    view = context.choice("attention-view", "", titles, "Which view of attention to show")
    board = VIEWS[view.value][1](focus)
    board.toolbar = [view, *(focus.pickers if view.value != "rollout" else [])]
    if focus.changes:
        board.toolbar.append(context.button("attention-restore", "Restore heads", focus.restore, "Undo every change"))
    if focus.attends and sentences.alike(focus.graph):
        augment = tuple(dict.fromkeys([*context.experiment.augment, "degree"]))
        board.toolbar.append(context.switch("Add degree features", augment=augment))
    if not focus.attends and view.value != "heads":
        board.toolbar.append(use_gat)
    return board


MAIN = ("matrix", "enlarged", "all-heads", "measures", "changed", "rollout", "unused")
live(side_by_side(draw, MAIN, ("senders", "changes", "paths")))
