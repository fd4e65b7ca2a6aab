"""Losses and metrics, each a few operations on the device for all splits at once."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment import Experiment
from explorer.experiment.metrics import ACCURACY, AUC, BALANCED_ACCURACY, MACRO_F1
from explorer.graphs.graph import Labels, Role
from explorer.training.batches import tensor

SPLITS = {"train": Role.TRAIN, "val": Role.VAL, "test": Role.TEST}


class Scorer:
    """Called with every item's scores, it gives `train`, `val_loss`, `test_f1` and so on for the splits that exist."""

    def __init__(self, labels: Labels, roles: np.ndarray, device: torch.device) -> None:
        scored = np.flatnonzero(roles != Role.UNUSED)
        self.splits = [name for name, role in SPLITS.items() if (roles == role).any()]
        member = roles[scored, None] == np.array([SPLITS[name] for name in self.splits], dtype=np.int8)
        self.scored = tensor(scored, device)
        self.y = tensor(labels.values[scored], device)
        self.member = tensor(member, device, torch.float32)  # [items, splits]
        self.sizes = self.member.sum(0)

    def loss(self, scores: Tensor, y: Tensor) -> Tensor:
        """What training minimises."""
        raise NotImplementedError

    def __call__(self, outputs: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def named(self, suffixes: tuple[str, ...], values: Tensor) -> dict[str, Tensor]:
        names = [name + suffix for suffix in suffixes for name in self.splits]
        return dict(zip(names, values.flatten().unbind(), strict=True))


class ClassScorer(Scorer):
    """The chosen metric, cross-entropy and macro F1, each as scikit-learn defines it.

    With `balanced`, each class counts alike in the loss that is minimised. The loss that is reported stays plain.
    """

    def __init__(
        self,
        labels: Labels,
        roles: np.ndarray,
        device: torch.device,
        metric: str = ACCURACY.name,
        balanced: bool = False,
    ) -> None:
        super().__init__(labels, roles, device)
        self.metric = metric
        self.class_weights = tensor(balanced_weights(labels, roles), device) if balanced else None
        self.contests = [self._contests(labels, roles, name) for name in self.splits if metric == AUC.name]
        classes = len(labels.classes)
        self.offset = tensor(np.unique(roles[roles != Role.UNUSED], return_inverse=True)[1] * classes, device)
        self.cell = self.offset + self.y
        self.ones = self.member.sum(1)
        self.zeros = self.ones.new_zeros(len(self.splits) * classes)
        self.support = self.zeros.index_add(0, self.cell, self.ones)
        self.shape = (len(self.splits), classes)

    def _contests(self, labels: Labels, roles: np.ndarray, split: str) -> list[tuple[int, Tensor, Tensor]]:
        """For each class in this split: the class, its members and the others, as positions among the scored items."""
        scored = roles != Role.UNUSED
        y = labels.values[scored]
        inside = np.flatnonzero(roles[scored] == SPLITS[split])
        device = self.y.device
        return [
            (int(k), tensor(inside[y[inside] == k], device), tensor(inside[y[inside] != k], device))
            for k in np.unique(y[inside])
        ]

    def loss(self, scores: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(scores, y, self.class_weights)

    def __call__(self, outputs: Tensor) -> dict[str, Tensor]:
        scores = outputs.index_select(0, self.scored).T.contiguous()  # [classes, items]: long rows reduce faster
        loss = F.cross_entropy(scores[None], self.y[None], reduction="none")[0]
        said = scores.max(0).indices
        right = (said == self.y).float()
        hits = self.zeros.scatter_add(0, self.cell, right).view(self.shape)
        both = self.support.scatter_add(0, self.offset + said, self.ones).view(self.shape)
        f1 = 2 * (hits / both).nanmean(1)
        values = torch.vstack([torch.stack([right, loss]) @ self.member / self.sizes, f1])
        if self.metric == BALANCED_ACCURACY.name:
            values[0] = (hits / self.support.view(self.shape)).nanmean(1)
        elif self.metric == MACRO_F1.name:
            values[0] = f1
        elif self.metric == AUC.name:
            values[0] = self._auc(scores)
        return self.named(("", "_loss", "_f1"), values)

    def _auc(self, scores: Tensor) -> Tensor:
        """Each class against the rest, averaged. Log-odds rank as probabilities do, and do not round to a tie at 1."""
        odds = [scores[k] - torch.cat([scores[:k], scores[k + 1 :]]).logsumexp(0) for k in range(len(scores))]
        areas = [
            torch.stack([ranking(odds[k][members], odds[k][others])[0] for k, members, others in contests]).mean()
            for contests in self.contests
        ]
        return torch.stack(areas)


class NumberScorer(Scorer):
    """RMSE and mean squared error, in the target's units. Training divides by its variance, so units do not matter."""

    def __init__(self, labels: Labels, roles: np.ndarray, device: torch.device) -> None:
        super().__init__(labels, roles, device)
        self.deviation = units_of(labels, roles)[1]

    def loss(self, scores: Tensor, y: Tensor) -> Tensor:
        return ((scores[:, 0] - y) / self.deviation).square().mean()

    def __call__(self, outputs: Tensor) -> dict[str, Tensor]:
        error = (outputs[:, 0].index_select(0, self.scored) - self.y).square() @ self.member / self.sizes
        return self.named(("", "_loss"), torch.stack([error.sqrt(), error]))


class LinkScorer(Scorer):
    """ROC AUC, binary cross-entropy and average precision."""

    def __init__(self, labels: Labels, roles: np.ndarray, device: torch.device) -> None:
        super().__init__(labels, roles, device)
        self.groups = [
            [tensor(np.flatnonzero((roles == SPLITS[name]) & (labels.values == y)), device) for y in (1, 0)]
            for name in self.splits
        ]

    def loss(self, scores: Tensor, y: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(scores[:, -1], y.to(scores.dtype))

    def __call__(self, outputs: Tensor) -> dict[str, Tensor]:
        score = outputs[:, -1]
        loss = F.softplus(score.index_select(0, self.scored) * (1 - 2 * self.y)) @ self.member / self.sizes
        ranks = [ranking(score.index_select(0, links), score.index_select(0, others)) for links, others in self.groups]
        return self.named(("", "_ap", "_loss"), torch.vstack([torch.stack(ranks, dim=1), loss]))


def ranking(positive: Tensor, negative: Tensor) -> Tensor:
    """[AUC, average precision]. Ties count as scikit-learn counts them."""
    positive, negative = positive.sort().values, negative.sort().values
    below, not_above = (torch.searchsorted(negative, positive, right=right) for right in (False, True))
    hits = len(positive) - torch.searchsorted(positive, positive)
    auc = (below + not_above).float().mean() / (2 * len(negative))
    return torch.stack([auc, (hits / (hits + len(negative) - below)).mean()])


def scorer_for(labels: Labels, roles: np.ndarray, device: torch.device, experiment: Experiment) -> Scorer:
    if not labels.classes:
        return NumberScorer(labels, roles, device)
    return ClassScorer(labels, roles, device, experiment.metric, experiment.class_weights == "balanced")


def balanced_weights(labels: Labels, roles: np.ndarray) -> np.ndarray:
    """For each class, items / (classes × its own items), counted in training. A class that is not there gets 0."""
    counts = np.bincount(labels.values[roles == Role.TRAIN], minlength=len(labels.classes))
    weights = counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))
    return np.where(counts > 0, weights, 0).astype(np.float32)


def units_of(labels: Labels, roles: np.ndarray) -> tuple[float, float]:
    """The mean and deviation of the training labels alone."""
    values = labels.values[roles == Role.TRAIN].astype(np.float64)
    return (float(values.mean()), float(values.std()) or 1.0) if len(values) else (0.0, 1.0)
