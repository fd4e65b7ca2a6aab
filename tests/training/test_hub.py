"""Two page servers' registries on one hub, all in this process."""

import gc
import os
import pickle
import socket
import sys
import tempfile
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from types import SimpleNamespace

import numpy as np
import pytest

from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.graphs.experiments.defaults import experiment_for
from explorer.training import hub as module
from explorer.training import registry, run_cache, worker
from explorer.training.hub import Hub, listener
from explorer.training.hub_client import HubRegistry
from explorer.training.run import Run, Slice

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a socket in a folder")

KARATE = load_graph("karate")
SETTINGS = experiment_for(KARATE, {"dropout": 0.3, "epochs": 12})
KEY = b"a key"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def shared(monkeypatch, tmp_path):
    """A hub, two servers, and a note of every epoch that is trained."""
    trained, connections = [], []
    advance, attend = worker.advance, Hub._attend

    def counted(request, job):
        part = advance(request, job)
        trained.extend(range(part.first, part.first + len(part.metrics)) if part else ())
        return part

    monkeypatch.setattr(worker, "advance", counted)
    monkeypatch.setattr(Hub, "_attend", lambda hub, each: (connections.append(each), attend(hub, each)))
    monkeypatch.setattr(run_cache, "WORTH_KEEPING", 0)
    with ExitStack() as stack:
        address = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "hub")

        def start():
            made.hub = Hub([ThreadPoolExecutor(1)], "cpu", run_cache.RunCache(tmp_path))
            made.hub.device_notes = ("No GPU.",)
            made.door = stack.enter_context(listener(address, KEY))
            stack.callback(made.hub.close)
            threading.Thread(target=made.hub.serve, args=(made.door,), daemon=True).start()

        def kill():
            made.hub.close()
            made.door.close()
            for connection in connections:
                with suppress(OSError), socket.socket(fileno=os.dup(connection.fileno())) as raw:
                    raw.shutdown(socket.SHUT_RDWR)

        made = SimpleNamespace(trained=trained, address=address, start=start, kill=kill)
        start()
        made.servers = [HubRegistry(address, KEY) for _ in range(2)]
        for server in made.servers:
            stack.callback(server.close)
        yield made
    kill()


def reach(server, epoch, graph=KARATE, settings=SETTINGS):
    run = server.want(graph, settings, epoch)
    eventually(lambda: server.wait(server.resume(run, epoch), epoch, 0.5))
    return run


def test_one_experiment_on_two_servers_is_trained_once_and_is_the_same_on_both(shared):
    one, other = shared.servers
    assert reach(one, 3).epoch == 3
    assert reach(other, 0).epoch == 3, "what has been trained comes at once"
    runs = [server.want(KARATE, SETTINGS, 12) for server in shared.servers]
    eventually(lambda: all(run.finished for run in runs))
    assert shared.trained == list(range(13))
    expected = train(KARATE, SETTINGS, device="cpu")
    for run in runs:
        assert run.graph is KARATE
        assert (run.metrics, run.best, run.stops) == (expected.metrics, expected.best, expected.stops)
        assert all(np.array_equal(run.snapshots[epoch], expected.snapshots[epoch]) for epoch in run.stops)
    assert runs[0].seconds == pytest.approx(runs[1].seconds)
    assert one.device_notes == ("No GPU.",)


def test_an_upload_stays_off_the_disk_and_an_opened_run_is_shared_with_nobody(shared, tmp_path):
    one, other = shared.servers
    upload = replace(KARATE.with_edges(slice(1, None)), recipe=None)
    assert reach(one, 12, upload).finished
    opened = one.resume(Run(KARATE, SETTINGS), 12)
    eventually(lambda: opened.finished)
    assert reach(other, 0).epoch == 0
    assert not list(tmp_path.iterdir())
    reach(other, 12)
    eventually(lambda: list(tmp_path.glob("*.zip")))


def test_a_graph_goes_to_the_hub_once_and_is_freed_with_its_runs(shared):
    one = shared.servers[0]
    for each in (one, shared.hub):
        each.idle = each.grace = 0.5
    for seed in range(2):
        reach(one, 0, settings=SETTINGS.model_copy(update={"seed": seed}))
        if not seed:
            first = next(iter(shared.hub._runs.values()))
    assert all(run.graph is first.graph for run in shared.hub._runs.values())
    first = weakref.ref(first)
    eventually(lambda: not (one._followed or shared.hub._tickets))
    eventually(lambda: first() is None or (gc.collect(1) and False))


def test_a_failure_reaches_both_servers_and_can_be_tried_again(shared, monkeypatch):
    runs = [reach(server, 2) for server in shared.servers]
    with monkeypatch.context() as patch:
        patch.setattr(worker, "advance", lambda *_: Slice(0, failure="Out of memory."))
        reach(shared.servers[0], 5)
        eventually(lambda: [run.failure for run in runs] == ["Out of memory."] * 2)
    runs[0].failure = None
    assert reach(shared.servers[0], 5).epoch == 5
    eventually(lambda: runs[1].epoch == 5 and runs[1].failure is None)


def test_a_new_hub_carries_on_from_the_servers_checkpoint(shared, monkeypatch):
    monkeypatch.setattr(registry, "CHECKPOINT_SECONDS", 0)
    run = reach(shared.servers[0], 5)
    shared.kill()
    shared.start()
    assert reach(shared.servers[0], 12) is run
    assert shared.trained == list(range(13))
    assert run.metrics == train(KARATE, SETTINGS, device="cpu").metrics


def refuse():
    raise Refusal("Not this graph.")


def test_slow_work_runs_on_the_hubs_workers_and_its_errors_come_back(shared):
    assert shared.servers[0].submit(len, "four").result(60) == 4
    with pytest.raises(Refusal, match="Not this graph"):
        shared.servers[1].submit(refuse).result(60)


def test_without_the_key_nothing_is_unpickled(shared, tmp_path):
    call = module.Call(os.mkdir, (str(tmp_path / "made"),))
    with pytest.raises(AuthenticationError):
        Client(shared.address, authkey=b"another")
    with Client(shared.address) as stranger, pytest.raises((EOFError, OSError)):
        stranger.send_bytes(pickle.dumps(call))
        while True:
            stranger.recv_bytes()
    assert shared.servers[0].submit(abs, -1).result(60) == 1
    assert not (tmp_path / "made").exists()
    with pytest.raises(ValueError, match="Without a key"):
        listener(str(tmp_path / "open"), b"")
