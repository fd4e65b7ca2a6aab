"""What Attention says agrees with the numbers beside it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from explorer import load_graph, train
from explorer.analysis.attention import weights as attention
from explorer.analysis.receptive_field import reach
from explorer.analysis.view import view_of
from explorer.app.pages.attention.focus import Focus
from explorer.app.pages.smoothing import layers
from explorer.app.session import links
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.figures.data import table_of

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
