"""Nobody waits for a large graph's board. It is drawn in the background, and the page shows the best there is so far.

From the best down: the board; the tab's last board, labelled; a first look; the drawn part of the graph alone.
"""

import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from explorer.app.lenses.spec import PageSpec
from explorer.app.session.events import Event, OpenTab
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Checked
from explorer.app.ui.large_board import Drawing, Drawn, Hurried
from explorer.app.ui.work import Computed, Jobs
from explorer.graphs.graph import Graph
from explorer.training.registry import Registry
from explorer.training.run import Run

LARGE = 500_000  # nodes and edges together. From here, a page can take over half a second.
QUICK = 0.04  # seconds in which a board is shown with nothing before it
PATIENCE = 0.5  # seconds that a frame waits for anything to show
SECONDS_AN_EDGE = 4e-7  # for a board, roughly
SHOWN = ("node", "member", "applied_to", "controls", "source", "settings", "preset", "own_graphs", "presenting")

Place = tuple[str, str]  # a page and its tab


@dataclass
class Stopped(State):
    """The visitor has stopped the work on the whole graph, and keeps to the first look."""

    owner = Owner.PAGE
    is_stopped: bool = False


@dataclass(frozen=True)
class Stop(Event):
    stops: bool

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Stopped).is_stopped = self.stops


@dataclass
class Drawings(State):
    owner = Owner.VISITOR
    current: Drawing | None = None
    last: dict[Place, Drawn] = field(default_factory=dict)  # of one run at one epoch, so they share one view
    with_bar: Drawing | None = None  # the latest whose transport bar is quick to draw again

    def copy(self) -> "Drawings":
        return Drawings()

    def keep(self, drawn: Drawn) -> None:
        self.last = {place: each for place, each in self.last.items() if _epoch(each) == _epoch(drawn)}
        self.last[_place(drawn.drawing.spec, drawn.drawing.visit)] = drawn


class SoFar(NamedTuple):
    board: Board
    context: PageContext | None  # it is `hurried` until the board is finished; None while there is no model
    waiting: bool  # something better is on its way


def is_large(visit: Visit) -> bool:
    """Whether `draw` is the way to this visit's boards. If not, what was kept for a large graph is let go."""
    graph = visit.applied_to or visit.graph
    if graph.num_nodes + graph.num_edges > LARGE:
        return True
    kept = visit.caches.pop(Drawings, None)
    if isinstance(kept, Drawings) and kept.current:
        kept.current.call_off()
    return False


def draw(spec: PageSpec, visit: Visit, registry: Registry, run: Run) -> SoFar:
    """The best board so far. It waits for at most PATIENCE."""
    kept = visit.caches.setdefault(Drawings, Drawings())
    assert isinstance(kept, Drawings)
    drawing = _drawing(kept, spec, visit, registry, run)
    _wait(drawing, has_last=_place(spec, visit) in kept.last)
    if drawing.has_bar:
        kept.with_bar = drawing
    if not (drawing.whole and drawing.whole.done() and _is_of(drawing, visit)):
        return _meanwhile(kept, drawing, visit)
    kept.current = None
    drawn = drawing.whole.result()
    kept.keep(drawn)
    visit.caches |= drawing.visit.caches
    if drawn.context is not None:
        drawn.context.visit = visit
        kept.with_bar = drawing
    return SoFar(drawn.board, drawn.context, drawn.context.waiting if drawn.context else False)


def _drawing(kept: Drawings, spec: PageSpec, visit: Visit, registry: Registry, run: Run) -> Drawing:
    """The drawing under way, if it is still wanted, or else a new one."""
    kept.last = {place: drawn for place, drawn in kept.last.items() if drawn.drawing.run is run}
    if old := kept.current:
        if old.drawn and old.run is run:
            kept.keep(old.drawn)
        if old.run is run and old.spec is spec and old.has_model == (run.epoch >= 0):
            # While epochs go by, each drawing may finish, or none ever would.
            is_busy = old.whole is not None and not old.whole.done()
            is_moving = visit.playhead.playing or visit.is_live
            if _is_of(old, visit) or (is_moving and is_busy and _shows_the_same(old.visit, visit)):
                return old
        old.call_off()
    jobs = visit.caches.setdefault(Jobs, Jobs())
    assert isinstance(jobs, Jobs)
    drawing = kept.current = Drawing(spec, visit, registry, run)
    if visit.state(Stopped).is_stopped:
        jobs.cancel()
    elif drawing.has_model:
        drawing.draw()
    return drawing


def _wait(drawing: Drawing, has_last: bool) -> None:
    """Only a drawing's first frame waits."""
    if drawing.looking:
        return
    whole = drawing.whole
    with drawing.news:
        if whole and drawing.news.wait_for(whole.done, QUICK):
            return
        drawing.look(at_the_tab=not (whole and (has_last or drawing.drawn)))
        looking = drawing.looking
        assert looking is not None
        is_enough = lambda: looking.done() or (drawing.has_bar and drawing.drawn)  # noqa: E731
        drawing.news.wait_for(is_enough, QUICK if has_last and whole else PATIENCE)


