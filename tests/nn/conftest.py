import pytest
import torch

from explorer.experiment import Experiment
from explorer.experiment.layers import LAYER_SPECS
from explorer.nn.layers import LAYERS
from explorer.nn.layers.base import Slot


@pytest.fixture(scope="session")
def make_layer():
    """make_layer("sage aggregate=max") is that layer in float64 and eval mode, with no parameter left at zero."""

    def make(kind, inputs=4, outputs=4, relations=3, edge_inputs=0):
        name, *settings = kind.split()
        hidden = outputs // 2 if LAYER_SPECS[name].sees_all else outputs  # its two heads share the width
        experiment = Experiment(layer=name, **{"hidden": hidden, "heads": 2, **dict(s.split("=") for s in settings)})
        torch.manual_seed(0)
        layer = (
            LAYERS[name](Slot(inputs, outputs, relations=relations, edge_inputs=edge_inputs), experiment)
            .double()
            .eval()
        )
        for parameter in layer.parameters():
            parameter.data.normal_(std=0.5)
        return layer

    return make
