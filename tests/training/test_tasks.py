from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn import metrics

import explorer
from benchmarks.tasks import random_graph, score
from explorer.analysis.predictions import predictions, tables
from explorer.analysis.view import view_of
from explorer.errors import Refusal
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Labels, Role
from explorer.training.tasks.scoring import ClassScorer, ranking
from explorer.training.trainer import Trainer
from tests.training.every_task import CAMPS, EVERY_TASK, PLAIN, RINGS, WEIGHTED

CPU = torch.device("cpu")


@pytest.mark.parametrize(("graph", "settings"), EVERY_TASK)
def test_every_tensor_is_made_on_the_device(graph, settings):
    experiment = experiment_for(graph, settings)
    with torch.device("meta"):
        part = Trainer(graph, experiment, CPU).advance(1)
    assert part.failure is None and part.metrics[0] != part.metrics[1]


@pytest.mark.parametrize(("graph", "settings"), EVERY_TASK[:-1])
def test_views_tables_and_metrics_agree_with_scikit_learn(graph, settings):
    run = explorer.train(graph, epochs=4, **settings)
    view = view_of(run, 4)
    assert view.model.evaluate() == pytest.approx(view.metrics, abs=2e-3)  # rounding may break a tie
    assert len(view.node_outputs) == view.graph.num_nodes
    assert {h.shape[0] for h in view.all_embeddings()} == {graph.num_nodes}

    found = tables(view)
    assert found["nodes.csv"].node.tolist() == graph.ids.tolist()
    table = found[f"{run.experiment.level}s.csv"]
    for split in ("train", "val", "test"):
        rows = table[table.role == split]
        if run.metric == "auc":
            expected = {
                "": metrics.roc_auc_score(rows.label, rows.score),
                "_ap": metrics.average_precision_score(rows.label, rows.score),
            }
        elif run.metric == "rmse":
            expected = {"": metrics.root_mean_squared_error(rows.label, rows.prediction)}
        else:
            expected = {
                "": metrics.accuracy_score(rows.label, rows.prediction),
                "_f1": metrics.f1_score(rows.label, rows.prediction, average="macro"),
            }
        answers = predictions(view)
        expected["_loss"] = answers.losses[answers.roles == Role[split.upper()]].mean()
        assert {name: view.metrics[split + name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_ranking_counts_ties_as_scikit_learn_does():
    random = np.random.default_rng(0)
    for _ in range(10):
        positive, negative = random.integers(1, 6, 17), random.integers(0, 5, 9)
        y, s = np.arange(26) < 17, np.concatenate([positive, negative])
        expected = [metrics.roc_auc_score(y, s), metrics.average_precision_score(y, s)]
        assert ranking(torch.tensor(positive), torch.tensor(negative)).tolist() == pytest.approx(expected)


def test_macro_f1_by_hand():
    scorer = ClassScorer(Labels(np.array([0, 0, 0, 1]), tuple("abc")), np.ones(4, dtype=np.int8), CPU)
    scores = scorer(torch.eye(3)[[0, 0, 1, 1]])
    assert (scores["train"].item(), scores["train_f1"].item()) == pytest.approx((0.75, (4 / 5 + 2 / 3) / 2))


def test_a_targets_units_do_not_matter():
    scaled = replace(RINGS, node_labels=Labels(RINGS.node_labels.values * 1000 + 50_000))
    small, large = (explorer.train(graph, augment="cycles", epochs=10).scores()["test"] for graph in (RINGS, scaled))
    assert large == pytest.approx(1000 * small, rel=0.01)


def test_a_link_run_is_the_same_after_a_checkpoint():
    experiment = experiment_for(CAMPS, {"task": "link", "dropout": 0.3})
    second = Trainer(CAMPS, experiment, CPU)
    second.restore(Trainer(CAMPS, experiment, CPU).advance(2, checkpoint=True).checkpoint)
    assert second.advance(4).metrics[-1] == Trainer(CAMPS, experiment, CPU).advance(4).metrics[-1]


@pytest.mark.parametrize(
    "graph",
    [CAMPS, WEIGHTED, replace(CAMPS, edge_labels=replace(CAMPS.relations, name="copy"))],
)
def test_edge_labels_never_reach_the_model(graph):
    seen = Trainer(graph, experiment_for(graph, {"task": "edge", "layer": "rgcn"}), CPU).task.graph
    assert seen.relations is None and seen.weights is None


@pytest.mark.parametrize(
    ("graph", "settings", "words"),
    [
        (PLAIN, {"task": "edge"}, "needs edges with labels"),
        (PLAIN, {"target": "number"}, "camp holds 'North'"),
        (PLAIN, {"task": "link", "target": "number"}, "has no labels"),
        (PLAIN, {"split": "inductive", "features": "one-hot"}, "unseen nodes"),
        (PLAIN, {"folds": 3, "fold": 4}, "no fold 4"),
        (RINGS, {"task": "graph", "split": "transductive"}, "needs split=inductive"),
        (WEIGHTED, {"task": "edge", "target": "class", "edge_head": "dot"}, "7 classes"),
    ],
)
def test_what_does_not_fit_is_refused(graph, settings, words):
    with pytest.raises(Refusal, match=words):
        experiment_for(graph, settings)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["node", "graph"])
def test_triangles_can_be_counted_only_with_cycle_features(task):
    graph = triangles(80)
    errors = [
        explorer.train(graph, task=task, epochs=40, augment=augment).scores()["test"] for augment in ("", "cycles")
    ]
    answers = predictions(view_of(explorer.train(graph, task=task, epochs=1), 0))
    spread = answers.truth.values[answers.roles == Role.TEST].std()
    assert errors[0] >= 0.999 * spread and errors[1] < spread / 2


@pytest.mark.slow
def test_friends_are_told_from_foes_but_not_by_a_linear_head():
    assert score("friends-and-foes", 2, task="edge", epochs=60) > 0.8
    assert score("friends-and-foes", 1, task="edge", epochs=30, edge_head="concat") < 0.65


@pytest.mark.parametrize("augment", ["", "degree,cycles"])
def test_a_random_graph_has_no_links_to_predict(augment):
    assert 0.42 < score(random_graph(), task="link", epochs=12, augment=augment) < 0.58


@pytest.mark.slow
def test_links_of_cora(real):
    real("pyg/Cora")
    assert score("cora", 1, task="link") >= 0.88


@pytest.mark.slow
def test_typed_links_of_umls(real):
    assert score(real("kg/umls/train.txt"), 1, task="link", layer="rgcn", epochs=40) >= 0.8


@pytest.mark.slow
def test_gin_on_mutag(real):
    real("pyg/MUTAG")
    assert score("mutag", layer="gin", epochs=15) >= 0.75
