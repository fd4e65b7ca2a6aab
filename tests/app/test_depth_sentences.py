"""What Over-smoothing, Receptive field and Compare say agrees with the numbers beside it."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from explorer import load_graph, train
from explorer.analysis.compare.entries import Entry
from explorer.analysis.receptive_field import reach
from explorer.analysis.smoothing.measures import Measures
from explorer.analysis.smoothing.sweep import Result, Sweep, plan
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer, draw_page
from explorer.app.lenses.compare import results
from explorer.app.lenses.compare.standing import Standing
from explorer.app.lenses.smoothing import layers, sweep
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.figures.data import table_of
from explorer.figures.profiles import Series, profile

KARATE = load_graph("karate")


@pytest.fixture(scope="module")
def run():
    return train(KARATE, epochs=2)


def card(board, key):
    return next(card for card in board.cards() if card.key == key)


def test_what_if_exports_each_node_once_and_no_edge_handle(run):
    figure = card(draw_page(run, "receptive-field", "what-if"), "edited").body
    assert table_of(figure, KARATE.ids)["node"].tolist() == list(KARATE.ids)


def test_a_value_off_the_scale_is_exported_as_it_is():
    figure = profile([Series("error", {1: 0.5, 2: 7.0}, "red")], 2, (0, 1), "depth")
    assert table_of(figure, KARATE.ids)["y"].tolist() == [0.5, 7.0]


def test_an_mlp_exports_a_field_of_one_node():
    table = reach.tables(view_of(train(KARATE, layer="mlp", epochs=1), 0))["receptive_field.csv"]
    assert table["layer"].tolist() == [0, 1, 2] * 34 and (table["size"] == 1).all()


def test_without_self_loops_only_walks_of_full_length_arrive():
    run = train(load_graph(nx.path_graph(9)), layer="gcn-mean", self_loops=False, task="cluster", depth=2, epochs=1)
    headline = draw_page(run, "receptive-field", node=4).headline.striptags()
    assert "can hear 5 of 9" in headline and "only the 3 with a walk of exactly 2 steps" in headline


@pytest.mark.parametrize(
    ("cosines", "says"),
    [
        ((0.84, 0.98, 0.79), "the classes stand apart"),  # 16 residual layers that score 90%
        ((0.06, 0.08, 0.05), "the classes mostly overlap"),
        ((0.965, 0.995, 0.935), "The classes still differ"),
        ((0.92, 0.92, 0.92), "collapsed"),  # which the depth sweep calls over-smoothed
    ],
)
def test_the_verdict_on_classes_ignores_what_all_embeddings_share(cosines, says):
    assert says in layers._finding(Measures(*cosines, 0.1, 2, 0), 16, KARATE)


def test_informants_say_which_nodes_each_cosine_counts():
    run = train("informants", layer="gat", epochs=1)
    board = draw_page(run, "over-smoothing")
    cosine = card(board, "cosine")
    assert [trace["name"] for trace in cosine.body["data"]] == ["within", "between", "all 2,100 nodes"]
    assert "only the 300 labelled nodes" in cosine.footer
    assert "140 of the 300 labelled nodes" in card(board, "cosines").footer
    at_input = Viewer.of(run, "over-smoothing", controls={"layer": "0"}).draw()
    assert "embeddings are all zero" in card(at_input, "cosines").body


@pytest.mark.parametrize(
    ("results", "says"),
    [
        ([Result(0.97, 1.0, 0.5), Result(0.97, 1.0, 0.5), Result(0.9, 0.94, 0.5)], "It fits less well (94%"),
        ([Result(0.97, 1.0, 0.5), Result(0.5, 1.0, 0.5), Result(0.97, 1.0, 0.5)], "50% at 2 layers, but 97% at 4"),
        ([Result(np.nan, 1.0, 0.5)] * 3, "training accuracy is 100%"),
    ],
)
def test_the_depth_sweep_claims_no_more_than_its_scores_show(results, says):
    trials = plan(4, [0], ["plain"])
    swept = Sweep(KARATE, Visit().experiment, results=dict(zip(trials, results, strict=True)))
    assert says in sweep._headline(swept, trials, ["plain"], "accuracy", {}).striptags()


def test_the_gradient_is_not_said_to_stop_learning(run):
    assert "cannot learn" not in draw_page(run, "over-smoothing", "sweep").render({})


def test_a_headline_within_the_noise_names_the_row_that_is_beyond_it():
    entries = [Entry(load_graph("communities"), {"epochs": 1, "split_seed": seed}) for seed in range(3)]
    done = {}
    for entry, val, test in zip(entries, (0.9, 0.8, 0.7), (0.8, 0.8, 0.856), strict=True):
        run = train(entry.graph, **entry.settings)
        scored = replace(run, metrics=[row | {"val": val, "test": test} for row in run.metrics])
        done |= dict.fromkeys([*entry.seeded(3), *entry.baseline.seeded(3)], scored)
    standing = Standing(PageContext(Visit.of(run), None, run), "sweep", entries, 3, done)
    headline = standing.headline.striptags()
    table = results._table(standing, lambda at, rival: "")
    assert "+5.6 beyond noise" in table.body.striptags()
    assert "Their gap of 0.0 points is within the noise" in headline
    assert "Split seed 2 is 5.6 points above Split seed 0, beyond the noise." in headline
    assert "different test sets" in table.footer


@pytest.mark.parametrize(
    ("deep", "verdict"),
    [
        (Result(0.79, 1.0, 0.5), "does no harm"),
        (Result(0.3, 0.3, 0.5), "It failed to train"),
        (Result(0.3, 0.3, 0.99), "collapsed, and failed to train"),
        (Result(0.3, 1.0, 0.99), "over-smooths"),
        (Result(0.3, 1.0, 0.5), "does not generalise"),
    ],
)
def test_failing_to_train_is_not_called_over_smoothing(deep, verdict):
    trials = plan(2, [0], ["plain"])
    swept = Sweep(KARATE, Visit().experiment, results={trials[0]: Result(0.8, 1.0, 0.4), trials[1]: deep})
    assert verdict in sweep._headline(swept, trials, ["plain"], "accuracy", {}).striptags()
