"""How much is recorded, and what comes first when not all fits."""

import heapq
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from explorer.app.export.site.store import Store


@dataclass(frozen=True)
class Budget:
    megabytes: float
    seconds: float  # of the processor's time, so that a busy machine records as much as an idle one
    frames: float = math.inf


class Spending:
    """Shares a budget between jobs, by their weights. A job records one frame each time that it is advanced.

    So cheap jobs get finished, and a costly one cannot crowd out the others.
    """

    def __init__(self, budget: Budget, store: Store, progress: Callable[[float], None] = lambda share: None) -> None:
        self.frames = 0
        self.store = store
        self.budget = budget
        self._progress = progress
        self._began = time.thread_time()
        self._jobs: list[tuple[float, int, float, Iterator[object]]] = []
        self._order = count()

    @property
    def used(self) -> float:
        """The share of the budget's scarcest part that is gone."""
        return max(self._shares())

    @property
    def cost(self) -> float:
        """All parts' shares together, to compare one frame with another."""
        return sum(self._shares())

    def count_frame(self) -> None:
        self.frames += 1
        self._progress(min(self.used, 1))

    def add(self, job: Iterator[object], weight: float, first_cost: float) -> None:
        now = self._jobs[0][0] if self._jobs else 0
        heapq.heappush(self._jobs, (now + first_cost / weight, next(self._order), weight, job))

    def spend(self) -> None:
        while self._jobs and self.used < 1:
            due, order, weight, job = heapq.heappop(self._jobs)
            before = self.cost
            if next(job, None) is not None:
                heapq.heappush(self._jobs, (due + (self.cost - before) / weight, order, weight, job))

    def _shares(self) -> tuple[float, float, float]:
        return (
            self.store.nbytes / (self.budget.megabytes * 1e6),
            (time.thread_time() - self._began) / self.budget.seconds,
            self.frames / self.budget.frames,
        )
