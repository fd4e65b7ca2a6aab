"""What the visitors of one page server share, and how it starts."""

import atexit
import gc
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib import import_module
from pathlib import Path

from starlette.formparsers import MultiPartParser

from explorer.app.ui.streamlit_internals import run_server
from explorer.limits import limit
from explorer.training.pool import local_workers
from explorer.training.registry import Registry
from explorer.training.run_cache import RunCache

ENTRY_POINT = Path(__file__).parents[1] / "main.py"

_registry: Future[Registry] = Future()
_starting = threading.Lock()
_guest = threading.Event()


def own_registry() -> Registry:
    """With workers of this process's own."""
    device = os.environ.get("GNN_EXPLORER_DEVICE", "auto")
    registry = Registry(local_workers(device), device, RunCache())
    registry.note_devices()
    return registry


def start(make: Callable[[], Registry] = own_registry) -> Future[Registry]:
    """Import torch and warm the workers in the background, so that the first paint waits for neither."""
    if _starting.acquire(blocking=False):
        import_module("explorer.app.ui.shell")  # first, because two threads must not import one package at once
        threading.Thread(target=_warm, args=(make,), daemon=True, name="warm").start()
    return _registry


def start_with(registry: Registry) -> None:
    """Serve inside somebody's own program. Nothing of that process is changed: no workers, no thread settings."""
    if _starting.acquire(blocking=False):
        _guest.set()
        _registry.set_result(registry)


def is_guest() -> bool:
    return _guest.is_set()


def _warm(make: Callable[[], Registry]) -> None:
    try:
        registry = make()
        atexit.register(registry.close)
        import torch

        torch.set_num_threads(1)  # views are small, and each visitor has a thread already
        for module in pkgutil.walk_packages([str(ENTRY_POINT.with_name("lenses"))], "explorer.app.lenses."):
            import_module(module.name)
        gc.freeze()
        _registry.set_result(registry)
    except Exception as error:
        _registry.set_exception(error)


def serve(port: int, make: Callable[[], Registry]) -> None:
    """Be a page server behind the front (`launch.py`)."""
    MultiPartParser.spool_max_size = sys.maxsize  # or an upload of over 1 MB would pass through a file
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _repeat_later)
    registry = start(make)
    options = {"address": "127.0.0.1", "port": port, "maxUploadSize": limit("file_mb"), "headless": 1}
    flags = [f"--server.{name}={value}" for name, value in options.items()]
    flags.append("--logger.hideWelcomeMessage=true")  # Streamlit's own would ask a web service for our address
    flags.append("--logger.level=warning")  # it would name the inner port
    try:
        sys.exit(run_server(ENTRY_POINT, flags))
    finally:
        if not registry.exception():
            registry.result().close()  # now, or Python would first wait for the workers to finish their slices


def _repeat_later(number: int, frame: object) -> None:
    """A signal half way through Streamlit's start is a traceback. Once started, it puts its own handler here."""
    timer = threading.Timer(0.2, signal.raise_signal, [number])
    timer.daemon = True
    timer.start()
