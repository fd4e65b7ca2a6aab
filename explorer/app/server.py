"""What the whole server shares, and how it starts."""

import atexit
import gc
import os
import pkgutil
import sys
import threading
from concurrent.futures import Future
from importlib import import_module
from pathlib import Path

from explorer.training.pool import local_workers
from explorer.training.registry import Registry

ENTRY_POINT = Path(__file__).with_name("main.py")

_registry: Future[Registry] = Future()
_starting = threading.Lock()


def start() -> Future[Registry]:
    """Import torch and warm the workers in the background, so that the first paint waits for neither."""
    if _starting.acquire(blocking=False):
        import_module("explorer.app.shell")  # first, because two threads must not import one package at once
        threading.Thread(target=_warm, daemon=True, name="warm").start()
    return _registry


def _warm() -> None:
    try:
        device = os.environ.get("GNN_EXPLORER_DEVICE", "auto")
        registry = Registry(local_workers(device), device)
        atexit.register(registry.close)
        import torch

        torch.set_num_threads(1)  # views are small, and each visitor has a thread already
        for module in pkgutil.iter_modules([str(ENTRY_POINT.with_name("cards"))]):
            import_module(f"explorer.app.cards.{module.name}")
        gc.freeze()
        _registry.set_result(registry)
    except Exception as error:
        _registry.set_exception(error)


def serve(host: str, port: int | None, device: str, browser: bool) -> None:
    from streamlit.web import cli

    from explorer.limits import limit

    if device != "auto":
        from explorer.training.devices import choose

        choose(device)
    os.environ["GNN_EXPLORER_DEVICE"] = device
    options = {
        "address": host,
        "port": port,
        "maxUploadSize": limit("file_mb"),
        "headless": None if browser else "true",
    }
    flags = [f"--server.{name}={value}" for name, value in options.items() if value is not None]
    start()
    sys.exit(cli.main(["run", str(ENTRY_POINT), *flags], prog_name="streamlit"))
