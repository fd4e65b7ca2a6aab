"""Visitors who ask the same slow question share one job, and its result."""

import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from explorer.memo import Shelf
from explorer.training.resident import packed

T = TypeVar("T")


@dataclass
class _Job:
    future: Future[Any]
    askers: list[Future[Any]] = field(default_factory=list)


_answers: Shelf[tuple[Any]] = Shelf(spare=0)
_running: dict[tuple[Any, str], _Job] = {}
_lock = threading.RLock()


def shared(owner: Any, question: tuple[Any, ...], start: Callable[[], Future[T]]) -> Future[T]:
    """The asker's own future for the answer. `start` is called only if it is neither known nor on its way.

    Answers are kept on `owner`, the run or graph that they are about, so only someone who has it can reach them.
    The job is called off once everyone who asked has cancelled.
    """
    key = hashlib.sha256(packed(question)[0]).hexdigest()
    mine: Future[T] = Future()
    with _lock:
        if known := _answers.get(owner, key):
            mine.set_result(known[0])
            return mine
        job = _running.get((owner, key))
        is_new = job is None
        job = _running[owner, key] = job or _Job(start())
        job.askers.append(mine)
    mine.add_done_callback(partial(_leave, job))
    if is_new:
        job.future.add_done_callback(lambda _: _finish(owner, key))
    return mine


def _leave(job: _Job, _: Future[Any]) -> None:
    with _lock:
        if all(asker.cancelled() for asker in job.askers):
            job.future.cancel()


def _finish(owner: Any, key: str) -> None:
    """A failure is handed to those who wait, and is not kept."""
    with _lock:
        job = _running.pop((owner, key))
        future = job.future
        if not (future.cancelled() or future.exception()):
            _answers.put(owner, key, (future.result(),))  # in a tuple, as None can be an answer
    for asker in job.askers:
        with suppress(InvalidStateError):  # that visitor has cancelled
            if future.cancelled():
                asker.cancel()
            elif error := future.exception():
                asker.set_exception(error)
            else:
                asker.set_result(future.result())
