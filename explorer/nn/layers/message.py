"""The network of every layer that is described by its message alone."""

from torch import Tensor

from explorer.experiment import Experiment
from explorer.experiment.layers import message
from explorer.nn.aggregators import shares
from explorer.nn.layers.base import Layer, Slot, weigh
from explorer.nn.parts import Linear, Weights, under
from explorer.nn.probe import SILENT, Probe
from explorer.nn.sparse import Rows, dense
from explorer.nn.wiring import Wiring


class MessageLayer(Layer):
    """h′_i = B h_i + AGG_{j ∈ N(i)} message(h_i, h_j). It has one route, which makes every message."""

    def __init__(self, slot: Slot, experiment: Experiment) -> None:
        super().__init__(slot.outputs, experiment.aggregate)
        spec = experiment.layer_spec
        assert isinstance(spec, message.MessageLayer)
        self.reduce = experiment.aggregate
        self.send = spec.message_module()(slot.inputs, slot.outputs)
        self.own = Linear(slot.inputs, slot.outputs, bias=False)

    def readable(self, h: Rows, wiring: Wiring, probe: Probe) -> Tensor:
        x = dense(h)
        source, target = probe("edges", wiring.edge_index)
        sent = self.send(x.index_select(0, target), x.index_select(0, source))
        messages = weigh(sent[:, None], probe("weights", shares(wiring, self.reduce)), probe)
        heard = self.aggregate(messages, target, dim_size=wiring.num_nodes)[:, 0]
        return probe("aggregate", heard) + probe("self", self.own(h))

    def fused(self, h: Rows, wiring: Wiring) -> Tensor:
        return self.readable(h, wiring, SILENT)

    def pyg_weights(self, stock: str | None, weighted: bool) -> Weights:
        return under("send", self.send.state_dict()) | under("lin_self", self.own.pyg_weights()) | {"bias": self.bias}

    def lettered(self, relations: tuple[str, ...]) -> Weights:
        named = {name.removesuffix(".weight"): value for name, value in self.send.named_parameters()}
        shaped = {
            name: value.flatten(1) if value.ndim > 2 else value.view(value.shape or 1) for name, value in named.items()
        }
        return shaped | {"B": self.own.weight.T, "b": self.bias}
