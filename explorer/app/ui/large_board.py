"""One board of a large graph, drawn on other threads from a copy of the visit."""

import threading
import time
import traceback
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from explorer.analysis.scene import member_of, scene_of
from explorer.app.lenses.spec import PageSpec
from explorer.app.session.events import Event
from explorer.app.session.owners import State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.first_look import first_look, graph_alone
from explorer.app.ui.tabs import draw_board, refused
from explorer.app.ui.transport import transport
from explorer.errors import Refusal
from explorer.graphs.graph import Graph
from explorer.inspection.stopping import stop_if_asked, stopped_by
from explorer.training.registry import Registry
from explorer.training.run import Run

S = TypeVar("S", bound=State)

boards = ThreadPoolExecutor(6, "boards")
first_looks = ThreadPoolExecutor(6, "first-looks")  # apart, so that none waits behind a whole board


class Hurried(PageContext):
    """For the transport bar. It reads the states of `ready`, a visit whose bar has been drawn once already."""

    hurried = True

    def __init__(self, visit: Visit, registry: Registry, run: Run, ready: Visit, graph: Graph | None = None) -> None:
        self._ready = ready
        self._graph = graph
        super().__init__(visit, registry, run)

    def _seen_graph(self) -> Graph:
        return self._graph or self.original

    def state(self, kind: type[S]) -> S:
        return cast(S, self._ready.state(kind))


class _Backstage(PageContext):
    drawing: "Drawing"

    def meanwhile(self, board: Board) -> None:
        stop_if_asked()
        self.drawing.publish(drawn=Drawn(self.drawing, board, self, dict(self.events)))


@dataclass(frozen=True)
class Drawn:
    """A board of the whole graph."""

    drawing: "Drawing"
    board: Board
    context: PageContext | None  # None if the model itself was refused
    events: dict[str, Event] = field(default_factory=dict)


class Drawing:
    """What it has to show grows, in no fixed order: `graph_alone`, `first_look`, `drawn`, and then it is `whole`."""

    def __init__(self, spec: PageSpec, visit: Visit, registry: Registry, run: Run) -> None:
        self.spec = spec
        self.visit = replace(visit.copy(), caches=dict(visit.caches))
        self.registry = registry
        self.run = run
        self.who = id(visit)
        self.has_model = run.epoch >= 0
        self.began = time.monotonic()
        self.has_bar = False
        self.graph_alone: Board | None = None
        self.first_look: Board | None = None
        self.drawn: Drawn | None = None
        self.whole: Future[Drawn] | None = None
        self.looking: Future[None] | None = None
        self.news = threading.Condition()
        self._called_off = threading.Event()

    def draw(self) -> None:
        self.whole = boards.submit(self._draw)
        self.whole.add_done_callback(lambda _: self.publish())

    def look(self, at_the_tab: bool) -> None:
        """Get the bar ready, and if asked for, a first look at the tab."""
        self.looking = first_looks.submit(self._look, at_the_tab)
        self.looking.add_done_callback(lambda _: self.publish())

    def call_off(self) -> None:
        self._called_off.set()

    def publish(self, **news: Any) -> None:
        with self.news:
            vars(self).update(news)
            self.news.notify_all()

    def _draw(self) -> Drawn:
        context = None
        with stopped_by(self._called_off):
            stop_if_asked()
            try:
                context = _Backstage(self.visit, self.registry, self.run)
                context.drawing = self
                context.who = self.who
                board = draw_board(self.spec, context)
            except Refusal as refusal:
                board = refused(str(refusal))
            if context is None:
                return Drawn(self, board, None)
            context.meanwhile(board)
            transport(context, self.run, context)  # the bar may need a pass that the board did not
            return Drawn(self, board, context, dict(context.events))

    def _look(self, at_the_tab: bool) -> None:
        visit = self.visit
        source = visit.applied_to or visit.graph
        try:
            with stopped_by(self._called_off), suppress(CancelledError):
                stop_if_asked()
                context = Hurried(visit, self.registry, self.run, visit)
                transport(context, self.run, context)
                self.publish(has_bar=True)
                if not at_the_tab:
                    return
                scene = scene_of(member_of(source, context.member), context.node)
                self.publish(graph_alone=graph_alone(scene, source.name))
                if self.has_model:
                    self.publish(first_look=first_look(self.spec, visit, self.run, scene))
        except Exception:  # the whole board still comes
            traceback.print_exc()
