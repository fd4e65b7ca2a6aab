import numpy as np
import pytest
import torch

from explorer import Experiment, load_graph, train
from explorer.errors import Refusal
from explorer.graphs.experiments.defaults import experiment_for
from explorer.training.run import Run, schedule
from explorer.training.trainer import Record, Trainer

CPU = torch.device("cpu")
NOISY = {"layer": "gat", "dropout": 0.3, "attention_dropout": 0.3, "drop_edge": 0.2, "norm": "batch", "epochs": 12}


def assert_same(a, b):
    assert (a.metrics, a.best, sorted(a.snapshots)) == (b.metrics, b.best, sorted(b.snapshots))
    for epoch in a.snapshots:
        np.testing.assert_array_equal(a.snapshots[epoch], b.snapshots[epoch])


def test_a_run_is_the_same_unbroken_paused_beside_another_or_moved():
    graph = load_graph("communities")
    whole = train(graph, device="cpu", **NOISY)
    run = Run(graph, whole.experiment)
    first, other = Trainer(graph, run.experiment, CPU), Trainer(graph, experiment_for(graph, NOISY | {"seed": 1}), CPU)
    for until in (0, 3, 5):
        run.add(first.advance(until, checkpoint=True))
        other.advance(until)
        torch.rand(3)
    run.add(first.advance(8))  # lost with its worker, so the next one repeats epochs 6 to 8
    second = Trainer(graph, run.experiment, CPU)
    second.restore(run.checkpoint)
    for until in (7, 12):
        run.add(second.advance(until))
    assert run.finished
    assert_same(run, whole)
    assert train(graph, seed=1, **NOISY).metrics != whole.metrics


def test_training_leaves_the_callers_random_state_alone():
    before = torch.get_rng_state()
    train("karate", dropout=0.5, epochs=2)
    assert torch.equal(torch.get_rng_state(), before)


def test_the_best_epoch_is_chosen_by_validation_and_patience_ends_the_run():
    run = train("communities", patience=5, lr=0.1, epochs=300)
    val, loss = run.curve("val"), run.curve("val_loss")
    assert run.best == max(range(1, run.epoch + 1), key=lambda e: (val[e], -loss[e]))
    assert run.epoch == max(val[1:].argmax(), loss[1:].argmin()) + 1 + 5
    assert run.scores()["test"] == pytest.approx(run.metrics[run.best]["test"], abs=1e-6)


def test_without_validation_the_last_epoch_counts():
    summary = train("karate", epochs=7).summary()
    assert (summary["best_epoch"], summary["epochs"], summary["val"]) == (7, 7, None)


def test_a_lower_error_is_better():
    record = Record()
    for epoch, error in enumerate([0.1, 3.0, 1.0, 2.0]):
        record = record.after(epoch, {"val": error, "val_loss": error**2}, "rmse")
    assert record.epoch == 2


def test_a_loss_that_is_no_number_keeps_the_epochs_before_it():
    run = train("karate", lr=10, depth=32, activation="none", epochs=50)
    assert f"at epoch {run.epoch + 1}" in run.failure
    assert np.isfinite(run.curve("train_loss")).all()
    assert run.snap(50) == run.epoch


def test_running_out_of_memory_is_a_message(monkeypatch):
    monkeypatch.setattr(Trainer, "advance", lambda *_, **__: torch.empty(2**55))
    with pytest.raises(Refusal, match="ran out of memory"):
        train("karate")


@pytest.mark.parametrize("epochs", [1, 60, 200, 10_000])
@pytest.mark.parametrize("size", [1_000, 400_000, 10**7])
def test_the_schedule_keeps_to_its_budget_and_is_densest_early(epochs, size):
    kept = schedule(epochs, size)
    gaps = np.diff(kept)
    assert (kept[0], kept[-1]) == (0, epochs) and gaps.min() >= 1 and gaps[0] <= gaps[-1]
    assert (len(kept) + 2) * size <= 48 * 2**20


def test_a_tight_budget_still_keeps_the_best_and_the_last(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_SNAPSHOT_MB", "0")
    run = train("communities", epochs=40, lr=0.1)
    assert 0 < run.best < 40
    assert sorted(run.snapshots) == run.stops == [0, run.best, 40]
    assert [run.snap(epoch) for epoch in (run.best - 1, run.best, 39, 99)] == [0, run.best, run.best, 40]


def test_later_settings_win_and_only_those_that_were_set():
    run = train("karate", Experiment(layer="sage", epochs=3), preset="gcn-paper", epochs=1)
    assert (run.experiment.layer, run.experiment.epochs, run.experiment.dropout) == ("sage", 1, 0.5)
    assert experiment_for(load_graph("informants"), {}).depth == 1


@pytest.mark.slow
@pytest.mark.parametrize("layer", ["gcn", "gat"])
def test_two_labels_place_most_of_the_karate_club_and_need_the_edges(layer):
    scores = [train("karate", layer=layer, depth=3, seed=seed, epochs=25).scores()["test"] for seed in range(4)]
    assert min(scores) >= 0.85
    assert train("karate", layer="mlp", epochs=25).scores()["test"] < 0.75


@pytest.mark.parametrize(
    ("preset", "seeds", "epochs", "least"), [("gcn-paper", 3, 200, 0.80), ("gat-paper", 1, 200, 0.80)]
)
@pytest.mark.slow
def test_the_papers_presets_reach_their_scores_on_cora(real, preset, seeds, epochs, least):
    real("pyg/Cora")
    runs = [train("cora", preset=preset, seed=seed, epochs=epochs) for seed in range(seeds)]
    assert np.mean([run.scores()["test"] for run in runs]) >= least
