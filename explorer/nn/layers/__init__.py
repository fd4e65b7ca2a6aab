"""One file per layer. Each is built as `LAYERS[name](slot, experiment)`."""

from explorer.nn.layers.base import Layer
from explorer.nn.layers.custom import Custom
from explorer.nn.layers.dot_attention import DotAttention
from explorer.nn.layers.gat import GAT
from explorer.nn.layers.gatv2 import GATv2
from explorer.nn.layers.gcn import GCN, MeanGCN
from explorer.nn.layers.gin import GIN
from explorer.nn.layers.mlp import NoGraph
from explorer.nn.layers.rgcn import RGCN
from explorer.nn.layers.sage import SAGE

LAYERS: dict[str, type[Layer]] = {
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
