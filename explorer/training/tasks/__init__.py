"""One file per task, which its description names. Each is built as `TASKS[name](graph, experiment, device)`."""

from pkgutil import resolve_name

import torch

from explorer.experiment import Experiment
from explorer.experiment.task_specs import TASK_SPECS
from explorer.graphs.graph import Graph
from explorer.training.resident import prepared
from explorer.training.tasks.base import Task

TASKS: dict[str, type[Task]] = {name: resolve_name(spec.runner) for name, spec in TASK_SPECS.items()}


def task_for(graph: Graph, experiment: Experiment, device: torch.device) -> Task:
    """A task holds no weights, so on a worker's CPU one serves a run's training and all its analyses."""
    if device.type != "cpu":
        return TASKS[experiment.task](graph, experiment, device)
    return prepared(graph, experiment, lambda: TASKS[experiment.task](graph, experiment, device))
