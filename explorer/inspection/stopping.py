"""Work on a thread cannot be ended from outside. It stops by itself, before its next pass through a model."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar

_signal: ContextVar[threading.Event | None] = ContextVar("signal", default=None)


@contextmanager
def stopped_by(signal: threading.Event) -> Iterator[None]:
    """Once `signal` is set, the work in this block raises CancelledError at its next `stop_if_asked`."""
    token = _signal.set(signal)
    try:
        yield
    finally:
        _signal.reset(token)


def stop_if_asked() -> None:
    if (signal := _signal.get()) and signal.is_set():
        raise CancelledError
