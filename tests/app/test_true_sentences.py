"""What several pages share: a layer picker each, and nodes' names in their tables."""

from dataclasses import replace

import numpy as np
import pytest

from explorer import load_graph, train
from explorer.analysis.attention import weights as attention
from explorer.analysis.receptive_field import reach
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer, draw_page
from explorer.figures.data import table_of

KARATE = load_graph("karate")
NAMED = replace(KARATE, names=np.array([f"Person {id}" for id in KARATE.ids], dtype=object))


@pytest.fixture(scope="module")
def gat():
    return train(NAMED, layer="gat", epochs=4)


def card(board, key):
    return next(card for card in board.cards() if card.key == key)


def test_each_page_has_its_own_layer_and_an_old_link_sets_it(gat):
    visit = Viewer.of(gat, "attention").visit

    def drawn(page):
        return Viewer(visit, page).draw()

    visit.set_controls({"layer": "1"})
    assert card(drawn("attention"), "enlarged").title == "Layer 1, head 1"
    assert "layer 2" in drawn("over-smoothing").headline
    visit.set_controls({"layer": "0"})
    assert "input" in drawn("over-smoothing").headline
    assert card(drawn("attention"), "enlarged").title == "Layer 1, head 1"


def test_tables_have_names_after_their_other_columns(gat):
    view = view_of(gat, 0)
    weights = attention.tables(view)["attention.csv"]
    assert list(weights) == ["layer", "head", "source", "target", "weight", "source_name", "target_name"]
    fields = reach.tables(view)["receptive_field.csv"]
    assert list(fields) == ["node", "layer", "size", "name"]
    board = draw_page(gat, "over-smoothing", epoch=4)
    cosines = card(board, "cosines").data()
    nodes = table_of(card(board, "tinted").body, NAMED.ids, NAMED.names)
    pairs = [(weights, "source", "source_name"), (weights, "target", "target_name"), (fields, "node", "name")]
    for table, id, name in [*pairs, (cosines, "row_node", "row_name"), (nodes, "node", "name")]:
        assert (table[name] == "Person " + table[id]).all()
    one, other = view_of(gat, 4).embedding(2)[[3, 30]]
    cell = cosines.query("row_node == '3' and column_node == '30'")["value"].item()
    assert cell == pytest.approx(one @ other / np.linalg.norm(one) / np.linalg.norm(other), abs=1e-5)
