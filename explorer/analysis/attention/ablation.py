"""Does attention matter? The model's answers with heads switched off or made even, without retraining."""

from dataclasses import dataclass

import numpy as np
import torch

from explorer.analysis.attention.weights import Changes, Head
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.memo import memo
from explorer.nn.probe import Probe
from explorer.training.run import Metrics

Scores = dict[tuple[str, Head | None], Metrics]
UNCHANGED: tuple[str, Head | None] = ("unchanged", None)
NOTICEABLE = 0.1  # of the spread of the predicted numbers: a smaller move is no change


@dataclass(frozen=True)
class Outcome:
    """`before` and `after` hold a class or a number for each of the task's items."""

    unchanged: Metrics
    metrics: Metrics
    before: np.ndarray
    after: np.ndarray
    changed: np.ndarray  # the items whose answer is another
    counted: int  # out of this many: those with a label, or all where there are none


@memo(1)
def heads_of(view: ModelView) -> tuple[Head, ...]:
    """Every head of every layer. A layer that gives the scores itself has only one, as has one without attention."""
    with view.network() as model:
        counts = [getattr(block.layer, "heads", 1) for block in model.stack.blocks]
    return tuple((layer, head + 1) for layer, count in enumerate(counts, start=1) for head in range(count))


def yardstick(metrics: Metrics) -> tuple[str, str] | None:
    """The names of the score that changes are judged by, and of the loss that breaks its ties."""
    split = next((name for name in ("test", "val", "train") if name in metrics), None)
    if split:
        return split, f"{split}_loss"
    return ("link_loss", "link_loss") if "link_loss" in metrics else None


@memo(3)
def outcome(view: ModelView, changes: Changes) -> Outcome:
    edits = changes.edits()
    labels = view.task.labels
    with view.network() as model, torch.no_grad():
        scores = view.task.outputs(model, Probe(edits=edits, keep=lambda name: False)).numpy()
    if labels and not labels.classes:
        before, after = view.outputs[:, 0], scores[:, 0]
        differs = abs(after - before) > NOTICEABLE * before.std() + 1e-5 * abs(before)
    else:
        before, after = view.outputs.argmax(axis=1), scores.argmax(axis=1)
        differs = before != after
    counted = labels.known if labels and labels.known.any() else np.ones(len(after), dtype=bool)
    return Outcome(
        view.metrics, view.evaluate(edits), before, after, np.flatnonzero(differs & counted), int(counted.sum())
    )


@memo(2)
def one_by_one(view: ModelView, heads: tuple[Head, ...], ways: tuple[str, ...]) -> Scores:
    """The scores with each of these heads alone made "even" or switched "off". None stands for all the model's.

    Under UNCHANGED are the scores to compare them with.
    """
    groups = {head: frozenset([head]) for head in heads} | {None: frozenset(heads_of(view))}
    return {UNCHANGED: view.metrics} | {
        (way, name): view.evaluate(Changes(**{way: group}).edits()) for way in ways for name, group in groups.items()
    }


def ranked(scores: dict[Head, Metrics], metric: str | None) -> list[Head]:
    """The head whose loss hurts most comes first: by the score, and where scores tie, by the loss."""

    def harm(head: Head) -> tuple[float, float]:
        score, loss = (scores[head].get(name, 0.0) for name in yardstick(scores[head]) or ("", ""))
        return score if metric in ("accuracy", "auc") else -score, -loss

    return sorted(scores, key=harm)


def pass_seconds(view: ModelView, graph: Graph, layers: int) -> float:
    """Roughly how long one recorded pass takes on one core. It only decides where the pass is run."""
    width = view.experiment.hidden * max(head for _, head in heads_of(view))
    messages = len(graph.arcs[1]) + graph.num_nodes
    return layers * (6e-4 + 1e-8 * messages * width) + 1e-9 * graph.x.size * width
