"""A visit's next frame on a server: its run is asked for, and its page is drawn or found among the shared boards."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from explorer.analysis.scene import member_of, scene_of
from explorer.app.lenses.catalog import HOME, page_named
from explorer.app.server import engine
from explorer.app.server.pacing import Turns
from explorer.app.session.course import course_of
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row
from explorer.app.ui.frame import Frame, compose, framed
from explorer.app.ui.wire import Packed, packed
from explorer.errors import Refusal
from explorer.figures.network import network
from explorer.figures.theme import FAINT
from explorer.training.registry import Registry
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.ui.shared_boards import SharedBoard

turns = Turns()


@dataclass(frozen=True)
class Showing:
    """A frame that is ready to travel."""

    frame: Frame
    figures: Packed
    run: Run
    board: "SharedBoard | None" = None  # None while there is no model to show
    plan: dict[str, object] | None = None  # for showing another node in the browser


def draw(visit: Visit, newcomer: bool) -> Showing:
    """Call it within one of the `turns`."""
    if not engine.start().done():
        board = _untrained(visit, "Starting the engine…")
        return _without_model(visit, Run(visit.graph, visit.experiment), board, newcomer, waiting=True)
    from explorer.app.ui.backstage import is_large  # these import torch, which the first paint does not wait for
    from explorer.app.ui.context import PageContext
    from explorer.app.ui.shared_boards import SharedBoard
    from explorer.app.ui.tabs import refused

    registry = engine.start().result()
    run = visit.run = _run(visit, registry)
    if course := course_of(visit):
        course.steer(run)
    if is_large(visit):
        return _of_large_graph(visit, registry, run, newcomer)
    if run.epoch < 0:
        building = not run.failure  # read now: the model may arrive while a large graph is being drawn
        board = _untrained(visit, "Building the model…" if building else "This model cannot start.")
        return _without_model(visit, run, board, newcomer, waiting=building)
    try:
        context = PageContext(visit, registry, run)
    except Refusal as refusal:
        return _without_model(visit, run, refused(str(refusal)), newcomer, waiting=visit.playhead.seeking(run))
    shared = SharedBoard(page_named(visit.page or HOME), context, turns.aside)
    drawn = shared.drawn()
    frame = framed(visit, run, drawn.markup, shared.take(), context, newcomer)
    return Showing(frame, drawn.figures, run, shared, drawn.plan)


def _of_large_graph(visit: Visit, registry: Registry, run: Run, newcomer: bool) -> Showing:
    """Its board is drawn in the background. Until that is done, the frame shows what stands in for it."""
    from explorer.app.ui import backstage
    from explorer.app.ui.shared_boards import SharedBoard

    spec = page_named(visit.page or HOME)
    with turns.aside():
        board, context, waiting = backstage.draw(spec, visit, registry, run)
    if context is None or context.hurried:
        frame = compose(visit, run, board, context, newcomer)
        return Showing(replace(frame, waiting=waiting), packed(frame.figures), run)
    shared = SharedBoard(spec, context, board=board)
    drawn = shared.drawn()
    frame = framed(visit, run, drawn.markup, shared.take(), context, newcomer)
    return Showing(frame, drawn.figures, run, shared, drawn.plan)


def _run(visit: Visit, registry: Registry) -> Run:
    """The visit's run, which is asked to train a little beyond the playhead."""
    head = visit.playhead
    if visit.own_run is not None:
        head.keep_up(visit.own_run)
        return visit.own_run
    run = visit.opened or registry.want(visit.graph, visit.experiment, head.epoch, who=id(visit))
    registry.resume(run, head.needs(run), id(visit))
    if head.seeking(run):
        with turns.aside():
            registry.wait(run, min(head.epoch, run.end), 2.0 if run.epoch < 0 else 0.25)
    return run


def _untrained(visit: Visit, headline: str) -> Board:
    graph = member_of(visit.graph, min(visit.member, visit.graph.num_graphs - 1))
    return Board(headline, [Row([Card("untrained", visit.graph.name, network(scene_of(graph), FAINT))], 0.8)])


def _without_model(visit: Visit, run: Run, board: Board, newcomer: bool, waiting: bool) -> Showing:
    frame = compose(visit, run, board, None, newcomer)
    return Showing(replace(frame, waiting=waiting), packed(frame.figures), run)
