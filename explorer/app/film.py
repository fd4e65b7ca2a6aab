"""A page drawn at many epochs, off the stage: for an animated file, or for a notebook."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from explorer.analysis.remote import on_view
from explorer.app.board import Board
from explorer.app.moment import Moment
from explorer.app.playhead import Playhead
from explorer.app.visit import Visit
from explorer.training.registry import Registry
from explorer.training.run import Run

T = TypeVar("T")
Draw = Callable[[Moment], Board]


class Still(Moment):
    """A moment that waits for its analyses, and leaves the visit as it is. With no registry, it trains nothing."""

    def __init__(self, visit: Visit, registry: Registry | None, run: Run, epoch: int) -> None:
        apart = replace(visit, playhead=Playhead(epoch), handlers={}, state=dict(visit.state))
        super().__init__(apart, registry, run)  # type: ignore[arg-type]

    def companion(self, *args: Any, **changes: Any) -> Run | None:
        return super().companion(*args, **changes) if self.registry else None

    def background(self, function: Callable[..., T], *args: Any) -> T:
        if not self.registry:
            return function(self.view, *args)
        return self.registry.submit(on_view, function, self.view.run.at(self.epoch), self.member, args).result()


def film(
    draw: Draw, visit: Visit, registry: Registry | None, run: Run, most: int, seconds: float
) -> Iterator[tuple[int, Board]]:
    """Up to `most` boards. They come coarse to fine, so that when time runs out they still span the run."""
    stops = [stop for stop in run.stops if stop <= run.epoch]
    chosen = [stops[at] for at in np.unique(np.linspace(len(stops) - 1, 0, most).round().astype(int))]
    last, deadline = len(chosen) - 1, time.monotonic() + seconds
    for at in sorted(range(last + 1), key=lambda at: (at != last, at != 0, -(at & -at))):
        if time.monotonic() > deadline and at not in (0, last):
            return
        yield chosen[at], draw(Still(visit, registry, run, chosen[at]))
