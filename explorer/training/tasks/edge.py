"""Predict a label for each edge, from the embeddings of its ends."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from explorer.graphs.graph import Labels, Role
from explorer.nn.models import PairModel
from explorer.nn.probe import SILENT, Probe
from explorer.training.batches import tensor
from explorer.training.tasks.base import Task
from explorer.training.tasks.scoring import scorer_for


class EdgeTask(Task):
    labels: Labels
    pairs: np.ndarray  # [2, P]: the items, as nodes of the original graph. Its own edges come first, in order
    kinds: np.ndarray | None = None  # [P]: the relation that each pair is asked about, for typed links

    def set_up(self) -> None:
        self.pairs = self.original.edges
        train = self.roles == Role.TRAIN
        self.scorer = scorer_for(self.labels, self.roles, self.device, self.experiment)
        self.asked = self.question(self.pairs)
        self.train = tensor(self.places[self.own[self.pairs[:, train]]], self.device)
        self.y = tensor(self.labels.values[train], self.device)

    def question(self, pairs: np.ndarray, kinds: np.ndarray | None = None) -> tuple[Tensor, Tensor | None]:
        """Pairs of the original's nodes, as the model's `score` takes them."""
        return tensor(self.own[pairs], self.device), None if kinds is None else tensor(kinds, self.device)

    def network(self) -> PairModel:
        return PairModel(
            self.experiment,
            self.graph.num_features,
            self.width,
            self.relations,
            self.original.directed,
            self.graph.num_edge_features,
        )

    def losses(self, model: PairModel, epoch: int) -> Iterator[Tensor]:
        yield self.scorer.loss(model.score(model(self.taught), self.train), self.y)

    def scores(self, model: PairModel, h: Tensor, question: tuple[Tensor, Tensor | None]) -> Tensor:
        """[P, scores] of any pairs, from the final embeddings."""
        return model.score(h, *question)

    def outputs(self, model: PairModel, probe: Probe = SILENT) -> Tensor:
        return self.scores(model, model(self.batch, probe), self.asked)

    def evaluate(self, model: PairModel, probe: Probe = SILENT) -> dict[str, Tensor]:
        return self.scorer(self.outputs(model, probe))
