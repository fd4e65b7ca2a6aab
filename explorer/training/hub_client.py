"""The registry of a page server that is one of several: its runs are copies of the hub's."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, fields
from multiprocessing.connection import Client, Connection
from typing import Any

from explorer.training.hub import Call, Follow, Forget, News, Want
from explorer.training.registry import Registry, _Ticket, run_key
from explorer.training.run import Run
from explorer.training.run_cache import RunCache

REMIND_SECONDS = 1.0  # the hub, like any registry, stops a run that is not asked for again
RECONNECT_SECONDS = 0.2


class HubWorkers(Executor):
    """Whichever of the hub's workers is free."""

    def __init__(self, address: str, key: bytes) -> None:
        self._address = address
        self._key = key
        self._closed = False

    def connect(self) -> Connection:
        """It waits for a hub that is being replaced."""
        while not self._closed:
            with suppress(EOFError, OSError):
                return Client(self._address, authkey=self._key)
            time.sleep(RECONNECT_SECONDS)
        raise EOFError

    def submit(self, fn: Callable[..., Any], /, *args: Any) -> Future[Any]:  # type: ignore[override]
        answer: Future[Any] = Future()
        threading.Thread(target=self._answer, args=(Call(fn, args), answer), daemon=True, name="hub-call").start()
        return answer

    def _answer(self, call: Call, answer: Future[Any]) -> None:
        try:
            with self.connect() as connection:
                connection.send(call)
                while not connection.poll(0.2):
                    if answer.cancelled():
                        return
                result, error = connection.recv()
        except (EOFError, OSError):
            result, error = None, BrokenExecutor("The hub has ended.")
        except Exception as fault:  # such as an argument that cannot be pickled
            result, error = None, fault
        with suppress(InvalidStateError):  # it was cancelled meanwhile
            if error:
                answer.set_exception(error)
            else:
                answer.set_result(result)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed = True


@dataclass
class _Followed:
    """What the hub has been told of a run, and has said of it."""

    run: Run
    until: int = -1
    asked: float = 0.0
    failed: bool = False
    others: int = 0


class HubRegistry(Registry):
    """If the hub is replaced, the new one is given each run as far as it has come here."""

    def __init__(self, address: str, key: bytes, cache: RunCache | None = None) -> None:
        self._hub = HubWorkers(address, key)
        self._followed: dict[str, _Followed] = {}
        self._connected = threading.Event()
        super().__init__([self._hub], cache=cache)

    def others(self, run: Run) -> int:
        with self._lock:
            ticket = self._tickets.get(run)
            followed = self._followed.get(ticket.name) if ticket in self._waiting(0) and ticket else None
            return followed.others if followed else 0

    def _serve(self, index: int) -> None:
        while not self._closed:
            with suppress(EOFError, OSError), self._hub.connect() as connection:
                connection.send(None)  # not a call
                self.device_notes = connection.recv()
                with self._lock:
                    self._followed = {}
                self._connected.set()
                listening = threading.Thread(target=self._listen, args=(connection,), daemon=True, name="hub-news")
                listening.start()
                with suppress(OSError):
                    while self._connected.is_set() and not self._closed:
                        if requests := self._requests():
                            connection.send(requests)
                listening.join()

    def _requests(self) -> list[Follow | Want | Forget]:
        """What there is to tell the hub, now or after a short wait."""
        with self._lock:
            released = [name for name in self._release(0) if self._followed.pop(name, None)]
            requests: list[Follow | Want | Forget] = [Forget(name) for name in released]
            for ticket in self._waiting(0):
                if ticket.name not in self._followed:
                    requests.append(self._follow(ticket))
                followed = self._followed[ticket.name]
                if followed.failed or ticket.until > followed.until or ticket.asked > followed.asked + REMIND_SECONDS:
                    requests.append(Want(ticket.name, ticket.until, hash(ticket.who), retry=followed.failed))
                    followed.until = ticket.until
                    followed.asked = ticket.asked
                    followed.failed = False
            if not requests and self._connected.is_set():
                self._work.wait(min(self.grace, 5))
            return requests

    def _follow(self, ticket: _Ticket) -> Follow:
        run = ticket.run
        values = {field.name: getattr(run, field.name) for field in fields(Run)}
        if any(each.run.graph.digest == run.graph.digest for each in self._followed.values()):
            values["graph"] = run.graph.digest
        self._followed[ticket.name] = _Followed(run)
        return Follow(ticket.name, values, self._runs.get(run_key(run.graph, run.experiment, run.scrubbable)) is run)

    def _listen(self, connection: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._add(connection.recv())
        with self._lock:
            self._connected.clear()
            self._work.notify_all()

    def _add(self, news: list[News]) -> None:
        with self._lock:
            for each in news:
                if followed := self._followed.get(each.name):
                    followed.run.add(each.part)
                    followed.failed = each.part.failure is not None
                    followed.others = each.others
            self._progress.notify_all()
