"""One file per layer. Each is built as `LAYERS[name](slot, experiment)`."""

from typing import Protocol

from explorer.experiment import Experiment
from explorer.nn.layers.base import Layer, Slot
from explorer.nn.layers.custom import Custom
from explorer.nn.layers.dot_attention import DotAttention
from explorer.nn.layers.gat import GAT
from explorer.nn.layers.gatv2 import GATv2
from explorer.nn.layers.gcn import GCN, MeanGCN
from explorer.nn.layers.gin import GIN
from explorer.nn.layers.mlp import NoGraph
from explorer.nn.layers.rgcn import RGCN
from explorer.nn.layers.sage import SAGE


class Kind(Protocol):
    def __call__(self, slot: Slot, experiment: Experiment) -> Layer: ...

    def width(self, experiment: Experiment) -> int: ...


LAYERS: dict[str, Kind] = {
    "gcn": GCN,
    "gcn-mean": MeanGCN,
    "sage": SAGE,
    "gat": GAT,
    "gatv2": GATv2,
    "dot-attention": DotAttention,
    "gin": GIN,
    "rgcn": RGCN,
    "custom": Custom,
    "mlp": NoGraph,
}
