"""Predict a label for each node."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from torch import Tensor

from explorer.graphs.graph import Labels, Role
from explorer.nn.models import NodeModel
from explorer.nn.probe import SILENT, Probe
from explorer.training.batches import tensor
from explorer.training.tasks.base import Task
from explorer.training.tasks.scoring import scorer_for


class NodeTask(Task):
    labels: Labels

    def set_up(self) -> None:
        """The items are the nodes of `graph`, where a virtual one has no label and no role."""
        values = np.full(self.graph.num_nodes, -1 if self.labels.classes else np.nan, dtype=self.labels.values.dtype)
        roles = np.full(self.graph.num_nodes, Role.UNUSED, dtype=np.int8)
        values[self.own], roles[self.own] = self.labels.values, self.roles
        self.labels, self.roles = replace(self.labels, values=values), roles
        self.scorer = scorer_for(self.labels, roles, self.device)
        train = np.flatnonzero(roles == Role.TRAIN)
        self.train, self.y = tensor(self.places[train], self.device), tensor(values[train], self.device)

    def network(self) -> NodeModel:
        return NodeModel(self.experiment, self.graph.num_features, self.width, self.relations)

    def losses(self, model: NodeModel, epoch: int) -> Iterator[Tensor]:
        yield self.scorer.loss(model(self.taught).index_select(0, self.train), self.y)

    def outputs(self, model: NodeModel, probe: Probe = SILENT) -> Tensor:
        return model(self.batch, probe)

    def evaluate(self, model: NodeModel, probe: Probe = SILENT) -> dict[str, Tensor]:
        return self.scorer(self.outputs(model, probe))
