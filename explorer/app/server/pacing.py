"""The more visitors watch their training, the fewer frames each gets, so that a click never queues behind them."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

SHARE = 0.15  # of the server's time, for frames that nobody clicked for
SLOWEST = 3.0  # seconds between frames; well under the time after which a run counts as unwatched
PATIENCE = 0.25  # seconds that a frame waits for another to be drawn


class Pacer:
    def __init__(self) -> None:
        self._watching: dict[Hashable, tuple[float, float]] = {}  # when each last had a frame, and what it cost
        self._lock = threading.Lock()
        self._drawing = threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Frames drawn at once all finish late, as Python runs one thread at a time. A slow one holds nobody up."""
        mine = self._drawing.acquire(timeout=PATIENCE)
        try:
            yield
        finally:
            if mine:
                self._drawing.release()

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
