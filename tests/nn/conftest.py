import pytest
import torch

from explorer.experiment import Experiment
from explorer.nn.layers import LAYERS
from explorer.nn.layers.base import Slot


@pytest.fixture
def make_layer():
    """make_layer("sage aggregate=max") is that layer in float64 and eval mode, with no parameter left at zero."""

    def make(kind, inputs=4, outputs=4, relations=3):
        name, *settings = kind.split()
        experiment = Experiment(layer=name, **{"hidden": outputs, "heads": 2, **dict(s.split("=") for s in settings)})
        torch.manual_seed(0)
        layer = LAYERS[name](Slot(inputs, outputs, relations=relations), experiment).double().eval()
        for parameter in layer.parameters():
            parameter.data.normal_(std=0.5)
        return layer

    return make
