"""Layers on top of one another, with their norms, activations and skips."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch_geometric.nn import BatchNorm, PairNorm

from explorer.experiment import Experiment
from explorer.nn.layers import LAYERS
from explorer.nn.layers.base import Slot
from explorer.nn.parts import ACTIVATIONS, MLP, Linear, dropout, survivors
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Rows, dense
from explorer.nn.wiring import Batch, Wiring

NORMS: dict[str, Callable[[int], nn.Module]] = {
    "batch": lambda width: BatchNorm(width, allow_single_element=True),
    "layer": nn.LayerNorm,
    "pair": lambda width: PairNorm(),
}


class Block(nn.Module):
    """Dropout, the layer, norm, activation, skip. A block that gives the scores stops after the layer."""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__()
        self.layer = LAYERS[experiment.layer](slot, experiment)
        self.experiment = experiment
        self.gives_scores = slot.gives_scores
        self.width = width = slot.outputs if slot.gives_scores else experiment.width
        self.norm = None if slot.gives_scores or experiment.norm == "none" else NORMS[experiment.norm](width)
        self.gate = Linear(width, width) if experiment.skip == "gated" and not slot.gives_scores else None
        self.layer.shrink(experiment.layer_spec.shrink(experiment))
        if experiment.skip == "residual" and not slot.gives_scores:
            self.layer.shrink(experiment.depth**0.5)  # at full size, the sum of many layers starts out enormous

    def forward(self, h: Rows, first: Rows, wiring: Wiring, batch: Batch, probe: Probe) -> Tensor:
        experiment = self.experiment
        out = probe("combined", self.layer(dropout(h, experiment.dropout, self.training), wiring, probe, batch.groups))
        if self.gives_scores:
            return probe("output", out)
        if isinstance(self.norm, PairNorm) and batch.num_graphs > 1:
            out = probe("norm", self.norm(out, batch.graph_of, batch.num_graphs))
        elif self.norm is not None:
            out = probe("norm", self.norm(out))
        out = probe("activation", ACTIVATIONS[experiment.activation](out))
        if experiment.skip == "residual":
            out = out + dense(h)
        elif experiment.skip == "initial":
            out = out.lerp(dense(first), experiment.initial_share)
        elif self.gate is not None:
            out = dense(h).lerp(out, probe("gate", self.gate(h).sigmoid()))
        return probe("output", out)


class Stack(nn.Module):
    """Features in, [N, width] embeddings out. With `scores`, the last layer gives that many scores itself."""

    def __init__(
        self, experiment: Experiment, inputs: int, scores: int | None = None, relations: int = 1, edge_inputs: int = 0
    ) -> None:
        super().__init__()
        self.experiment = experiment
        self.edge_inputs = edge_inputs if experiment.uses_edge_features else 0
        width = experiment.width
        before = experiment.layers_before
        self.before = MLP([inputs] + [width] * before, experiment.activation, experiment.dropout) if before else None
        self.blocks = nn.ModuleList()
        for number in range(1, experiment.depth + 1):
            own_scores = scores if number == experiment.depth else None
            reads = inputs if number == 1 and not before else width
            slot = Slot(
                reads, own_scores or experiment.hidden, number, own_scores is not None, relations, self.edge_inputs
            )
            self.blocks.append(Block(slot, experiment))
        self.width = scores or width * (experiment.depth if experiment.skip == "jumping" else 1)

    def later_parameters(self) -> list[nn.Parameter]:
        """Those of the blocks that do not read the features."""
        return [p for block in list(self.blocks)[self.before is None :] for p in block.parameters()]

    def forward(self, batch: Batch, probe: Probe = SILENT) -> Tensor:
        experiment = self.experiment
        h = batch.x
        heard = batch.heard or (batch.wiring,)
        if self.training and (p := experiment.drop_edge):
            heard = tuple(each.select(survivors(len(each.weight), p, each.weight.device).bool()) for each in heard)
        if self.before is not None:
            h = probe("before", ACTIVATIONS[experiment.activation](self.before(h)))
        first = h
        outputs = []
        for number, block in enumerate(self.blocks, start=1):
            h = block(h, first, heard[(number - 1) % len(heard)], batch, probe.within(f"layers.{number}"))
            if experiment.skip == "jumping":
                outputs.append(dense(h))
        return probe("embedding", torch.cat(outputs, dim=1) if outputs else dense(h))
