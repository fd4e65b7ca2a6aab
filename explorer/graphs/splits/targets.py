"""What a task predicts, and the graph without it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.experiment.task_specs import TASK_SPECS
from explorer.graphs.graph import Graph, Labels
from explorer.graphs.leaks import without_leaking_edge_features
from explorer.memo import memo

MOST_CLASSES = 64  # distinct numbers that can still be read as classes


def own_labels(graph: Graph, task: str) -> Labels | None:
    """Edges without labels offer their types instead, or else their weights."""
    spec = TASK_SPECS[task]
    if not spec.labelled:
        return None
    if spec.level == "edge":
        weights = None if graph.weights is None else Labels(graph.weights, name="weight")
        typed = graph.relations if graph.relations and len(graph.relations.classes) > 1 else None
        return graph.edge_labels or typed or weights
    return graph.node_labels if spec.level == "node" else graph.graph_labels


def targets(graph: Graph, experiment: Experiment) -> Labels | None:
    """The task's labels as classes or as numbers, whichever the experiment asks for."""
    return _targets(graph, experiment.task, experiment.target)


@memo(2)
def _targets(graph: Graph, task: str, target: str) -> Labels | None:
    labels = own_labels(graph, task)
    if labels is None or bool(labels.classes) == (target == "class"):
        return labels
    return _as_classes(labels) if target == "class" else _as_numbers(labels)


def _as_classes(labels: Labels) -> Labels:
    codes, numbers = pd.factorize(labels.values, sort=True)
    if len(numbers) > MOST_CLASSES:
        raise Refusal(f"{labels.name} holds {len(numbers):,} different numbers, too many classes. Use target=number.")
    return Labels(codes, tuple(np.format_float_positional(number, trim="-") for number in numbers), labels.name)


def _as_numbers(labels: Labels) -> Labels:
    numbers = pd.to_numeric(pd.Series(labels.classes), errors="coerce").to_numpy(np.float32)
    if not np.isfinite(numbers).all():
        word = labels.classes[int(np.isfinite(numbers).argmin())]
        raise Refusal(f"target=number needs numbers, and {labels.name} holds {word!r}. Use target=class.")
    return Labels(np.append(numbers, np.float32(np.nan))[labels.values], name=labels.name)


def without_answers(graph: Graph, experiment: Experiment) -> Graph:
    """Edge types, weights or features that are the labels of task=edge must not reach the model."""
    if not (experiment.level == "edge" and experiment.task_spec.labelled):
        return graph
    if answers := own_labels(graph, experiment.task):
        graph = without_leaking_edge_features(graph, answers)
    labels = graph.edge_labels
    types = graph.relations
    if labels is None:
        typed = own_labels(graph, experiment.task) is types
        return replace(graph, relations=None) if typed else replace(graph, weights=None)
    if types and (types.name == labels.name or _same(labels, types.text())):
        graph = replace(graph, relations=None)
    if graph.weights is not None and _same(labels, graph.weights):
        graph = replace(graph, weights=None)
    return graph


def _same(labels: Labels, column: np.ndarray) -> bool:
    said = labels.text() if labels.classes else labels.values
    if column.dtype != object:
        said = pd.to_numeric(said, errors="coerce").astype(np.float32)
    return bool(labels.known.any() and (said == column)[labels.known].all())
