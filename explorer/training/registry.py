"""The server's runs. Identical requests share one, and each is advanced only while somebody wants it."""

import hashlib
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from typing import Any

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.training import worker
from explorer.training.run import Run, Slice

SLICE_SECONDS = 0.12
CHECKPOINT_SECONDS = 2.0
WORKER_DIED = "The process that was training this model ended, perhaps for lack of memory. The epochs so far are kept."


@dataclass(eq=False)
class _Ticket:
    """The scheduler's notes on one run."""

    run: Run
    worker: int
    until: int = 0
    asked: float = 0.0
    served: float = 0.0
    resident: bool = False
    checkpointed: float = 0.0  # the run's seconds at its last checkpoint


class Registry:
    """Each worker has a thread that gives its runs one slice each, in turn.

    A run stops `idle` seconds after it was last asked for. After `grace` seconds, or sooner once the
    runs outgrow `budget` bytes, the registry lets go of it; it lives on only while a visitor holds it.
    """

    def __init__(
        self,
        workers: Sequence[Executor],
        device: str = "auto",
        idle: float = 5,
        grace: float = 300,
        budget: int = 2**30,
    ) -> None:
        self.workers, self.device, self.idle, self.grace, self.budget = workers, device, idle, grace, budget
        self._runs: weakref.WeakValueDictionary[str, Run] = weakref.WeakValueDictionary()
        self._tickets: dict[str, _Ticket] = {}
        self._changed = threading.Condition()
        self._closed = False
        for index in range(len(workers)):
            threading.Thread(target=self._serve, args=(index,), daemon=True, name=f"slices-{index}").start()

    def want(self, graph: Graph, experiment: Experiment, until: int = 0, scrubbable: bool = True) -> Run:
        """The run, at once, as far as it has come. Ask again every few seconds to keep it going to `until`."""
        key = hashlib.sha256(f"{graph.digest}{experiment.model_dump_json()}{scrubbable}".encode()).hexdigest()
        with self._changed:
            run = self._runs.setdefault(key, Run(graph, experiment, scrubbable))
            if key not in self._tickets:
                self._tickets[key] = _Ticket(run, self._least_busy())
            ticket, now = self._tickets[key], time.monotonic()
            ticket.until = max(until, ticket.until) if now - ticket.asked < self.idle else until
            ticket.asked = now
            self._changed.notify_all()
        return run

    def wait(self, run: Run, epoch: int, seconds: float) -> bool:
        """Wait a little for a run to reach `epoch` or stop, and say whether it has."""
        with self._changed:
            return self._changed.wait_for(lambda: run.epoch >= epoch or run.stopped, seconds)

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        """Other slow work takes its turn between slices."""
        with self._changed:
            index = self._least_busy()
        return self.workers[index].submit(function, *args)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for executor in self.workers:
            executor.shutdown(wait=False)

    def _waiting(self, index: int) -> list[tuple[str, _Ticket]]:
        now = time.monotonic()
        return [
            (key, t)
            for key, t in self._tickets.items()
            if t.worker == index and t.run.epoch < t.until and not t.run.stopped and now - t.asked < self.idle
        ]

    def _least_busy(self) -> int:
        return min(range(len(self.workers)), key=lambda index: len(self._waiting(index)))

    def _serve(self, index: int) -> None:
        while not self._closed:
            self._take_turn(index)

    def _take_turn(self, index: int) -> None:
        with self._changed:
            released = self._release(index)
            waiting = self._waiting(index)
            if not (waiting or released):
                self._changed.wait(min(self.grace, 5))
                return
        if released and not self._closed:
            self.workers[index].submit(worker.forget, released)
        if waiting:
            key, ticket = min(waiting, key=lambda item: item[1].served)
            part = self._slice(key, ticket)
            with self._changed:
                ticket.run.add(part)
                ticket.served, ticket.resident = time.monotonic(), part.failure is None
                self._changed.notify_all()

    def _slice(self, key: str, ticket: _Ticket) -> Slice:
        run, executor = ticket.run, self.workers[ticket.worker]
        checkpoint = run.seconds - ticket.checkpointed >= CHECKPOINT_SECONDS
        if checkpoint:
            ticket.checkpointed = run.seconds
        request = ticket.until, SLICE_SECONDS, checkpoint
        try:
            part = executor.submit(worker.advance, key, None, *request).result() if ticket.resident else None
            if part is None:
                job = worker.Job(run.graph, run.experiment, run.scrubbable, self.device, run.checkpoint)
                part = executor.submit(worker.advance, key, job, *request).result()
        except (BrokenExecutor, RuntimeError):  # the second: the executor has been shut down
            return Slice(0, failure=WORKER_DIED)
        assert part is not None
        return part

    def _release(self, index: int) -> list[str]:
        now, size, released = time.monotonic(), 0, []
        for key, ticket in sorted(self._tickets.items(), key=lambda item: -item[1].asked):
            size += ticket.run.nbytes
            if ticket.worker == index and now - ticket.asked > (self.grace if size < self.budget else self.idle):
                del self._tickets[key]
                released.append(key)
        return released
