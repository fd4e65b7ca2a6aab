import networkx as nx
import numpy as np
import pytest
import torch

from explorer import load_graph, train
from explorer.analysis.receptive_field import sampled
from explorer.analysis.view import view_of
from explorer.errors import Refusal
from explorer.experiment import options, validated
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.splits.sampling import neighbours, samples
from explorer.training.batches import batch_of, sampled_batch
from explorer.training.trainer import Trainer

CPU = torch.device("cpu")
KARATE = load_graph("karate")


def test_the_fan_out_counts_hops_from_the_listener_and_its_last_number_repeats():
    assert validated({"fanout": "10, 5", "depth": 3}).fanouts == [5, 5, 10]
    assert validated({"fanout": [4, 3, 2], "depth": 1}).fanouts == [4]
    assert validated({"fanout": 0}).fanouts == []
    for settings in ({"fanout": "2,x"}, {"fanout": "3,0"}, {"fanout": "2", "task": "cluster"}):
        with pytest.raises(Refusal, match="fanout"):
            validated(settings)


def test_each_node_hears_its_fan_out_and_the_sampled_mean_and_sum_are_unbiased():
    wiring, random = batch_of(KARATE, CPU).wiring, np.random.default_rng(0)
    target, h = wiring.target.numpy(), torch.linspace(0, 1, 34)[:, None]
    draws = [wiring.standing_for_all(torch.tensor(neighbours(target, 3, random))) for _ in range(600)]
    np.testing.assert_array_equal(np.bincount(draws[0].target), np.minimum(np.bincount(target), 3))
    for kind, tolerance in (("mean", 0.03), ("sum", 0.4)):
        average = torch.stack([getattr(draw, kind) @ h for draw in draws]).mean(0)
        torch.testing.assert_close(average, getattr(wiring, kind) @ h, atol=tolerance, rtol=0)


def test_a_subgraph_is_no_larger_than_asked_and_has_every_edge_between_its_nodes():
    club, settings = nx.karate_club_graph(), experiment_for(KARATE, {"subgraph": 10})
    steps = list(samples(KARATE, np.array([0, 33]), settings, 1))
    assert len(steps) == 4 and len({tuple(step.nodes) for step in steps}) > 1
    for step in steps:
        assert len(step.nodes) == 10 and set(step.roots) <= set(step.nodes)
        assert set(map(tuple, step.nodes[step.arcs].T)) == set(club.subgraph(step.nodes.tolist()).to_directed().edges)
        assert sampled_batch(KARATE, step, None, CPU).x.shape == (10, 34)


def test_a_fan_out_above_every_degree_changes_nothing():
    plain, wide = (train("karate", epochs=4, **more) for more in ({}, {"fanout": "50"}))
    np.testing.assert_allclose(wide.curve("train_loss"), plain.curve("train_loss"), rtol=1e-5)


@pytest.mark.parametrize("layer", options("layer"))
def test_every_layer_trains_on_samples(layer):
    graph = load_graph("communities")
    settings = experiment_for(graph, {"layer": layer, "fanout": "3,2", "subgraph": 25, "split": "inductive"})
    with torch.device("meta"):
        metrics = Trainer(graph, settings, CPU).advance(4).metrics
    assert metrics[-1]["train_loss"] < metrics[0]["train_loss"]


def test_the_page_shows_the_very_nodes_that_the_step_read():
    run = train("communities", layer="sage", fanout="2,1", activation="tanh", epochs=3)
    view = view_of(run, 2)
    batch = sampled_batch(view.graph, next(view.task.samples(2)), None, CPU)
    batch.x.requires_grad_()
    with view.model.network() as model, torch.enable_grad():
        model(batch)[7].sum().backward()
    np.testing.assert_array_equal(sampled.field(sampled.first_step(view), 7), batch.x.grad.abs().sum(1) > 0)


@pytest.mark.slow
def test_sampled_training_on_cora_stays_within_three_points(real):
    real("pyg/Cora")
    full, *others = (
        train("cora", epochs=epochs, **more).scores()["test"]
        for epochs, more in ((60, {}), (60, {"fanout": "5,3"}), (20, {"subgraph": 1000}))
    )
    assert min(others) >= full - 0.03
