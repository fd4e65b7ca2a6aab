import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch

from explorer import load_graph, train
from explorer.graphs.fitting import experiment_for
from explorer.training import registry as module
from explorer.training import worker
from explorer.training.pool import Worker
from explorer.training.registry import WORKER_DIED, Registry
from explorer.training.trainer import OUT_OF_MEMORY, Trainer

KARATE = load_graph("karate")


def experiment(**settings):
    return experiment_for(KARATE, {"dropout": 0.3, **settings})


@pytest.fixture
def registry():
    made = Registry([ThreadPoolExecutor(1)], "cpu")
    yield made
    made.close()


def reach(registry, settings, epoch):
    for _ in range(300):
        run = registry.want(KARATE, settings, epoch)
        if registry.wait(run, epoch, 0.5):
            return run
    raise AssertionError("the run never got there")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_identical_requests_share_a_run_that_goes_only_as_far_as_asked(registry):
    run = reach(registry, experiment(), 5)
    assert registry.want(load_graph("karate"), experiment()) is run
    assert registry.want(KARATE, experiment(seed=1)) is not run
    assert registry.want(KARATE.with_edges(slice(1, None)), experiment()) is not run
    assert run.epoch == 5


def test_a_long_run_does_not_hold_up_a_short_one(registry):
    long = registry.want(KARATE, experiment(depth=64, epochs=10_000), 10_000)
    assert reach(registry, experiment(epochs=5), 5).finished
    assert not long.finished


def test_a_run_that_nobody_watches_stops_and_is_freed(registry):
    registry.idle, registry.grace = 0.3, 0.6
    run = registry.want(KARATE, experiment(epochs=10_000, seed=7), 10_000)
    eventually(lambda: not registry._tickets)
    assert not run.finished
    assert registry.want(KARATE, run.experiment) is run  # a visitor still holds it
    run = weakref.ref(run)
    eventually(lambda: gc.collect() is not None and run() is None)
    eventually(lambda: all(t.experiment.seed != 7 for t in list(worker._trainers.values())))


def test_a_worker_out_of_memory_is_a_message(registry, monkeypatch):
    run = reach(registry, experiment(), 2)
    monkeypatch.setattr(Trainer, "advance", lambda *_: torch.empty(2**55))
    assert reach(registry, experiment(), 9).failure == OUT_OF_MEMORY
    assert run.epoch == 2


def test_a_killed_worker_keeps_the_epochs_so_far_and_another_carries_on(monkeypatch):
    monkeypatch.setattr(module, "CHECKPOINT_SECONDS", 0)
    process = Worker()
    registry = Registry([process], "cpu")
    try:
        run = reach(registry, experiment(epochs=10_000), 6)
        registry.want(KARATE, run.experiment, 10_000)
        registry.wait(run, 7, 30)
        psutil.Process(process.pid.result()).kill()
        assert reach(registry, run.experiment, 10_000).failure == WORKER_DIED
        kept, run.failure = run.epoch, None
        assert kept >= 7 and run.snap(kept) in run.snapshots
        reach(registry, run.experiment, kept + 5)
    finally:
        registry.close()
    assert run.metrics[: kept + 6] == train(KARATE, experiment(epochs=kept + 5), device="cpu").metrics
