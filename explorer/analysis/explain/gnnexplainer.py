"""GNNExplainer (Ying et al. 2019), run by torch_geometric.explain on a model that lies behind the seam.

PyG starts with every edge at half strength. A model that counts its neighbours then predicts something else, and the
mask rarely finds its way back. So here the mask starts nearly whole, and a stronger penalty on its size thins it out.
The penalty on its entropy is off, since it would hold every edge where it began.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.nn import MessagePassing

from explorer.analysis.explain.answer import NO_SLOPES, Answer
from explorer.errors import Refusal
from explorer.inspection.own.replica import PrivateRandomness
from explorer.inspection.seam import LocalModel

SETTINGS = {"epochs": 60, "lr": 0.1, "edge_size": 0.05, "edge_ent": 0.0}
START = 3.0  # added to the logits of PyG's first mask: an edge begins at 0.95
FEWEST_NODES = 1_000  # that mask is the noisier the fewer nodes there are, and a receptive field has few


def gnnexplainer(local: LocalModel) -> np.ndarray:
    """[E] between 0 and 1: a small soft mask on the edges under which the prediction stays as it is."""
    count = len(local.edges)
    model = _MaskedModel(local)
    wanted: list[Any]
    if model.answer.is_number:
        kind, wanted = {"mode": "regression", "return_type": "raw"}, [[model.answer.value / model.unit]]
    else:
        kind, wanted = {"mode": "multiclass_classification", "return_type": "log_probs"}, [0]
    explainer = Explainer(
        model,
        _FromTheWholeGraph(**SETTINGS),
        explanation_type="phenomenon",
        edge_mask_type="object",
        model_config={"task_level": "graph", **kind},
    )
    star = torch.stack([torch.arange(1, count + 1, device="cpu"), torch.zeros(count, dtype=torch.long, device="cpu")])
    with torch.enable_grad():
        explanation = explainer(
            torch.ones(max(count + 1, FEWEST_NODES), 1, device="cpu"), star, target=torch.tensor(wanted, device="cpu")
        )
    return explanation.edge_mask.double().numpy()


class _MaskedModel(MessagePassing):
    """PyG masks the messages of a MessagePassing layer. This one sends a 1 for each edge, and so receives the mask.

    It returns what the real model gives under that mask, with the real gradient: [1, 1], the number or the
    predicted class's log-probability.
    """

    def __init__(self, local: LocalModel) -> None:
        super().__init__()
        self.local = local
        self.answer = Answer(local.scores)
        self.unit = 1.0  # a number counts in units of what all the edges add, so that its own units do not matter
        if self.answer.is_number:
            self.unit = abs(float(local.without([np.arange(len(local.edges))])[0, 0]) - self.answer.value) or 1.0

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        mask = self.propagate(edge_index, x=x).T
        value, slopes, _ = self.local.slopes(self.answer.log_odds, mask.detach().numpy(), None)
        if slopes is None:
            raise Refusal(NO_SLOPES)
        result = torch.from_numpy(value) + (mask - mask.detach()) @ torch.from_numpy(slopes).T
        return result / self.unit if self.answer.is_number else F.logsigmoid(result)

    def aggregate(self, inputs: Tensor) -> Tensor:
        return inputs


class _FromTheWholeGraph(GNNExplainer):
    """Its first mask must not draw from the random state that somebody's training uses in another thread."""

    def _initialize_masks(self, *args: Any) -> None:
        with PrivateRandomness():
            super()._initialize_masks(*args)
        self.edge_mask.data += START
