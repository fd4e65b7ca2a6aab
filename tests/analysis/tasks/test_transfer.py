import pickle
from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.analysis.predictions import predictions
from explorer.analysis.tasks.transfer import applied_view
from explorer.analysis.view import ModelView, view_of
from explorer.errors import Refusal
from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.graph import Labels, Role

CAMPS, OTHER = friends_and_foes(), friends_and_foes(90, seed=1)


@pytest.fixture(scope="module")
def run():
    return explorer.train(CAMPS, layer="rgcn", epochs=25)


def test_weights_carry_to_a_new_draw_of_another_size(run):
    view = applied_view(run, OTHER, 25)
    assert predictions(view).count(Role.TEST) == 90 and "train" not in view.metrics
    assert view.metrics["test"] > 0.9 > applied_view(run, OTHER, 0).metrics["test"]
    assert ModelView(pickle.loads(pickle.dumps(view.run.at(25))), 25, 0).metrics == view.metrics


def test_features_classes_and_relations_are_matched_by_name(run):
    def reverse(labels):
        return replace(labels, values=1 - labels.values, classes=labels.classes[::-1])

    shuffled = replace(
        CAMPS,
        x=CAMPS.x[:, ::-1],
        feature_names=CAMPS.feature_names[::-1],
        node_labels=reverse(CAMPS.node_labels),
        relations=reverse(CAMPS.relations),
    )
    view = applied_view(run, shuffled, 25)
    np.testing.assert_allclose(view.outputs, view_of(run, 25).outputs, atol=1e-5)
    assert view.metrics["test"] > 0.9


def test_a_graph_without_labels_gets_predictions_and_no_score(run):
    view = applied_view(run, replace(OTHER, node_labels=None), 25)
    assert view.metrics == {} and len(predictions(view).predicted.values) == 90


@pytest.mark.parametrize("task", ["edge", "link"])
def test_pairs_carry_over(task):
    view = applied_view(explorer.train(CAMPS, task=task, layer="rgcn", epochs=2), OTHER, 2)
    assert 0 < view.metrics["test"] < 1 and (view.graph.relations is None) == (task == "edge")
    assert view.graph.num_edges == round(OTHER.num_edges * (0.8 if task == "link" else 1))


def test_a_number_keeps_the_units_it_was_trained_in():
    run = explorer.train(triangles(20), task="graph", augment="cycles", epochs=5)
    one = replace(run.graph.member(3), graph_of=None, graph_labels=None)
    assert applied_view(run, one, 5).outputs[0] == pytest.approx(view_of(run, 5).outputs[3], abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"x": OTHER.x[:, :3], "feature_names": ()}, "read 4 features"),
        ({"feature_names": tuple("abcd")}, "'hint 1'"),
        ({"directed": True}, "is directed"),
        ({"relations": None}, "each edge's type"),
        ({"relations": Labels(OTHER.relations.values, ("friend", "cousin"))}, "'cousin'"),
    ],
)
def test_a_graph_that_does_not_fit_is_refused(run, changes, words):
    with pytest.raises(Refusal, match=words):
        applied_view(run, replace(OTHER, **changes), 25)


def test_edge_features_are_matched_by_name_and_a_missing_one_is_refused():
    columns = np.float32(np.random.default_rng(0).normal(size=(CAMPS.num_edges, 2)))
    graph = replace(CAMPS, edge_features=columns, edge_feature_names=("cost", "age"))
    run = explorer.train(graph, layer="gat", epochs=2)
    swapped = replace(graph, edge_features=columns[:, ::-1], edge_feature_names=("age", "cost"))
    np.testing.assert_allclose(applied_view(run, swapped, 2).outputs, view_of(run, 2).outputs, atol=1e-6)
    with pytest.raises(Refusal, match="edge feature 'cost'"):
        applied_view(run, CAMPS, 2)
