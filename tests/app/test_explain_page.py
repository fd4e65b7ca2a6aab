import re
from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.analysis.explain import report
from explorer.analysis.predictions import predictions
from explorer.app.headless import Viewer
from explorer.app.lenses.explain import PAGE
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.catalog.planted import informants
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.graph import Role


@pytest.fixture(autouse=True)
def short_survey(monkeypatch):
    monkeypatch.setattr(report, "SURVEYED", 1)


def cards(board):
    return {card.key: card for card in board.cards()}


def test_a_cell_selects_its_nodes_and_a_row_explains_one():
    viewer = Viewer.of(explorer.train("communities", epochs=2), "explain", "mistakes")
    viewer.draw()
    answers = predictions(viewer.context.view)
    item = np.flatnonzero(answers.wrong & (answers.roles == Role.TEST))[0]
    true, said = answers.truth.values[item], answers.predicted.values[item]
    inside = (answers.truth.values == true) & (answers.predicted.values == said) & (answers.roles == Role.TEST)
    listed = cards(viewer.send("explain.show", f"{true}.{said}"))["items"].body
    assert sorted(map(int, re.findall(r'data-node="(\d+)"', listed))) == np.flatnonzero(inside).tolist()
    board = viewer.send(f"explain item {item}")
    assert viewer.visit.node == item and f"node {item}" in board.headline and "method-occlusion" in cards(board)
    assert cards(viewer.send("explain.method", "gnnexplainer"))["method-gnnexplainer"].selected


@pytest.mark.slow
def test_the_check_names_attention_and_shows_random_weights():
    run = explorer.train(informants(askers=120), layer="gat", epochs=60)
    board = Viewer.of(run, "explain", "true", epoch=60, node=0).draw()
    assert "holds up best" in board.headline and "Attention" in board.headline
    assert [trace["name"] for trace in cards(board)["planted"].body["data"]] == ["trained", "random weights"]


def test_none_found_is_said_plainly():
    board = Viewer.of(explorer.train("karate", layer="mlp", epochs=1), "explain", "change").draw()
    assert "None found" in board.headline and "after" not in cards(board)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "settings"),
    [
        ("karate", {"task": "link"}),
        ("karate", {"task": "cluster"}),
        ("karate", {"layer": "mlp"}),
        ("karate", {"layer": "gps", "augment": ("virtual-node",)}),
        ("friends-and-foes", {"task": "edge"}),
        (triangles(count=10), {"task": "graph"}),
        (triangles(count=10), {"task": "node"}),
        (triangles(count=10), {"task": "link"}),
    ],
)
def test_every_tab_draws_for_every_task(graph, settings):
    run = explorer.train(graph, epochs=2, **settings)
    for tab in PAGE.tabs:
        board = Viewer.of(run, "explain", tab.key, member=3).draw()
        assert board.headline or (tab.key == "mistakes" and settings == {"task": "cluster"})
        assert board.render({})


def test_names_stay_text():
    graph = gallery_graph("karate")
    graph = replace(graph, names=np.array([f"<i>{k}" for k in range(34)], dtype=object), recipe=None)
    run = explorer.train(graph, epochs=1, depth=1)
    for tab in ("prediction", "mistakes", "change"):
        figures = {}
        page = Viewer.of(run, "explain", tab, epoch=0).draw().render(figures)
        assert "&lt;i&gt;" in page and not re.search(r"<i>\d", page + str(figures))
