"""One registry and one set of workers for several page servers. `hub_client.py` is their end.

They talk over a private socket, and nothing is unpickled until both ends have shown that they hold the key.
A page server keeps one connection for all its runs, and opens another for each piece of slow work.
"""

import threading
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from typing import Any

from explorer.training.registry import Registry, run_key
from explorer.training.run import Checkpoint, Run, Slice


@dataclass(frozen=True)
class Call:
    """Slow work. The answer is its result and its exception, of which one is None."""

    function: Callable[..., Any]
    args: tuple[Any, ...]


@dataclass(frozen=True)
class Follow:
    """Tell me of this run from now on."""

    name: str
    fields: dict[str, Any]  # of the run so far. The graph is its digest, if a run that is followed has the same
    shared: bool  # otherwise it is a run that a visitor has opened


@dataclass(frozen=True)
class Want:
    name: str
    until: int
    who: int
    retry: bool  # after a failure


@dataclass(frozen=True)
class Forget:
    name: str


@dataclass(frozen=True)
class News:
    name: str
    part: Slice
    others: int  # the visitors that it takes turns with


@dataclass
class _Mirror:
    """How much of a run a page server has."""

    run: Run
    epoch: int
    seconds: float
    checkpoint: Checkpoint | None
    stopped: bool = False

    @property
    def behind(self) -> bool:
        return self.run.epoch > self.epoch or (self.run.stopped and not self.stopped)

    def catch_up(self) -> Slice:
        run = self.run
        part = Slice(
            first=self.epoch + 1,
            metrics=run.metrics[self.epoch + 1 :],
            snapshots={epoch: weights for epoch, weights in run.snapshots.items() if epoch > self.epoch},
            schedule=run.schedule,
            best=run.best,
            metric=run.metric,
            seconds=max(run.seconds - self.seconds, 0),
            device=run.device,
            finished=run.finished,
            failure=run.failure,
            checkpoint=None if run.checkpoint is self.checkpoint else run.checkpoint,
        )
        self.epoch = max(self.epoch, run.epoch)
        self.seconds = run.seconds
        self.checkpoint = run.checkpoint
        self.stopped = run.stopped
        return part


def listener(address: str, key: bytes) -> Listener:
    if not key:
        raise ValueError("Without a key, anybody could send the hub a pickle.")
    return Listener(address, backlog=128, authkey=key)


class Hub(Registry):
    """It trains for the page servers, and sends each the new slices of the runs that it follows."""

    def serve(self, door: Listener) -> None:
        while not self._closed:
            with suppress(AuthenticationError, EOFError, OSError):
                threading.Thread(target=self._attend, args=(door.accept(),), daemon=True, name="hub-client").start()

    def _attend(self, connection: Connection) -> None:
        with connection, suppress(EOFError, OSError):  # the page server has gone
            if isinstance(first := connection.recv(), Call):
                self._call(connection, first)
            else:
                connection.send(self.device_notes)
                self._follow(connection)

    def _call(self, connection: Connection, call: Call) -> None:
        try:
            future = self.free_worker().submit(call.function, *call.args)
        except RuntimeError:  # the workers have been shut down
            return
        while not wait([future], 0.2).done:
            if connection.poll():  # it has been closed, which calls the work off
                future.cancel()
                return
        error = future.exception()
        connection.send((None, error) if error else (future.result(), None))

    def _follow(self, connection: Connection) -> None:
        mirrors: dict[str, _Mirror] = {}
        ended = threading.Event()
        threading.Thread(target=self._tell, args=(connection, mirrors, ended), daemon=True, name="hub-news").start()
        try:
            while True:
                for message in connection.recv():
                    self._take(message, mirrors)
                with self._lock:
                    self._progress.notify_all()  # another server may have had a run trained already
        finally:
            with self._lock:
                ended.set()
                self._progress.notify_all()

    def _take(self, message: Follow | Want | Forget, mirrors: dict[str, _Mirror]) -> None:
        if isinstance(message, Follow):
            mirror = self._mirror(message, mirrors)
            with self._lock:
                mirrors[message.name] = mirror
            return
        with self._lock:
            if isinstance(message, Forget):
                del mirrors[message.name]
                return
            mirror = mirrors[message.name]
            if message.retry:
                mirror.run.failure = None
                mirror.stopped = False
            self.resume(mirror.run, message.until, (id(mirrors), message.who))

    def _mirror(self, follow: Follow, mirrors: dict[str, _Mirror]) -> _Mirror:
        """A run that is not here yet is taken up where the page server has it."""
        graph = follow.fields["graph"]
        if isinstance(graph, str):
            graph = next(each.run.graph for each in mirrors.values() if each.run.graph.digest == graph)
        theirs = Run(**follow.fields | {"graph": graph})
        key = run_key(graph, theirs.experiment, theirs.scrubbable)
        with self._lock:
            run = self._runs.setdefault(key, theirs) if follow.shared else theirs
            return _Mirror(run, theirs.epoch, theirs.seconds, theirs.checkpoint)

    def _tell(self, connection: Connection, mirrors: dict[str, _Mirror], ended: threading.Event) -> None:
        with suppress(OSError):
            while not ended.is_set():
                connection.send(self._news(mirrors, ended))

    def _news(self, mirrors: dict[str, _Mirror], ended: threading.Event) -> list[News]:
        with self._lock:
            self._progress.wait_for(lambda: ended.is_set() or any(each.behind for each in mirrors.values()))
            return [News(name, each.catch_up(), self.others(each.run)) for name, each in mirrors.items() if each.behind]
