"""The other runs that pages compare with, trained in this process while the page waits."""

import math
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any

import torch

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.training.registry import Registry, run_key
from explorer.training.run import Run
from explorer.training.run_cache import RunCache
from explorer.training.trainer import Trainer, train_here


class TooSlow(Exception):
    """A page has asked for a run that would take too long. It can be drawn without any."""


def untrained(graph: Graph, experiment: Experiment) -> Run:
    run = Run(graph, experiment)
    run.add(Trainer(graph, experiment, torch.device("cpu")).advance(0))
    return run


class PatientRegistry(Registry):
    """It gives finished runs, unless one would take over `most_seconds`. A run from elsewhere stays as it is."""

    def __init__(self, most_seconds: float = math.inf, cache: RunCache | None = None) -> None:
        super().__init__([], "cpu", cache)
        self._most_seconds = most_seconds
        self._finished: dict[str, Run] = {}
        self._too_slow: set[str] = set()

    def want(
        self, graph: Graph, experiment: Experiment, until: int = 0, scrubbable: bool = True, who: Hashable = None
    ) -> Run:
        key = run_key(graph, experiment, scrubbable)
        if key not in self._finished:
            cached = self.cache.get(key, graph) if self.cache else None
            self._finished[key] = cached or self._trained(key, Run(graph, experiment, scrubbable))
        return self._finished[key]

    def resume(self, run: Run, until: int = 0, who: Hashable = None) -> Run:
        return run

    def wait(self, run: Run, epoch: int, seconds: float) -> bool:
        return run.epoch >= epoch or run.stopped

    def submit(self, function: Callable[..., Any], *args: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args))
        return future

    def _trained(self, key: str, run: Run) -> Run:
        began = time.thread_time()

        def check_pace(run: Run) -> None:
            spent = time.thread_time() - began
            if not run.stopped and spent > 1 and spent * (run.end + 1) / (run.epoch + 1) > self._most_seconds:
                self._too_slow.add(key)
                raise TooSlow

        if key in self._too_slow:
            raise TooSlow
        train_here(run, self.device, check_pace)
        if self.cache and run.finished:
            self.cache.put(key, run)
        return run
