"""Every view of the Attention page can be drawn, whatever the graph, the layer and the task."""

import re

import networkx as nx
import numpy as np
import pytest

from explorer import load_graph, train
from explorer.analysis.attention import history, showcase
from explorer.analysis.attention.weights import by_layer
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer
from explorer.app.lenses.attention import PAGE
from explorer.app.session.events import handle
from explorer.app.session.visit import Visit
from explorer.app.ui.wire import Wire
from explorer.experiment.layers import LAYER_SPECS
from explorer.inspection import files
from explorer.inspection.builtin import BuiltinModel
from tests.analysis.attention.own_runs import MODELS, own_run
from tests.analysis.attention.test_attention import awkward
from tests.lessons.student import AtOnce


def drawn(run, node=None, **controls):
    """The HTML of each tab. Every card's data is made too."""
    controls = {f"attention-{key}": value for key, value in controls.items()}
    pages = {}
    for tab in PAGE.tabs:
        board = Viewer.of(run, "attention", tab.key, epoch=run.epoch, node=node, controls=controls).draw()
        figures = {}
        pages[tab.key] = markup = board.render(figures)
        Wire().pack({"figures": figures})
        assert "nan" not in markup and "…" not in markup
        assert figures or tab.key == "what-if", markup
        for card in board.cards():
            assert card.data is None or not {"x", "y", "z"} & set(card.data())
    return pages


def card(board, key):
    return next(card for card in board.cards() if card.key == key)


@pytest.mark.parametrize(
    ("graph", "settings", "says"),
    [
        ("karate", {"layer": "sage", "aggregate": "max"}, "SAGE has no attention"),
        ("karate", {"layer": "mlp"}, "passes no messages"),
        ("karate", {"layer": "gat", "features": "constant"}, "the same features"),
        ("karate", {"layer": "gatv2", "task": "link", "augment": "virtual-node"}, "ROC AUC"),
        ("karate", {"layer": "gat", "task": "cluster"}, "link loss"),
        ("friends-and-foes", {"layer": "gat", "task": "edge", "heads": 2}, "accuracy"),
        ("triangles", {"layer": "gat", "heads": 1, "depth": 1}, "Head 1"),
        ("karate", {"layer": "gat", "self_loops": False, "self_message": "concat"}, "by a term of its own"),
        ("lookup", {"layer": "dot-attention"}, "to planted senders"),
        ("karate", {"layer": "gps", "depth": 1}, "A local layer runs beside"),
    ],
)
def test_every_view_draws(graph, settings, says):
    assert says in drawn(train(graph, epochs=2, **settings))["heads"]


def test_a_large_model_with_changes_from_a_link():
    run = train(awkward(True), layer="gat", depth=9, heads=16, hidden=1, epochs=1)
    first = drawn(run, node=7, even="all,1.1,99.1,x", off="1.2")["heads"]
    assert "layer 1, head 2 off and 142 heads made even" in first


@pytest.mark.parametrize("settings", [{"layer": "sage"}, {"layer": "gat", "self_loops": False}])
def test_a_node_that_hears_nobody(settings):
    first = drawn(train(awkward(True), epochs=1, **settings), node=7, zoom="node")["heads"]
    assert "No message reaches it." in first


SAYS = {
    "gat": "With every head of both layers made even",
    "mixed": "Layer 2 is conv2, of class GATConv",
    "signed": "can be negative",
    "typed": "of class GATConv",
    "relations": "within each relation",
    "global": "every node of the graph",
    "gcn": "Layer 1 (GCNConv) has no attention",
    "dense": "its messages cannot be seen",
}


@pytest.mark.parametrize("name", MODELS)
def test_every_tab_draws_for_an_own_model(name):
    pages = drawn(own_run(name))
    assert SAYS[name] in pages["heads"]
    assert not re.search('data-send="(switch|attention-showcase)', "".join(pages.values()))
    assert name == "dense" or "cannot be seen, and are left out" in pages["rollout"]


def test_a_layer_without_attention_in_a_model_that_has_some():
    page = drawn(own_run("mixed"), layer="1")["heads"]
    assert "Layer 1 (GCNConv) has no attention" in page and "Layer 2, head 2 on" in page and "Layer 1 on" not in page


@pytest.mark.parametrize("name", ["gat", "global", "signed"])
def test_an_own_models_head_is_switched_off_by_a_click(name):
    viewer = Viewer.of(own_run(name), "attention")
    assert "off</b>" in viewer.send("attention-off all", "false").headline
    assert viewer.visit.controls["attention-off"] == "all"
    viewer.send("attention-restore")
    assert "attention-off" not in viewer.visit.controls


