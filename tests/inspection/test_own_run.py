"""Somebody's model is never harmed."""

import copy
import random
import threading

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torch_geometric.nn as gnn

from explorer.errors import Refusal
from explorer.inspection.own.run import OwnRun
from explorer.inspection.seam import WHOLE, names
from tests.inspection import own_models as models
from tests.inspection.own_models import WIDTH


class Noisy(models.TwoLayers):
    """It draws random numbers even in eval mode."""

    def forward(self, x, edge_index):
        return super().forward(F.dropout(x, 0.2) + torch.randn_like(x) + torch.rand(len(x), 1), edge_index)


MODELS = [
    lambda: gnn.GAT(WIDTH, 8, 2, 4, heads=2, norm="batch", dropout=0.3),
    lambda: gnn.GraphSAGE(-1, 8, 2, 4, dropout=0.3),
    Noisy,
]


def look_at(run):
    model = run.source.at(run.snap(run.epoch))
    model.trace(WHOLE, names([1, 2], "output", "weights"), {"layers.1.scores": torch.zeros_like})
    list(model.gradients(WHOLE, 0, np.eye(4)))


def trained(make, watched):
    torch.manual_seed(0)
    net, data = make(), models.karate()
    optimiser = torch.optim.Adam(net.parameters(), 0.01)
    done = threading.Event()
    if watched:
        run = OwnRun.of(net, data)

        def keep_looking():
            while not done.is_set():
                look_at(run)

        (page := threading.Thread(target=keep_looking)).start()
    for _ in range(15):
        optimiser.zero_grad()
        (loss := F.cross_entropy(net(data.x, data.edge_index), data.y)).backward()
        optimiser.step()
        if watched:
            run.log(loss=loss)
    done.set()
    if watched:
        page.join()
    return net.state_dict()


@pytest.mark.parametrize("make", MODELS)
def test_training_is_the_same_bit_for_bit_while_a_page_looks(make):
    torch.testing.assert_close(trained(make, True), trained(make, False), rtol=0, atol=0)


def test_the_model_and_the_random_state_are_as_they_were():
    net, data = models.TwoLayers(gnn.SuperGATConv(WIDTH, 16), gnn.GCNConv(16, 4, cached=True)), models.karate()
    net(data.x, data.edge_index).sum().backward()  # SuperGAT now holds results that deepcopy refuses
    net.conv2.eval().bias.requires_grad_(False)

    def state():
        hooks = [len(value) for m in net.modules() for key, value in vars(m).items() if key.endswith("hooks")]
        flags = [(m.training, sorted(vars(m))) for m in net.modules()], [p.requires_grad for p in net.parameters()]
        tensors = [*net.state_dict().values(), *(p.grad for p in net.parameters()), torch.get_rng_state(), data.x]
        return hooks, flags, [t.tolist() for t in tensors], random.getstate(), np.random.get_state()[1].tolist()

    before = state()
    run = OwnRun.of(net, data)
    run.log(loss=1)
    look_at(run)
    assert state() == before


def test_each_epoch_keeps_its_own_weights_and_numbers():
    net, data = models.TwoLayers().eval(), models.karate()
    first, run = copy.deepcopy(net), OwnRun.of(net, data)
    with torch.no_grad():
        net.conv2.bias += 1
    run.log(loss=torch.tensor(0.5, requires_grad=True))
    run.log(val=0.25)
    for epoch, model in ((0, first), (2, net)):
        np.testing.assert_array_equal(run.source.at(epoch).predict(), model(data.x, data.edge_index).detach())
    np.testing.assert_array_equal(run.curve("loss"), [np.nan, 0.5, np.nan])
    with pytest.raises(Refusal, match="loss is a list"):
        run.log(loss=[1, 2])
    assert (run.epoch, run.best, run.stops) == (2, 2, [0, 1, 2])


def test_snapshots_keep_to_the_budget(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_SNAPSHOT_MB", "1")
    run = OwnRun.of(models.TwoLayers(gnn.GCNConv(WIDTH, 2000), gnn.GCNConv(2000, 4)), models.karate())
    for _ in range(300):
        run.log()
    assert sum(t.nbytes for weights in run.snapshots.values() for t in weights.values()) <= 2**20
    assert (run.stops[0], run.stops[-1], len(run.stops)) == (0, 300, 11)
    assert run.stops[1] < 15 and np.diff(run.stops).max() < 100
