import re

import numpy as np
import pytest
import torch

from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.experiment import options
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, Labels, numbered
from explorer.nn import sparse
from explorer.training import devices, pool
from explorer.training.trainer import Trainer
from tests.training.every_task import EVERY_TASK

CPU = torch.device("cpu")
GPU = next((torch.device(name) for name in ("cuda", "mps") if not devices.fault(name)), None)
REPEATED = Graph(  # 14 nodes and 411 typed edges: more messages than pairs of nodes
    "repeated edges",
    numbered(14),
    np.array([(i, j) for i in range(14) for j in range(i)] * 5)[:411].T,
    np.eye(14, dtype=np.float32),
    node_labels=Labels(np.arange(14) % 2, ("even", "odd")),
    relations=Labels(np.arange(411) // 91, tuple("abcde"), "relation"),
)
CASES = [
    *((REPEATED, {"layer": layer, "heads": heads}) for layer in options("layer") for heads in (1, 4)),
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


@pytest.fixture
def machine(monkeypatch):
    """Pretends to be another machine. `fails` is what its GPU says to a training step."""

    def pretend(card=False, cuda=False, build=None, mps=False, fails=None):
        def step(device):
            if fails and str(device) != "cuda:0":
                raise RuntimeError(fails)

        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(devices, "_has_nvidia_card", lambda: card)
        monkeypatch.setattr(devices, "_try_one_step", step)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
        monkeypatch.setattr(torch.version, "cuda", build)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

    devices.fault.cache_clear()
    yield pretend
    devices.fault.cache_clear()


NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nFor debugging consider..."


@pytest.mark.parametrize(
    ("has", "words"),
    [
        ({"card": True, "cuda": True, "build": "13.0", "fails": NO_KERNEL}, "no kernels for the card.*pytorch.org"),
        ({"card": True, "cuda": True, "build": "13.0", "fails": "CUDA error: out of memory"}, "out of memory"),
        ({"card": True}, "CPU-only build.*pytorch.org"),
        ({"card": True, "build": "13.0"}, "Update the NVIDIA driver"),
    ],
)
def test_a_card_that_cannot_train_is_passed_over_with_the_reason(machine, has, words):
    machine(**has)
    (note,) = devices.notes("auto")
    assert devices.choose("auto") == CPU and re.search(f"^Training is on the CPU.*{words}", note)
    assert devices.notes("cpu") == ()
    with pytest.raises(Refusal, match=words):
        devices.choose("cuda")


def test_a_run_says_why_it_is_on_the_cpu(machine):
    machine(card=True)
    run = train("karate", epochs=1)
    assert run.device == "cpu" and "CPU-only" in run.notes[-1]


def test_a_card_that_works_is_taken(machine):
    machine(card=True, cuda=True, build="13.0")
    assert (devices.choose("auto").type, devices.notes("auto")) == ("cuda", ())


def test_a_machine_without_a_gpu_hears_nothing_of_one(machine):
    machine(build="13.0")
    assert (devices.choose("auto"), devices.notes("auto")) == (CPU, ())
    for name in ("cuda", "mps"):
        with pytest.raises(Refusal, match=f"no {name.upper()} device"):
            devices.choose(name)


def test_mps_is_taken_only_when_asked_for(machine):
    machine(mps=True)
    assert devices.choose("auto") == CPU and "--device mps" in devices.notes("auto")[0]
    assert devices.choose("mps").type == "mps"


def test_only_cards_that_work_get_a_worker(monkeypatch):
    monkeypatch.setattr(devices, "fault", {"cuda:1": "It is too old."}.get)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(pool, "Worker", lambda gpu: gpu)
    assert pool.local_workers("auto") == [0, 2]


def test_the_trial_step_runs_and_draws_no_random_number():
    before = torch.get_rng_state()
    with torch.inference_mode():
        assert devices.fault.__wrapped__("cpu") is None
    assert torch.equal(before, torch.get_rng_state())


def one_pass(name, settings, device):
    """The outputs and their gradients, end to end."""
    each = trainer(name, settings, device)
    outputs = each.task.outputs(each.model.eval())
    outputs.square().mean().backward()
    gradients = [p.grad.flatten() for p in each.model.parameters() if p.grad is not None]
    return torch.cat([outputs.detach().flatten(), *gradients]).cpu().numpy()


@pytest.mark.parametrize("layer", ["gcn", "gat", "dot-attention", "rgcn"])
def test_repeated_edges_never_give_the_sparse_library_more_entries_than_cells(monkeypatch, layer):
    """cuSPARSE refuses such a matrix, and the CPU does not."""
    make = sparse.Pattern.csr

    def as_cusparse(pattern, values):
        assert len(values) <= pattern.shape[0] * pattern.shape[1]
        return make(pattern, values)

    with monkeypatch.context() as patch:
        patch.setattr(sparse, "NO_SPARSE_KERNELS", ("cpu",))
        patch.setattr(sparse.Pattern, "crowded", False)
        expected = one_pass(REPEATED, {"layer": layer, "heads": 1}, CPU)
    monkeypatch.setattr(sparse.Pattern, "csr", as_cusparse)
    np.testing.assert_allclose(one_pass(REPEATED, {"layer": layer, "heads": 1}, CPU), expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("layer", options("layer"))
def test_the_route_without_sparse_kernels_gives_the_same(monkeypatch, layer):
    expected = one_pass("karate", {"layer": layer}, CPU)
    monkeypatch.setattr(sparse, "NO_SPARSE_KERNELS", ("cpu",))
    monkeypatch.setattr(sparse, "AT_ONCE", 500)
    monkeypatch.delattr(sparse.Pattern, "csr")
    np.testing.assert_allclose(one_pass("karate", {"layer": layer}, CPU), expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("entries", [5, 20])
def test_products_stay_on_a_device_that_has_no_sparse_kernels(entries):
    index = torch.zeros(entries, dtype=torch.long, device="meta")
    pattern, h = sparse.Pattern(index, index, (3, 3)), torch.ones(3, 2, device="meta", requires_grad=True)
    alpha = sparse.row_softmax(pattern, sparse.sampled_product(pattern, h, h))
    (sparse.SparseMatrix(pattern, alpha) @ h).sum().backward()
    assert h.grad.is_meta and h.grad.shape == (3, 2)


@pytest.mark.gpu
@pytest.mark.skipif(GPU is None, reason="needs a GPU")
@pytest.mark.parametrize(("name", "settings"), CASES, ids=lambda value: str(getattr(value, "name", value)))
def test_the_gpu_agrees_with_the_cpu(name, settings):
    """Sums on a GPU come in any order, so one pass and its gradients are compared, within a tolerance."""
    np.testing.assert_allclose(one_pass(name, settings, GPU), one_pass(name, settings, CPU), rtol=1e-3, atol=1e-4)
    each = trainer(name, settings, GPU)
    part = each.advance(3, checkpoint=True)
    each.restore(part.checkpoint)
    assert (part.failure, len(part.metrics), part.device) == (None, 4, GPU.type)
