"""What a task must say for the trainer and the views to work with it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.prepare import prepare
from explorer.nn.diffpool import Level
from explorer.nn.models import Model
from explorer.nn.probe import SILENT, Probe
from explorer.training.batches import tensor

SPLITS = {"train": Role.TRAIN, "val": Role.VAL, "test": Role.TEST}


class Task:
    """A graph prepared for one experiment, on one device. Its items are nodes or graphs."""

    metric: str | None = "accuracy"
    labels: Labels | None = None  # one for each item
    roles: np.ndarray  # a Role for each item

    def __init__(self, graph: Graph, experiment: Experiment, device: torch.device) -> None:
        self.experiment, self.device = experiment, device
        self.graph = prepare(graph, experiment)  # as the model sees it when it is scored

    @property
    def relations(self) -> int:
        return len(self.graph.relations.classes) if self.graph.relations else 1

    def build(self) -> Model:
        """A new model, on the CPU, so that a seed gives the same first weights on every device."""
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
        entropy = self.experiment.entropy_loss * (epoch > self.experiment.epochs // 2)
        return sum((self.experiment.link_loss * level.link + entropy * level.entropy).mean() for level in levels)


class Scorer:
    """Accuracy and cross-entropy on each split, in a few operations on the device."""

    def __init__(self, labels: Labels, roles: np.ndarray, device: torch.device) -> None:
        scored = np.flatnonzero(roles != Role.UNUSED)
        self.splits = [name for name, role in SPLITS.items() if (roles == role).any()]
        member = np.stack([roles[scored] == SPLITS[name] for name in self.splits], axis=1)
        self.scored, self.y = tensor(scored, device), tensor(labels.values[scored], device)
        self.member = tensor(member, device, torch.float32)
        self.sizes = self.member.sum(0)

    def __call__(self, outputs: Tensor) -> dict[str, Tensor]:
        scores = outputs.index_select(0, self.scored).T.contiguous()  # [classes, items]: long rows reduce faster
        loss = F.cross_entropy(scores[None], self.y[None], reduction="none")[0]
        right = (scores.max(0).indices == self.y).float()
        means = (torch.stack([right, loss]) @ self.member / self.sizes).flatten()
        return dict(zip([*self.splits, *(f"{name}_loss" for name in self.splits)], means, strict=True))
