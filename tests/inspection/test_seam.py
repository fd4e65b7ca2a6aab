"""A built-in model and its twin in stock PyG answer every question of the seam alike."""

import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
from torch_geometric.data import Data

import explorer
from explorer.inspection.own.run import OwnRun
from explorer.inspection.seam import WHOLE, Inputs, Offer, names
from explorer.inspection.sources import source_of


class Twin(torch.nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.convs = torch.nn.ModuleList([gnn.GATConv(inputs, 8, heads=4), gnn.GATConv(32, 2)])

    def forward(self, x, edge_index):
        return self.convs[1](torch.nn.functional.elu(self.convs[0](x, edge_index)), edge_index)


@pytest.fixture(scope="module")
def pair():
    run = explorer.train("karate", layer="gat", after=0, epochs=5, device="cpu")
    ours, graph = source_of(run), run.graph
    weights, twin = ours.at(5).parameters(), Twin(graph.num_features)
    for index, conv in enumerate(twin.convs):
        w, a, bias = (torch.tensor(weights[f"stack.blocks.{index}.layer.{name}"]) for name in ("w.weight", "a", "bias"))
        conv.load_state_dict({"lin.weight": w.T, "att_dst": a[None, :, 0], "att_src": a[None, :, 1], "bias": bias})
    x = graph.x if isinstance(graph.x, np.ndarray) else graph.x.toarray()
    roles = torch.tensor(ours.task.roles)
    data = Data(torch.tensor(x), torch.tensor(graph.arcs[0]), y=torch.tensor(graph.node_labels.values))
    data.train_mask, data.test_mask = roles == 1, roles == 3
    return ours, OwnRun.of(twin, data).source


def test_they_describe_themselves_alike(pair):
    ours, theirs = ([(each.width, each.heads, each.hops, each.offers) for each in s.info.layers] for s in pair)
    assert ours == theirs
    assert [source.info.offers(Offer.RETRAINING) for source in pair] == [True, False]


def test_they_answer_alike(pair):
    def answers(model, graph):
        cut = np.flatnonzero((np.sort(graph.edges, axis=0).T == [0, 31]).all(axis=1))
        even = {"layers.1.scores": lambda scores: scores.index_fill(1, torch.tensor([1]), 0)}
        trace = model.trace(WHOLE, [*names([1], "edges", "weights", "scores", "activation"), "nodes"])
        order = np.lexsort(trace.pop("layers.1.edges"))
        return [
            *(value[order] if len(value) == len(order) else value for _, value in sorted(trace.items())),
            model.predict(Inputs(cut=cut, x=2 * graph.x)),
            model.predict(edits=even),
            model.evaluate(even)["test_loss"],
            *model.gradients(WHOLE, 4, np.eye(2)),
        ]

    ours, theirs = pair
    for found, expected in zip(
        answers(ours.at(5), ours.task.graph), answers(theirs.at(0), theirs.task.graph), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5)
