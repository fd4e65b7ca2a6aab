"""The server's runs. Identical requests share one, and each is advanced only while somebody wants it."""

import copy
import hashlib
import math
import threading
import time
import traceback
import uuid
import weakref
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.training import resident, worker
from explorer.training.run import Run, Slice
from explorer.training.run_cache import RunCache

SLICE_SECONDS = 0.12
CHECKPOINT_SECONDS = 2.0
SWEEP_SECONDS = 0.5  # between looks for runs to let go of: each one counts every snapshot
RESTARTS = 2  # of a run whose worker dies. The run itself may be what kills it, and other runs are set back too.
WORKER_DIED = "The process training this model keeps ending, perhaps for lack of memory. The epochs so far are kept."


@dataclass(eq=False)
class _Ticket:
    """The scheduler's notes on one run."""

    run: Run
    worker: int
    name: str = field(default_factory=lambda: uuid.uuid4().hex)  # what its worker knows it by
    who: Hashable = None  # the visitor who asked last
    until: int = 0
    asked: float = 0.0
    served: float = 0.0
    resident: bool = False
    checkpointed: float = 0.0  # the run's seconds at its last checkpoint
    deaths: int = 0  # of its workers


def run_key(graph: Graph, experiment: Experiment, scrubbable: bool = True) -> str:
    return hashlib.sha256(f"{graph.digest}{experiment.model_dump_json()}{scrubbable}".encode()).hexdigest()


