"""A page drawn at many epochs, off the stage: for an animated file, or for a notebook."""

import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from explorer.analysis.remote import on_view
from explorer.app.session.playhead import Playhead
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.training.registry import Registry
from explorer.training.run import Run

T = TypeVar("T")
Draw = Callable[[PageContext], Board]
REDRAWS = 3  # of a page that is waiting for something


class _Still(PageContext):
    """A context that waits for its analyses. Where there are no workers, it has no companion runs."""

    def companion(self, *args: Any, **changes: Any) -> Run | None:
        return super().companion(*args, **changes) if self.registry.workers else None

    def background(self, function: Callable[..., T], *args: Any) -> T:
        return self.registry.submit(on_view, function, self.view.run.at(self.epoch), self.member, args).result()


class Film:
    """It works on a copy of the visit, which so stays as it is."""

    def __init__(self, draw: Draw, visit: Visit, registry: Registry, run: Run) -> None:
        self.draw, self.registry, self.run = draw, registry, run
        self.visit = visit.copy()
        self.waiting = False  # the last board still lacks something, such as a companion run
        self.title = f"{run.experiment.layer.upper()} on {run.graph.name}"

    def board(self, epoch: int) -> Board:
        self.visit.playhead = Playhead(epoch)
        for _ in range(REDRAWS):
            board = self.draw(context := _Still(self.visit, self.registry, self.run))
            self.waiting = context.waiting
            if not self.waiting:
                break
            time.sleep(0.1)
        return board

    def boards(self, most: int, seconds: float) -> Iterator[tuple[int, Board]]:
        """They come coarse to fine, so that when time runs out they still span the run."""
        stops = [stop for stop in self.run.stops if stop <= self.run.epoch]
        chosen = [stops[at] for at in np.unique(np.linspace(len(stops) - 1, 0, most).round().astype(int))]
        last, deadline = len(chosen) - 1, time.monotonic() + seconds
        for at in sorted(range(last + 1), key=lambda at: (at != last, at != 0, -(at & -at))):
            if time.monotonic() > deadline and at not in (0, last):
                return
            yield chosen[at], self.board(chosen[at])
