import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import torch

from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.training import cluster as dask
from explorer.training import registry as module
from explorer.training.cluster import dask_workers
from explorer.training.registry import Registry

ROOT = Path(__file__).parents[2]
distributed = pytest.importorskip("distributed")


@pytest.mark.slow
def test_a_run_survives_the_loss_of_its_dask_worker_and_is_the_same(monkeypatch):
    monkeypatch.setattr(module, "CHECKPOINT_SECONDS", 0)
    graph = load_graph("communities")
    expected = train(graph, dropout=0.3, epochs=300, device="cpu")
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, **options) as cluster, ExitStack() as stack:
        with pytest.raises(Refusal, match="no workers"):
            dask_workers(cluster.scheduler_address)
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host", "127.0.0.1"]
        for _ in range(2):
            process = subprocess.Popen([*command, "--nthreads", "1", "--no-nanny", "--no-dashboard"], cwd=ROOT)
            stack.callback(process.wait)
            stack.callback(process.kill)
        client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        pids = client.run(os.getpid)
        registry = Registry(dask_workers(cluster.scheduler_address), "cpu")
        stack.callback(registry.close)
        registry.idle = registry.grace = 600
        run = registry.want(graph, expected.experiment, 300)
        assert registry.wait(run, 3, 120) and not run.stopped
        psutil.Process(pids[min(pids)]).kill()  # the first worker, which was given the first run
        assert registry.wait(run, 300, 120)
    assert run.failure is None and run.metrics == expected.metrics


@pytest.fixture
def cluster():
    """Two workers inside this process, so that they see its mocks."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as cluster:
        yield cluster


def test_the_workers_of_each_machine_are_numbered_apart():
    addresses = ["tcp://a:1", "tcp://a:2", "tcp://a:3", "tcp://b:1", "tcp://b:2"]
    assert list(dask.places_of(addresses).values()) == [0, 1, 2, 0, 1]


def test_each_worker_takes_its_own_gpu(cluster, monkeypatch):
    taken = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", taken.append)
    monkeypatch.setattr("explorer.training.devices.fault", lambda name: None)
    dask_workers(cluster.scheduler_address)[0].shutdown()
    assert sorted(taken) == [0, 1]


def test_a_worker_that_lacks_a_package_is_refused_at_the_start(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "explorer.training.trainer", None)
    with pytest.raises(Refusal, match="lacks a package .*explorer.training.trainer.*pip install"):
        dask_workers(cluster.scheduler_address, "cpu")


@pytest.mark.slow
def test_with_no_worker_or_no_scheduler_left_the_wait_ends_and_says_so(cluster, monkeypatch):
    monkeypatch.setattr(dask, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(dask, "PATIENCE_SECONDS", 0.3)
    worker = dask_workers(cluster.scheduler_address, "cpu")[0]
    assert worker.submit(abs, -2).result(60) == 2
    cluster.scale(0)
    cluster.sync(cluster._correct_state)
    with pytest.raises(Refusal, match="no workers"):
        worker.submit(abs, -2).result(60)
    cluster.close()
    with pytest.raises(Refusal, match="no longer answers"):
        worker.submit(abs, -2).result(60)
    worker.shutdown()
