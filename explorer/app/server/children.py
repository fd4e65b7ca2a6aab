"""The processes behind the front. One that dies is replaced, and none outlives the front."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

POLL_SECONDS = 0.1
STOP_SECONDS = 10.0  # that a process has to end by itself
LONGEST_PAUSE = 30.0  # between attempts to start one that keeps failing

if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP: dict[str, Any] = {"process_group": 0}


class Child:
    def __init__(self, name: str, command: Sequence[str], environment: dict[str, str]) -> None:
        self.name = name
        self.ready = False
        self.process: subprocess.Popen[bytes] | None = None
        self._command = command
        self._environment = environment

    def arguments(self) -> list[str]:
        """What to add to the command, for each new process."""
        return []

    def listens(self) -> bool:
        raise NotImplementedError

    async def start(self) -> bool:
        """Start it, and say whether it came to listen. In a group of its own, it does not hear Ctrl-C."""
        command = [*self._command, *self.arguments()]
        environment = os.environ | self._environment
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment, **OWN_GROUP)
        while self.alive:
            if await asyncio.to_thread(self.listens):
                self.ready = True
                return True
            await asyncio.sleep(POLL_SECONDS)
        return False

    @property
    def alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    async def keep_alive(self) -> None:
        while True:
            while self.alive:
                await asyncio.sleep(POLL_SECONDS)
            self.ready = False
            print(f"{self.name} has ended, and is being replaced.", flush=True)
            pause = 1.0
            while not await self.start():
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE)


class PageServer(Child):
    """Its command is given a free port."""

    port = 0

    def arguments(self) -> list[str]:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        return [str(self.port)]

    def listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class HubProcess(Child):
    """Its command is given the address of a private socket."""

    def __init__(self, command: Sequence[str], environment: dict[str, str], address: str) -> None:
        super().__init__("The process that shares out training", command, environment)
        self._address = address

    def arguments(self) -> list[str]:
        if sys.platform != "win32":
            with suppress(FileNotFoundError):
                os.unlink(self._address)  # the socket of the one before
        return [self._address]

    def listens(self) -> bool:
        return os.path.exists(self._address)


def stop(children: Sequence[Child]) -> None:
    """Ask each to end, and then end whatever is left of it."""
    processes = [child.process for child in children if child.process and child.alive]
    family = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            family += [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    while any(map(is_running, family)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS / 2)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    for process in processes:
        process.wait()


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
