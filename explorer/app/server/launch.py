"""`gnn-explorer serve`: the front in this process, and behind it the page servers. Several share a hub."""

import asyncio
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from explorer.app.server import children, classroom
from explorer.app.server.children import Child, HubProcess, PageServer
from explorer.app.server.front import Front
from explorer.app.server.relay import CHUNK
from explorer.app.server.seats import Seats
from explorer.errors import Refusal
from explorer.limits import limit

CHILD = (sys.executable, "-m", "explorer.app.server.child")


def serve(host: str, port: int | None, device: str, browser: bool, scheduler: str | None, servers: int) -> None:
    if device not in ("auto", "cpu") and not scheduler:
        from explorer.training.devices import choose

        choose(device)
    _allow_many_connections()
    with ExitStack() as stack:
        door = stack.enter_context(listen(host, port))
        port = door.getsockname()[1]
        environment = {"GNN_EXPLORER_DEVICE": device, classroom.FRONT: f"{host} {port}"}
        command = [*CHILD, f"--parent={os.getpid()}", f"--scheduler={scheduler or ''}"]
        hubs = []
        if servers > 1:
            address = _private_address(stack)
            environment["GNN_EXPLORER_HUB_KEY"] = secrets.token_hex(32)
            hubs.append(HubProcess([*command, "hub"], environment, address))
            command = [*command, f"--hub={address}"]
        pages = [PageServer(f"Page server {n + 1}", [*command, "pages"], environment) for n in range(servers)]

        def greet() -> None:
            print(classroom.welcome(host, port), flush=True)
            if browser:
                _open_browser(host, port)

        run(door, pages, hubs, greet)


def run(door: socket.socket, pages: Sequence[PageServer], hubs: Sequence[Child], greet: Callable[[], None]) -> None:
    """Until Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    endings = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda *_: stopping.set()) for number in endings]

    async def until_stopped() -> None:
        serving = asyncio.create_task(keep_open(door, pages, hubs, greet))
        while not (stopping.is_set() or serving.done()):
            await asyncio.sleep(children.POLL_SECONDS)
        if serving.done():
            serving.result()

    try:
        asyncio.run(until_stopped())
    finally:
        children.stop([*pages, *hubs])
        for number, handler in zip(endings, before, strict=True):
            signal.signal(number, handler)


async def keep_open(
    door: socket.socket, pages: Sequence[PageServer], hubs: Sequence[Child], greet: Callable[[], None]
) -> None:
    """Whoever comes before the servers are ready waits at the door."""
    for group in (hubs, pages):
        if not all(await asyncio.gather(*(child.start() for child in group))):
            raise Refusal("GNN Explorer could not start.")
    front = Front(pages, Seats(limit("visitors")))
    await asyncio.start_server(front.attend, sock=door, limit=CHUNK, backlog=socket.SOMAXCONN)
    greet()
    await asyncio.gather(front.keep_line(), *(child.keep_alive() for child in (*hubs, *pages)))


def listen(host: str, wanted: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    for port in [wanted] if wanted else range(8501, 8601):
        try:
            return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN, dualstack_ipv6=both)
        except (OSError, OverflowError) as error:
            fault = error
    raise Refusal(f"Cannot listen on {host}, port {port}: {fault}. Choose another --port or --host.")


def _private_address(stack: ExitStack) -> str:
    if sys.platform == "win32":
        return rf"\\.\pipe\gnn-explorer-{secrets.token_hex(16)}"
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gnn-explorer-"))  # for this user only
    return os.path.join(folder, "hub")


def _allow_many_connections() -> None:
    """A visitor takes up to 16 descriptors here, and a process may begin with as few as 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (2**16, 10_240, hard):
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
                break


def _open_browser(host: str, port: int) -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return  # it would be a text browser, in this terminal
    (address,) = classroom.addresses("localhost" if host in ("0.0.0.0", "::") else host, port)
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
