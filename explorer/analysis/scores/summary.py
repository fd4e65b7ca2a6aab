"""A run's result for the command line and for Python, with its repeats and the model without edges."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.analysis.scores.judgement import Judgement, judge, retrains, score_with_edges_cut, scored_role
from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.experiments.related import repeats_of, without_edges
from explorer.graphs.graph import Role
from explorer.training.run import SPLITS, Metrics, Run
from explorer.training.trainer import train_here

Progress = Callable[[Run], None] | None
UNJUDGED = ("test_size", "interval", "majority", "without_edges", "spread")


def train_repeats(run: Run, progress: Progress = None) -> None:
    """Train the repeats that a finished run still lacks, and keep their scores in it."""
    if not run.finished or run.failure:
        return
    for experiment in repeats_of(run.graph, run.experiment)[len(run.repeat_scores) :]:
        repeat = _trained(run, experiment, progress)
        if repeat.failure:
            raise Refusal(f"Repeat {len(run.repeat_scores) + 2} of {run.experiment.repeats} failed. {repeat.failure}")
        run.repeat_scores = (*run.repeat_scores, _numbers(ModelView(repeat, repeat.best, 0)))


def train_without_edges(run: Run, progress: Progress = None) -> None:
    """Train the model without edges, as often as the run is repeated, and keep its scores in the run."""
    first = without_edges(run.graph, run.experiment)
    if first is None or run.edgeless_scores or not run.finished or run.failure:
        return
    scores = []
    for experiment in (first, *repeats_of(run.graph, first)):
        other = _trained(run, experiment, progress)
        if other.failure:
            return
        scores.append(other.held_out_score)
    run.edgeless_scores = tuple(scores)


def _trained(run: Run, experiment: Experiment, progress: Progress) -> Run:
    device = "cpu" if run.device == "cpu" else "auto"  # a saved run may name a device that this machine lacks
    other = Run(run.graph, experiment, scrubbable=False)
    train_here(other, device, progress)
    return other


def _numbers(view: ModelView) -> Metrics:
    """What is averaged over repeats."""
    numbers = {split: view.metrics[split] for split in SPLITS if split in view.metrics}
    if found := judge(view):
        numbers |= {"low": found.interval[0], "high": found.interval[1], "majority": found.majority.score}
    return numbers


def summary_of(run: Run, train: bool = True) -> dict[str, Any]:
    """The scores at the best epoch, and what they are to be held against. docs/command-line.md lists the keys.

    With `train`, the repeats and the model without edges are trained first, if the run does not hold their scores.
    """
    view = ModelView(run, run.best, 0)
    if train and retrains(view):
        train_repeats(run)
        train_without_edges(run)
    each = [_numbers(view), *run.repeat_scores]
    means = {name: float(np.mean([row[name] for row in each if name in row])) for name in each[0]}
    tests = [row["test"] for row in each if "test" in row]
    summary = run.scores() | {split: _rounded(means.get(split)) for split in SPLITS} | dict.fromkeys(UNJUDGED)
    summary |= {"tests": [_rounded(score) for score in tests], "warnings": []}
    if (found := _judged(view, means)) is None:
        return summary
    summary["warnings"] = [doubt.sentence for doubt in found.doubts]
    if found.role != Role.TEST:
        return summary | {"test_size": 0}
    return summary | {
        "test_size": found.size,
        "interval": [_rounded(end) for end in found.interval],
        "majority": _rounded(found.majority.score),
        "without_edges": _rounded(found.without_edges.score) if found.without_edges else None,
        "spread": _rounded(float(np.std(tests, ddof=1))) if len(tests) > 1 else None,
    }


def _judged(view: ModelView, means: Metrics) -> Judgement | None:
    """The first run's judgement, with the means of all the repeats in place of its own numbers."""
    if retrains(view):
        edgeless = float(np.mean(view.run.edgeless_scores)) if view.run.edgeless_scores else None
    else:
        edgeless = score_with_edges_cut(view)
    if (found := judge(view, edgeless)) is None:
        return None
    return replace(
        found,
        score=means[scored_role(view.task).name.lower()],
        interval=(means["low"], means["high"]),
        majority=found.majority._replace(score=means["majority"]),
    )


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 6)
