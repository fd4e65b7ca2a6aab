"""Experiments over seeds: their scores, whether a gap is noise, and where two runs disagree."""

import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from explorer.analysis.compare.entries import Entry, Key
from explorer.analysis.predictions import Predictions, predictions
from explorer.analysis.scores.judgement import Judgement, judge
from explorer.analysis.smoothing.sweep import AT_ONCE
from explorer.analysis.view import ModelView, view_of
from explorer.experiment.metrics import METRIC_SPECS, MetricSpec
from explorer.graphs.graph import Graph, Role
from explorer.memo import memo
from explorer.training.registry import Registry
from explorer.training.run import Run
from explorer.training.tasks.edge import EdgeTask

MOST_RUNS = 120
CONFIDENCE = 0.95
APART = 0.25  # two numbers disagree beyond this share of the targets' standard deviation
AGREE, FIRST, SECOND, NEITHER = range(4)


def plan(entries: Sequence[Entry], seeds: int) -> dict[Key, Graph]:
    """Every run that is needed, seed by seed, so that each entry soon has a first score."""
    every = [*entries, *filter(None, (entry.baseline for entry in entries))]
    rounds = zip(*(entry.seeded(seeds) for entry in every), strict=True)
    return {key: entry.graph for keys in rounds for key, entry in zip(keys, every, strict=True)}


def advance(registry: Registry, wanted: Mapping[Key, Graph], done: dict[Key, Run], who: Hashable = None) -> float:
    """Put what has finished in `done`, and ask for the next few. Gives how many runs' worth is under way."""
    shares: list[float] = []
    for key, graph in wanted.items():
        if key not in done and len(shares) < AT_ONCE:
            run = registry.want(graph, key[1], key[1].epochs, scrubbable=False, who=who)
            if run.stopped:
                done[key] = run.at(run.best) if run.metrics else run
            else:
                shares.append(max(run.epoch, 0) / run.end)
    return sum(shares)


class Size(NamedTuple):
    parameters: int
    scored: int  # items in the last split
    checksum: int  # of those items: it differs between two runs that are scored on different ones


@memo(1)
def size_of(run: Run) -> Size:
    view = ModelView(run.at(run.best), run.best, 0)  # of a copy, so that the model is not kept
    parameters = sum(weights.size for weights in view.model.parameters().values())
    task = view.task
    roles = task.roles[task.own] if run.experiment.level == "node" else task.roles
    scored = np.flatnonzero(roles == roles.max())
    items = task.pairs[:, scored] if isinstance(task, EdgeTask) else scored
    return Size(parameters, len(scored), zlib.crc32(items.tobytes()))


@memo(1)
def judgement_of(run: Run) -> Judgement | None:
    """The run's score at its best epoch, with its interval and the score of one answer for all."""
    return judge(ModelView(run.at(run.best), run.best, 0))


@dataclass(frozen=True, eq=False)
class Tally:
    """An entry's finished runs. Each is scored at its best validation epoch, or else at its last."""

    runs: Sequence[Run]

    @classmethod
    def of(cls, entry: Entry | None, seeds: int, done: Mapping[Key, Run]) -> "Tally":
        return cls([done[key] for key in (entry.seeded(seeds) if entry else ()) if key in done and done[key].metrics])

    @property
    def metric(self) -> MetricSpec | None:
        return METRIC_SPECS.get(self.runs[0].metric or "") if self.runs else None

    def scores(self, split: str) -> np.ndarray:
        values = np.array([run.metrics[run.best].get(split, np.nan) for run in self.runs if run.metric])
        return values[np.isfinite(values)]

    def merit(self, split: str) -> float:
        """The mean score, turned so that higher is better."""
        assert self.metric is not None
        return self.metric.sign * float(self.scores(split).mean())

    def curve(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation at each epoch. A run that stopped early stays at its last value."""
        curves = [curve for run in self.runs if len(curve := run.curve(name))]
        if not curves:
            return np.zeros(0), np.zeros(0)
        end = max(map(len, curves))
        table = np.array([np.pad(curve, (0, end - len(curve)), "edge") for curve in curves], dtype=float)
        table[~np.isfinite(table)] = np.nan
        return table.mean(axis=0), table.std(axis=0, ddof=int(len(curves) > 1))


class Gap(NamedTuple):
    size: float  # the first mean less the second
    noise: float  # NaN with fewer than two seeds on a side

    @property
    def real(self) -> bool:
        return abs(self.size) > self.noise * (1 + 1e-4)


def gap(first: np.ndarray, second: np.ndarray, least: float = 0) -> Gap:
    """The noise is half the width of Welch's interval for the difference of the means, and at least `least`."""
    size = float(first.mean() - second.mean())
    if min(len(first), len(second)) < 2:
        return Gap(size, np.nan)
    a, b = (scores.var(ddof=1) / len(scores) for scores in (first, second))
    if not a + b:
        return Gap(size, least)
    freedom = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return Gap(size, max(float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(a + b)), least))


def gap_between(first: Tally, second: Tally, split: str) -> Gap | None:
    """The gap on one split. Seeds often tie on scores of classes, so their noise is at least one item's worth."""
    if not (len(first.scores(split)) and len(second.scores(split))):
        return None
    least = 1 / size_of(first.runs[0]).scored if first.metric and first.metric.of_classes else 0
    return gap(first.scores(split), second.scores(split), least)


def ranking(tallies: Sequence[Tally]) -> tuple[list[int], str]:
    """Positions of the tallies with scores, best first, and the split that ranks them: validation if all have it."""
    scored = {at: tally for at, tally in enumerate(tallies) if len(tally.scores("train"))}
    split = next(s for s in ("val", "test", "train") if all(len(tally.scores(s)) for tally in scored.values()))
    return sorted(scored, key=lambda at: -scored[at].merit(split)), split


def verdicts(first: Predictions, second: Predictions) -> np.ndarray:
    """For each item: AGREE, or else who is right. Of two numbers, the nearer is."""
    truth = first.truth
    a, b = first.predicted.values, second.predicted.values
    assert truth is not None
    if truth.classes:
        differ = a != b
        right = np.select([a == truth.values, b == truth.values], [FIRST, SECOND], NEITHER)
    else:
        differ = abs(a - b) > APART * np.nanstd(truth.values)
        right = np.where(abs(a - truth.values) <= abs(b - truth.values), FIRST, SECOND)
    return np.where(differ, np.where(truth.known, right, NEITHER), AGREE)


@dataclass(frozen=True)
class Disagreement:
    first: Predictions
    second: Predictions
    counted: np.ndarray  # every node or graph; of pairs, those of the last split
    verdicts: np.ndarray

    def count(self, *kinds: int) -> int:
        return int(np.isin(self.verdicts[self.counted], kinds or (FIRST, SECOND, NEITHER)).sum())


def disagreement(first: Run, second: Run) -> Disagreement | None:
    """Where two runs answer differently. None if they score different pairs, or find clusters, which have no names."""
    a, b = (view_of(run, run.best) for run in (first, second))
    if isinstance(a.task, EdgeTask) and isinstance(b.task, EdgeTask):
        if not np.array_equal(a.task.pairs, b.task.pairs):
            return None
    elif first.metric is None:
        return None
    one, other = (predictions(v)[v.task.own] if v.experiment.level == "node" else predictions(v) for v in (a, b))
    least = one.roles.max() if first.experiment.level == "edge" else Role.UNUSED
    return Disagreement(one, other, one.roles >= least, verdicts(one, other))