class Registry:
    """Each worker has a thread that gives the next slice to the visitor who has had the least of its time.

    A run stops `idle` seconds after it was last asked for. After `grace` seconds, or sooner once the
    runs outgrow `budget` bytes, the registry lets go of it; it lives on only while a visitor holds it.
    """

    def __init__(self, workers: Sequence[Executor], device: str = "auto", cache: RunCache | None = None) -> None:
        self.workers = workers
        self.device = device
        self.device_notes: tuple[str, ...] = ()  # why this machine's GPU is not used
        self.cache = cache
        self.idle = 5.0
        self.grace = 120.0
        self.budget = 2**30
        self._runs: weakref.WeakValueDictionary[str, Run] = weakref.WeakValueDictionary()
        self._tickets: dict[Run, _Ticket] = {}
        self._swept: dict[int, float] = {}
        self._lock = threading.RLock()
        self._work = threading.Condition(self._lock)
        self._progress = threading.Condition(self._lock)
        self._closed = False
        for index in range(len(workers)):
            threading.Thread(target=self._serve, args=(index,), daemon=True, name=f"slices-{index}").start()

    def want(
        self, graph: Graph, experiment: Experiment, until: int = 0, scrubbable: bool = True, who: Hashable = None
    ) -> Run:
        """The run, at once, as far as it has come. Ask again every few seconds to keep it going to `until`."""
        key = run_key(graph, experiment, scrubbable)
        if (run := self._runs.get(key)) is None:
            run = (self.cache and self.cache.get(key, graph)) or Run(graph, experiment, scrubbable)
            with self._lock:
                run = self._runs.setdefault(key, run)
        return self.resume(run, until, who)

    def resume(self, run: Run, until: int = 0, who: Hashable = None) -> Run:
        """Advance this very run. One that did not come from `want` stays private to whoever holds it."""
        with self._lock:
            if run not in self._tickets:
                self._tickets[run] = _Ticket(run, self._least_busy())
            ticket = self._tickets[run]
            now = time.monotonic()
            ticket.until = max(until, ticket.until) if now - ticket.asked < self.idle else until
            ticket.asked = now
            ticket.who = who
            if run.epoch < ticket.until and not run.stopped:
                self._work.notify_all()
        return run

    def wait(self, run: Run, epoch: int, seconds: float) -> bool:
        """Wait a little for a run to reach `epoch` or stop, and say whether it has."""
        with self._lock:
            return self._progress.wait_for(lambda: run.epoch >= epoch or run.stopped, seconds)

    def copy(self, run: Run) -> Run:
        """The run as it stands between two slices."""
        with self._lock:
            return copy.copy(run)

    def others(self, run: Run) -> int:
        """How many other visitors this run takes turns with, while it is waiting for a slice."""
        with self._lock:
            ticket = self._tickets.get(run)
            waiting = self._waiting(ticket.worker) if ticket else []
            return len({each.who for each in waiting}) - 1 if ticket in waiting else 0

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        """Other slow work takes its turn between slices."""
        return resident.submit(self.free_worker(), function, *args)

    def free_worker(self) -> Executor:
        with self._lock:
            return self.workers[self._least_busy()]

    def note_devices(self) -> None:
        """Say, here and on the pages, why this machine's GPU is not used."""
        from explorer.training import devices

        self.device_notes = devices.notes(self.device)
        for note in self.device_notes:
            print(note, flush=True)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._work.notify_all()
        for executor in self.workers:
            executor.shutdown(wait=False)

    def _waiting(self, index: int) -> list[_Ticket]:
        recently = time.monotonic() - self.idle
        return [
            t
            for t in self._tickets.values()
            if t.worker == index and t.asked > recently and t.run.epoch < t.until and not t.run.stopped
        ]

    def _least_busy(self) -> int:
        return min(range(len(self.workers)), key=lambda index: len(self._waiting(index)))

    def _serve(self, index: int) -> None:
        used: dict[Hashable, float] = {}
        while not self._closed:
            used = self._take_turn(index, used)

    def _take_turn(self, index: int, used: dict[Hashable, float]) -> dict[Hashable, float]:
        """`used` is the seconds by which each waiting visitor is ahead of the one who has had the fewest."""
        with self._lock:
            released = self._release(index)
            waiting = self._waiting(index)
            if not (waiting or released):
                self._work.wait(min(self.grace, 5))
                return {}
        if released:
            with suppress(RuntimeError):  # the executor has been shut down
                self.workers[index].submit(worker.forget, released)
        if not waiting:
            return {}
        askers = {t: t.who for t in waiting}  # as they are now: another visitor may ask at any time
        least = min(used.get(who, 0) for who in askers.values())
        used = {who: used.get(who, 0) - least for who in askers.values()}
        ticket = min(waiting, key=lambda t: (used[askers[t]], t.served))
        start = time.monotonic()
        run = ticket.run
        part = self._slice(ticket)
        with self._lock:
            run.add(part)
            ticket.served = time.monotonic()
            ticket.resident = part.failure is None
            self._progress.notify_all()
        used[askers[ticket]] += ticket.served - start
        if self.cache and run.finished:
            key = run_key(run.graph, run.experiment, run.scrubbable)
            if self._runs.get(key) is run:
                self.cache.put(key, run)
        return used

    def _slice(self, ticket: _Ticket) -> Slice:
        run = ticket.run
        executor = self.workers[ticket.worker]
        if checkpoint := run.seconds - ticket.checkpointed >= CHECKPOINT_SECONDS:
            ticket.checkpointed = run.seconds
        request = worker.Request(ticket.name, run.epoch, ticket.until, SLICE_SECONDS, checkpoint)
        try:
            part = executor.submit(worker.advance, request, None).result() if ticket.resident else None
            if part is None:
                job = worker.Job(run.graph, run.experiment, run.scrubbable, self.device, run.checkpoint)
                part = resident.submit(executor, worker.take_up, request, job).result()
        except BrokenExecutor:
            ticket.deaths += 1
            if ticket.deaths <= RESTARTS:
                return Slice(0)  # the next turn takes the checkpoint to a new process
            ticket.deaths = 0
            return Slice(0, failure=WORKER_DIED)
        except Exception as error:
            return Slice(0, failure=self._failure(error))
        return part

    def _failure(self, error: Exception) -> str:
        if isinstance(error, Refusal):
            return str(error)
        if isinstance(error, MemoryError) or type(error).__name__ == "KilledWorker":  # Dask has tried again itself
            return WORKER_DIED
        if not self._closed:
            traceback.print_exception(error)
        return f"The worker could not be reached, because of a {type(error).__name__}. The server's log has more."

    def _release(self, index: int) -> list[str]:
        now = time.monotonic()
        if now - self._swept.get(index, -math.inf) < SWEEP_SECONDS:
            return []
        self._swept[index] = now
        size = 0
        released = []
        for ticket in sorted(self._tickets.values(), key=lambda t: -t.asked):
            size += ticket.run.nbytes
            if ticket.worker == index and now - ticket.asked > (self.grace if size < self.budget else self.idle):
                released.append(self._tickets.pop(ticket.run).name)
        return released
