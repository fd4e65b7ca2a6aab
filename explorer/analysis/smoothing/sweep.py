"""One experiment trained at many depths and seeds, plain and with each remedy."""

from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.smoothing.measures import mean_cosine, real_rows
from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.experiment.metrics import METRIC_SPECS
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph
from explorer.inspection.first_gradient import first_gradient
from explorer.training.registry import Registry
from explorer.training.run import Run

DEPTHS = (1, 2, 4, 8, 16, 32, 64)
PLAIN: dict[str, Any] = {"skip": "none", "norm": "none", "drop_edge": 0.0, "identity": 0.0}
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "plain": ("Plain", {}),
    "residual": ("Residual", {"skip": "residual"}),
    "initial": ("Initial residual", {"skip": "initial"}),
    "jumping": ("Jumping knowledge", {"skip": "jumping"}),
    "pair": ("PairNorm", {"norm": "pair"}),
    "drop-edge": ("DropEdge", {"drop_edge": 0.5}),
}
AT_ONCE = 3


class Trial(NamedTuple):
    depth: int
    seed: int
    variant: str

    def changes(self, base: Experiment) -> dict[str, Any]:
        reader = {"after": max(base.after, 1)} if self.variant == "jumping" else {}
        return PLAIN | VARIANTS[self.variant][1] | reader | {"depth": self.depth, "seed": self.seed}


class Result(NamedTuple):
    """One run's measures, at the epoch with the best validation score. One that does not exist is NaN."""

    test: float = np.nan
    train: float = np.nan  # the best of any epoch, as the question is whether the model can fit at all
    cosine: float = np.nan  # between nodes, after the last layer
    gradient: float = np.nan  # of the training loss by the first layer's weights, before training
    fault: str = ""


def result_of(run: Run) -> Result:
    if not run.metrics:
        return Result(fault=run.failure or "")
    scores = run.metrics[run.best]
    best = ModelView(run, run.best, 0)
    cosine = mean_cosine(real_rows(best.embedding(run.experiment.depth), best.graph)[0])
    gradient = first_gradient(ModelView(run, 0, 0).model)
    sign = METRIC_SPECS[run.metric].sign if run.metric else 1
    train = sign * max(sign * row.get("train", np.nan) for row in run.metrics)
    return Result(scores.get("test", np.nan), train, cosine, gradient, run.failure or "")


def plan(deepest: int, seeds: Iterable[int], variants: Sequence[str]) -> list[Trial]:
    """Every run of a sweep. Shallow ones come first, as they finish soonest."""
    return [Trial(d, seed, variant) for d in DEPTHS if d <= deepest for seed in seeds for variant in variants]


def base_of(experiment: Experiment) -> Experiment:
    """What all the runs of a sweep have in common, so that looking at one of them keeps the sweep."""
    return experiment.model_copy(update=PLAIN | {"depth": 1})


@dataclass(eq=False)
class Sweep:
    """A depth sweep's results so far. It trains only while `advance` is being called."""

    graph: Graph
    base: Experiment
    results: dict[Trial, Result] = field(default_factory=dict)
    _measuring: dict[Trial, Future[Result]] = field(default_factory=dict)

    def advance(self, registry: Registry, trials: Sequence[Trial], who: Hashable = None) -> dict[Trial, float]:
        """Take in what has finished and ask for the next few. Gives the share done of each that is in training."""
        under_way: dict[Trial, float] = {}
        for trial in trials:
            if trial in self._measuring and self._measuring[trial].done():
                try:
                    self.results[trial] = self._measuring.pop(trial).result()
                except (BrokenExecutor, MemoryError):
                    self.results[trial] = Result(fault="A worker ended, perhaps for lack of memory.")
            if trial in self.results or trial in self._measuring or len(under_way) >= AT_ONCE:
                continue
            try:
                experiment = experiment_for(self.graph, self.base.model_dump() | trial.changes(self.base))
            except Refusal as refusal:
                self.results[trial] = Result(fault=str(refusal))
                continue
            run = registry.want(self.graph, experiment, experiment.epochs, scrubbable=False, who=who)
            if run.stopped:
                self._measuring[trial] = registry.submit(result_of, run)
            else:
                under_way[trial] = max(run.epoch, 0) / experiment.epochs
        return under_way

    def points(self, trials: Sequence[Trial], variant: str, measure: str) -> tuple[np.ndarray, np.ndarray]:
        """The depth and the value of each finished run."""
        done = [t for t in trials if t.variant == variant and t in self.results]
        depths = np.array([trial.depth for trial in done])
        values = np.array([getattr(self.results[trial], measure) for trial in done])
        return depths[np.isfinite(values)], values[np.isfinite(values)]

    def means(self, trials: Sequence[Trial], variant: str, measure: str) -> dict[int, float]:
        """The mean over the seeds at each depth. Gradients, which differ by powers of ten, take the median."""
        depths, values = self.points(trials, variant, measure)
        middle = np.median if measure == "gradient" else np.mean
        return {int(depth): float(middle(values[depths == depth])) for depth in np.unique(depths)}
