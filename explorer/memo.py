"""Caches that live on the object they are about, and so are freed with it.

`memo` keeps a few results of a function. A `Shelf` keeps any number, within one byte budget for the whole process.
"""

import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any, Generic, TypeVar, cast

from explorer.limits import limit

F = TypeVar("F", bound=Callable[..., Any])
V = TypeVar("V")
LARGEST_SHARE = 0.25  # of the budget: a larger value would push everybody else's out

_lock = threading.RLock()
_flights: dict[Hashable, threading.Event] = {}


class _Store(dict[Any, OrderedDict[Any, Any]]):
    def __reduce__(self) -> tuple[Any, ...]:
        """An object that is sent to a worker leaves its caches behind."""
        return _Store, ()


def _results(owner: Any, kind: Hashable) -> OrderedDict[Any, Any]:
    """Oldest first. Call it with the lock held."""
    try:
        return vars(owner)["_memo"][kind]
    except KeyError:
        return vars(owner).setdefault("_memo", _Store()).setdefault(kind, OrderedDict())


@contextmanager
def alone(key: Hashable, waiting: Callable[[], AbstractContextManager[Any]] = nullcontext) -> Iterator[None]:
    """One thread at a time runs the block for this key. The others wait their turn, inside `waiting()`."""
    mine = threading.Event()
    if _flights.setdefault(key, mine) is not mine:
        with waiting():
            while (other := _flights.setdefault(key, mine)) is not mine:
                other.wait()
    try:
        yield
    finally:
        del _flights[key]
        mine.set()


def memo(size: int = 8) -> Callable[[F], F]:
    """Keep a function's last `size` results on its first argument. Other arguments must be hashable.

    Threads that ask at once share one call. If it raises, the next of them tries for itself.
    """

    def decorate(function: F) -> F:
        @wraps(function)
        def remembered(owner: Any, *args: Any, **kwargs: Any) -> Any:
            key = args, tuple(kwargs.items())
            with _lock:
                results = _results(owner, function)
                if key in results:
                    results.move_to_end(key)
                    return results[key]
            with alone((id(owner), function, key)):
                with _lock:
                    if key in results:
                        return results[key]
                result = function(owner, *args, **kwargs)
                with _lock:
                    results[key] = result
                    if len(results) > size:
                        results.popitem(last=False)
            return result

        return cast(F, remembered)

    return decorate


def size_of(value: Any, apart: tuple[type, ...] = ()) -> int:
    """About how many bytes a value holds, with its caches. What it shares with others is of the types `apart`."""
    total = 0
    seen = set()
    left = [value]
    while left:
        part = left.pop()
        if id(part) in seen or isinstance(part, (type, FunctionType, MethodType, ModuleType, *apart)):
            continue
        seen.add(id(part))
        if hasattr(type(part), "__array__") and hasattr(type(part), "itemsize"):  # numpy's or torch's
            total += _array_size(part)
            continue
        total += sys.getsizeof(part)
        if isinstance(part, dict):
            left.extend(dict.values(part))
        elif isinstance(part, list | tuple | set | frozenset):
            left.extend(part)
        elif hasattr(part, "__dict__"):
            left.append(vars(part))
    return total


def _array_size(array: Any) -> int:
    try:
        return int(array.nbytes)
    except RuntimeError:  # a sparse tensor, with an index or two beside each value
        return int(array._nnz()) * (array.itemsize + 16)


@dataclass(eq=False)
class _Entry:
    shelf: "Shelf[Any]"
    siblings: OrderedDict[Any, "_Entry"]  # of its owner on its shelf
    key: Hashable
    value: Any


_charged: OrderedDict[weakref.ref[_Entry], int] = OrderedDict()  # bytes, least recently used first
_unmeasured: set[weakref.ref[_Entry]] = set()
_total = 0


class Shelf(Generic[V]):
    """Values by owner and key. When all shelves together outgrow `limit("cache_mb")`, the least recently used go.

    An owner's `spare` latest values stay whatever their size, so that work on a huge graph is not done over and over.
    A value that `grows`, by caches of its own, is measured again after each use.
    """

    def __init__(self, size: Callable[[V], int] = size_of, spare: int = 0, grows: bool = False) -> None:
        self.size = size
        self.spare = spare
        self.grows = grows

    def get(self, owner: Any, key: Hashable) -> V | None:
        with _lock:
            entries = _results(owner, self)
            if (entry := entries.get(key)) is None:
                return None
            entries.move_to_end(key)
            handle = weakref.ref(entry)
            if handle in _charged:
                _charged.move_to_end(handle)
            if self.grows:
                _unmeasured.add(handle)
            return entry.value

    def put(self, owner: Any, key: Hashable, value: V) -> V:
        with _lock:
            entries = _results(owner, self)
            if former := entries.pop(key, None):
                _charge(weakref.ref(former), None)
            entry = entries[key] = _Entry(self, entries, key, value)
            _unmeasured.add(weakref.ref(entry))
        _settle()
        with _lock:
            if self.grows:
                _unmeasured.add(weakref.ref(entry))
            _drop_uncharged(entries, self.spare)
        return value

    def once(self, owner: Any, key: Hashable, make: Callable[[], V]) -> V:
        """The kept value, or else `make()`. Threads that ask at once share one call."""
        if (value := self.get(owner, key)) is not None:
            return value
        with alone((id(owner), self, key)):
            value = self.get(owner, key)
            return self.put(owner, key, make()) if value is None else value


def shelved_bytes() -> int:
    """What counts against the budget now."""
    _settle()
    return _total


def _charge(handle: weakref.ref[_Entry], size: int | None) -> None:
    global _total
    _total += (size or 0) - _charged.get(handle, 0)
    if size is None:
        _charged.pop(handle, None)
    else:
        _charged[handle] = size


def _settle() -> None:
    """Measure what is new or may have grown, and make room for it."""
    budget = limit("cache_mb") * 2**20
    with _lock:
        entries = [entry for handle in _unmeasured if (entry := handle())]
        _unmeasured.clear()
    sizes = [entry.shelf.size(entry.value) for entry in entries]
    with _lock:
        for entry, size in zip(entries, sizes, strict=True):
            _charge(weakref.ref(entry), size)
            if size > budget * LARGEST_SHARE:
                _evict(weakref.ref(entry))
        while _total > budget:
            _evict(next(iter(_charged)))


def _evict(handle: weakref.ref[_Entry]) -> None:
    """A value whose owner has gone is only struck off."""
    _charge(handle, None)
    entry = handle()
    if entry and entry.siblings.get(entry.key) is entry and entry.key not in _latest(entry.siblings, entry.shelf.spare):
        del entry.siblings[entry.key]


def _latest(entries: OrderedDict[Any, _Entry], count: int) -> list[Hashable]:
    return list(islice(reversed(entries), count))


def _drop_uncharged(entries: OrderedDict[Any, _Entry], spare: int) -> None:
    """A value that stayed only as one of its owner's latest goes once it is no longer among them."""
    for key in list(entries)[:-spare] if spare else ():
        handle = weakref.ref(entries[key])
        if handle not in _charged and handle not in _unmeasured:
            del entries[key]
