import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.training import registry as module
from explorer.training.cluster import dask_workers
from explorer.training.registry import Registry

ROOT = Path(__file__).parents[2]
distributed = pytest.importorskip("distributed")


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
