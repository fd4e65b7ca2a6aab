"""Predict a label for each graph of a collection, in mini-batches."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.splits import roles_for
from explorer.nn.models import GraphModel
from explorer.nn.pooled_models import DiffPoolModel
from explorer.nn.probe import SILENT, Probe
from explorer.training.batches import batch_of, tensor
from explorer.training.tasks.base import Scorer, Task

SCORED_TOGETHER = 256


class GraphTask(Task):
    labels: Labels

    def __init__(self, graph: Graph, experiment: Experiment, device: torch.device) -> None:
        super().__init__(graph, experiment, device)
        assert self.graph.graph_labels is not None
        self.labels = self.graph.graph_labels
        self.roles = roles_for(self.labels, None, experiment)
        self.scorer = Scorer(self.labels, self.roles, device)
        by_size = np.argsort(np.diff(self.graph.starts), kind="stable")  # so that DiffPool pads little
        self.batches = [batch_of(self.graph, device, part) for part in _parts(by_size, SCORED_TOGETHER)]
        self.unsort = tensor(np.argsort(by_size), device)

    def build(self) -> GraphModel:
        kind = DiffPoolModel if self.experiment.pool == "diffpool" else GraphModel
        return kind(self.experiment, self.graph.num_features, len(self.labels.classes), self.relations)

    def losses(self, model: GraphModel, epoch: int) -> Iterator[Tensor]:
        order = np.random.default_rng([self.experiment.seed, epoch]).permutation(
            np.flatnonzero(self.roles == Role.TRAIN)
        )
        for members in _parts(order, self.experiment.batch_size):
            scores, levels = model.pooled(batch_of(self.graph, self.device, members))
            y = tensor(self.labels.values[members], self.device)
            yield F.cross_entropy(scores, y) + self.cluster_loss(levels, epoch)

    def outputs(self, model: GraphModel, probe: Probe = SILENT) -> Tensor:
        return torch.cat([model(batch, probe) for batch in self.batches])[self.unsort]

    def evaluate(self, model: GraphModel, probe: Probe = SILENT) -> dict[str, Tensor]:
        scores, levels = zip(*(model.pooled(batch, probe) for batch in self.batches), strict=True)
        metrics = self.scorer(torch.cat(scores)[self.unsort])
        if self.experiment.has_clusters:
            for name in ("link", "entropy"):
                total = torch.cat([getattr(level, name) for batch in levels for level in batch]).sum()
                metrics[f"{name}_loss"] = total / self.graph.num_graphs
        return metrics


def _parts(items: np.ndarray, size: int) -> list[np.ndarray]:
    return np.array_split(items, -(-len(items) // size))
