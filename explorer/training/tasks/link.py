"""Tell edges from sampled non-edges."""

from collections.abc import Iterator

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from explorer.experiment.metrics import AUC
from explorer.graphs.graph import Labels, Role
from explorer.graphs.splits.negatives import Corrupter, link_kinds
from explorer.lazy import cached_property
from explorer.nn.models import PairModel
from explorer.training.batches import tensor
from explorer.training.tasks.edge import EdgeTask
from explorer.training.tasks.scoring import LinkScorer


class LinkTask(EdgeTask):
    """The items are the graph's edges and then the split's non-edges. Their scores are [0, the link's logit]."""

    def metric_name(self) -> str:
        return AUC.name

    def set_up(self) -> None:
        graph = self.original
        negatives = self.split.negatives
        kinds = link_kinds(self.original)
        assert negatives is not None
        self.pairs = np.hstack([graph.edges, negatives.ends])
        if kinds is not None and negatives.kinds is not None:
            self.kinds = np.concatenate([kinds, negatives.kinds])
        self.roles = np.concatenate([self.split.roles, negatives.roles])
        linked = np.arange(len(self.roles)) < graph.num_edges
        self.labels = Labels(linked.astype(np.int64), ("no link", "link"), "link")
        self.scorer = LinkScorer(self.labels, self.roles, self.device)
        self.asked = self.question(self.pairs, self.kinds)
        self.supervising = np.flatnonzero(self.split.roles == Role.TRAIN)

    @property
    def width(self) -> int:
        return len(self.original.relations.classes) if self.original.relations and self.kinds is not None else 1

    @cached_property
    def corrupt(self) -> Corrupter:
        """Training knows only its own edges, so it may draw a held-out one as a negative. Avoiding those would leak."""
        known = np.flatnonzero(self.split.messages | (self.split.roles == Role.TRAIN))
        return Corrupter(self.original, known, self.split.sides)

    def losses(self, model: PairModel, epoch: int) -> Iterator[Tensor]:
        links = self.supervising
        others, origin = self.corrupt(links, np.random.default_rng([self.experiment.seed, epoch]))
        pairs = self.places[self.own[np.hstack([self.original.edges[:, links], others])]]
        kinds = None if self.kinds is None else tensor(self.kinds[np.concatenate([links, origin])], self.device)
        scores = model.score(model(self.taught), tensor(pairs, self.device), kinds)
        yield self.scorer.loss(scores, tensor(np.arange(pairs.shape[1]) < len(links), self.device))

    def scores(self, model: PairModel, h: Tensor, question: tuple[Tensor, Tensor | None]) -> Tensor:
        return F.pad(model.score(h, *question), (1, 0))
