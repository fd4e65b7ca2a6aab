"""Find clusters in one graph with DiffPool's losses alone. No label is ever seen."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from explorer.graphs.graph import Role
from explorer.nn.pooled_models import ClusterModel
from explorer.nn.probe import SILENT, Probe
from explorer.training.tasks.base import Task


class ClusterTask(Task):
    def metric_name(self) -> None:
        return None

    def set_up(self) -> None:
        self.roles = np.full(self.graph.num_nodes, Role.UNUSED, dtype=np.int8)

    def network(self) -> ClusterModel:
        return ClusterModel(
            self.experiment,
            self.graph.num_features,
            self.experiment.clusters,
            self.relations,
            self.graph.num_edge_features,
        )

    def losses(self, model: ClusterModel, epoch: int) -> Iterator[Tensor]:
        yield torch.as_tensor(self.cluster_loss(model.pooled(self.batch)[1], epoch), device=self.device)

    def outputs(self, model: ClusterModel, probe: Probe = SILENT) -> Tensor:
        return model(self.batch, probe)

    def evaluate(self, model: ClusterModel, probe: Probe = SILENT) -> dict[str, Tensor]:
        (level,) = model.pooled(self.batch, probe)[1]
        return {"link_loss": level.link.mean(), "entropy_loss": level.entropy.mean()}
