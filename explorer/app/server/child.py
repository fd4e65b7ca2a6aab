"""What the front starts: a page server, or the hub that several of them share."""

import argparse
import os
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil

from explorer.app.server.children import STOP_SECONDS, is_running
from explorer.errors import Refusal

_orphaned = threading.Event()


def end_with(parent: int) -> None:
    """Stop as if asked to, once the front has gone. A front that is killed cannot ask."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            front = psutil.Process(parent)
            while is_running(front):
                time.sleep(0.5)
        _orphaned.set()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True, name="front").start()


def _hub(address: str, key: bytes, scheduler: str) -> None:
    from explorer.training.cluster import dask_workers
    from explorer.training.hub import Hub, listener
    from explorer.training.pool import local_workers
    from explorer.training.run_cache import RunCache

    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    device = os.environ["GNN_EXPLORER_DEVICE"]
    cluster = dask_workers(scheduler, device) if scheduler else None
    with listener(address, key) as door:  # before torch is imported, so that the page servers start meanwhile
        hub = Hub(cluster or local_workers(device), device, RunCache())
        if not cluster:
            hub.note_devices()
        threading.Thread(target=hub.serve, args=(door,), daemon=True, name="hub").start()
        while not stopping.wait(1):
            pass
        hub.close()
    if _orphaned.is_set():
        with suppress(OSError):
            os.rmdir(os.path.dirname(address))  # the front would have


def _pages(port: int, hub: str | None, key: bytes, scheduler: str) -> None:
    from explorer.app.server import engine
    from explorer.training.cluster import dask_workers
    from explorer.training.hub_client import HubRegistry
    from explorer.training.registry import Registry
    from explorer.training.run_cache import RunCache

    if hub:
        engine.serve(port, lambda: HubRegistry(hub, key, RunCache()))
    elif scheduler:
        device = os.environ["GNN_EXPLORER_DEVICE"]
        cluster = dask_workers(scheduler, device)
        engine.serve(port, lambda: Registry(cluster, device, RunCache()))
    else:
        engine.serve(port, engine.own_registry)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("role", choices=("pages", "hub"))
    parser.add_argument("address", help="a page server's port, or the hub's socket")
    parser.add_argument("--parent", type=int, default=os.getppid())
    parser.add_argument("--hub")
    parser.add_argument("--scheduler")
    args = parser.parse_args()
    key = os.environ.pop("GNN_EXPLORER_HUB_KEY", "").encode()  # workers and the readers of uploads have no use for it
    end_with(args.parent)
    try:
        if args.role == "hub":
            _hub(args.address, key, args.scheduler)
        else:
            _pages(int(args.address), args.hub, key, args.scheduler)
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
