"""Predict a label for each node."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from torch import Tensor

from explorer.graphs.graph import Labels, Role
from explorer.graphs.splits.sampling import Sample, samples
from explorer.nn.models import NodeModel
from explorer.nn.probe import SILENT, Probe
from explorer.training.batches import sampled_batch, tensor
from explorer.training.tasks.base import Task
from explorer.training.tasks.scoring import scorer_for


class NodeTask(Task):
    labels: Labels

    def set_up(self) -> None:
        """The items are the nodes of `graph`, where a virtual one has no label and no role."""
        values = np.full(self.graph.num_nodes, -1 if self.labels.classes else np.nan, dtype=self.labels.values.dtype)
        roles = np.full(self.graph.num_nodes, Role.UNUSED, dtype=np.int8)
        values[self.own] = self.labels.values
        roles[self.own] = self.roles
        self.labels = replace(self.labels, values=values)
        self.roles = roles
        self.scorer = scorer_for(self.labels, roles, self.device, self.experiment)
        train = np.flatnonzero(roles == Role.TRAIN)
        self.known = self.places[train]  # in `taught_graph`
        self.answers = values[train]
        self.train = tensor(self.known, self.device)
        self.y = tensor(self.answers, self.device)

    def network(self) -> NodeModel:
        return NodeModel(
            self.experiment, self.graph.num_features, self.width, self.relations, self.graph.num_edge_features
        )

    def losses(self, model: NodeModel, epoch: int) -> Iterator[Tensor]:
        if not (self.experiment.fanout or self.experiment.subgraph):
            yield self.scorer.loss(model(self.taught).index_select(0, self.train), self.y)
            return
        for sample in self.samples(epoch):
            batch = sampled_batch(self.taught_graph, sample, None if len(sample.roots) else self.taught, self.device)
            at = np.minimum(np.searchsorted(self.known, sample.nodes), len(self.known) - 1)
            rows = np.flatnonzero(self.known[at] == sample.nodes)
            y = tensor(self.answers[at[rows]], self.device)
            yield self.scorer.loss(model(batch).index_select(0, tensor(rows, self.device)), y)

    def samples(self, epoch: int) -> Iterator[Sample]:
        return samples(self.taught_graph, self.known, self.experiment, epoch)

    def outputs(self, model: NodeModel, probe: Probe = SILENT) -> Tensor:
        return model(self.batch, probe)

    def evaluate(self, model: NodeModel, probe: Probe = SILENT) -> dict[str, Tensor]:
        return self.scorer(self.outputs(model, probe))
