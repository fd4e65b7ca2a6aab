import psutil
import pytest

from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.training import registry as module
from explorer.training.cluster import dask_workers
from explorer.training.registry import Registry

distributed = pytest.importorskip("distributed")


def test_a_run_survives_the_loss_of_its_dask_worker_and_is_the_same(monkeypatch):
    monkeypatch.setattr(module, "CHECKPOINT_SECONDS", 0)
    graph = load_graph("communities")
    expected = train(graph, dropout=0.3, epochs=300, device="cpu")
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, processes=True, **options) as cluster:
        with pytest.raises(Refusal, match="no workers"):
            dask_workers(cluster.scheduler_address)
        cluster.scale(2)
        cluster.wait_for_workers(2)
        registry = Registry(dask_workers(cluster.scheduler_address), "cpu")
        registry.idle = registry.grace = 600
        try:
            run = registry.want(graph, expected.experiment, 300)
            assert registry.wait(run, 3, 150) and not run.stopped
            first = min(cluster.workers.values(), key=lambda nanny: nanny.worker_address)
            psutil.Process(first.pid).kill()
            assert registry.wait(run, 300, 150)
        finally:
            registry.close()
    assert run.failure is None and run.metrics == expected.metrics
