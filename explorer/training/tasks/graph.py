"""Predict a label for each graph of a collection, in mini-batches."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from explorer.graphs.graph import Labels, Role
from explorer.nn.models import GraphModel
from explorer.nn.pooled_models import DiffPoolModel
from explorer.nn.probe import SILENT, Probe
from explorer.training.batches import batch_of, tensor
from explorer.training.tasks.base import Task
from explorer.training.tasks.scoring import scorer_for

SCORED_TOGETHER = 256


class GraphTask(Task):
    labels: Labels

    def set_up(self) -> None:
        self.scorer = scorer_for(self.labels, self.roles, self.device, self.experiment)
        by_size = np.argsort(np.diff(self.graph.starts), kind="stable")  # so that DiffPool pads little
        self.batches = [batch_of(self.graph, self.device, part) for part in _parts(by_size, SCORED_TOGETHER)]
        self.unsort = tensor(np.argsort(by_size), self.device)

    def network(self) -> GraphModel:
        kind = DiffPoolModel if self.experiment.pool == "diffpool" else GraphModel
        return kind(self.experiment, self.graph.num_features, self.width, self.relations, self.graph.num_edge_features)

    def losses(self, model: GraphModel, epoch: int) -> Iterator[Tensor]:
        order = np.random.default_rng([self.experiment.seed, epoch]).permutation(
            np.flatnonzero(self.roles == Role.TRAIN)
        )
        for members in _parts(order, self.experiment.batch_size):
            scores, levels = model.pooled(batch_of(self.graph, self.device, members))
            y = tensor(self.labels.values[members], self.device)
            yield self.scorer.loss(scores, y) + self.cluster_loss(levels, epoch)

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
