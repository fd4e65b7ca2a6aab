"""Every tab of Tasks and splits, and the Playground's cards, for every task, without a browser."""

from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.app.pages.playground import cards as playground
from explorer.app.pages.tasks import objective, pairs, results, splits, transfer
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Row
from explorer.app.ui.context import PageContext
from explorer.app.ui.wire import Wire
from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.graph import Labels
from tests.lessons.student import AtOnce

HOSTILE = "<img src=x>"
CAMPS, RINGS = friends_and_foes(40), triangles(10, 8, 3)
CAMPS = replace(
    CAMPS,
    names=HOSTILE + CAMPS.ids,
    node_labels=replace(CAMPS.node_labels, classes=(HOSTILE, "{0}")),
    relations=replace(CAMPS.relations, classes=(HOSTILE, "{1}")),
)
WEIGHTED = replace(CAMPS, relations=None, weights=np.float32(np.arange(CAMPS.num_edges) % 7))
CASES = [
    (CAMPS, {"val_share": 0, "test_share": 0}),
    (CAMPS, {"split": "inductive", "augment": "virtual-node"}),
    (replace(CAMPS, node_labels=Labels(CAMPS.x[:, 0], name=HOSTILE)), {}),
    (RINGS, {"augment": "virtual-node"}),
    (CAMPS, {"task": "edge", "split": "inductive", "edge_head": "dot"}),
    (WEIGHTED, {"task": "edge"}),
    (WEIGHTED, {"task": "link", "supervision_share": 0.3, "augment": "virtual-node"}),
    (replace(CAMPS, directed=True, node_types=CAMPS.node_labels), {"task": "link", "layer": "rgcn"}),
    (CAMPS, {"task": "link", "edge_head": "dot"}),
    (RINGS, {"task": "link", "split": "inductive", "augment": "virtual-node"}),
    (RINGS, {"task": "graph", "folds": 5}),
    (RINGS, {"task": "graph", "pool": "diffpool", "target": "class"}),
]


def playground_board(context):
    cards = [
        playground.answers_card(context),
        *playground.curve_cards(context, None),
        playground.embeddings_card(context),
    ]
    return Board(playground.headline(context, None), [Row(cards)])


def moment_of(run, **visit):
    visit = Visit(graph=run.graph, **visit)
    visit.playhead.epoch = run.epoch
    return PageContext(visit, None, run)


@pytest.mark.parametrize(("graph", "settings"), CASES)
def test_every_tab_draws_and_keeps_text_as_text(graph, settings):
    run = explorer.train(graph, epochs=2, **settings)
    other = replace(graph, name="Other")
    bare = replace(graph, name="Bare", node_labels=None, graph_labels=None, weights=None)
    for applied, node in ((None, run.graph.starts[1]), (bare if settings.get("task") in (None, "graph") else other, 1)):
        context = moment_of(run, applied_to=applied, node=node, member=3, uploads={"Other": applied or other})
        context.visit.controls |= {"cell": "1", "partner": "2"} if applied is not bare else {}
        for draw in (playground_board, *(tab.board for tab in (splits, objective, results, pairs, transfer))):
            figures = {}
            markup = draw(context).render(figures)
            assert "headline" in markup and "<img" not in markup and "nan" not in markup
            assert figures or (draw is pairs.board and run.experiment.level != "edge") or applied is bare
            assert Wire().pack({"figures": figures})


def test_a_node_paired_with_itself_stays_that_pair():
    context = moment_of(explorer.train("karate", task="link", epochs=2), node=4, controls={"partner": "4"})
    headline, h = pairs.board(context).headline.striptags(), context.view.node_outputs[4]
    assert f"scores 4 – 4 at {1 / (1 + np.exp(-h @ h)):.0%}" in headline and "paired with itself" in headline


def test_a_partner_that_is_not_there_is_mentioned():
    context = moment_of(explorer.train("karate", task="link", epochs=1), controls={"partner": "99"})
    pairs.board(context)
    assert "no node number '99'" in context.visit.notice


def test_the_virtual_node_does_not_become_another_in_a_pair():
    context = moment_of(explorer.train("karate", task="link", augment="virtual-node", epochs=1), node=34)
    assert "virtual node is in no pair" in pairs.board(context).headline


def test_a_reopened_runs_baseline_is_as_long_as_the_run():
    run = explorer.train("karate", epochs=7)
    visit = Visit()
    visit.use_run(run)
    visit.playhead.seek(2)
    context = PageContext(visit, AtOnce(), run)
    no_graph = playground.baseline(context)
    traces = playground.curve_cards(context, no_graph)[0].body["data"]
    assert max(trace["x"].max() for trace in traces if trace["name"] == "no graph") == 7
    headline = playground.headline(context, no_graph).striptags()
    assert headline.startswith("At epoch 2,")
    assert headline.endswith(f"Without the edges, {round(32 * no_graph.metrics[2]['test'])}.")


def test_a_listed_item_clicks_through_to_its_graph_and_nodes():
    context = moment_of(explorer.train(RINGS, task="link", epochs=1))
    context.visit.handlers[results.item_key(context)]("50")
    visit, (u, v) = context.visit, RINGS.edges[:, 50]
    assert (visit.member, visit.node, visit.controls["partner"]) == (4, u - 32, str(v - 32))
