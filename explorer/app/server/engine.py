"""What the whole server shares, and how it starts."""

import atexit
import gc
import os
import pkgutil
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from importlib import import_module
from pathlib import Path

from explorer.app.server.classroom import welcome
from explorer.app.ui.streamlit_internals import run_server
from explorer.errors import Refusal
from explorer.limits import limit
from explorer.training.cluster import dask_workers
from explorer.training.pool import local_workers
from explorer.training.registry import Registry
from explorer.training.run_cache import RunCache

ENTRY_POINT = Path(__file__).parents[1] / "main.py"

_registry: Future[Registry] = Future()
_starting = threading.Lock()
_guest = threading.Event()


def start(workers: Sequence[Executor] | None = None) -> Future[Registry]:
    """Import torch and warm the workers in the background, so that the first paint waits for neither."""
    if _starting.acquire(blocking=False):
        import_module("explorer.app.ui.shell")  # first, because two threads must not import one package at once
        threading.Thread(target=_warm, args=(workers,), daemon=True, name="warm").start()
    return _registry


def start_with(registry: Registry) -> None:
    """Serve inside somebody's own program. Nothing of that process is changed: no workers, no thread settings."""
    if _starting.acquire(blocking=False):
        _guest.set()
        _registry.set_result(registry)


def is_guest() -> bool:
    return _guest.is_set()


def _warm(workers: Sequence[Executor] | None) -> None:
    try:
        device = os.environ.get("GNN_EXPLORER_DEVICE", "auto")
        registry = Registry(workers or local_workers(device), device, RunCache())
        atexit.register(registry.close)
        import torch

        from explorer.training import devices

        registry.device_notes = () if workers else devices.notes(device)
        for note in registry.device_notes:
            print(note, flush=True)
        torch.set_num_threads(1)  # views are small, and each visitor has a thread already
        for module in pkgutil.walk_packages([str(ENTRY_POINT.with_name("lenses"))], "explorer.app.lenses."):
            import_module(module.name)
        gc.freeze()
        _registry.set_result(registry)
    except Exception as error:
        _registry.set_exception(error)


def serve(host: str, port: int | None, device: str, browser: bool, scheduler: str | None = None) -> None:
    if device != "auto" and not scheduler:
        from explorer.training.devices import choose

        choose(device)
    os.environ["GNN_EXPLORER_DEVICE"] = device
    port = _free_port(host, port)
    workers = dask_workers(scheduler, device) if scheduler else None
    signal.signal(signal.SIGINT, _repeat_later)
    registry = start(workers)
    print(welcome(host, port), flush=True)
    options = {"address": host, "port": port, "maxUploadSize": limit("file_mb")} | ({} if browser else {"headless": 1})
    flags = [f"--server.{name}={value}" for name, value in options.items()]
    flags.append("--logger.hideWelcomeMessage=true")  # Streamlit's own would ask a web service for our address
    try:
        sys.exit(run_server(ENTRY_POINT, flags))
    finally:
        if not registry.exception():
            registry.result().close()  # now, or Python would first wait for the workers to finish their slices


def _repeat_later(number: int, frame: object) -> None:
    """Ctrl-C half way through Streamlit's start is a traceback. Once started, it puts its own handler in this place."""
    timer = threading.Timer(0.2, signal.raise_signal, [number])
    timer.daemon = True
    timer.start()


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else range(8501, 8601):
        try:
            socket.create_server((host, port), family=family).close()
        except (OSError, OverflowError) as error:
            fault = error
        else:
            return port
    raise Refusal(f"Cannot listen on {host}, port {port}: {fault}. Choose another --port or --host.")
