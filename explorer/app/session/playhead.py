"""Where in a run a visitor is. Playing moves at a pace that a person can follow."""

import bisect
import time
from dataclasses import dataclass

from explorer.training.run import Run

SLOWEST = 7  # stops a second
WHOLE_RUN = 15  # seconds, for a run with many stops
AHEAD = 2  # seconds of play that are trained in advance


@dataclass
class Playhead:
    epoch: int = 0  # where the visitor wants to be; training may not be there yet
    playing: bool = False
    moved: float = 0.0
    latest: int = 0  # of a run that somebody else trains: its last epoch when the last frame was drawn

    @property
    def following(self) -> bool:
        return self.epoch >= self.latest

    def keep_up(self, run: Run) -> None:
        """A playhead at the end of a growing run stays at its end."""
        latest = run.snap(run.epoch)
        if self.following:
            self.seek(latest)
        self.latest = latest

    def rewind(self) -> None:
        self.epoch = 0
        self.moved = 0.0

    def seek(self, epoch: int) -> None:
        self.epoch = epoch
        self.playing = False

    def toggle(self, run: Run, play: bool) -> None:
        """Pausing also calls off a seek that is still training. Playing from the end starts again."""
        shown = run.snap(self.epoch)
        self.epoch = 0 if play and run.stopped and shown == run.stops[-1] else shown
        self.playing = play
        self.moved = time.monotonic()

    def step(self, run: Run, stops: int = 1) -> None:
        self.seek(self._after(run, stops))

    def tick(self, run: Run) -> None:
        if not self.playing or run.epoch < 0:
            return
        now = time.monotonic()
        due = round(min(now - self.moved, AHEAD) * _pace(run)) if self.moved else 0
        self.epoch = run.snap(self._after(run, max(due, 1 if self.moved else 0)))
        self.moved = now
        if run.stopped and self.epoch == run.snap(run.end):
            self.playing = False

    def needs(self, run: Run) -> int:
        """The epoch to train up to: a little ahead, so that a step or the next frame need not wait."""
        return max(self.epoch, self._after(run, round(AHEAD * _pace(run)) if self.playing else 0))

    def seeking(self, run: Run) -> bool:
        return run.epoch < min(self.epoch, run.end) and not run.stopped

    def _after(self, run: Run, count: int) -> int:
        stops = run.stops
        return stops[max(0, min(bisect.bisect_right(stops, self.epoch) - 1 + count, len(stops) - 1))]


def _pace(run: Run) -> float:
    return max(SLOWEST, len(run.stops) / WHOLE_RUN)
