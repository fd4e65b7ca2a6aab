"""A page's board: its open tab under the row of tabs, or the reason why that tab does not apply."""

from dataclasses import replace
from functools import partial

from markupsafe import Markup

from explorer.analysis.checkup import why_not_drawn
from explorer.app.lenses.spec import PageSpec, Tab
from explorer.app.session.events import OpenTab
from explorer.app.ui.board import Board, Card, Row, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.app.ui.side_by_side import side_by_side
from explorer.errors import Refusal
from explorer.experiment.layers import LAYER_SPECS
from explorer.inspection.seam import Offer


def draw_board(spec: PageSpec, context: PageContext) -> Board:
    draw = partial(_with_tabs, spec)
    if (pair := spec.side_by_side) is None or context.own_run:
        return draw(context)
    half = spec.function(pair.draw) if pair.draw else draw
    return side_by_side(context, pair, draw, half)


def _with_tabs(spec: PageSpec, context: PageContext) -> Board:
    listed = {tab.key: tab for tab in spec.tabs if tab.listed(context)} or {spec.tabs[0].key: spec.tabs[0]}
    if spec.old_tab_key in context.controls:
        context.correct({spec.old_tab_key: None, spec.tab_key: spec.asked_tab(context.controls)})
    if len(listed) == 1:
        return _draw_tab(spec, next(iter(listed.values())), context)
    titles = {key: tab.title for key, tab in listed.items()}
    tabs = context.choice(spec.tab_key, "", titles, "What to look at", as_buttons=True)
    context.on(spec.tab_key, OpenTab(spec.url))
    board = _draw_tab(spec, listed[tabs.value], context)
    return replace(board, toolbar=[tabs, *board.toolbar])


def _draw_tab(spec: PageSpec, tab: Tab, context: PageContext) -> Board:
    context.tab = tab.key
    try:
        if not spec.draws_nan and (why := why_not_drawn(context.view)):
            return refused(why)
        if context.view.info.offers(*tab.needs):
            return spec.function(tab.draw)(context)
        if tab.otherwise:
            return spec.function(tab.otherwise)(context)
        return does_not_apply(context, *tab.needs)
    except Refusal as refusal:  # the tabs stay, as the way out
        return refused(str(refusal))


def refused(sentence: str, *buttons: Markup) -> Board:
    return Board("", [Row([Card("refusal", body=message(sentence, *buttons))], 0.4)])


def does_not_apply(context: PageContext, *needs: Offer) -> Board:
    """Why the model lacks one of these, and for a built-in model a button to one that has it."""
    info = context.view.info
    missing = next(need for need in needs if not info.offers(need))
    return replace(refused(info.why_not(missing), switch_to_offer(context, missing)), picker=RINGS)


def switch_to_offer(context: PageContext, need: Offer) -> Markup:
    """A button that changes to a model with this. It is empty for an own run, or if no setting gives it."""
    if need is Offer.CLUSTERS:
        if context.run.graph.num_graphs > 1:
            return context.switch("Use DiffPool", task="graph", pool="diffpool")
        return context.switch("Find clusters", task="cluster")
    if need is Offer.ATTENTION:
        suitable = [spec for spec in LAYER_SPECS.values() if spec.attends]
    elif need in (Offer.MESSAGES, Offer.VECTORS):
        suitable = [spec for spec in LAYER_SPECS.values() if spec.passes_messages]
    else:
        return Markup()
    return context.switch(f"Use {suitable[0].short_title}", layer=suitable[0].name)