@pytest.mark.parametrize("name", ["gat", "global"])
def test_a_recording_shows_its_weights_and_cannot_be_edited(name):
    recording, _ = files.read(files.to_bytes(own_run(name)))
    pages = drawn(recording, off="all")
    assert "cannot be run again" in pages["heads"] and "cannot be run again" in pages["what-if"]
    assert "checkbox" not in pages["heads"]
    assert pages["matrix"] == drawn(own_run(name))["matrix"]


def test_a_click_reads_no_epoch_twice(monkeypatch):
    run = train("karate", layer="gat", epochs=30)
    viewer = Viewer.of(run, "attention", node=0)
    before = card(viewer.draw(), "epochs").data()
    monkeypatch.setattr(history, "ModelView", None)
    viewer.visit.node = 33
    after = card(viewer.send("attention-pick", "1.3"), "epochs").data()
    assert set(after["epoch"]) == set(before["epoch"]) and after["epoch"].nunique() > 15
    assert set(after["source"].dropna()) != set(before["source"].dropna())


def test_the_head_table_and_the_overlap_matrix_have_named_data():
    board = Viewer.of(own_run("gat"), "attention", "measures").draw()
    table = card(board, "measures").data()
    assert table[["layer", "head"]].values.tolist() == [[1, 1], [1, 2], [1, 3], [1, 4], [2, 1], [2, 2]]
    assert {"description", "entropy", "to_itself", "to_itself_if_even"} <= set(table)
    overlap = card(board, "overlap")
    assert list(overlap.data()) == ["layer", "head", "other", "overlap"] and len(overlap.data()) == 20
    with_even = overlap.data().query("other == 'even'")["overlap"]
    assert with_even.tolist() == pytest.approx((1 - table["weight_moved"][:4]).tolist())
    assert overlap.body["layout"]["yaxis"]["title"]["text"] == "Head"


def test_the_thumbnail_names_the_selected_node():
    viewer = Viewer.of(own_run("gat"), "attention", node=5)
    viewer.draw()
    traces = PAGE.function("graphs:thumbnail")(viewer.context).body["data"]
    assert [trace["text"] for trace in traces if trace.get("meta", {}).get("caption")] == [["node 5"]]


@pytest.fixture(scope="module")
def twelve_heads():
    return train("karate", layer="gat", heads=12, hidden=2, epochs=40)


def table_rows(markup):
    rows = re.findall(r"<tr.*?</tr>", markup.partition("<tbody>")[2])
    return [[cell.strip() for cell in re.findall(r"<t[hd][^>]*>([^<]*)", row)] for row in rows]


def test_a_hubs_weights_sum_to_one_with_a_row_for_the_rest():
    run = train(load_graph(nx.star_graph(168)), layer="gat", task="cluster", heads=2, epochs=1)
    board = Viewer.of(run, "attention", node=0).draw()
    rows = table_rows(card(board, "senders").body)
    assert len(rows) == 61 and rows[-1][0] == "109 others"
    assert np.array([row[1:] for row in rows], dtype=float).sum(axis=0) == pytest.approx([1, 1], abs=61 * 0.0005)
    assert f"60 of 169 senders, with {1 - float(rows[-1][1]):.0%} of the weight" in card(board, "enlarged").footer


def test_twelve_heads_have_their_numbers_and_the_score_says_that_it_is_of_all_layers(twelve_heads):
    board = Viewer.of(twelve_heads, "attention", node=5).draw()
    rows = table_rows(card(board, "senders").body)
    assert np.array([row[1:] for row in rows], dtype=float).sum(axis=0) == pytest.approx(np.ones(12), abs=0.025)
    assert "With every head of both layers made even, test accuracy" in board.headline
    assert table_rows(card(board, "switches").body)[-1][0] == "All layers"


def test_curves_and_their_csv_hold_only_measured_epochs(twelve_heads):
    curves = card(Viewer.of(twelve_heads, "attention", "measures").draw(), "epochs")
    table = curves.data()
    assert table["series"].nunique() == 13 and 20 < table["epoch"].nunique() < 41
    for _, row in table[table["series"] == "head 7"].iterrows():
        assert row["entropy"] == pytest.approx(by_layer(view_of(twelve_heads, row["epoch"]))[1].entropy[6])
    assert {epoch for trace in curves.body["data"] for epoch in trace["x"]} == set(table["epoch"])


def test_the_thumbnail_opens_the_head_that_it_shows(twelve_heads):
    viewer = Viewer.of(twelve_heads, "attention", "rollout")
    viewer.draw()
    thumbnail = PAGE.function("graphs:thumbnail")(viewer.context)
    handle(viewer.visit, viewer.context.events, *thumbnail.send)
    title = card(viewer.draw(), "enlarged").title
    assert title != "Layer 1, head 1" and thumbnail.footer.startswith(f"{title}:")


