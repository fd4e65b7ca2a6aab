"""What holds for every tab of every page, whatever the run."""

import re
from dataclasses import fields, is_dataclass
from functools import cache, partial
from types import FunctionType, MethodType

import pytest
import torch
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import GAT

import explorer
from explorer.app.export.notebook import shown
from explorer.app.headless import Viewer, draw_page
from explorer.app.lenses.catalog import control_owners, is_control, listed_pages, pages
from explorer.app.session import links
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.controls import Controls
from explorer.errors import Refusal
from explorer.inspection import files
from explorer.inspection.own.run import OwnRun
from explorer.inspection.seam import Offer
from explorer.resources import PAGES
from tests.lessons.student import AtOnce

EARLIER_TABS = {  # as links and lessons of the first release name them
    "graph": ("graph-tab", "gallery generate draw upload describe augment"),
    "layer": ("inside", "steps model what-if aggregators paper"),
    "attention": ("attention-view", "heads layers matrix measures what-if rollout"),
    "receptive-field": ("reach.tab", "can does two what-if sampling"),
    "over-smoothing": ("smooth.tab", "layers cases sweep"),
    "pooling": ("pool.view", "clusters flow collection global louvain toy"),
    "tasks": ("tab", "split objective results pairs new"),
    "relations": ("rel.view", "graph messages weights matter"),
    "compare": ("compare.tab", "pins sweep"),
}
EARLIER_CONTROLS = """layer, beside, augment-colour, inside.layer, flow-head, flow-relation, entry, term, part, since,
    matrices, neighbour, feature, amount, left, right, tiny-layer, tiny-node, tiny-entry, tiny-term, tiny.x.0.0,
    attention-layer, attention-head, attention-off, attention-even, attention-order, attention-stage, attention-curves,
    attention-zoom, reach.hops, reach.layout, reach.other, reach.edits, smooth.layer, smooth.case, smooth.zoom,
    smooth.show, sweep.deepest, sweep.seeds, sweep.residual, sweep.initial, sweep.jumping, sweep.pair, sweep.drop-edge,
    pool.level, pool.subset, pool.page, toy.reduce, toy.A, toy.B, loss of, cell, partner, missing, draw, apply to,
    rel.layer, rel.only, rel.type, rel.part, rel.page, compare.seeds, compare.curve, compare.vary, compare.and,
    compare.values.depth, compare.pins.first, compare.pins.second, compare.sweep.first, compare.sweep.second"""
BUILT_IN = {
    "attention": ("karate", {"layer": "gat"}),
    "no edges": ("karate", {"layer": "mlp"}),
    "links": ("karate", {"task": "link"}),
    "clusters": ("karate", {"task": "cluster"}),
    "relations": ("friends-and-foes", {"layer": "rgcn"}),
    "collection": ("community-shapes", {"task": "graph", "pool": "diffpool"}),
}
QUICK = ("attention", "own", "recorded")
SLOW_PAGES = ("explain",)  # they fit a mask for each of many predictions, which takes half a minute a run


def cases():
    for url in pages():
        for name in QUICK if url in SLOW_PAGES else (*BUILT_IN, "own", "recorded"):
            is_quick = name in QUICK and url not in SLOW_PAGES
            yield pytest.param(url, name, marks=() if is_quick else pytest.mark.slow)


@cache
def run_of(name):
    if name == "recorded":
        return files.read(files.to_bytes(run_of("own")))[0]
    if name == "own":
        torch.manual_seed(0)
        run = OwnRun.of(GAT(34, 8, 2, 4), KarateClub()[0])
        run.log(loss=1.0)
        return run
    graph, settings = BUILT_IN[name]
    return explorer.train(graph, epochs=2, device="cpu", **settings)


def state_of(visit):
    return {item.name: repr(getattr(visit, item.name)) for item in fields(visit) if item.name != "caches"}


def held_by(value):
    if isinstance(value, Event):
        value = [getattr(value, item.name) for item in fields(value)]
    if not isinstance(value, tuple | list):
        return [value]
    return [inner for item in value for inner in held_by(item)]


@pytest.mark.parametrize(("url", "name"), list(cases()))
def test_drawing_a_tab_changes_nothing_and_each_click_has_a_meaning(url, name):
    run = run_of(name)
    if url not in listed_pages(Visit.of(run).own_run):
        with pytest.raises(Refusal, match="no page"):
            shown(run, url, 0, None)
        return
    for tab in pages()[url].tabs:
        viewer = Viewer.of(run, url, tab.key, epoch=run.epoch)
        before = state_of(viewer.visit)
        board = viewer.board()
        assert state_of(viewer.visit) == before, tab.key
        assert board.headline or list(board.cards()), tab.key
        sent = set(re.findall(r'data-send="([^"]+)"', viewer.screen()))
        assert not [key for key in sent - set(viewer.events) if not is_control(key)], tab.key
        for key, event in viewer.events.items():
            assert is_dataclass(event) and event.__dataclass_params__.frozen, key
            alive = Visit | Controls | FunctionType | MethodType | partial
            assert not any(isinstance(value, alive) for value in held_by(event)), key


@pytest.mark.parametrize("url", pages())
def test_a_description_names_what_exists(url):
    spec = pages()[url]
    assert f'show_page("{url}")' in (PAGES / f"{url.replace('-', '_')}.py").read_text(encoding="utf-8")
    named = [name for tab in spec.tabs for name in (tab.draw, tab.otherwise, tab.widgets) if name]
    assert all(callable(spec.function(name)) for name in named)
    assert {key: control_owners()[key] for key in spec.controls} == spec.controls, "another page gives another owner"


@pytest.mark.parametrize("url", EARLIER_TABS)
def test_an_earlier_link_opens_its_tab(url):
    key, tabs = EARLIER_TABS[url]
    spec = pages()[url]
    for tab in tabs.split():
        visit = Visit()
        links.restore(visit, {f"show.{key}": tab})
        assert spec.tab(visit.controls[spec.tab_key]).key == tab
        assert links.query(visit) == f"show.{url}.tab={tab}"


def test_every_earlier_control_is_still_known():
    assert [key for key in map(str.strip, EARLIER_CONTROLS.split(",")) if not is_control(key)] == []


def test_a_tab_that_does_not_apply_says_why_and_offers_a_model_that_fits():
    viewer = Viewer(Visit(controls={"attention.tab": "heads"}, settings={"layer": "mlp"}), "attention", AtOnce())
    viewer.draw()
    switch = next(key for key in viewer.events if key.startswith("switch "))
    viewer.send(switch)
    assert viewer.context.view.info.offers(Offer.MESSAGES) and viewer.visit.playhead.playing

    recorded = run_of("recorded")
    markup = draw_page(recorded, "attention", "what-if").render({})
    assert recorded.source.info.why_not(Offer.EDITS) in markup.unescape() and "switch " not in markup


def test_a_click_on_something_that_is_gone_does_nothing():
    viewer = Viewer.of(run_of("attention"), "graph", "augment")
    viewer.draw()
    assert "augment-degree" in viewer.events
    viewer.send("page", "lessons")
    before = state_of(viewer.visit)
    viewer.send("augment-degree", "true")
    assert state_of(viewer.visit) == before
