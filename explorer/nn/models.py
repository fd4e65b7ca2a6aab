"""Whole models: a stack, and what turns its embeddings into scores."""

from torch import Tensor, nn
from torch_geometric.utils import scatter

from explorer.experiment import Experiment
from explorer.nn.diffpool import Level
from explorer.nn.parts import MLP
from explorer.nn.probe import SILENT, Probe
from explorer.nn.stack import Stack
from explorer.nn.wiring import Batch


def _head(experiment: Experiment, inputs: int, outputs: int) -> MLP:
    widths = [inputs, *[experiment.hidden] * (experiment.after - 1), outputs] if experiment.after else []
    return MLP(widths, experiment.activation, experiment.dropout)


class Model(nn.Module):
    """Every model has a `stack`, whose layers the views show."""

    stack: Stack

    def weights(self) -> list[Tensor]:
        """What a snapshot holds: parameters and running statistics, sharing memory with the model."""
        return [tensor for tensor in self.state_dict().values() if tensor.is_floating_point()]

    def load(self, snapshot: Tensor) -> None:
        weights = self.weights()
        for tensor, values in zip(weights, snapshot.split([w.numel() for w in weights]), strict=True):
            tensor.copy_(values.view_as(tensor))


class NodeModel(Model):
    """[N, outputs] scores."""

    def __init__(self, experiment: Experiment, inputs: int, outputs: int, relations: int = 1) -> None:
        super().__init__()
        self.stack = Stack(experiment, inputs, None if experiment.after else outputs, relations)
        self.head = _head(experiment, self.stack.width, outputs)

    def forward(self, batch: Batch, probe: Probe = SILENT) -> Tensor:
        return probe("output", self.head(self.stack(batch, probe)))


class GraphModel(Model):
    """[B, outputs] scores, from the mean, max or sum of each graph's embeddings."""

    def __init__(self, experiment: Experiment, inputs: int, outputs: int, relations: int = 1) -> None:
        super().__init__()
        self.stack, self.reduce = Stack(experiment, inputs, relations=relations), experiment.pool
        self.head = _head(experiment, self.stack.width, outputs)

    def pooled(self, batch: Batch, probe: Probe = SILENT) -> tuple[Tensor, list[Level]]:
        """The scores, and DiffPool's levels, of which global pooling has none."""
        vector = scatter(self.stack(batch, probe), batch.graph_of, dim_size=batch.num_graphs, reduce=self.reduce)
        return probe("output", self.head(probe("pooled", vector))), []

    def forward(self, batch: Batch, probe: Probe = SILENT) -> Tensor:
        return self.pooled(batch, probe)[0]
