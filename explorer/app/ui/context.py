"""What a page is a function of: the run, at the visitor's epoch, with their node selected."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from explorer.analysis.remote import on_view
from explorer.analysis.scene import Scene, default_node, member_of, scene_of
from explorer.analysis.tasks.transfer import applied_view
from explorer.analysis.view import ModelView, view_of
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.controls import Controls
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.reconcile import reconcile
from explorer.training.registry import Registry
from explorer.training.run import Run

T = TypeVar("T")


@dataclass
class _Job:
    about: tuple[Any, ...]
    epoch: int = -1
    future: Future[Any] | None = None
    result: Any = None


@dataclass
class _Jobs(State):
    """The latest request for each analysis that runs on a worker."""

    owner = Owner.GRAPH
    by_function: dict[Callable[..., Any], _Job] = field(default_factory=dict)


@dataclass
class SecondRun(State):
    """The run that is shown beside the visitor's own, and what its half of the page remembers."""

    owner = Owner.MODEL
    run: Run | None = None  # held, so that it outlives a long pause
    states: dict[type[State], State] = field(default_factory=dict)


class PageContext(Controls):
    def __init__(self, visit: Visit, registry: Registry, run: Run) -> None:
        super().__init__(visit)
        self.registry, self.run, self.experiment = registry, run, run.experiment
        # Set it to be drawn again shortly. It is read first, as training may arrive while the page is being drawn.
        self.waiting = visit.playhead.seeking(run)
        self.epoch = run.snap(visit.playhead.epoch)
        self.source = visit.applied_to or run.graph  # the whole collection, as the visitor gave it
        self.member = min(visit.member, self.source.num_graphs - 1)
        self.view = self.view_at(self.epoch)
        self.graph = self.view.graph  # the one graph that is shown, as the model sees it
        self.original = member_of(self.source, self.member)  # the same, as the visitor gave it
        chosen = visit.node is not None and visit.node < self.graph.num_nodes
        self.node: int = visit.node if visit.node is not None and chosen else default_node(self.original)
        self.who = id(visit)  # whose turn its training takes

    @cached_property
    def scene(self) -> Scene:
        return scene_of(self.graph, self.node, self.original)

    @property
    def node_name(self) -> str:
        """The selected node in a sentence: "member 2", "Valjean", "atom 4 (C)"."""
        id, name = self.graph.ids[self.node], self.graph.captions[self.node]
        if self.source.num_graphs > 1 and name != id:
            return f"{self.graph.noun} {id} ({name})"
        return f"{self.graph.noun} {name}" if name.isdigit() else name

    def view_at(self, epoch: int) -> ModelView:
        if self.visit.applied_to is not None:
            return applied_view(self.run, self.visit.applied_to, epoch, self.member)
        return view_of(self.run, epoch, self.member)

    def companion(self, alike: bool = True, until: float | None = None, **changes: Any) -> Run | None:
        """A second run on this graph, `alike` but for `changes`, or else from the defaults. None if it cannot be.

        It trains as far through its epochs as the playhead is through the main run's, or to the share
        `until` of them, in which case only its first, best and last weights are kept.
        """
        visit, graph = self.visit, self.run.graph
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
        visit, registry = self.visit, self.registry
        run = registry.want(self.run.graph, experiment, visit.playhead.needs(self.run), who=self.who)
        second = visit.kept(SecondRun)
        second.run = run
        self.waiting |= not registry.wait(run, min(self.epoch, run.end), 1.0 if run.epoch < 0 else 0.25)
        if run.epoch < 0:
            return run, None
        head = replace(visit.playhead, epoch=self.epoch)
        twin = replace(visit, settings=settings, preset=preset, playhead=head, handlers={}, opened=None)
        twin.states = second.states
        context = type(self)(twin, registry, run)
        context.who = self.who
        return run, context

    def in_step(self, companion: Run | None) -> ModelView | None:
        """A companion as far through its epochs as this run is through its own, or as far as it has come."""
        if companion is None or companion.epoch < 0:
            return None
        epoch = companion.snap(round(self.epoch * companion.experiment.epochs / self.experiment.epochs))
        return view_of(companion, epoch, min(self.member, companion.graph.num_graphs - 1))

    def background(self, function: Callable[..., T], *args: Any) -> T | None:
        """`function(view, *args)`, from a worker. Until it is ready: its result for an earlier epoch, or None."""
        about = (self.run, self.source, self.member, args)
        jobs = self.visit.kept(_Jobs).by_function
        job = jobs.get(function)
        if job is None or job.about != about:
            if job is not None and job.future is not None:
                job.future.cancel()
            job = jobs[function] = _Job(about)
        if job.future is not None and job.future.done():
            future, job.future = job.future, None
            try:
                job.result = future.result()
            except (BrokenExecutor, MemoryError):
                self.visit.notice = "A worker ended while it was working on this view, perhaps for lack of memory."
        if job.future is None and job.epoch != self.epoch:
            job.epoch = self.epoch
            job.future = self.registry.submit(on_view, function, self.view.run.at(self.epoch), self.member, args)
        self.waiting |= job.future is not None
        return job.result
