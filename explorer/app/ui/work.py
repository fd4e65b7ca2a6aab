"""Slow work that a page asks for while it draws. `PageContext.compute` is the way to ask."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from markupsafe import Markup

from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import html
from explorer.graphs.graph import Graph
from explorer.inspection.seam import ModelInfo

T = TypeVar("T")
INLINE_SECONDS = 0.08  # work up to this is done while the page draws
SECONDS_A_NUMBER = 2.5e-8
SECONDS_A_LAYER = 3e-4
WORKER_ENDED = "A worker ended while it was working on this view, perhaps for lack of memory."

own_models_thread = ThreadPoolExecutor(1, "own-model")  # a user's model cannot be sent to another process


@dataclass(frozen=True)
class Computed(Generic[T]):
    """The answer so far."""

    value: T | None  # None until the first result arrives
    pending: bool = False  # a newer result is on its way
    earlier_epoch: int | None = None  # the epoch that `value` is of, if that is not the one shown
    progress: float = 1.0  # from 0 to 1, by the estimate of its cost

    @property
    def note(self) -> Markup:
        """For a card's note: a progress bar while it is pending, and the epoch of an earlier result."""
        if not self.pending:
            return Markup()
        of_epoch = "" if self.earlier_epoch is None else f"of epoch {self.earlier_epoch}"
        template = '<span class="working">{}<progress value="{:.2f}" aria-label="Working"></progress></span>'
        return html(template, of_epoch, self.progress)


@dataclass
class Job:
    """One question, asked again for each epoch. One epoch is worked on at a time."""

    about: tuple[Any, ...]
    seconds: float
    future: Future[Any] | None = None
    began: float = 0.0
    asked_epoch: int | None = None
    result: Any = None
    result_epoch: int | None = None
    failed: bool = False
    error: Exception | None = None  # what the work itself raised

    def collect(self) -> None:
        if self.future is None or not self.future.done():
            return
        future = self.future
        self.future = None
        self.seconds = time.monotonic() - self.began
        try:
            self.result = future.result()
        except (BrokenExecutor, MemoryError):
            self.failed = True
        except Exception as error:
            self.error = error
        else:
            self.result_epoch = self.asked_epoch

    def ask(self, epoch: int, start: Callable[[], Future[Any]], patient: bool = False) -> Computed[Any]:
        self.failed = False
        self.collect()
        if self.future is None and self.asked_epoch != epoch:
            self.asked_epoch = epoch
            self.error = None
            self.began = time.monotonic()
            self.future = start()
            if patient:
                self.future.exception()  # waits
            self.collect()
        if self.error is not None:
            raise self.error
        earlier = None if self.result_epoch == epoch else self.result_epoch
        if self.future is None:
            return Computed(self.result, False, earlier)
        elapsed = time.monotonic() - self.began
        return Computed(self.result, True, earlier, elapsed / (elapsed + self.seconds / 2))


@dataclass
class Jobs(State):
    owner = Owner.GRAPH
    latest: dict[Hashable, Job] = field(default_factory=dict)

    def job(self, key: Hashable, about: tuple[Any, ...], seconds: float) -> Job:
        """The job under this key. One that is about something else is called off."""
        job = self.latest.get(key)
        if job is None or job.about != about:
            if job is not None and job.future is not None:
                job.future.cancel()
            job = self.latest[key] = Job(about, min(seconds, 10.0))
        return job

    @property
    def shareable(self) -> bool:
        """Whether a board that used these jobs is the same for any visitor."""
        return not any(job.failed or job.result_epoch != job.asked_epoch for job in list(self.latest.values()))

    def cancel(self) -> None:
        """Call off all that this visitor waits for."""
        for job in list(self.latest.values()):
            if future := job.future:
                future.cancel()
        self.latest = {}

    def copy(self) -> "Jobs":
        return Jobs()


def pass_seconds(info: ModelInfo, graph: Graph) -> float:
    """About how long one forward pass over this graph takes on a CPU core."""
    seconds = 0.0
    for layer in info.layers:
        numbers = graph.num_nodes * layer.width + graph.num_edges
        if layer.attends:
            numbers += graph.num_edges * layer.width
        if layer.sees_all:
            numbers += graph.num_nodes**2 // graph.num_graphs
        seconds += SECONDS_A_LAYER + numbers * SECONDS_A_NUMBER
    return seconds
