"""What Attention, Over-smoothing, Receptive field and Compare say agrees with the numbers beside it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from explorer import load_graph, train
from explorer.analysis.attention import weights as attention
from explorer.analysis.compare.entries import Entry
from explorer.analysis.receptive_field import reach
from explorer.analysis.smoothing.measures import Measures
from explorer.analysis.smoothing.sweep import Result, Sweep, plan
from explorer.analysis.view import view_of
from explorer.app.pages.attention.focus import Focus
from explorer.app.pages.compare import results
from explorer.app.pages.compare.standing import Standing
from explorer.app.pages.receptive_field.edited import edit_and_see
from explorer.app.pages.receptive_field.reach import can_reach
from explorer.app.pages.smoothing import layers, sweep
from explorer.app.session import links
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.figures.data import table_of
from explorer.figures.profiles import Series, profile

KARATE = load_graph("karate")
NAMED = replace(KARATE, names=np.array([f"Person {id}" for id in KARATE.ids], dtype=object))


@pytest.fixture(scope="module")
def settled():
    """settled(run, draw) is `draw(context)` at the run's last epoch, once nothing is awaited."""

    def drawn(run, draw, visit=None, **state):
        visit = visit or Visit(graph=run.graph, **state)
        visit.playhead.epoch = run.epoch
        while True:
            context = PageContext(visit, worker, run)
            result = draw(context)
            if not context.waiting:
                return result
            worker.submit(int).result()  # the one worker has finished what it was given

    with ThreadPoolExecutor(1) as worker:
        yield drawn


@pytest.fixture(scope="module")
def gat():
    return train(NAMED, layer="gat", heads=12, hidden=2, epochs=40)


def card(board, key):
    return next(card for card in board.cards() if card.key == key)


def test_each_page_has_its_own_layer_and_an_old_link_sets_it(settled, gat):
    visit = Visit(graph=gat.graph)
    links.restore(visit, {"show.layer": "1"})
    assert settled(gat, Focus, visit).layer == 1
    assert "layer 2" in settled(gat, layers.layer_by_layer, visit).headline
    links.restore(visit, {"show.layer": "0"})
    assert "input" in settled(gat, layers.layer_by_layer, visit).headline
    assert settled(gat, Focus, visit).layer == 1


def test_tables_have_names_after_their_other_columns(settled, gat):
    view = view_of(gat, 0)
    weights = attention.tables(view)["attention.csv"]
    assert list(weights) == ["layer", "head", "source", "target", "weight", "source_name", "target_name"]
    fields = reach.tables(view)["receptive_field.csv"]
    assert list(fields) == ["node", "layer", "size", "name"]
    board = settled(gat, layers.layer_by_layer)
    cosines = card(board, "cosines").data()
    nodes = table_of(card(board, "tinted").body, NAMED.ids, NAMED.names)
    pairs = [(weights, "source", "source_name"), (weights, "target", "target_name"), (fields, "node", "name")]
    for table, id, name in [*pairs, (cosines, "row_node", "row_name"), (nodes, "node", "name")]:
        assert (table[name] == "Person " + table[id]).all()
    one, other = view_of(gat, 40).embedding(2)[[3, 30]]
    cell = cosines.query("row_node == '3' and column_node == '30'")["value"].item()
    assert cell == pytest.approx(one @ other / np.linalg.norm(one) / np.linalg.norm(other), abs=1e-5)


def test_what_if_exports_each_node_once_and_no_edge_handle(settled, gat):
    figure = card(settled(gat, edit_and_see), "edited").body
    assert table_of(figure, NAMED.ids)["node"].tolist() == list(NAMED.ids)


def test_a_value_off_the_scale_is_exported_as_it_is():
    figure = profile([Series("error", {1: 0.5, 2: 7.0}, "red")], 2, (0, 1), "depth")
    assert table_of(figure, KARATE.ids)["y"].tolist() == [0.5, 7.0]


def test_an_mlp_exports_a_field_of_one_node():
    table = reach.tables(view_of(train(KARATE, layer="mlp", epochs=1), 0))["receptive_field.csv"]
    assert table["layer"].tolist() == [0, 1, 2] * 34 and (table["size"] == 1).all()


def test_without_self_loops_only_walks_of_full_length_arrive(settled):
    run = train(load_graph(nx.path_graph(9)), layer="gcn-mean", self_loops=False, task="cluster", depth=2, epochs=1)
    headline = settled(run, can_reach, node=4).headline.striptags()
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


def test_informants_say_which_nodes_each_cosine_counts(settled):
    run = train("informants", layer="gat", epochs=1)
    board = settled(run, layers.layer_by_layer)
    cosine = card(board, "cosine")
    assert [trace["name"] for trace in cosine.body["data"]] == ["within", "between", "all 2,100 nodes"]
    assert "only the 300 labelled nodes" in cosine.footer
    assert "140 of the 300 labelled nodes" in card(board, "cosines").footer
    at_input = settled(run, layers.layer_by_layer, controls={"layer": "0"})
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


def test_the_gradient_is_not_said_to_stop_learning(settled, gat):
    assert "cannot learn" not in settled(gat, sweep.depth_sweep).render({})


def test_a_headline_within_the_noise_names_the_row_that_is_beyond_it(settled):
    entries = [Entry(load_graph("communities"), {"epochs": 1, "split_seed": seed}) for seed in range(3)]
    done = {}
    for entry, val, test in zip(entries, (0.9, 0.8, 0.7), (0.8, 0.8, 0.856), strict=True):
        run = train(entry.graph, **entry.settings)
        scored = replace(run, metrics=[row | {"val": val, "test": test} for row in run.metrics])
        done |= dict.fromkeys([*entry.seeded(3), *entry.baseline.seeded(3)], scored)
    standing = settled(run, lambda context: Standing(context, "sweep", entries, 3, done))
    headline = standing.headline.striptags()
    table = results._table(standing, lambda at, rival: "")
    assert "+5.6 beyond noise" in table.body.striptags()
    assert "Their gap of 0.0 points is within the noise" in headline
    assert "Split seed 2 is 5.6 points above Split seed 0, beyond the noise." in headline
    assert "different test sets" in table.footer
