"""A page drawn at many epochs, off the stage: for an animated file, or for a notebook."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from explorer.app.session.playhead import Playhead
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.training.registry import Registry
from explorer.training.run import Run

Draw = Callable[[PageContext], Board]
REDRAWS = 3  # of a page that is waiting for something


class Film:
    """It works on a copy of the visit, which so stays as it is."""

    def __init__(self, draw: Draw, visit: Visit, registry: Registry | None, run: Run) -> None:
        self.draw, self.registry, self.run = draw, registry, run
        self.visit = visit.copy()
        self.waiting = False  # the last board still lacks something, such as a companion run
        self.title = f"{run.experiment.layer.upper()} on {run.graph.name}"

    def board(self, epoch: int) -> Board:
        self.visit.playhead = Playhead(epoch)
        for _ in range(REDRAWS):
            board = self.draw(context := PageContext(self.visit, self.registry, self.run, patient=True))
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
