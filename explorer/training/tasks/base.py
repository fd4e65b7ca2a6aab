"""What a task must say for the trainer and the views to work with it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explorer.experiment import Experiment
from explorer.experiment.metrics import RMSE
from explorer.graphs.experiments.defaults import check_metric
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.splits.roles import Split, split_of
from explorer.graphs.splits.targets import targets
from explorer.graphs.splits.visible import own_nodes, visible
from explorer.lazy import cached_property
from explorer.nn.diffpool import Level
from explorer.nn.models import Model, Units
from explorer.nn.probe import SILENT, Probe
from explorer.nn.wiring import Batch
from explorer.training.batches import batch_of, tensor
from explorer.training.tasks.scoring import Scorer, units_of


class Task:
    """A graph split and prepared for one experiment, on one device. Its items are nodes, pairs or graphs."""

    metric: str | None
    labels: Labels | None  # one for each item
    roles: np.ndarray  # a Role for each item
    scorer: Scorer  # where there are labels

    def __init__(self, graph: Graph, experiment: Experiment, device: torch.device, split: Split | None = None) -> None:
        self.original = graph
        self.experiment = experiment
        self.device = device
        self.split = split or split_of(graph, experiment)
        check_metric(graph, experiment, self.split.roles)
        self.graph, self.sides = visible(graph, self.split, experiment)  # as the model sees it when it is scored
        self.own = own_nodes(self.graph)  # where the original's nodes are in it
        self.labels = targets(graph, experiment)
        self.roles = self.split.roles
        self.metric = self.metric_name()
        self.set_up()

    def metric_name(self) -> str | None:
        return RMSE.name if self.experiment.target == "number" else self.experiment.metric

    def set_up(self) -> None:
        """Put what every epoch needs on the device."""

    @property
    def relations(self) -> int:
        return len(self.graph.relations.classes) if self.graph.relations else 1

    @property
    def width(self) -> int:
        """How many scores each item gets."""
        return max(len(self.labels.classes), 1) if self.labels else 1

    @cached_property
    def batch(self) -> Batch:
        """All of `graph` as one input. The sides of an inductive split count as separate graphs, also for PairNorm."""
        batch = batch_of(self.graph, self.device)
        if self.sides is None or self.graph.num_graphs > 1:
            return batch
        present, side = np.unique(self.sides, return_inverse=True)
        return replace(batch, graph_of=tensor(side, self.device), num_graphs=len(present))

    @cached_property
    def taught(self) -> Batch:
        """The input in training. Under an inductive split the held-out nodes are not in it at all."""
        return self.batch if self.sides is None else batch_of(self.taught_graph, self.device)

    @cached_property
    def taught_graph(self) -> Graph:
        return self.graph if self.sides is None else self.graph.subgraph(np.flatnonzero(self.sides == Role.TRAIN))

    @cached_property
    def places(self) -> np.ndarray:
        """Where each training node of `graph` is in `taught`."""
        return np.arange(self.graph.num_nodes) if self.sides is None else np.cumsum(self.sides == Role.TRAIN) - 1

    def build(self) -> Any:
        """A new model, on the CPU, so that a seed gives the same first weights on every device."""
        model = self.network()
        if self.labels and not self.labels.classes:
            model.measure_in(Units(*units_of(self.labels, self.roles)))
        return model

    def network(self) -> Model:
        raise NotImplementedError

    def losses(self, model: Any, epoch: int) -> Iterator[Tensor]:
        """One loss for each optimiser step of this epoch."""
        raise NotImplementedError

    def outputs(self, model: Any, probe: Probe = SILENT) -> Tensor:
        """The scores of every item."""
        raise NotImplementedError

    def evaluate(self, model: Any, probe: Probe = SILENT) -> dict[str, Tensor]:
        """`train`, `val` and `test` scores and `train_loss` and so on, for the splits that exist."""
        raise NotImplementedError

    def cluster_loss(self, levels: list[Level], epoch: int) -> Tensor | float:
        """DiffPool's own losses. Entropy waits until half way, because from the start it merges clusters."""
        entropy = self.experiment.entropy_loss if epoch > self.experiment.epochs // 2 else 0.0
        return sum((self.experiment.link_loss * level.link + entropy * level.entropy).mean() for level in levels)
