"""One file per layer. Each is built as `LAYERS[name](slot, experiment)`."""

from explorer.nn.layers.base import Layer
from explorer.nn.layers.gat import GAT
from explorer.nn.layers.gcn import GCN, MeanGCN
from explorer.nn.layers.mlp import NoGraph
from explorer.nn.layers.sage import SAGE

LAYERS: dict[str, type[Layer]] = {"gcn": GCN, "gcn-mean": MeanGCN, "sage": SAGE, "gat": GAT, "mlp": NoGraph}
