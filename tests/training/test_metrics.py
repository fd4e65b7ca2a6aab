"""The settings that say how a run is scored: metric, class_weights and the graph's given splits."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics
from sklearn.utils.class_weight import compute_class_weight

from explorer import train
from explorer.analysis.predictions import predictions
from explorer.analysis.view import view_of
from explorer.errors import Refusal
from explorer.experiment import options
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, Labels, Role, numbered
from explorer.graphs.splits.roles import split_of
from explorer.training.tasks.scoring import SPLITS, ClassScorer, balanced_weights

pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label")


def by_sklearn(metric, y, scores):
    chances = softmax(scores.astype(np.float64), axis=1)
    if metric == "auc":
        return np.mean([metrics.roc_auc_score(y == k, chances[:, k]) for k in np.unique(y)])
    if metric == "macro-f1":
        return metrics.f1_score(y, scores.argmax(1), average="macro")
    score = metrics.accuracy_score if metric == "accuracy" else metrics.balanced_accuracy_score
    return score(y, scores.argmax(1))


def lopsided(nodes=200, signal=0.7):
    """One node in eight is rare, and one feature hints at it."""
    random = np.random.default_rng(0)
    y = (np.arange(nodes) % 8 == 0).astype(np.int64)
    x = np.float32(random.normal(size=(nodes, 2)) + signal * y[:, None] * [1, 0])
    edges = random.integers(nodes, size=(2, 2 * nodes))
    return Graph("lopsided", numbered(nodes), edges, x, node_labels=Labels(y, ("common", "rare")))


@pytest.mark.parametrize("metric", options("metric"))
@settings(max_examples=15, deadline=None)
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 5))
def test_metrics_equal_scikit_learns(metric, seed, classes):
    random = np.random.default_rng(seed)
    y, roles = random.integers(classes, size=40), random.integers(4, size=40).astype(np.int8)
    scores = np.float32(random.normal(size=(12, classes)))[random.integers(12, size=40)]  # with ties
    assume(all(len(set(y[roles == role])) > 1 for role in SPLITS.values()))
    scorer = ClassScorer(Labels(y, tuple("abcde"[:classes])), roles, torch.device("cpu"), metric)
    found = scorer(torch.from_numpy(scores))
    for name, role in SPLITS.items():
        assert found[name].item() == pytest.approx(
            by_sklearn(metric, y[roles == role], scores[roles == role]), abs=1e-6
        )


@pytest.mark.parametrize("metric", options("metric"))
def test_the_metric_is_reported_and_chooses_the_best_epoch(metric):
    run = train(lopsided(), metric=metric, class_weights="balanced", epochs=15)
    tested = predictions(view_of(run, run.best))
    tested = tested[tested.roles == Role.TEST]
    assert run.metric == metric and run.metrics[run.best]["val"] == max(row["val"] for row in run.metrics[1:])
    assert run.metrics[run.best]["test"] == pytest.approx(
        by_sklearn(metric, tested.truth.values, tested.scores), abs=1e-6
    )


def test_auc_is_refused_where_a_part_has_one_class():
    graph = lopsided()
    roles = np.where(np.isin(np.arange(200), [1, 2, 3]), Role.TEST, Role.TRAIN).astype(np.int8)
    with pytest.raises(Refusal, match="the test set has only one"):
        train(replace(graph, node_roles=roles), metric="auc")


def test_balanced_weights_are_scikit_learns_and_make_the_rare_class_count():
    graph = lopsided()
    y, roles = graph.node_labels.values, np.int8(1 + np.arange(200) % 3)
    wanted = compute_class_weight("balanced", classes=np.arange(2), y=y[roles == Role.TRAIN])
    assert balanced_weights(graph.node_labels, roles) == pytest.approx(wanted)

    def called_rare(weights):
        run = train(graph, layer="mlp", class_weights=weights, epochs=40)
        return predictions(view_of(run, run.epoch)).predicted.values.mean()

    assert called_rare("none") < 0.125 < called_rare("balanced")


def test_a_given_split_is_picked_by_its_number():
    splits = np.random.default_rng(1).integers(1, 4, size=(200, 3)).astype(np.int8)
    graph = replace(lopsided(), node_roles=splits[:, 0], node_splits=splits)
    for number in (1, 2, 3):
        roles = split_of(graph, experiment_for(graph, {"given_split": number})).roles
        assert np.array_equal(roles, splits[:, number - 1])
    with pytest.raises(Refusal, match="has 3 splits"):
        experiment_for(graph, {"given_split": 4})


def test_a_collection_keeps_its_own_split():
    roles = np.int8(1 + np.arange(20) % 3)
    graph = replace(
        lopsided(),
        edges=np.arange(200).reshape(-1, 2).T,
        graph_of=np.arange(200) // 10,
        graph_labels=Labels(np.arange(20) % 2, ("a", "b")),
        graph_roles=roles,
    )
    assert np.array_equal(split_of(graph, experiment_for(graph, {})).roles, roles)
    assert not np.array_equal(split_of(graph, experiment_for(graph, {"own_split": False})).roles, roles)


def test_what_a_graph_sets_for_attention_holds_for_attention_alone():
    graph = replace(lopsided(), defaults={"layer": "gat", "self_loops": False, "dropout": 0.3})
    other, plain = (experiment_for(graph, {"layer": layer}) for layer in ("gatv2", "gcn-mean"))
    assert (other.self_loops, plain.self_loops, plain.dropout) == (False, True, 0.3)


def test_edge_features_that_restate_the_edge_labels_never_reach_the_model():
    graph = lopsided()
    y = np.arange(graph.num_edges) % 2
    columns = np.float32(np.column_stack([y, np.random.default_rng(0).normal(size=len(y))]))
    graph = replace(graph, edge_labels=Labels(y, ("a", "b")), edge_features=columns, edge_feature_names=("y", "noise"))
    assert view_of(train(graph, task="edge", epochs=1), 0).graph.edge_feature_names == ("noise",)
