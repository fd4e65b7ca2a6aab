"""Read visitors' files in another process, under a cap on time and memory, so that no file can stop the server."""

import os
import queue
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar

import psutil
from loky import ProcessPoolExecutor

from explorer.errors import Refusal
from explorer.graphs import readers
from explorer.graphs.graph import Graph
from explorer.graphs.readers.unpacking import File
from explorer.limits import limit

T = TypeVar("T")
AT_ONCE = 2  # further uploads wait their turn
IDLE_SECONDS = 600  # after which a process ends, and gives its memory back
KEPT_MB = 600  # a process that has grown larger is not used again

_free: queue.LifoQueue[ProcessPoolExecutor | None] = queue.LifoQueue()  # None is a turn with no process yet
for _ in range(AT_ONCE):
    _free.put(None)


def read(files: Sequence[File], read_as: str | None = None) -> tuple[readers.Tables, readers.Choices]:
    """The files' tables, and a guess at the part that each column plays."""
    return capped(_read, files, read_as)


def build(tables: readers.Tables, choices: readers.Choices) -> Graph:
    return capped(readers.build, tables, choices)


def warm() -> None:
    """Start a process now, so that it has loaded its libraries when a file arrives."""
    with suppress(queue.Empty):
        worker = _free.get_nowait()
        try:
            worker = worker or _started()
        finally:
            _free.put(worker)


def capped(work: Callable[..., T], *arguments: Any) -> T:
    """The result of `work`. A process that dies, or passes a limit, is replaced, and the file is refused."""
    worker, kept = _free.get(), None
    try:
        worker = worker or _started()
        try:
            process = psutil.Process(worker.submit(_ready).result())
        except futures.BrokenExecutor:  # it was ended while idle, which is not this file's doing
            worker = _started()
            process = psutil.Process(worker.submit(_ready).result())
        task = worker.submit(work, *arguments)
        _watch(task, process)
        if not isinstance(task.exception(), futures.BrokenExecutor) and _megabytes(process) < KEPT_MB:
            kept = worker
        return task.result()
    except (futures.BrokenExecutor, psutil.NoSuchProcess) as error:
        raise Refusal("This file stopped the program that was reading it. Save it again, as CSV or GraphML.") from error
    except MemoryError as error:
        raise Refusal("There is not enough memory to read this file. Use a part of it.") from error
    finally:
        _free.put(kept)
        if worker and not kept:
            worker.shutdown(kill_workers=True)


def _watch(task: futures.Future[Any], process: psutil.Process) -> None:
    seconds, megabytes = limit("read_seconds"), limit("read_mb")
    end = time.monotonic() + seconds
    while futures.wait([task], timeout=0.02).not_done:
        if time.monotonic() > end:
            raise Refusal(f"Reading this file takes over {seconds:,} s, which is the limit. Use a part of it, or CSV.")
        if _megabytes(process) > megabytes:
            raise Refusal(f"Reading this file takes over {megabytes:,} MB, which is the limit. Use a part of it.")


def _megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / 2**20


def _started() -> ProcessPoolExecutor:
    # Left to itself, loky would replace a process that has grown, between two tasks and unwatched.
    worker = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, env={"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"})
    worker.submit(_ready)
    return worker


def _ready() -> int:
    """To run this, a process imports this module, and so the readers."""
    return os.getpid()


def _read(files: Sequence[File], read_as: str | None) -> tuple[readers.Tables, readers.Choices]:
    tables = readers.read(files, read_as)
    return tables, readers.guess(tables)
