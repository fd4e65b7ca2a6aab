"""A server on a free loopback port, for as long as a block lasts."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

EXPLORER = (sys.executable, "-m", "explorer", "--no-browser", "--port")
QUIET_CHROMIUM = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def started(command: Sequence[Any], log: Path, port: int = 0, **options: Any) -> Iterator[tuple[str, int]]:
    """Run `command` with the port appended, or a free one, and give its address and process id."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    with log.open("w") as output:
        process = subprocess.Popen([*command, str(port)], stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        while not _answers(port):
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}", process.pid
    finally:
        process.kill()
        process.wait()


def megabytes(pid: int) -> int:
    server = psutil.Process(pid)
    return sum(process.memory_info().rss for process in (server, *server.children(recursive=True))) >> 20


def _answers(port: int) -> bool:
    """The front takes connections at once, and answers when its servers have started."""
    with closing(HTTPConnection("127.0.0.1", port)) as connection, suppress(OSError):
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    return False
