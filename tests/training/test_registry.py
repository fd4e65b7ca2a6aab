import gc
import os
import time
import weakref
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
import torch

from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.graphs.experiments.defaults import experiment_for
from explorer.training import registry as module
from explorer.training import run_cache, worker
from explorer.training.pool import Worker
from explorer.training.registry import WORKER_DIED, Registry
from explorer.training.run import Run, Slice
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


def test_one_visitors_sweep_gets_no_more_turns_than_anothers_single_run(registry, monkeypatch):
    turns = []

    def slice_of(request, job):
        time.sleep(0.01)
        turns.append(request.until)
        return Slice(request.have + 1, [{}])

    monkeypatch.setattr(worker, "advance", slice_of)
    registry.idle = 60
    with registry._lock:
        sweep = [registry.want(KARATE, experiment(seed=seed), 999, who="sweeper") for seed in range(1, 21)]
        single = registry.want(KARATE, experiment(), 30, who="student")
        assert registry.others(single) == 1
    assert registry.wait(single, 30, 60)
    assert turns.count(999) < 4 * turns.count(30)  # in turn by run, it would be 20 times
    assert registry.others(single) == 0 and min(run.epoch for run in sweep[:5]) >= 0


def test_a_second_visitor_may_ask_for_a_run_in_the_middle_of_a_slice(registry, monkeypatch):
    def slice_of(request, job):
        registry.want(KARATE, experiment(), 3, who=request.have)
        return Slice(request.have + 1, [{}])

    monkeypatch.setattr(worker, "advance", slice_of)
    assert registry.wait(registry.want(KARATE, experiment(), 3, who="first"), 3, 60)


def test_an_opened_run_is_carried_on_but_never_shared(registry):
    private = Run(KARATE, experiment())
    assert registry.wait(registry.resume(private, 3), 3, 60)
    assert registry.want(KARATE, experiment()) is not private


def test_finished_gallery_runs_come_back_from_disk_and_uploads_never_go_there(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(run_cache, "WORTH_KEEPING", 0)
    registry.cache, settings = run_cache.RunCache(tmp_path), experiment(epochs=4)
    assert registry.wait(registry.want(replace(KARATE, recipe=None), settings, 4), 4, 60)
    run = reach(registry, settings, 4)
    eventually(lambda: list(tmp_path.glob("*.zip")))
    (file,) = tmp_path.iterdir()

    def after_a_restart():
        idle = Registry([], "cpu", run_cache.RunCache(tmp_path))
        idle._least_busy = lambda: 0
        return idle.want(KARATE, settings)

    again = after_a_restart()
    assert again.finished and again.metrics == run.metrics and again.graph is KARATE
    file.write_bytes(b"damaged")
    assert after_a_restart().epoch == -1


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


def test_a_worker_that_holds_a_large_run_is_not_replaced():
    process = Worker()
    try:
        first = process.pid.result()
        process.submit(exec, "import sys, time; sys.held = b'x' * 400_000_000; time.sleep(1.2)").result()
        assert process.submit(os.getpid).result() == first
    finally:
        process.shutdown()


def test_the_run_of_a_killed_worker_carries_on_from_its_checkpoint(monkeypatch):
    monkeypatch.setattr(module, "CHECKPOINT_SECONDS", 0)
    process = Worker()
    registry = Registry([process], "cpu")
    try:
        run = reach(registry, experiment(epochs=10_000), 6)
        registry.want(KARATE, run.experiment, 10_000)
        registry.wait(run, 7, 30)
        psutil.Process(process.pid.result()).kill()
        kept = run.epoch
        assert kept >= 7 and run.checkpoint
        assert reach(registry, run.experiment, kept + 200).failure is None
    finally:
        registry.close()
    assert run.metrics[: kept + 201] == train(KARATE, experiment(epochs=kept + 200), device="cpu").metrics


@pytest.mark.parametrize(
    ("error", "tries", "words"),
    [
        (BrokenExecutor(), 1 + module.RESTARTS, WORKER_DIED),
        (Refusal("No worker is left."), 1, "No worker is left."),
        (ConnectionError(), 1, "because of a ConnectionError"),
    ],
)
def test_a_worker_that_always_fails_ends_the_run_with_its_cause(registry, monkeypatch, error, tries, words):
    asked = []

    def advance(request, job):
        asked.append(request)
        raise error

    monkeypatch.setattr(module.worker, "advance", advance)
    assert words in reach(registry, experiment(), 3).failure
    assert len(asked) == tries
