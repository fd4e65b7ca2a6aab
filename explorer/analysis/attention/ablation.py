"""Does attention matter? The model's answers with heads switched off or made even, without retraining."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.attention.weights import Changes, Head, heads_of
from explorer.analysis.view import ModelView, view_of
from explorer.experiment.metrics import METRIC_SPECS
from explorer.memo import memo
from explorer.training.run import Metrics, Run

Scores = dict[tuple[str, Head | None], Metrics]
UNCHANGED: tuple[str, Head | None] = ("unchanged", None)
NOTICEABLE = 0.1  # of the spread of the predicted numbers: a smaller move is no change


@dataclass(frozen=True)
class Ablation:
    """`before` and `after` hold a class or a number for each of the task's items."""

    unchanged: Metrics
    metrics: Metrics
    before: np.ndarray
    after: np.ndarray
    changed: np.ndarray  # the items whose answer is another
    counted: int  # out of this many: those with a label, or all where there are none


def yardstick(metrics: Metrics) -> tuple[str, str] | None:
    """The names of the score that changes are judged by, and of the loss that breaks its ties."""
    split = next((name for name in ("test", "val", "train") if name in metrics), None)
    if split:
        return split, f"{split}_loss"
    return ("link_loss", "link_loss") if "link_loss" in metrics else None


@memo(3)
def ablate(view: ModelView, changes: Changes) -> Ablation:
    edits = changes.edits()
    labels = view.task.labels
    scores = view.model.predict(edits=edits)
    if labels and not labels.classes:
        before, after = view.outputs[:, 0], scores[:, 0]
        differs = abs(after - before) > NOTICEABLE * before.std() + 1e-5 * abs(before)
    else:
        before, after = view.outputs.argmax(axis=1), scores.argmax(axis=1)
        differs = before != after
    counted = labels.known if labels and labels.known.any() else np.ones(len(after), dtype=bool)
    changed = np.flatnonzero(differs & counted)
    return Ablation(view.metrics, _scored(view, changes), before, after, changed, int(counted.sum()))


def one_by_one(view: ModelView, heads: tuple[Head, ...], ways: tuple[str, ...]) -> Scores:
    """The scores with each of these heads alone made "even" or switched "off". None stands for all the model's.

    Under UNCHANGED are the scores to compare them with.
    """
    groups = {head: frozenset([head]) for head in heads} | {None: frozenset(heads_of(view))}
    return {UNCHANGED: view.metrics} | {
        (way, name): _scored(view, Changes(**{way: group})) for way in ways for name, group in groups.items()
    }


@memo(16)
def one_by_one_at(run: Run, epoch: int, heads: tuple[Head, ...], ways: tuple[str, ...]) -> Scores:
    """`one_by_one`, kept with the run, since a run that is playing soon lets go of an epoch's view."""
    return one_by_one(view_of(run, epoch, 0), heads, ways)


@memo(80)
def _scored(view: ModelView, changes: Changes) -> Metrics:
    return view.model.evaluate(changes.edits())


def ranked(scores: dict[Head, Metrics], metric: str | None) -> list[Head]:
    """The head whose loss hurts most comes first: by the score, and where scores tie, by the loss."""
    sign = METRIC_SPECS[metric].sign if metric else -1

    def harm(head: Head) -> tuple[float, float]:
        score, loss = (scores[head].get(name, 0.0) for name in yardstick(scores[head]) or ("", ""))
        return sign * score, -loss

    return sorted(scores, key=harm)
