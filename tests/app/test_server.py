import asyncio
import os
import signal
import socket
import subprocess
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
    """Ctrl-C while three students train. A terminal sends it to the whole process group."""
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


def said_besides_the_usual(log):
    usual = ("GNN Explorer is at", "Stopping...")
    return [line for line in log.read_text().splitlines() if line and not any(each in line for each in usual)]


def command(servers):
    return [*EXPLORER[:-1], "--servers", str(servers), "--port"]


@pytest.mark.parametrize("servers", [1, 2])
@pytest.mark.parametrize("when", ["starting", "busy"])
def test_ctrl_c_ends_the_server_and_its_workers_quietly(tmp_path, when, servers):
    log = tmp_path / "log"
    with started(command(servers), log, start_new_session=True) as (url, pid):
        server = psutil.Process(pid)
        if when == "busy":
            with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
                workers = thread.submit(asyncio.run, asyncio.wait_for(busy_until_it_ends(url, pid), 240)).result()
        else:
            workers = server.children(recursive=True)
            os.killpg(pid, signal.SIGINT)
        wait_until_gone([server, *workers])
    assert said_besides_the_usual(log) == []


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_terminated_or_killed_front_leaves_no_process_and_no_socket(tmp_path, how):
    log = tmp_path / "log"
    with started(command(2), log) as (_, pid):
        front = psutil.Process(pid)
        while not any("popen_loky" in " ".join(each.cmdline()) for each in front.children(recursive=True)):
            time.sleep(0.2)
        family = front.children(recursive=True)
        (hub,) = (each.cmdline()[-1] for each in front.children() if "hub" in each.cmdline())
        listening = [each.laddr.ip for one in family for each in one.net_connections() if each.status == "LISTEN"]
        assert listening == ["127.0.0.1"] * 2
        assert os.stat(os.path.dirname(hub)).st_mode & 0o077 == 0
        getattr(front, how)()
        wait_until_gone([front, *family])
    assert not os.path.exists(os.path.dirname(hub))
    assert said_besides_the_usual(log) == []


def test_a_scheduler_that_does_not_answer_is_refused(tmp_path):
    pytest.importorskip("distributed")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        flags = ["--servers", "2", "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}"]
        ended = subprocess.run([*EXPLORER[:-1], *flags], capture_output=True, text=True, timeout=120)
    assert ended.returncode == 2 and "No Dask scheduler answers" in ended.stderr and "Traceback" not in ended.stderr
