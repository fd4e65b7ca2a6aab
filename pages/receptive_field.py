"""Which nodes can reach this one, and which do?"""

from dataclasses import replace

from explorer.app.pages.receptive_field import edited, influence, reach, sampling
from explorer.app.session.pins import side_by_side
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live

TABS = {
    "can": ("Can reach", reach.can_reach),
    "does": ("Does reach", influence.does_reach),
    "two": ("Two nodes", reach.two_nodes),
    "what-if": ("What if", edited.edit_and_see),
    "sampling": ("Sampling", sampling.what_a_step_sees),
}


def draw(context: PageContext) -> Board:
    tab = context.choice("reach.tab", "", {key: title for key, (title, _) in TABS.items()}, "Which view of the field")
    board = TABS[tab.value][1](context)
    return replace(board, toolbar=[tab, *board.toolbar])


MAIN = ("rings", "influence", "fields", "edited")
live(side_by_side(draw, MAIN, ("growth", "by-hop", "overlap", "changes")))
