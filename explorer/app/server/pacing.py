"""Who draws next, and how often. Clicks go before the frames of those who only watch their training."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

SHARE = 0.25  # of the server's time, for frames that nobody clicked for
SLOWEST = 3.0  # seconds between frames; well under the time after which a run counts as unwatched
PATIENCE = 0.15  # seconds after which a frame that is still being drawn no longer holds the others up
OVERDUE = 1.0  # seconds in line, after which any frame counts as clicked for


@dataclass(eq=False)
class _Place:
    is_urgent: Callable[[], bool]
    since: float = field(default_factory=time.monotonic)  # in line, or drawing
    called: threading.Event = field(default_factory=threading.Event)


class Turns:
    """Frames drawn at once all finish late, as Python runs one thread at a time. So they are drawn in turn."""

    def __init__(self) -> None:
        self._line: list[_Place] = []
        self._drawing: _Place | None = None
        self._lock = threading.Lock()
        self._own = threading.local()

    @contextmanager
    def turn(self, is_urgent: Callable[[], bool]) -> Iterator[None]:
        """`is_urgent` is asked whenever the next is chosen, since a visitor may click while their frame is in line."""
        self._enter(is_urgent)
        try:
            yield
        finally:
            self._leave()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Within a turn: let others draw while this block waits for something."""
        place = self._leave()
        try:
            yield
        finally:
            self._enter(place.is_urgent)

    def _enter(self, is_urgent: Callable[[], bool]) -> None:
        place = self._own.place = _Place(is_urgent)
        with self._lock:
            self._line.append(place)
            self._call_next()
        while not place.called.wait(PATIENCE / 2):
            with self._lock:
                self._call_next()

    def _leave(self) -> _Place:
        place = self._own.place
        with self._lock:
            if self._drawing is place:
                self._drawing = None
                self._call_next()
        return place

    def _call_next(self) -> None:
        now = time.monotonic()
        if not self._line or (self._drawing and now - self._drawing.since < PATIENCE):
            return
        place = next((each for each in self._line if each.is_urgent() or now - each.since > OVERDUE), self._line[0])
        self._line.remove(place)
        self._drawing = place
        place.since = now
        place.called.set()


class Pacer:
    """The more visitors watch their training, the fewer frames each gets."""

    def __init__(self) -> None:
        self._watching: dict[Hashable, tuple[float, float]] = {}  # when each last had a frame, and what it cost
        self._lock = threading.Lock()

    def pause(self, who: Hashable, cost: float, wanted: float | None) -> float | None:
        """Seconds until this visitor's next frame, given the processor time of this one. None asks for no more."""
        now = time.monotonic()
        with self._lock:
            self._watching = {
                other: last for other, last in self._watching.items() if other != who and now - last[0] < 2 * SLOWEST
            }
            if wanted is None:
                return None
            others = sum(spent for _, spent in self._watching.values())
            self._watching[who] = now, cost
        return min(max(wanted, others / SHARE), SLOWEST)