def _meanwhile(kept: Drawings, drawing: Drawing, visit: Visit) -> SoFar:
    run = drawing.run
    is_stopped = visit.state(Stopped).is_stopped
    is_looking = not (drawing.looking and drawing.looking.done())
    drawn = None if is_stopped else drawing.drawn or kept.last.get(_place(drawing.spec, visit))
    graph = visit.applied_to or visit.graph
    preparing = Board("", [Row([Card("preparing", body=message(f"Laying out {graph.name}…"))], 0.4)])
    board = drawn.board if drawn else drawing.first_look or drawing.graph_alone or preparing
    if not drawing.has_model:
        headline = "This model cannot start." if run.failure else "Building the model…"
        return SoFar(replace(board, headline=headline), None, is_looking or not run.failure)
    if (context := _hurried(kept, drawing, visit, drawn)) is None:
        return SoFar(replace(board, inert=True), None, True)

    context.on(drawing.spec.tab_key, OpenTab(drawing.spec.url))
    if drawn:
        context.events |= drawn.events
    if is_stopped:
        button = context.button("whole", "Draw the whole graph", Stop(False))
        return SoFar(_under(board, button), context, is_looking or context.waiting)
    elapsed = time.monotonic() - drawing.began
    progress = elapsed / (elapsed + SECONDS_AN_EDGE * (graph.num_nodes + graph.num_edges) / 2)
    status = _status(drawn, context)
    if drawn and not status:  # what is on show is right, so the bar's own progress is enough
        context.pending.append(Computed(None, pending=True, progress=progress))
        if drawn.drawing is not drawing:
            context.pending += drawn.context.pending if drawn.context else []
            return SoFar(board, context, True)
    bar = html('{}<progress value="{:.2f}" aria-label="Drawing the whole graph"></progress>', status, progress)
    button = context.button("whole", "Stop", Stop(True), "Keep to a first look at a part of the graph")
    return SoFar(_under(board, bar + button), context, True)


def _hurried(kept: Drawings, drawing: Drawing, visit: Visit, drawn: Drawn | None) -> Hurried | None:
    """None until the graph shown has been through the transport bar once."""
    if kept.with_bar is None or not _same_graph(kept.with_bar.visit, visit):
        return None
    seen = drawn.context.graph if drawn and drawn.context and _same_graph(drawn.drawing.visit, visit) else None
    return Hurried(visit, drawing.registry, drawing.run, kept.with_bar.visit, seen)


def _status(drawn: Drawn | None, context: PageContext) -> str:
    """What the board on show is of, if that is not what the visitor asked for."""
    if drawn is None:
        return "Whole graph"
    old = drawn.context
    if old is not None and old.epoch != context.epoch:
        return f"Still epoch {old.epoch}"
    if old is not None and old.member == context.member and old.node != context.node:
        return f"Still {old.node_name}"
    return "" if _shows_the_same(drawn.drawing.visit, context.visit) else "Still as before"


def _under(board: Board, tag: Markup) -> Board:
    """The board under a headline that ends with this tag. The browser cannot draw it for another node."""
    headline = html('<span class="said">{}</span><span class="backstage" role="status">{}</span>', board.headline, tag)
    return Board(headline, board.rows, board.toolbar, inert=board.inert)


def _place(spec: PageSpec, visit: Visit) -> Place:
    return spec.url, spec.tab(spec.asked_tab(visit.controls)).key


def _epoch(drawn: Drawn) -> int | None:
    return drawn.context.epoch if drawn.context else None


def _same_graph(one: Visit, other: Visit) -> bool:
    return (one.applied_to or one.graph, one.member) == (other.applied_to or other.graph, other.member)


def _is_of(drawing: Drawing, visit: Visit) -> bool:
    then = drawing.visit.playhead
    now = visit.playhead
    return (then.epoch, then.playing) == (now.epoch, now.playing) and _shows_the_same(drawing.visit, visit)


def _shows_the_same(one: Visit, other: Visit) -> bool:
    """Whether they would give the same board at the same epoch. `Checked` only records what drawing has found."""
    kinds = (one.states.keys() | other.states.keys()) - {Checked}
    return all(_alike(getattr(one, name), getattr(other, name)) for name in SHOWN) and all(
        _alike(one.state(kind), other.state(kind)) for kind in kinds
    )


def _alike(one: Any, other: Any) -> bool:
    """Equal in content. Graphs, runs and arrays are never changed by an event, so they must be the very same."""
    if one is other:
        return True
    if type(one) is not type(other) or isinstance(one, Graph | Run | np.ndarray):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_alike(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_alike, one, other))
    return _alike(vars(one), vars(other)) if hasattr(one, "__dict__") else bool(one == other)
