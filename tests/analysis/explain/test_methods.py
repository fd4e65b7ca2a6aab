import random

import numpy as np
import pytest
import torch

import explorer
from explorer.analysis.explain.answer import Answer
from explorer.analysis.explain.explanation import Explanation
from explorer.analysis.explain.flip import find_flip
from explorer.analysis.explain.methods import ATTENTION, INTEGRATED_GRADIENTS, METHODS, OCCLUSION
from explorer.analysis.explain.planted import mean_recovery, motif_nodes, recovery
from explorer.analysis.explain.removal import removal
from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.graphs.catalog.houses import houses
from explorer.graphs.catalog.planted import informants
from explorer.inspection.seam import Inputs
from tests.inspection import own_models as own


@pytest.fixture(scope="module")
def run():
    return explorer.train(informants(askers=120), layer="gat", epochs=60)


@pytest.fixture(scope="module")
def asker(run):
    view = ModelView(run, 60, 0)
    return Explanation(view, int(motif_nodes(view.task)[0]))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_puts_the_informant_first(run, asker, method):
    table = run.explain(asker.item, method, epoch=60)
    graph = run.graph
    (informant,) = graph.edges[0, graph.planted_edges & (graph.edges[1] == asker.item)]
    assert list(table) == ["source", "target", "weight"] and len(table) == 6
    assert (table.source[0], table.target[0]) == (informant, asker.item)


def test_attention_of_one_layer_is_the_mean_of_its_heads(asker):
    trace = asker.view.record(["layers.1.edges", "layers.1.weights"])
    source, target = trace["layers.1.edges"]
    heard = trace["layers.1.weights"][(target == asker.item) & (source != target)].mean(axis=1)
    np.testing.assert_allclose(asker.weights(ATTENTION), heard, atol=1e-6)


def test_integrated_gradients_add_up_to_what_the_edges_bring(asker):
    none, every = asker.local.slopes(asker.answer.log_odds, np.array([[0] * 6, [1] * 6]), None).value
    assert asker.weights(INTEGRATED_GRADIENTS).sum() == pytest.approx(every - none, rel=0.02)
    assert asker.view.graph.feature_names[asker.features().argmax()] in (
        "informant",
        f"says {'ABCD'[asker.answer.chosen]}",
    )


def test_a_true_ranking_holds_and_its_reverse_does_not(asker):
    weights = asker.weights(OCCLUSION)
    found = removal(asker.local, {"true": weights, "reversed": -weights})
    assert found.best == "true" and not found.holds("reversed")
    assert found.curves["true"][1] == pytest.approx(asker.answer.value - weights.max(), abs=1e-6)


def test_a_flip_is_real_and_needs_each_of_its_edges():
    view = ModelView(explorer.train("karate", epochs=30), 30, 0)
    sizes = []
    for node in (2, 8, 13, 19, 30, 16):
        local = view.model.around(node)
        flip, chosen = find_flip(local), Answer(local.scores).chosen
        cut = local.edges[flip.removed].tolist()
        assert (view.model.predict(Inputs(cut=cut))[node].argmax() != chosen) == flip.found
        if flip.found:
            sizes.append(len(cut))
            assert all(view.model.predict(Inputs(cut=set(cut) - {edge}))[node].argmax() == chosen for edge in cut)
    assert max(sizes) > 1


def test_a_model_without_messages_has_no_edges_to_explain():
    run = explorer.train("karate", layer="mlp", epochs=2)
    assert run.explain(3, "gnnexplainer").empty
    assert not find_flip(ModelView(run, 2, 0).model.around(3)).found


@pytest.mark.slow
def test_nothing_draws_from_the_global_random_state(asker):
    torch.manual_seed(0)
    views = [asker.view, explorer.explore(own.gat(), own.karate(), serve=False)]
    views[1] = ModelView(views[1], 0, 0)
    before = torch.get_rng_state(), np.random.get_state()[1:3], random.getstate()
    for view in views:
        explanation = Explanation(view, 7)
        method = METHODS["gnnexplainer"]
        assert explanation.weights(method).shape == explanation.weights_if_random(method).shape
        removal(explanation.local, {})
    assert torch.equal(before[0], torch.get_rng_state()) and before[2] == random.getstate()
    assert np.array_equal(before[1][0], np.random.get_state()[1]) and before[1][1] == np.random.get_state()[2]


def test_links_and_graphs_are_named_their_own_way(run):
    links = explorer.train("karate", task="link", epochs=2)
    assert links.explain((0, 1)).equals(links.explain(("1", "0")))
    graphs = explorer.explore(own.GraphClassifier(), own.molecules(), serve=False)
    assert len(graphs.explain(0, "attention")) == 5
    for which, args, words in [
        (links, [0], "two ids"),
        (graphs, [12], "from 0 to 11"),
        (run, ["nobody"], "has no node"),
        (run, [0, "lime"], "Choose from"),
        (links, [(0, 1), "attention"], "no attention"),
    ]:
        with pytest.raises(Refusal, match=words):
            which.explain(*args)


def test_houses_are_planted():
    graph = houses()
    assert np.bincount(graph.node_labels.values).tolist() == [300, 80, 160, 160]
    assert graph.planted_edges.sum() == 80 * 6
    assert np.array_equal(graph.planted_edges, (graph.node_labels.values[graph.edges] > 0).all(axis=0))


@pytest.mark.slow
def test_integrated_gradients_find_the_houses_on_most_seeds():
    def found(seed):
        run = explorer.train("houses", seed=seed)
        view = ModelView(run, run.best, 0)
        each = [recovery(Explanation(view, node), [INTEGRATED_GRADIENTS]) for node in motif_nodes(view.task).tolist()]
        assert len(each) > 50
        return mean_recovery(each).trained["integrated-gradients"]

    scores = [found(seed) for seed in range(5)]
    assert np.median(scores) >= 0.9 and min(scores) >= 0.75, scores
