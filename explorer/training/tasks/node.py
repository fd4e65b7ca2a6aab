"""Predict a label for each node."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.splits import roles_for
from explorer.nn.models import NodeModel
from explorer.nn.probe import SILENT, Probe
from explorer.training.batches import batch_of, tensor
from explorer.training.tasks.base import Scorer, Task


class NodeTask(Task):
    labels: Labels

    def __init__(self, graph: Graph, experiment: Experiment, device: torch.device) -> None:
        super().__init__(graph, experiment, device)
        assert self.graph.node_labels is not None
        self.labels = self.graph.node_labels
        self.roles = roles_for(self.labels, self.graph.node_roles, experiment)
        self.batch = batch_of(self.graph, device)
        self.scorer = Scorer(self.labels, self.roles, device)
        train = np.flatnonzero(self.roles == Role.TRAIN)
        self.train, self.y = tensor(train, device), tensor(self.labels.values[train], device)

    def build(self) -> NodeModel:
        return NodeModel(self.experiment, self.graph.num_features, len(self.labels.classes), self.relations)

    def losses(self, model: NodeModel, epoch: int) -> Iterator[Tensor]:
        yield F.cross_entropy(model(self.batch).index_select(0, self.train), self.y)

    def outputs(self, model: NodeModel, probe: Probe = SILENT) -> Tensor:
        return model(self.batch, probe)

    def evaluate(self, model: NodeModel, probe: Probe = SILENT) -> dict[str, Tensor]:
        return self.scorer(self.outputs(model, probe))
