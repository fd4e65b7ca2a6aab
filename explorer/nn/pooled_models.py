"""Models with DiffPool levels."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from explorer.experiment import Experiment
from explorer.nn.diffpool import Level, PooledLayer, pool_clusters, pool_nodes
from explorer.nn.models import GraphModel, NodeModel
from explorer.nn.parts import Linear
from explorer.nn.probe import SILENT, Probe
from explorer.nn.wiring import Batch


class ClusterModel(NodeModel):
    """One level of DiffPool on its own: the scores are those of the clusters."""

    def pooled(self, batch: Batch, probe: Probe = SILENT) -> tuple[Tensor, list[Level]]:
        scores = super().forward(batch, probe)
        s = probe("pool.1.assignment", scores.softmax(-1))
        level = pool_nodes(s, s[:, :0], batch)
        probe("pool.1.adjacency", level.adjacency)
        return scores, [level]

    def forward(self, batch: Batch, probe: Probe = SILENT) -> Tensor:
        return self.pooled(batch, probe)[0]


class DiffPoolModel(GraphModel):
    """Each level has two networks: one embeds the nodes, the other assigns them to clusters."""

    def __init__(
        self, experiment: Experiment, inputs: int, outputs: int, relations: int = 1, edge_inputs: int = 0
    ) -> None:
        super().__init__(experiment, inputs, outputs, relations, edge_inputs)
        width = self.stack.width
        sizes = [max(2, experiment.clusters >> level) for level in range(experiment.levels)]
        self.assign = NodeModel(experiment, inputs, sizes[0], relations, edge_inputs)
        self.embed_pooled = nn.ModuleList(PooledLayer(width, width) for _ in sizes)
        self.assign_pooled = nn.ModuleList(PooledLayer(width, width) for _ in sizes[1:])
        self.choose = nn.ModuleList(Linear(width, size) for size in sizes[1:])

    def pooled(self, batch: Batch, probe: Probe = SILENT) -> tuple[Tensor, list[Level]]:
        scores = self.assign(batch)  # [N, K]
        shared = scatter(scores, batch.graph_of, dim_size=batch.num_graphs, reduce="mean")
        s = probe("pool.1.assignment", (scores - shared[batch.graph_of]).softmax(-1))  # no cluster wins everywhere
        levels = [pool_nodes(s, self.stack(batch, probe), batch)]
        for index, embed in enumerate(self.embed_pooled):
            adjacency = probe(f"pool.{index + 1}.adjacency", levels[-1].adjacency)
            x = torch.asinh(levels[-1].x)  # sums over clusters of any size, kept in range
            z = embed(x, adjacency)
            if index < len(self.choose):
                s = self.choose[index](self.assign_pooled[index](x, adjacency)).softmax(-1)  # [B, K, K′]
                levels.append(pool_clusters(probe(f"pool.{index + 2}.assignment", s), z, adjacency))
        return probe("output", self.head(probe("pooled", z.mean(1)))), levels
