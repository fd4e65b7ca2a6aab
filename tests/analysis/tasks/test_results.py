from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import explorer
from explorer.analysis.predictions import predictions
from explorer.analysis.scene import scene_of
from explorer.analysis.tasks import pair_scores, phases, results
from explorer.analysis.view import view_of
from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.graph import Role

CAMPS = friends_and_foes(40)
PLAIN = replace(CAMPS, relations=None)


def trained(graph, **settings):
    return view_of(explorer.train(graph, epochs=5, **settings), 5)


def test_confusion_and_roc_agree_with_scikit_learn():
    answers = predictions(trained("communities"))
    test = answers[answers.roles == Role.TEST]
    expected = metrics.confusion_matrix(test.truth.values, test.predicted.values)
    np.testing.assert_array_equal(results.confusion(answers, Role.TEST), expected)
    areas = metrics.roc_auc_score(test.truth.values, test.probabilities, multi_class="ovr", average=None)
    assert [curve.area for curve in results.roc_curves(answers, Role.TEST)] == pytest.approx(areas)


def test_the_ranks_of_held_out_edges_average_to_the_auc():
    view = trained(PLAIN, task="link")
    answers, links = predictions(view), np.flatnonzero(view.task.split.roles == Role.TEST)
    assert results.beaten(answers, links).mean() == pytest.approx(view.metrics["test"])
    assert results.roc_curves(answers, Role.TEST)[0].area == pytest.approx(view.metrics["test"])


@pytest.mark.parametrize("graph", [PLAIN, replace(CAMPS, directed=True)])
def test_missing_links_are_the_best_scored_pairs_that_are_not_edges(graph, monkeypatch):
    monkeypatch.setattr(pair_scores, "AT_ONCE", 300)
    view = trained(graph, task="link")
    table = np.array([pair_scores.scores_from(view, u) for u in range(40)])  # [u, v, relation]
    kinds = graph.relations.values if graph.relations else 0
    np.testing.assert_allclose(table[(*graph.edges, kinds)], view.outputs[: graph.num_edges, 1], atol=1e-5)

    table[(*graph.edges, kinds)] = -np.inf
    table[np.diag_indices(40) if graph.directed else np.tril_indices(40)] = -np.inf
    found = pair_scores.missing_links(view, 10)
    np.testing.assert_allclose(found.logits, np.sort(table, axis=None)[::-1][:10], atol=1e-5)
    np.testing.assert_allclose(found.logits, table[(*found.pairs, found.kinds)], atol=1e-5)


def test_the_training_panel_is_what_the_model_is_given():
    task = trained(PLAIN, task="link", split="inductive", supervision_share=0.3).task
    phase = phases.phase(task, Role.TRAIN, scene_of(PLAIN), 0)
    given = np.flatnonzero(phase.seen)[task.taught.wiring.edge_index.numpy()]
    assert set(map(frozenset, given.T.tolist())) == set(map(frozenset, phase.messages.T.tolist()))
    assert phases.in_view(task, Role.TRAIN) == (task.taught.wiring.num_nodes, phase.messages.shape[1])
    assert (phase.seen[phase.removed].sum(axis=0) == 1).all() and phase.seen[phase.asked].all()
    assert sum(phases.edge_fates(task).values()) == PLAIN.num_edges
