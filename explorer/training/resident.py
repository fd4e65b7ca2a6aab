"""Graphs stay on workers. A call names its graphs by digest, and a worker is sent only those that it says it lacks.

The sender keeps no list of what a worker holds, so a worker may be restarted, replaced or shared with other servers.
"""

import io
import pickle
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from explorer.graphs.graph import Graph
from explorer.limits import limit
from explorer.training.heap import give_back

T = TypeVar("T")
IDLE_SECONDS = 120.0  # after which a worker lets go of what no call has used
PREPARED = 4  # a task's messages and matrices take about this many times the bytes of its graph
LEAST_BYTES = 2**20  # what anything counts for, so that small things do not pile up


@dataclass(frozen=True)
class Lacking:
    """A worker's answer to a call that it cannot make yet."""

    digests: tuple[str, ...]


@dataclass
class _Kept:
    value: Any
    nbytes: int
    used: float


_kept: OrderedDict[Hashable, _Kept] = OrderedDict()  # on a worker; the least recently used come first
_carrying: dict[Hashable, threading.Event] = {}  # on a server: the graphs that are on their way to a worker
_lock = threading.RLock()
_sweeping = threading.Lock()


def packed(value: Any) -> tuple[bytes, dict[str, Graph]]:
    """The value as bytes with a digest in place of each graph, and those graphs by digest."""
    graphs: dict[str, Graph] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            if not isinstance(part, Graph):
                return None
            graphs[part.digest] = part
            return part.digest

    file = io.BytesIO()
    Packer(file, pickle.HIGHEST_PROTOCOL).dump(value)
    return file.getvalue(), graphs


def submit(executor: Executor, function: Callable[..., T], *args: Any) -> Future[T]:
    """As `executor.submit`, but graphs among the arguments, however deep, go only to a worker that lacks them."""
    delivery = _Delivery(executor, *packed((function, args)))
    delivery.send(())
    return delivery


class _Delivery(Future[Any]):
    """One call, which is made again until the worker has all that it needs."""

    def __init__(self, executor: Executor, parcel: bytes, graphs: dict[str, Graph]) -> None:
        super().__init__()
        self._executor = executor
        self._parcel = parcel
        self._graphs = graphs
        self._carried: set[str] = set()

    def cancel(self) -> bool:
        """Work that has begun cannot be called off."""
        return (self._attempt.cancel() or self._attempt.done()) and super().cancel()

    def send(self, digests: tuple[str, ...]) -> None:
        self._carried.update(digests)
        graphs = {digest: graph if digest in self._carried else None for digest, graph in self._graphs.items()}
        self._attempt = self._executor.submit(call, self._parcel, graphs)
        self._attempt.add_done_callback(self._settle)

    def _settle(self, attempt: Future[Any]) -> None:
        with suppress(InvalidStateError):  # it was cancelled meanwhile
            if attempt.cancelled():
                super().cancel()
            elif error := attempt.exception():
                self.set_exception(error)
            elif isinstance(answer := attempt.result(), Lacking):
                threading.Thread(target=self._supply, args=(answer.digests,), daemon=True, name="supply").start()
            else:
                self.set_result(pickle.loads(answer))

    def _supply(self, digests: tuple[str, ...]) -> None:
        """Send these, unless another call is taking them there already: then wait for that one, and ask again."""
        key = self._executor, digests
        arrived = threading.Event()
        with _lock:
            first = _carrying.setdefault(key, arrived)
        if first is not arrived:
            first.wait()
            self._send_again(())
            return
        self._send_again(digests)
        with suppress(Exception):  # `_settle` hands on whatever went wrong
            self._attempt.result()
        with _lock:
            del _carrying[key]
        arrived.set()

    def _send_again(self, digests: tuple[str, ...]) -> None:
        if self.cancelled():
            return
        try:
            self.send(digests)
        except Exception as error:  # the executor has been shut down
            with suppress(InvalidStateError):
                self.set_exception(error)


def call(parcel: bytes, graphs: Mapping[str, Graph | None]) -> bytes | Lacking:
    """On a worker: the pickled result of the call in the parcel, or which of its graphs are `Lacking`."""
    began = time.monotonic()
    held: dict[str, Graph] = {}
    for digest, sent in graphs.items():
        if (graph := _use(digest) or sent) is not None:
            vars(graph)["digest"] = digest  # which takes a second to work out for a large graph
            held[digest] = _keep(digest, graph, graph.nbytes)
    if lacking := tuple(digest for digest in graphs if digest not in held):
        return Lacking(lacking)

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, digest: str) -> Graph:
            return held[digest]

    function, args = Unpacker(io.BytesIO(parcel)).load()
    try:
        return pickle.dumps(function(*args), pickle.HIGHEST_PROTOCOL)
    finally:
        _make_room(began)


def prepared(graph: Graph, key: Hashable, make: Callable[[], T]) -> T:
    """What `make` prepares from a graph, and nobody changes. It is kept if the graph is resident in this process."""
    digest = vars(graph).get("digest")
    if _use(digest) is not graph:
        return make()
    value = _keep((digest, key), _use((digest, key)) or make(), PREPARED * graph.nbytes)
    _use(digest)  # it must outlast all that refers to it
    return value


def _use(key: Hashable) -> Any:
    with _lock:
        if key not in _kept:
            return None
        _kept.move_to_end(key)
        _kept[key].used = time.monotonic()
        return _kept[key].value


def _keep(key: Hashable, value: T, nbytes: int) -> T:
    with _lock:
        _kept[key] = _Kept(value, max(nbytes, LEAST_BYTES), time.monotonic())
    if _sweeping.acquire(blocking=False):
        threading.Thread(target=_sweep, daemon=True, name="resident").start()
    return value


def _make_room(since: float) -> None:
    """Let go of the oldest until the rest fit the budget. What was used `since` stays, as it would come again."""
    with _lock:
        excess = sum(each.nbytes for each in _kept.values()) - limit("worker_mb") * 2**20
        for key in [key for key, each in _kept.items() if each.used < since]:
            if excess > 0:
                excess -= _kept.pop(key).nbytes


def _sweep() -> None:
    while True:
        time.sleep(IDLE_SECONDS / 4)
        with _lock:
            idle = [key for key, each in _kept.items() if time.monotonic() - each.used > IDLE_SECONDS]
            for key in idle:
                del _kept[key]
        if idle:
            give_back()
