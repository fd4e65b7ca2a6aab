import numpy as np
import pytest
from scipy import stats

from explorer import load_graph
from explorer.analysis.compare import scores
from explorer.analysis.compare.entries import Entry, differences, from_text, grid, names, values_in
from explorer.analysis.compare.scores import AGREE, FIRST, NEITHER, SECOND, Tally, gap, ranking, verdicts
from explorer.analysis.predictions import Predictions
from explorer.errors import Refusal
from explorer.graphs.graph import Labels
from explorer.training.run import Run

KARATE = Entry(load_graph("karate"), {})


def tally(*curves, metric="accuracy", best=0):
    """Each curve is a list of (validation, test) scores."""
    rows = ([{"train": 1, "val": val, "test": test} for val, test in curve] for curve in curves)
    return Tally([Run(KARATE.graph, KARATE.experiment, metrics=each, metric=metric, best=best) for each in rows])


def test_the_noise_is_welchs_interval():
    rng = np.random.default_rng(0)
    for _ in range(30):
        a, b = rng.normal(0, 1, rng.integers(2, 10)), rng.normal(1.5, 2, rng.integers(2, 10))
        test, found = stats.ttest_ind(a, b, equal_var=False), gap(a, b)
        assert (found.size - found.noise, found.size + found.noise) == pytest.approx(test.confidence_interval())
        assert found.real == (test.pvalue < 0.05)


def test_one_seed_and_one_item_are_never_a_real_gap():
    assert not gap(np.array([0.9]), np.array([0.1, 0.1])).real
    assert not gap(np.float32([29 / 31] * 3), np.float32([28 / 31] * 3), 1 / 31).real
    assert gap(np.full(3, 29 / 31), np.full(3, 27 / 31), 1 / 31).real


def test_validation_chooses_the_epoch_and_the_leader():
    a, b = tally([(0.5, 0.99), (0.8, 0.6)], best=1), tally([(0.7, 0.9)])
    assert a.scores("test").tolist() == [0.6]
    assert ranking([b, Tally([]), a]) == ([2, 0], "val")
    assert ranking([tally([(2, 2)], metric="rmse"), tally([(1, 1)], metric="rmse")])[0] == [1, 0]


def test_a_band_holds_a_run_that_stopped_early():
    mean, deviation = tally([(0, 0.2), (0, 0.4)], [(0, 0.2), (0, 0.6), (0, 0.8)]).curve("test")
    assert mean == pytest.approx([0.2, 0.5, 0.6])
    assert deviation == pytest.approx(np.array([0, 0.1, 0.2]) * 2**0.5, abs=1e-6)


def test_who_is_right():
    def says(values, truth):
        return Predictions(Labels(np.array(values), truth.classes), np.zeros(0), truth, np.zeros(0))

    truth = Labels(np.array([0, 0, 0, 0, -1]), ("a", "b", "c"))
    found = verdicts(says([1, 0, 1, 1, 0], truth), says([1, 1, 0, 2, 1], truth))
    assert found.tolist() == [AGREE, FIRST, SECOND, NEITHER, NEITHER]
    truth = Labels(np.array([0.0, 4, 0, 4]))
    assert verdicts(says([0, 4, 2, 4], truth), says([0.4, 3, 1, 4], truth)).tolist() == [AGREE, FIRST, SECOND, AGREE]


def test_names_are_short_and_differences_are_whole():
    entries = [KARATE, KARATE.but(layer="gat"), KARATE.but(skip="residual")]
    assert names(entries) == ["GCN, no skips", "GAT, no skips", "GCN, Residual"]
    assert differences(entries[:2])[1] == {"layer": "gat", "hidden": 8, "activation": "elu"}


def test_a_grid_has_each_combination_once_and_shares_baselines():
    entries = grid(KARATE, {"layer": values_in("layer", "GAT; gatv2,"), "heads": values_in("heads", "1 2, 02")})
    assert names(entries) == ["GAT, heads 1", "GAT, heads 2", "GATv2, heads 1", "GATv2, heads 2"]
    assert len(scores.plan(entries, 3)) == (4 + 1) * 3


@pytest.mark.parametrize(
    ("text", "cause"), [("2, deep", "'deep'"), (" ,", "Give some"), (str([*range(1, 14)])[1:-1], "up to 12")]
)
def test_a_bad_sweep_is_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        grid(KARATE, {"depth": values_in("depth", text)})


def test_an_entry_travels_as_text():
    entry = Entry(KARATE.graph, {"augment": ("degree", "cycles"), "lr": 0.003, "inverse": False}, "gat-paper")
    assert from_text(KARATE.graph, entry.text).experiment == entry.experiment
