"""Whole models: a stack, and what turns its embeddings into scores."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from explorer.experiment import Experiment
from explorer.nn.diffpool import Level
from explorer.nn.pair_heads import PAIR_HEADS
from explorer.nn.parts import MLP
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Rows, dense
from explorer.nn.stack import Stack
from explorer.nn.wiring import Batch


class Units(nn.Module):
    """From standard scores to the target's own units. Its two numbers travel with the weights."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: float, deviation: float) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean))
        self.register_buffer("deviation", torch.tensor(deviation))

    def forward(self, scores: Tensor) -> Tensor:
        return scores * self.deviation + self.mean


class Head(MLP):
    """The layers after message passing."""

    def __init__(self, experiment: Experiment, inputs: int, outputs: int) -> None:
        widths = [inputs, *[experiment.hidden] * (experiment.after - 1), outputs] if experiment.after else []
        super().__init__(widths, experiment.activation, experiment.dropout)
        self.units: Units | None = None

    def forward(self, h: Rows) -> Tensor:
        scores = dense(super().forward(h))
        return scores if self.units is None else self.units(scores)


class Model(nn.Module):
    """Every model has a `stack`, whose layers the views show."""

    stack: Stack
    head: Head

    def measure_in(self, units: Units) -> None:
        """Make this a model of a number."""
        self.head.units = units

    def weights(self) -> list[Tensor]:
        """What a snapshot holds: parameters and running statistics, sharing memory with the model."""
        return [tensor for tensor in self.state_dict().values() if tensor.is_floating_point()]

    def load(self, snapshot: Tensor) -> None:
        weights = self.weights()
        for tensor, values in zip(weights, snapshot.split([w.numel() for w in weights]), strict=True):
            tensor.copy_(values.view_as(tensor))


class NodeModel(Model):
    """[N, outputs] scores."""

    def __init__(
        self, experiment: Experiment, inputs: int, outputs: int, relations: int = 1, edge_inputs: int = 0
    ) -> None:
        super().__init__()
        self.stack = Stack(experiment, inputs, None if experiment.after else outputs, relations, edge_inputs)
        self.head = Head(experiment, self.stack.width, outputs)

    def forward(self, batch: Batch, probe: Probe = SILENT) -> Tensor:
        return probe("output", self.head(self.stack(batch, probe)))


class PairModel(NodeModel):
    """[N, embedding] final embeddings, which `score` turns into [P, outputs] scores of pairs."""

    def __init__(
        self, experiment: Experiment, inputs: int, outputs: int, relations: int, directed: bool, edge_inputs: int = 0
    ) -> None:
        super().__init__(experiment, inputs, experiment.embedding, relations, edge_inputs)
        self.pair = PAIR_HEADS[experiment.edge_head](experiment.embedding, outputs, directed)
        self.units: Units | None = None

    def measure_in(self, units: Units) -> None:
        self.units = units

    def score(self, h: Tensor, pairs: Tensor, kind: Tensor | None = None) -> Tensor:
        """With a [P] `kind`, only that output of each pair: [P, 1]."""
        scores = self.pair(h, pairs, kind)
        return scores if self.units is None else self.units(scores)


class GraphModel(Model):
    """[B, outputs] scores, from the mean, max or sum of each graph's embeddings."""

    def __init__(
        self, experiment: Experiment, inputs: int, outputs: int, relations: int = 1, edge_inputs: int = 0
    ) -> None:
        super().__init__()
        self.stack = Stack(experiment, inputs, None, relations, edge_inputs)
        self.reduce = experiment.pool
        self.head = Head(experiment, self.stack.width, outputs)

    def pooled(self, batch: Batch, probe: Probe = SILENT) -> tuple[Tensor, list[Level]]:
        """The scores, and DiffPool's levels, of which global pooling has none."""
        vector = scatter(self.stack(batch, probe), batch.graph_of, dim_size=batch.num_graphs, reduce=self.reduce)
        return probe("output", self.head(probe("pooled", vector))), []

    def forward(self, batch: Batch, probe: Probe = SILENT) -> Tensor:
        return self.pooled(batch, probe)[0]
