"""The weights of models that users wrote, and changes to their heads."""

import copy

import numpy as np
import pytest
import torch

from explorer.analysis.attention.ablation import ablate
from explorer.analysis.attention.weights import Changes, by_layer, heads_of, tables
from explorer.analysis.view import view_of
from explorer.inspection import files
from tests.analysis.attention.own_runs import own_run
from tests.inspection.own_models import karate


def test_the_table_holds_the_weights_that_pyg_returns_and_a_recording_keeps_it():
    run = own_run("gat")
    table = tables(view_of(run, 1))["attention.csv"]
    data = karate()
    edges, alpha = run.model.conv1(data.x, data.edge_index, return_attention_weights=True)[1]
    third = table.query("layer == 1 and head == 3")
    np.testing.assert_array_equal(third[["source", "target"]].to_numpy(int).T, edges)
    np.testing.assert_allclose(third["weight"], alpha[:, 2].detach(), atol=1e-6)
    assert table.groupby("layer")["head"].max().tolist() == [4, 2]
    assert tables(view_of(files.read(files.to_bytes(run))[0], 1))["attention.csv"].equals(table)


def test_only_the_layers_that_attend_are_in_the_table():
    assert set(tables(view_of(own_run("mixed"), 0))["attention.csv"]["layer"]) == {2}
    assert tables(view_of(own_run("gcn"), 0)) == {}


def test_even_heads_give_what_the_model_gives_with_its_scores_zeroed():
    run = own_run("gat")
    view = view_of(run, 0)
    model = copy.deepcopy(run.model).eval().requires_grad_(False)
    model.conv1.att_src[:, 1] = model.conv1.att_dst[:, 1] = 0
    expected = model(karate().x, karate().edge_index)
    changes = Changes(even=frozenset([(1, 2)]))
    torch.testing.assert_close(torch.tensor(view.model.predict(edits=changes.edits())), expected)
    assert ablate(view, changes).after.tolist() == expected.argmax(1).tolist()


@pytest.mark.parametrize("name", ["gat", "signed", "typed", "relations", "global"])
def test_heads_are_made_even_and_switched_off(name):
    view = view_of(own_run(name), 0)
    heads = frozenset(heads_of(view))
    for layer in {layer for layer, _ in heads}:
        assert by_layer(view)[layer].moved.min() > 1e-4
        assert by_layer(view, Changes(even=heads))[layer].moved.max() < 1e-6
        assert not by_layer(view, Changes(off=heads))[layer].weights.any()


def test_signed_weights_keep_their_sign_and_are_measured_by_size():
    view = view_of(own_run("signed"), 0)
    attention = by_layer(view)[1]
    assert attention.signed and tables(view)["attention.csv"]["weight"].min() < 0
    assert attention.shares.min() >= 0 and 0 < attention.entropy[0] < 1
    np.testing.assert_allclose(attention.totals(attention.shares), 1, atol=1e-5)


def test_weights_that_sum_to_one_in_each_relation_are_compared_within_it():
    attention = by_layer(view_of(own_run("relations"), 0))[1]
    assert np.bincount(attention.target, attention.weights[:, 0]).max() == pytest.approx(2)
    assert attention.relation is not None and attention.sums_to_one
