"""The experiments that the Attention page leads to have heads that differ, whatever the seed."""

import numpy as np
import pytest

from explorer import train
from explorer.analysis.attention.showcase import PLANTED, REAL
from explorer.analysis.attention.verdicts import is_even, summaries
from explorer.analysis.attention.weights import UNEDITED
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer

pytestmark = pytest.mark.slow


def first_layer(showcase, seed):
    run = train(showcase.graph, seed=seed, **showcase.settings)
    view = view_of(run, run.epoch)
    summary = summaries(view, UNEDITED, (1,))[1]
    overlap = summary.attention.overlap[np.triu_indices(summary.attention.heads, 1)].mean()
    return view, {str(each) for each in summary.preferences if each}, overlap


@pytest.mark.parametrize("seed", range(5))
def test_heads_follow_different_witnesses(seed):
    view, preferences, overlap = first_layer(PLANTED, seed)
    followed = preferences & {f"prefers senders with “{role}”" for role in ("who", "where", "when")}
    assert len(preferences) >= 3 and len(followed) >= 2
    assert overlap < 0.4 and view.metrics["test"] >= 0.95


@pytest.mark.parametrize("seed", range(5))
def test_heads_differ_on_real_data(real, seed):
    real("pyg/texas")
    _, preferences, overlap = first_layer(REAL, seed)
    assert len(preferences) >= 3 and overlap < 0.8


def test_on_minesweeper_no_headline_says_nearly_even(real):
    real("pyg/minesweeper")
    run = train("minesweeper", depth=2, hidden=8, epochs=60)
    view = view_of(run, run.epoch)
    summary = summaries(view, UNEDITED, (1,))[1]
    assert summary.attention.entropy.mean() > 0.95 and not is_even(view, 1)
    assert max(each.times for each in summary.preferences if each) > 2
    for head in "1234":
        viewer = Viewer.of(run, "attention", "matrix", epoch=run.epoch, controls={"attention-head": head})
        headline = viewer.draw().headline
        assert "nearly even" not in headline and "mines around" in headline
