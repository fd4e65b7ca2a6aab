"""GNNExplainer (Ying et al. 2019), run by torch_geometric.explain on a model that lies behind the seam."""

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

EPOCHS = 100  # PyG's default
FEWEST_NODES = 1_000  # PyG's first mask is the noisier the fewer nodes there are, and a receptive field has few


def gnnexplainer(local: LocalModel) -> np.ndarray:
    """[E] between 0 and 1: a small soft mask on the edges under which the prediction stays as it is."""
    count = len(local.edges)
    model = _MaskedModel(local)
    wanted: list[Any]
    if model.answer.is_number:
        kind, wanted = {"mode": "regression", "return_type": "raw"}, [[model.answer.value]]
    else:
        kind, wanted = {"mode": "multiclass_classification", "return_type": "log_probs"}, [0]
    explainer = Explainer(
        model,
        _PrivatelySeeded(EPOCHS),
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

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        mask = self.propagate(edge_index, x=x).T
        value, slopes, _ = self.local.slopes(self.answer.log_odds, mask.detach().numpy(), None)
        if slopes is None:
            raise Refusal(NO_SLOPES)
        result = torch.from_numpy(value) + (mask - mask.detach()) @ torch.from_numpy(slopes).T
        return result if self.answer.is_number else F.logsigmoid(result)

    def aggregate(self, inputs: Tensor) -> Tensor:
        return inputs


class _PrivatelySeeded(GNNExplainer):
    """Its first mask must not draw from the random state that somebody's training uses in another thread."""

    def _initialize_masks(self, *args: Any) -> None:
        with PrivateRandomness():
            super()._initialize_masks(*args)
