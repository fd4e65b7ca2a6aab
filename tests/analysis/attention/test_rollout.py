import numpy as np
import pytest

from explorer import Experiment, train
from explorer.analysis.attention.rollout import guessed_route, local_parts, rollout, route_of
from explorer.analysis.attention.weights import UNEDITED, Attention, by_layer
from explorer.analysis.view import view_of
from tests.analysis.attention.own_runs import own_run


@pytest.mark.parametrize("skip", ["none", "residual", "initial", "jumping"])
def test_rollout_is_the_product_of_the_dense_matrices(skip):
    view = view_of(train("karate", layer="gat", depth=3, skip=skip, epochs=5), 5)
    layers, one = by_layer(view), np.eye(34)
    products = [one]
    for attention in layers.values():
        a = np.zeros((34, 34))
        a[attention.target, attention.source] = attention.weights.mean(axis=1)
        heard = a @ products[-1]
        products.append({"residual": (heard + products[-1]) / 2, "initial": 0.9 * heard + 0.1 * one}.get(skip, heard))
    expected = np.mean(products[1:], axis=0) if skip == "jumping" else products[-1]
    for node in (0, 16, 33):
        np.testing.assert_allclose(
            rollout(layers, route_of(view.settings), 34, node).held[0], expected[node], atol=1e-6
        )


def test_it_follows_direction_and_an_own_message_counts_as_a_loop():
    chain = Attention(np.array([0, 1]), np.array([1, 2]), np.ones((2, 1)), None)  # 0 → 1 → 2
    layers = {1: chain, 2: chain}
    assert rollout(layers, route_of(Experiment(layer="sage")), 3, 2).held[0].tolist() == [0.25, 0.5, 0.25]
    assert rollout(layers, route_of(Experiment(layer="sage")), 3, 0).held[0].tolist() == [1, 0, 0]
    assert rollout(layers, route_of(Experiment(layer="gcn-mean", self_loops=False)), 3, 2).held[0].tolist() == [1, 0, 0]


def test_even_weights_are_the_baseline():
    weights = np.array([[0.9], [0.1], [1]])
    layers = {1: Attention(np.array([0, 1, 1]), np.array([0, 0, 1]), weights, weights)}
    shares = [rollout(layers, route_of(Experiment(layer="gat", depth=1)), 2, 0, even).held[0] for even in (False, True)]
    np.testing.assert_allclose(shares, [[0.9, 0.1], [0.5, 0.5]])


def test_the_halves_of_an_own_transformer_run_side_by_side():
    view = view_of(own_run("global"), 0)
    layers = by_layer(view)
    route = guessed_route(view.info, layers)
    assert route.steps == ((1, 2),) and "side by side" in " ".join(route.assumptions)
    count = view.graph.num_nodes
    halves = [
        np.bincount(each.source, each.shares.mean(axis=1) * (each.target == 0), count) for each in layers.values()
    ]
    np.testing.assert_allclose(rollout(layers, route, count, 0).held[0], np.mean(halves, axis=0), atol=1e-6)


@pytest.mark.parametrize(("name", "steps"), [("gat", ((1,), (2,))), ("typed", ((1, 2, 3), (4, 5, 6)))])
def test_an_own_models_steps_and_what_is_not_known_of_them(name, steps):
    view = view_of(own_run(name), 0)
    route = guessed_route(view.info, by_layer(view))
    assert route.steps == steps and "skips" in route.assumptions[0]
    assert rollout(by_layer(view), route, view.graph.num_nodes, 12).held[0].sum() == pytest.approx(1)


def test_a_transformers_own_term_local_layer_and_attention_count_equally():
    view = view_of(train("karate", layer="gps", depth=1, epochs=1), 1)
    attention = by_layer(view)[1]
    to_all = np.bincount(attention.source, attention.weights.mean(axis=1) * (attention.target == 5))
    neighbours = view.graph.adjacency.toarray()[5]
    held = rollout({1: attention}, route_of(view.settings), 34, 5, local=local_parts(view, UNEDITED)).held[0]
    assert attention.is_global
    np.testing.assert_allclose(held, (np.eye(34)[5] + neighbours / neighbours.sum() + to_all) / 3, atol=1e-6)
