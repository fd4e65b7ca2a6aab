"""What a page is a function of: the run, at the visitor's epoch, with their node selected."""

import math
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from explorer.analysis.remote import on_view
from explorer.analysis.scene import Scene, default_node, member_of, scene_of
from explorer.analysis.tasks.transfer import applied_view
from explorer.analysis.view import ModelView, view_of
from explorer.app.session.events import Tell
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.app.ui.controls import Controls
from explorer.app.ui.shared_work import shared
from explorer.app.ui.work import INLINE_SECONDS, WORKER_ENDED, Computed, Jobs, own_models_thread, pass_seconds
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.reconcile import reconcile
from explorer.graphs.graph import Graph
from explorer.inspection.sources import ForeignRun
from explorer.lazy import cached_property
from explorer.training.registry import Registry
from explorer.training.run import Run

T = TypeVar("T")
S = TypeVar("S", bound=State)


@dataclass
class SecondRun(State):
    """The run that is shown beside the visitor's own, and what its half of the page remembers."""

    owner = Owner.MODEL
    run: Run | None = None  # held, so that it outlives a long pause
    caches: dict[type[State], State] = field(default_factory=dict)


class PageContext(Controls):
    """Without a `registry` nothing more is trained. A `patient` context waits for slow work."""

    hurried = False  # it serves the transport bar alone, while the board is being drawn: leave its `view` alone

    def __init__(self, visit: Visit, registry: Registry | None, run: Run, patient: bool = False) -> None:
        super().__init__(visit)
        self.run = run
        self.experiment = run.experiment
        self.own_run = isinstance(run, ForeignRun)
        self.trains = registry is not None and not self.own_run  # whether there can be companion runs
        self.registry = registry or Registry([])
        self.patient = patient
        self.playing = visit.playhead.playing
        self.tab = ""  # the key of the tab that is being drawn
        self.pending: list[Computed[Any]] = []
        self._has_workers = registry is not None
        self._calls: Counter[Callable[..., Any]] = Counter()
        # Set it to be drawn again shortly. It is read first, as training may arrive while the page is being drawn.
        self.waiting = visit.playhead.seeking(run)
        self.latest_epoch = run.epoch
        self.epoch = run.snap(visit.playhead.epoch)
        self.source = visit.applied_to or run.graph  # the whole collection, as the visitor gave it
        self.member = min(visit.member, self.source.num_graphs - 1)
        self.original = member_of(self.source, self.member)  # the one graph that is shown, as the visitor gave it
        self.graph = self._seen_graph()  # the same, as the model sees it
        chosen = visit.node is not None and visit.node < self.graph.num_nodes
        self.node: int = visit.node if visit.node is not None and chosen else default_node(self.original)
        self.who = id(visit)  # whose turn its training takes

    def _seen_graph(self) -> Graph:
        return self.view.graph

    @cached_property
    def view(self) -> ModelView:
        return self.view_at(self.epoch)

    @cached_property
    def scene(self) -> Scene:
        return scene_of(self.graph, self.node, self.original)

    @property
    def node_name(self) -> str:
        """The selected node in a sentence: "member 2", "Valjean", "atom 4 (C)"."""
        id = self.graph.ids[self.node]
        name = self.graph.captions[self.node]
        if self.source.num_graphs > 1 and name != id:
            return f"{self.graph.noun} {id} ({name})"
        return f"{self.graph.noun} {name}" if name.isdigit() else name

    def cache(self, kind: type[S]) -> S:
        """The one thing that drawing may write to: results, and work under way. Losing it must cost only time."""
        if kind not in self.visit.caches:
            self.visit.caches[kind] = kind()
        return cast(S, self.visit.caches[kind])

    def view_at(self, epoch: int) -> ModelView:
        if self.visit.applied_to is not None:
            return applied_view(self.run, self.visit.applied_to, epoch, self.member)
        return view_of(self.run, epoch, self.member)

    def companion(self, alike: bool = True, until: float | None = None, **changes: Any) -> Run | None:
        """A second run on this graph, `alike` but for `changes`, or else from the defaults. None if it cannot be.

        It trains as far through its epochs as the playhead is through the main run's, or to the share
        `until` of them, in which case only its first, best and last weights are kept.
        """
        if not self.trains:
            return None
        visit = self.visit
        graph = self.run.graph
        try:
            former = (visit.settings, visit.preset) if alike else ({}, None)
            experiment = experiment_for(graph, *reconcile(graph, changes, *former))
        except Refusal:
            return None
        scale = experiment.epochs / self.experiment.epochs
        needed = round(self.epoch * scale if until is None else until * experiment.epochs)
        ahead = max(needed, round(visit.playhead.needs(self.run) * scale)) if until is None else needed
        run = self.registry.want(graph, experiment, ahead, scrubbable=until is None, who=self.who)
        self.waiting |= run.epoch < needed and not run.stopped
        return run

    def beside(
        self, experiment: Experiment, settings: dict[str, Any], preset: str | None
    ) -> "tuple[Run, PageContext | None]":
        """Another run on this graph, and once it has begun, its context at this epoch, node and controls."""
        visit = self.visit
        registry = self.registry
        run = registry.want(self.run.graph, experiment, visit.playhead.needs(self.run), who=self.who)
        second = self.cache(SecondRun)
        second.run = run
        self.waiting |= not registry.wait(run, min(self.epoch, run.end), 1.0 if run.epoch < 0 else 0.25)
        if run.epoch < 0:
            return run, None
        head = replace(visit.playhead, epoch=self.epoch)
        twin = replace(visit, settings=settings, preset=preset, playhead=head, opened=None)
        twin.caches = second.caches
        context = PageContext(twin, registry, run, self.patient)
        context.who = self.who
        return run, context

    def in_step(self, companion: Run | None) -> ModelView | None:
        """A companion as far through its epochs as this run is through its own, or as far as it has come."""
        if companion is None or companion.epoch < 0:
            return None
        epoch = companion.snap(round(self.epoch * companion.experiment.epochs / self.experiment.epochs))
        return view_of(companion, epoch, min(self.member, companion.graph.num_graphs - 1))

    def seconds(self, passes: float, whole: bool = False) -> float:
        """About how long this many forward passes take: over the graph shown, or over the `whole` collection."""
        return passes * pass_seconds(self.view.info, self.view.task.graph if whole else self.graph)

    def compute(self, function: Callable[..., T], *args: Any, seconds: float = math.inf) -> Computed[T]:
        """`function(view, *args)`, which takes about `seconds`. Quick work is done now, and the rest elsewhere.

        Until it is ready, the answer holds the result for an earlier epoch, or None. The page is drawn again by itself.
        `function` stands at the top level of a module, and `args` can be pickled and compared with ==.
        Visitors who ask the same share one job and its result, so never change that.
        """
        view = self.view
        if seconds <= INLINE_SECONDS or not self._has_workers:
            return Computed(function(view, *args))

        def start() -> Future[T]:
            if self.own_run:
                return own_models_thread.submit(function, view, *args)
            call = on_view, function, view.run.at(self.epoch), self.member, args
            return shared(view.run, (function, self.epoch, self.member, args), lambda: self.registry.submit(*call))

        return self._ask(function, (self.run, self.source, self.member, args), self.epoch, seconds, start)

    def compute_once(self, function: Callable[..., T], *args: Any, seconds: float = math.inf) -> Computed[T]:
        """As `compute`, for `function(*args)`: work that does not depend on the epoch shown."""
        if seconds <= INLINE_SECONDS or not self._has_workers:
            return Computed(function(*args))

        def start() -> Future[T]:
            if self.own_run:
                return own_models_thread.submit(function, *args)
            return shared(self.source, (function, args), lambda: self.registry.submit(function, *args))

        return self._ask(function, args, 0, seconds, start)

    def meanwhile(self, board: Board) -> None:
        """On a large graph, show this board until the tab has returned its own."""

    def _ask(
        self,
        function: Callable[..., T],
        about: tuple[Any, ...],
        epoch: int,
        seconds: float,
        start: Callable[[], Future[T]],
    ) -> Computed[T]:
        self._calls[function] += 1
        job = self.cache(Jobs).job((function, self._calls[function]), about, seconds)
        answer = job.ask(epoch, start, self.patient)
        if job.failed:
            self.follow_up(Tell(WORKER_ENDED))
        if answer.pending:
            self.waiting = True
            self.pending.append(answer)
        return answer
