"""A page in the browser. It is drawn again after each event, and at each tick while something moves."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st

from explorer.analysis.scene import member_of, scene_of
from explorer.app.lenses.catalog import page_named
from explorer.app.lenses.spec import PageSpec
from explorer.app.server import engine
from explorer.app.server.pacing import Pacer
from explorer.app.session import links, reloads
from explorer.app.session.connection import current, session
from explorer.app.session.course import course_of, resume_course
from explorer.app.session.visit import Visit
from explorer.app.ui import navigation
from explorer.app.ui.board import Board, Card, Row
from explorer.app.ui.frame import Frame, compose
from explorer.app.ui.stage import stage
from explorer.errors import Refusal
from explorer.figures.network import network
from explorer.figures.theme import FAINT
from explorer.training.registry import Registry
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext

PLAYING_TICK = 0.11  # seconds between frames, at the least
WAITING_TICK = 0.3
WATCHING_TICK = 1.0  # while somebody's own loop may add epochs
_pacer = Pacer()


def show_page(url: str) -> None:
    """The whole of a page's script: the stage, and the open tab's widgets under it."""
    spec = page_named(url)
    session().frame = None
    st.fragment(_frame)(spec)
    if widgets := spec.tab(spec.asked_tab(current().controls)).widgets:
        spec.function(widgets)(current())


def warming_up() -> None:
    """The graph and the controls, while the engine is still being imported."""
    st.fragment(_warming_frame)()


def _frame(spec: PageSpec) -> None:
    from explorer.app.ui.context import PageContext  # these import torch, which the first paint does not wait for
    from explorer.app.ui.tabs import draw_board, refused

    began = time.thread_time()
    visit = _visit()
    registry = engine.start().result()
    run = visit.run = _run(visit, registry)
    if course := course_of(visit):
        course.steer(run)
    if run.epoch < 0:
        building = not run.failure  # read now: the model may arrive while a large graph is being drawn
        board = _untrained(visit, "Building the model…" if building else "This model cannot start.")
        _show(visit, replace(_composed(visit, run, board), waiting=building), began)
    elif (last := session().frame) and visit.watching and last.epochs == run.epoch and not last.waiting:
        _show(visit, last, began)
    else:
        context = None
        with _pacer.turn():
            try:
                context = PageContext(visit, registry, run)
                board = draw_board(spec, context)
            except Refusal as refusal:
                board = refused(str(refusal))
            _show(visit, _composed(visit, run, board, context), began)


def _run(visit: Visit, registry: Registry) -> Run:
    """The visit's run, which is asked to train a little beyond the playhead."""
    head = visit.playhead
    if visit.own_run is not None:
        head.keep_up(visit.own_run)
        return visit.own_run
    run = visit.opened or registry.want(visit.graph, visit.experiment, head.epoch, who=id(visit))
    registry.resume(run, head.needs(run), id(visit))
    registry.wait(run, min(head.epoch, run.end), 2.0 if run.epoch < 0 else 0.25)
    return run


def _warming_frame() -> None:
    began = time.thread_time()
    visit = _visit()
    if engine.start().done():
        st.rerun()
    frame = _composed(visit, Run(visit.graph, visit.experiment), _untrained(visit, "Starting the engine…"))
    _show(visit, replace(frame, waiting=True), began)


def _visit() -> Visit:
    """The visit, once anything that the last events changed outside this fragment has been seen to."""
    visit = current()
    reloads.keep()
    resume_course(visit)
    if visit.next_page:
        page = navigation.menu(visit.own_run).get(visit.next_page)
        visit.next_page = None
        if page:
            st.switch_page(page)
    if visit.changed:
        st.rerun()
    return visit


def _untrained(visit: Visit, headline: str) -> Board:
    graph = member_of(visit.graph, min(visit.member, visit.graph.num_graphs - 1))
    return Board(headline, [Row([Card("untrained", visit.graph.name, network(scene_of(graph), FAINT))], 0.8)])


def _composed(visit: Visit, run: Run, board: Board, context: "PageContext | None" = None) -> Frame:
    return compose(visit, run, board, context, newcomer=not session().arrival)


def _show(visit: Visit, frame: Frame, began: float) -> None:
    playing = visit.playhead.playing
    session().events = frame.events
    session().frame = frame if visit.watching else None
    tick = None
    if playing and frame.epochs >= 0:
        tick = PLAYING_TICK
    elif frame.waiting or visit.changed:
        tick = WAITING_TICK
    idle = tick is None
    tick = _pacer.pause(id(visit), time.thread_time() - began, tick)
    if idle and visit.watching:
        tick = WATCHING_TICK
    stage(frame.markup, frame.figures, tick=tick, idle=idle, query=None if playing else links.query(visit))
