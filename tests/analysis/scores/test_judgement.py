"""Is the score real? The interval, the baselines and the warnings, in Python and on the command line."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse, stats

import explorer
from explorer.analysis.predictions import Predictions
from explorer.analysis.scores.interval import interval
from explorer.analysis.scores.judgement import judge, score_with_edges_cut
from explorer.analysis.scores.leaks import restating_feature
from explorer.analysis.scores.summary import summary_of
from explorer.analysis.view import view_of
from explorer.cli import main
from explorer.experiment import options
from explorer.graphs.catalog.gallery import GALLERY
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.related import repeats_of, without_edges
from explorer.graphs.graph import Labels, Role
from explorer.inspection.own.run import OwnRun
from explorer.training.tasks import TASKS
from explorer.training.tasks.scoring import scorer_for
from tests.inspection import own_models
from tests.training.every_task import EVERY_TASK
from tests.training.test_metrics import lopsided

CPU = torch.device("cpu")


def noisy_answers(random, count, classes):
    """A fair model on lopsided classes, or on a number."""
    roles = np.full(count, Role.TEST, dtype=np.int8)
    if not classes:
        truth = np.float32(random.normal(size=count))
        said = truth + np.float32(random.normal(size=count))
        return Predictions(Labels(said), said[:, None], Labels(truth), roles)
    y = random.choice(3, count, p=[0.6, 0.25, 0.15])
    scores = np.float32(random.normal(size=(count, 3)) + 1.5 * np.eye(3)[y])
    return Predictions(Labels(scores.argmax(1), classes), scores, Labels(y, classes), roles)


@pytest.mark.parametrize("metric", [*options("metric"), "rmse"])
def test_the_interval_holds_the_true_score_about_nineteen_times_in_twenty(metric):
    random, classes = np.random.default_rng(0), () if metric == "rmse" else tuple("abc")
    experiment = explorer.Experiment(**({"metric": metric} if classes else {"target": "number"}))

    def score(answers):
        return scorer_for(answers.truth, answers.roles, CPU, experiment)(torch.tensor(answers.scores))["test"].item()

    true = score(noisy_answers(random, 100_000, classes))
    samples = (noisy_answers(random, 150, classes) for _ in range(250))
    held = [low <= true <= high for low, high in (interval(metric, score(each), each) for each in samples)]
    assert 0.9 <= np.mean(held) <= 0.99


@pytest.mark.parametrize("right", [0, 7, 20])
def test_the_interval_of_accuracy_is_wilsons(right):
    said = Labels(np.int64(np.arange(20) < right), ("a", "b"))
    answers = Predictions(said, np.eye(2)[said.values], replace(said, values=np.ones(20, dtype=int)), np.zeros(20))
    wanted = stats.binomtest(right, 20).proportion_ci(method="wilson")
    assert interval("accuracy", right / 20, answers) == pytest.approx(wanted, abs=1e-6)


def test_a_model_that_calls_everything_common_is_called_out():
    summary = summary_of(explorer.train(lopsided(signal=0), epochs=30))
    assert (summary["test"], summary["majority"], summary["test_size"]) == (0.875, 0.875, 40)
    assert "predicts one class, “common”" in summary["warnings"][0]
    assert "no better than the commonest class" in summary["warnings"][1]


@pytest.mark.parametrize(("metric", "wanted"), [("balanced-accuracy", 0.5), ("auc", 0.5), ("macro-f1", 7 / 15)])
def test_the_commonest_class_is_scored_by_the_same_metric(metric, wanted):
    run = explorer.train(lopsided(), metric=metric, epochs=1)
    assert judge(view_of(run, 1)).majority.score == pytest.approx(wanted)


def test_a_good_model_gets_no_warning_and_its_baseline_is_the_run_without_messages():
    run = explorer.train("karate", epochs=30)
    seconds = run.seconds
    summary = run.summary()
    assert summary["warnings"] == [] and summary["tests"] == [summary["test"]] and run.seconds == seconds
    assert summary["interval"][0] < summary["test"] <= summary["interval"][1]
    assert summary["without_edges"] == explorer.train("karate", layer="mlp", epochs=30).scores()["test"]


def test_edges_that_only_add_noise_are_called_out():
    run = explorer.train(lopsided(signal=2.5), metric="auc", epochs=30)
    assert any("no better than the model without edges" in warning for warning in run.summary()["warnings"])


@pytest.mark.parametrize("layer", options("layer"))
def test_every_layer_has_the_model_without_edges_that_the_sidebar_gives(layer):
    graph = explorer.load_graph("friends-and-foes")
    chosen = {"depth": 3, "hidden": 12, "seed": 4, "metric": "auc"}
    experiment = experiment_for(graph, chosen | {"layer": layer})
    wanted = experiment_for(graph, chosen | {"layer": "mlp"}) if experiment.layer_spec.passes_messages else None
    assert without_edges(graph, experiment) == wanted


@pytest.mark.parametrize(("graph", "settings"), EVERY_TASK)
def test_every_task_has_a_summary(graph, settings):
    summary = json.loads(json.dumps(summary_of(explorer.train(graph, epochs=1, **settings))))
    missing = [summary[key] is None for key in ("test", "test_size", "interval", "majority", "without_edges")]
    assert missing == [settings.get("task") == "cluster"] * 5


def test_an_own_model_is_held_against_its_own_weights_with_the_edges_cut():
    torch.manual_seed(0)
    model, data = own_models.TwoLayers().eval(), own_models.karate()
    run = OwnRun.of(model, data)
    right = model(data.x, data.edge_index[:, :0]).argmax(1) == data.y
    view = view_of(run, 0)
    found = judge(view, score_with_edges_cut(view))
    assert found.without_edges.score == pytest.approx(right[data.test_mask].float().mean().item())
    assert "edges cut" in found.without_edges.label and summary_of(run)["test_size"] == 30


SPLITS = np.random.default_rng(1).integers(1, 4, size=(200, 3)).astype(np.int8)
GIVEN = replace(lopsided(), node_roles=SPLITS[:, 0], node_splits=SPLITS)


@pytest.mark.parametrize(
    ("graph", "settings", "each"),
    [
        (GIVEN, {}, [{"given_split": 1}, {"given_split": 2}, {"given_split": 3}, {"given_split": 1, "seed": 1}]),
        (GIVEN, {"folds": 3}, [{"fold": 1}, {"fold": 2}, {"fold": 3}]),
        (lopsided(), {}, [{"seed": 0}, {"seed": 1}]),
    ],
)
def test_repeats_go_over_given_splits_else_folds_else_seeds(graph, settings, each):
    settings = settings | {"metric": "auc", "epochs": 3}
    summary = explorer.train(graph, repeats=len(each), **settings).summary(without_edges=False)
    alone = [explorer.train(graph, **settings, **one).scores()["test"] for one in each]
    assert summary["tests"] == alone and len(set(alone)) > 1
    assert (summary["test"], summary["spread"]) == pytest.approx((np.mean(alone), np.std(alone, ddof=1)), abs=1e-5)


def test_clustering_is_not_repeated():
    karate = explorer.load_graph("karate")
    assert repeats_of(karate, experiment_for(karate, {"task": "cluster", "repeats": 3})) == []


def test_the_command_line_reports_it_and_a_saved_run_keeps_it(capsys, tmp_path, monkeypatch):
    main(["train", "karate", "epochs=2", "repeats=2", "metric=macro-f1", "--out", str(tmp_path), "--json"])
    said = json.loads(capsys.readouterr().out)
    assert (said["metric"], said["test_size"], len(said["tests"])) == ("macro-f1", 32, 2)
    assert said["majority"] == pytest.approx(1 / 3, abs=1e-5) and said.pop("notes") == said["warnings"]
    monkeypatch.setattr("explorer.analysis.scores.summary.train_here", None)
    assert explorer.open_run(tmp_path / "run.zip").summary() == said


def leak_in(graph, **settings):
    experiment = experiment_for(graph, settings)
    return restating_feature(TASKS[experiment.task](graph, experiment, CPU))


RANDOM = np.random.default_rng(2)
Y = RANDOM.integers(3, size=200)
AGE = np.float32(RANDOM.uniform(0, 90, 200))
THREE = Labels(Y, tuple("abc"))


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("labels", "columns", "names"),
    [
        (THREE, np.array([5, -1, 2])[Y], ["code"]),
        (THREE, np.where(np.arange(200) < 2, 0, Y), ["code"]),
        (THREE, np.eye(3)[Y], []),
        (THREE, np.eye(6)[2 * Y + np.arange(200) % 2], [f"title={k}" for k in range(6)]),
        (Labels(np.int64(AGE > 70), ("young", "old")), AGE, ["age"]),
        (Labels(AGE), np.log(AGE), ["log age"]),
    ],
)
def test_a_feature_that_restates_the_label_is_found_and_named(labels, columns, names, kind):
    plain = replace(lopsided(), node_labels=labels)
    x = np.float32(np.column_stack([plain.x, columns]))
    found = leak_in(replace(plain, x=kind(x), feature_names=("u", "v", *names) if names else ()))
    assert sorted(found.columns) == list(range(2, x.shape[1])) and leak_in(plain) is None
    assert not names or f"“{names[0].partition('=')[0]}”" in found.sentence


@pytest.mark.parametrize("name", [name for name, entry in GALLERY.items() if not entry.download])
def test_no_gallery_graph_has_such_a_feature(name):
    assert leak_in(explorer.load_graph(name)) is None
