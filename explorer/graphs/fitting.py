"""Settle an experiment for a graph, and refuse one that does not fit it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.errors import Refusal
from explorer.experiment import Experiment, validated
from explorer.experiment.model import model_defaults
from explorer.experiment.presets import PRESETS
from explorer.experiment.task import task_defaults
from explorer.graphs.budget import check_memory
from explorer.graphs.graph import Graph
from explorer.graphs.prepare import check_augment
from explorer.limits import limit


def experiment_for(graph: Graph, settings: Mapping[str, Any], preset: str | None = None) -> Experiment:
    """Later wins: the field's default, the layer's and the task's, the graph's, the preset, the settings.

    A graph's defaults were chosen for its own task, so for another task that task's defaults win.
    """
    if preset is not None and preset not in PRESETS:
        raise Refusal(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    asked = {**PRESETS.get(preset or "", {}), **settings}
    own = {"task": "graph" if graph.num_graphs > 1 else "node", **graph.defaults}
    chosen = own | asked
    suited = task_defaults(chosen) | own if chosen["task"] == own["task"] else own | task_defaults(chosen)
    experiment = validated(model_defaults(chosen) | suited | asked)
    _check_task(graph, experiment)
    check_augment(graph, experiment)
    check_memory(graph, experiment)
    return experiment


def _check_task(graph: Graph, experiment: Experiment) -> None:
    task = experiment.task
    if task == "node" and not (graph.node_labels and graph.node_labels.classes):
        raise Refusal(f"task=node needs node classes, and {graph.name} has none.")
    if task == "graph" and not (graph.graph_labels and graph.num_graphs > 1):
        raise Refusal(f"task=graph needs a collection of labelled graphs, such as mutag. {graph.name} is not one.")
    if task == "graph" and not experiment.after:
        raise Refusal("task=graph needs after=1 or more, to turn the pooled vector into scores.")
    if task == "cluster" and graph.num_graphs > 1:
        raise Refusal("task=cluster works on a single graph. For a collection, use task=graph pool=diffpool.")
    if experiment.has_clusters and (largest := int(np.diff(graph.starts).max())) > limit("diffpool_nodes"):
        raise Refusal(
            f"DiffPool takes graphs of up to {limit('diffpool_nodes'):,} nodes, and this one has {largest:,}. "
            "Use global pooling: pool=mean, max or sum."
        )
