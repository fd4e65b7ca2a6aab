"""Every tab of the two pages about depth, for every kind of task and graph."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from explorer import load_graph
from explorer.analysis.smoothing.sweep import Result, Sweep, plan
from explorer.app.pages.receptive_field import edited, influence, reach
from explorer.app.pages.smoothing import layers, sweep
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.app.ui.wire import Wire
from explorer.training.registry import Registry

KARATE = load_graph("karate")
TABS = [reach.can_reach, influence.does_reach, reach.two_nodes, edited.edit_and_see]
TABS += [layers.layer_by_layer, layers.three_cases, sweep.depth_sweep]


@pytest.fixture(scope="module")
def registry():
    made = Registry([ThreadPoolExecutor(1)], "cpu")
    yield made
    made.close()


def visiting(graph, **settings):
    visit = Visit(graph=graph, settings={"epochs": 2, **settings})
    visit.playhead.epoch = 2
    return visit


def shown(registry, visit, tab):
    """The page's text and figures, once it waits for nothing."""
    for _ in range(2000):
        run = registry.want(visit.graph, visit.experiment, 2)
        if registry.wait(run, 2, 1):
            context, figures = PageContext(visit, registry, run), {}
            markup = tab(context).render(figures)
            if not context.waiting:
                Wire().pack({"figures": figures})
                return markup.striptags(), figures
            time.sleep(0.05)
    raise AssertionError("the page never settled")


@pytest.mark.parametrize(
    ("graph", "member", "settings"),
    [
        ("karate", 0, {"depth": 64}),
        ("karate", 0, {"layer": "mlp", "depth": 1}),
        ("karate", 0, {"task": "link", "augment": "virtual-node"}),
        ("karate", 0, {"task": "cluster", "norm": "pair", "augment": "virtual-edges"}),
        ("directed", 0, {"layer": "gcn-mean", "self_loops": False}),
        ("edgeless", 0, {"layer": "gat"}),
        ("friends-and-foes", 0, {"task": "edge"}),
        ("triangles", 3, {"augment": "virtual-node"}),
    ],
)
def test_every_tab_draws(registry, graph, member, settings):
    odd = {"directed": replace(KARATE, directed=True), "edgeless": KARATE.with_edges(np.zeros(78, bool))}
    visit = visiting(odd.get(graph) or load_graph(graph), **settings)
    visit.member = member
    visit.node = 0 if graph == "directed" else None  # which hears nobody
    for controls in ({}, {"reach.layout": "rings", "reach.hops": "0", "smooth.show": "map", "reach.edits": "0-1,2"}):
        visit.controls = dict(controls)
        for tab in TABS:
            text, figures = shown(registry, visit, tab)
            assert figures or (tab, settings.get("task")) == (sweep.depth_sweep, "cluster")
            assert not re.search(r"\b(nan|inf)\b", text), text
    context = PageContext(visit, registry, registry.want(visit.graph, visit.experiment))
    assert reach.thumbnail(context).body["data"] and layers.thumbnail(context).body["data"]


def test_slow_views_come_from_a_worker_and_say_the_same(registry, monkeypatch):
    visit = visiting(KARATE, depth=3)
    at_once = [shown(registry, visit, tab)[0] for tab in TABS]
    monkeypatch.setattr("explorer.app.ui.context.INLINE_SECONDS", 0)
    assert [shown(registry, visit, tab)[0] for tab in TABS] == at_once


def test_edits_from_a_link_are_checked(registry):
    visit = visiting(KARATE)
    visit.controls = {"reach.edits": "1-0,0-1,0-33,99,5,<b>", "reach.other": "99"}
    assert shown(registry, visit, edited.edit_and_see)[0].startswith("Cutting 1 edge and blanking member 5 moves")
    assert "member 99" not in shown(registry, visit, reach.two_nodes)[0]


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
    swept = Sweep(KARATE, visiting(KARATE).experiment, results={trials[0]: Result(0.8, 1.0, 0.4), trials[1]: deep})
    assert verdict in sweep._headline(swept, trials, ["plain"], "accuracy", {}).striptags()
