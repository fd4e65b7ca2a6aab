import numpy as np

from explorer import load_graph
from explorer.analysis.scene import scene_of
from explorer.figures.curves import Line, curves
from explorer.figures.data import table_of
from explorer.figures.network import network
from explorer.figures.theme import INK, figure

NO_IDS = np.array([])


def test_a_network_gives_each_node_under_its_own_id_and_no_decoration():
    graph = load_graph("les-miserables")
    table = table_of(network(scene_of(graph), INK, selected=3, tips={"score": np.arange(77) / 2}), graph.ids)
    assert list(table) == ["node", "score", "x", "y"]
    assert list(table["node"]) == list(graph.ids) and table["score"].iloc[5] == 2.5


def test_curves_give_each_point_once_and_in_order():
    lines = [Line("a < b", np.array([3.0, 2, 1]), INK), Line("A", np.array([7.0, 8]), INK)]
    assert table_of(curves(lines, 2, now=1), NO_IDS).to_numpy().tolist() == [
        *(["a < b", x, 3 - x] for x in range(3)),
        *(["A", x, 7 + x] for x in range(2)),
    ]


def test_a_heat_map_gives_each_cell_under_its_names():
    cells = figure([{"type": "heatmap", "z": np.array([[1, 2], [3, 4]]), "y": ["p", "q"]}])
    assert table_of(cells, NO_IDS).to_numpy().tolist() == [["p", 0, 1], ["p", 1, 2], ["q", 0, 3], ["q", 1, 4]]


def test_bars_that_give_only_their_lengths_go_by_the_names_on_the_axis():
    bars = {"data": [{"type": "bar", "x": [0.5, 0.25]}], "layout": {"yaxis": {"ticktext": ["friend", "foe"]}}}
    assert table_of(bars, np.array([])).to_dict("list") == {"x": [0.5, 0.25], "y": ["friend", "foe"]}
