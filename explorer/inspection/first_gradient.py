"""The one thing that a lens asks of a built-in model's training: how much of the loss's gradient gets back."""

import torch

from explorer.inspection.builtin import BuiltinModel
from explorer.inspection.seam import InspectedModel


def first_gradient(model: InspectedModel) -> float:
    """The norm of the training loss's gradient by the first layer's weights, without dropout. It needs RETRAINING."""
    assert isinstance(model, BuiltinModel)
    with model.network() as network, torch.enable_grad():
        block = network.stack.blocks[0].requires_grad_()
        try:
            loss = next(iter(model.source.task.losses(network, 1)))
            slopes = torch.autograd.grad(loss, list(block.parameters()), allow_unused=True)
        finally:
            block.requires_grad_(False)
    return float(sum(slope.double().square().sum() for slope in slopes if slope is not None) ** 0.5)
