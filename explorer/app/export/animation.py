"""A page drawn at many epochs, with no browser, for an animated file."""

import time
from collections.abc import Iterator

import numpy as np

from explorer.app.export.site.of_run import coarse_to_fine, title_of
from explorer.app.headless import Viewer
from explorer.app.session.playhead import Playhead
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.training.registry import Registry
from explorer.training.run import Run

REDRAWS = 3  # of a page that is waiting for something


class Film:
    """It works on a copy of the visit, which so stays as it is."""

    def __init__(self, visit: Visit, page: str, run: Run, registry: Registry | None = None) -> None:
        self.run = run
        self.viewer = Viewer(visit.copy(), page, registry)
        self.viewer.visit.opened = run
        self.waiting = False  # the last board still lacks something, such as a companion run
        self.title = title_of(run)

    def board(self, epoch: int) -> Board:
        self.viewer.visit.playhead = Playhead(epoch)
        for _ in range(REDRAWS):
            board = self.viewer.board()
            self.waiting = self.viewer.context.waiting
            if not self.waiting or self.viewer.registry is None:
                break
            time.sleep(0.1)
        return board

    def boards(self, most: int, seconds: float) -> Iterator[tuple[int, Board]]:
        """They come coarse to fine, so that when time runs out they still span the run."""
        stops = [stop for stop in self.run.stops if stop <= self.run.epoch]
        chosen = [stops[at] for at in np.unique(np.linspace(len(stops) - 1, 0, most).round().astype(int))]
        deadline = time.monotonic() + seconds
        for epoch in coarse_to_fine(chosen):
            if time.monotonic() > deadline and epoch not in (chosen[0], chosen[-1]):
                return
            yield epoch, self.board(epoch)
