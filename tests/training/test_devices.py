import numpy as np
import pytest
import torch

from explorer import load_graph
from explorer.errors import Refusal
from explorer.experiment import options
from explorer.graphs.fitting import experiment_for
from explorer.training import devices
from explorer.training.trainer import Trainer
from tests.training.every_task import EVERY_TASK

CPU = torch.device("cpu")
CASES = [
    *(("les-miserables", {"layer": layer}) for layer in options("layer")),
    ("les-miserables", {"fanout": "3", "subgraph": 30}),
    *EVERY_TASK,
]


def trainer(name, settings, device):
    graph = load_graph(name)
    return Trainer(graph, experiment_for(graph, settings), device)


@pytest.mark.parametrize("settings", [{"layer": "gat", "dropout": 0.5, "drop_edge": 0.3}, {"task": "cluster"}])
def test_no_tensor_is_made_without_a_device(settings):
    """Such a tensor would land on `meta`, and fail or change the result when it meets the others."""
    expected = trainer("les-miserables", settings, CPU).advance(2).metrics
    with torch.device("meta"):
        assert trainer("les-miserables", settings, CPU).advance(2, checkpoint=True).metrics == expected


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(devices, "_mps_works", lambda: mps)
    assert devices.choose.__wrapped__("auto").type == chosen


def test_a_missing_device_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(Refusal, match="no CUDA device"):
        devices.choose.__wrapped__("cuda")


@pytest.mark.gpu
@pytest.mark.skipif(devices.choose().type == "cpu", reason="needs a GPU")
@pytest.mark.parametrize(("name", "settings"), CASES, ids=str)
def test_the_gpu_agrees_with_the_cpu(name, settings):
    """Sums on a GPU come in any order, so one pass and its gradients are compared, within a tolerance."""
    results = []
    for device in (CPU, devices.choose()):
        each = trainer(name, settings, device)
        outputs = each.task.outputs(each.model.eval())
        outputs.square().mean().backward()
        gradients = [p.grad.flatten() for p in each.model.parameters() if p.grad is not None]
        results.append(torch.cat([outputs.detach().flatten(), *gradients]).cpu().numpy())
        part = each.advance(3, checkpoint=True)
        each.restore(part.checkpoint)
        assert (part.failure, len(part.metrics), part.device) == (None, 4, device.type)
    np.testing.assert_allclose(*results, rtol=1e-3, atol=1e-4)