def test_global_attention_as_a_matrix_by_class_or_cluster_and_by_hops():
    viewer = Viewer.of(train("karate", layer="gps", depth=1, epochs=2), "attention", "matrix")
    board = viewer.draw()
    assert "hops</b> away" in board.headline
    assert np.isfinite(card(board, "matrix").body["data"][0]["z"]).sum() == 34**2
    hops = card(board, "distances").data()
    assert hops["hops"].tolist() == list("012345") and hops["head_1"].sum() == pytest.approx(1)
    assert hops["even"][1] == pytest.approx(2 * 78 / 34**2)
    assert "Officer" in card(board, "matrix").footer
    assert "cluster 4" in card(viewer.send("attention-group", "cluster"), "matrix").footer


@pytest.mark.parametrize(("layer", "epoch"), [("gcn", 0), ("mlp", 0), ("gat", 1)])
def test_one_button_leads_from_no_attention_or_even_heads_to_the_showcase(layer, epoch):
    viewer = Viewer(Visit(settings={"layer": layer, "epochs": 2, "depth": 1}), "attention", AtOnce())
    viewer.visit.playhead.seek(epoch)
    viewer.send("attention-showcase")
    assert viewer.visit.graph.recipe == showcase.PLANTED.graph and viewer.visit.playhead.playing
    assert viewer.visit.settings == showcase.PLANTED.settings and "attention-real" in viewer.events


@pytest.fixture
def passes(monkeypatch):
    """The names of the model's methods that have run a forward pass."""
    made = []

    def counted(name, method):
        return lambda *args, **named: made.append(name) or method(*args, **named)

    for name in ("trace", "predict", "evaluate"):
        monkeypatch.setattr(BuiltinModel, name, counted(name, getattr(BuiltinModel, name)))
    return made


def test_no_click_on_a_node_head_or_layer_and_no_second_visitor_runs_the_model(passes):
    run = train("karate", layer="gat", heads=2, depth=3, epochs=8)
    for tab in PAGE.tabs:
        Viewer.of(run, "attention", tab.key, epoch=4).board()
    assert passes.count("trace") == 9 + 1  # one for each epoch, and the What if tab's changed model
    Viewer.of(run, "attention", epoch=4).draw()  # with the bar, which names the node's prediction
    passes.clear()
    for tab in PAGE.tabs:
        viewer = Viewer.of(run, "attention", tab.key, epoch=4)
        for key, value in (("node", 33), ("attention-head", 2), ("attention-layer", 3), ("attention-pick", "2.1")):
            viewer.send(key, value)
    assert passes == []


def test_a_layer_too_large_to_keep_is_read_for_a_block_of_the_drawn_nodes(passes, monkeypatch):
    run = train("karate", layer="gat", heads=1, depth=1, epochs=4)
    whole = card(Viewer.of(run, "attention", node=20).draw(), "epochs").data()
    monkeypatch.setattr(history, "MOST_NUMBERS", 100)  # of 190, so 17 nodes at a time
    viewer = Viewer.of(run, "attention", node=33)
    viewer.draw()
    passes.clear()
    assert card(viewer.send("node", 20), "epochs").data().equals(whole) and not passes
    viewer.send("attention-curves", "heads")
    assert not passes
    viewer.visit.node = 0
    viewer.send("attention-curves", "node")
    assert passes == ["trace"] * 4


@pytest.mark.parametrize(
    "layer", [name for name, spec in LAYER_SPECS.items() if spec.passes_messages and not spec.attends]
)
def test_fixed_weights_are_recorded_once_for_a_whole_run(passes, layer):
    run = train("karate", layer=layer, epochs=3)
    first, last = (by_layer(view_of(run, epoch))[2] for epoch in (0, 3))
    assert last is first and passes == ["trace"]
    np.testing.assert_array_equal(last.weights, view_of(run, 3).record(["layers.2.weights"])["layers.2.weights"])


def test_a_deep_model_is_recorded_in_a_few_passes_whoever_asks(passes):
    view = view_of(train("karate", layer="gat", heads=1, hidden=2, depth=12, epochs=1), 1)
    assert by_layer(view, layers=(2,))[2] is by_layer(view)[2]
    assert list(by_layer(view)) == list(range(1, 13)) and len(passes) == 3


def test_playing_scores_single_heads_now_and_then_and_says_when(passes):
    run = train("karate", layer="gat", heads=2, epochs=30)
    viewer = Viewer.of(run, "attention", epoch=6)
    viewer.visit.playhead.playing = True
    viewer.board()
    passes.clear()
    viewer.visit.playhead.epoch = 8
    playing = viewer.board()
    assert sorted(passes) == ["evaluate", "trace"]
    assert card(playing, "switches").footer == "Single heads were scored at epoch 6."
    paused = Viewer.of(run, "attention", epoch=8).board()
    assert paused.headline == playing.headline and not card(paused, "switches").footer
