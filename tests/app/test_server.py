import asyncio
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from benchmarks.classroom import Student
from benchmarks.serving import EXPLORER, started

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="signals a process group")]


async def busy_until_it_ends(url, pid):
    """Ctrl-C while three students train. A terminal sends it to the server and its workers alike."""
    students = [Student(seed) for seed in range(3)]
    visits = [asyncio.create_task(student.attend(url, 1000)) for student in students]
    while not all(student.frame.get("tick") and student.count > 3 for student in students):
        assert not any(visit.done() for visit in visits)
        await asyncio.sleep(0.1)
    workers = psutil.Process(pid).children(recursive=True)
    os.killpg(pid, signal.SIGINT)
    await asyncio.wait(visits, timeout=60)
    for visit in visits:
        visit.exception()  # the connection closed
    return workers


def wait_until_gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 60
    while any(map(alive, processes)):
        assert time.monotonic() < deadline, "it did not end"
        time.sleep(0.1)


@pytest.mark.parametrize("when", ["starting", "busy"])
def test_ctrl_c_ends_the_server_and_its_workers_quietly(tmp_path, when):
    log = tmp_path / "log"
    with started(EXPLORER, log, start_new_session=True) as (url, pid):
        server = psutil.Process(pid)
        if when == "busy":
            with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
                workers = thread.submit(asyncio.run, asyncio.wait_for(busy_until_it_ends(url, pid), 240)).result()
        else:
            workers = server.children(recursive=True)
            os.killpg(pid, signal.SIGINT)
        wait_until_gone([server, *workers])
    usual = ("GNN Explorer is at", "Uvicorn server started", "Stopping...")
    assert [line for line in log.read_text().splitlines() if line and not any(each in line for each in usual)] == []
