"""Local worker processes. One that dies is replaced, and takes nothing else down."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any

from loky import ProcessPoolExecutor, cpu_count

from explorer.training import worker

# loky takes 300 MB of growth for a leak and replaces the process, which would drop the trainers that it holds.
NO_RECYCLING = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process started in this block cannot be interrupted while Python itself is still starting."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # loky would start it inside the block, and starting it lifts the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Worker(Executor):
    """One warmed process. loky's processes, unlike multiprocessing's, do not re-run the main script."""

    def __init__(self, threads: int = 1, gpu: int | None = None) -> None:
        self._arguments = os.getpid(), threads, gpu
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        # A terminal sends Ctrl-C to the workers too. They ignore it before any slow import, and the server ends them.
        ignore_ctrl_c = signal.SIGINT, signal.SIG_IGN
        self._process = ProcessPoolExecutor(1, initializer=signal.signal, initargs=ignore_ctrl_c, env=NO_RECYCLING)
        with _ctrl_c_held_back():
            self._process.submit(worker.warm, *self._arguments)
        self.pid: Future[int] = self._process.submit(os.getpid)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with self._lock:
            try:
                return self._process.submit(fn, *args, **kwargs)
            except BrokenExecutor:
                self._start()
                return self._process.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._process.shutdown(wait=wait, kill_workers=True)


def local_workers(device: str) -> list[Executor]:
    """One worker for each GPU that works, or up to four on the CPU, leaving a core for the server."""
    if device != "cpu":
        import torch

        from explorer.training.devices import choose, fault

        if choose(device).type == "cuda":
            return [Worker(gpu=index) for index in range(torch.cuda.device_count()) if not fault(f"cuda:{index}")]
        if choose(device).type == "mps":
            return [Worker()]
    spare = max(1, cpu_count() - 1)
    count = min(4, spare)
    return [Worker(threads=spare // count) for _ in range(count)]
