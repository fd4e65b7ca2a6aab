"""A page is a function from the context to a board. `live` draws it again whenever the context changes."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from explorer.analysis.scene import member_of, scene_of
from explorer.app.pages.catalog import page_named
from explorer.app.server import engine
from explorer.app.server.pacing import Pacer
from explorer.app.session import links, reloads
from explorer.app.session.connection import session
from explorer.app.session.course import course_of
from explorer.app.session.visit import Visit, current
from explorer.app.ui import lesson_panel, navigation, takeaway
from explorer.app.ui.board import Board, Card, Row, joined, message
from explorer.app.ui.stage import stage
from explorer.app.ui.transport import notices, transport
from explorer.errors import Refusal
from explorer.figures.network import network
from explorer.figures.theme import FAINT, Figure
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext

PLAYING_TICK, WAITING_TICK = 0.11, 0.3  # seconds between frames, at the least
_pacer = Pacer()


class Offstage(Exception):
    """Where there is no server, a page's script ends at `live`, and hands over its `draw`."""


def live(draw: Callable[["PageContext"], Board]) -> None:
    """Show the transport bar and the page's board. Call it once on a page."""
    if not st.runtime.exists():
        raise Offstage(draw)
    st.fragment(_frame)(draw)


def show_page(url: str) -> None:
    """The whole of a page's script: the stage, and the open tab's widgets under it."""
    from explorer.app.ui.tabs import draw_board

    spec = page_named(url)
    live(partial(draw_board, spec))
    if widgets := spec.tab(spec.asked_tab(current().controls)).widgets:
        spec.function(widgets)(current())


def warming_up() -> None:
    """The graph and the controls, while the engine is still being imported."""
    st.fragment(_warming_frame)()


def _frame(draw: Callable[["PageContext"], Board]) -> None:
    from explorer.app.ui.context import PageContext

    began = time.thread_time()
    visit = _visit()
    registry = engine.start().result()
    head, experiment = visit.playhead, visit.experiment
    run = visit.opened or registry.want(visit.graph, experiment, head.epoch, who=id(visit))
    visit.run, visit.draw = registry.resume(run, head.needs(run), id(visit)), draw
    registry.wait(run, min(head.epoch, run.end), 2.0 if run.epoch < 0 else 0.25)
    visit.handlers["tick"] = lambda _: head.tick(run)
    if course := course_of(visit):
        course.steer(run)
    if run.epoch < 0:
        building = not run.failure  # read now: the model may arrive while a large graph is being drawn
        board = _untrained(visit, "Building the model…" if building else "This model cannot start.")
        _show(visit, run, board, None, began, starting=building, others=registry.others(run))
        return
    context = None
    with _pacer.turn():
        try:
            context = PageContext(visit, registry, run)
            board = draw(context)
        except Refusal as refusal:
            board = Board("", [Row([Card("refusal", body=message(str(refusal)))], 0.4)])
        _show(visit, run, board, context, began, others=registry.others(run))


def _warming_frame() -> None:
    began = time.thread_time()
    visit = _visit()
    if engine.start().done():
        st.rerun()
    board = _untrained(visit, "Starting the engine…")
    _show(visit, Run(visit.graph, visit.experiment), board, None, began, starting=True)


def _visit() -> Visit:
    """The visit, once anything that the last events changed outside this fragment has been seen to."""
    visit = current()
    reloads.keep()
    course_of(visit)  # a link to a lesson sets up its first step
    if visit.next_page:
        page, visit.next_page = navigation.pages().get(visit.next_page), None
        if page:
            st.switch_page(page)
    if visit.changed:
        st.rerun()
    visit.handlers |= {"tick": lambda _: None, "page": partial(setattr, visit, "next_page")}
    return visit


def _untrained(visit: Visit, headline: str) -> Board:
    graph = member_of(visit.graph, min(visit.member, visit.graph.num_graphs - 1))
    return Board(headline, [Row([Card("untrained", visit.graph.name, network(scene_of(graph), FAINT))], 0.8)])


def _show(
    visit: Visit,
    run: Run,
    board: Board,
    context: "PageContext | None",
    began: float,
    starting: bool = False,
    others: int = 0,
) -> None:
    figures: dict[str, Figure] = {}
    course = course_of(visit)
    at_home = visit.page == "playground" and not session().arrival
    lesson = lesson_panel.panel(course, context) if course else lesson_panel.offer(visit) if at_home else ""
    bar = transport(visit, run, context, others)
    session().events = context.events if context else {}
    if context:
        context.apply_follow_ups()
    markup = joined([bar, lesson, notices(visit, run), board.render(figures)])
    takeaway.offer(visit, board, context.graph if context else visit.graph)
    head = visit.playhead
    waiting = starting or head.seeking(run) or (context is not None and context.waiting)
    tick = PLAYING_TICK if head.playing and run.epoch >= 0 else WAITING_TICK if waiting else None
    tick = _pacer.pause(id(visit), time.thread_time() - began, tick)
    stage(markup, figures, tick=tick, query=None if head.playing else links.query(visit))
