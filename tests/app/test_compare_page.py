"""The Compare page for every kind of task, and two runs side by side."""

import runpy
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from explorer import load_graph
from explorer.analysis.compare.entries import Entry
from explorer.app.session import links, pins
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import Offstage
from explorer.app.ui.wire import Wire
from explorer.resources import PAGES
from explorer.training.registry import Registry


@pytest.fixture(scope="module")
def registry():
    made = Registry([ThreadPoolExecutor(1)], "cpu")
    yield made
    made.close()


def visiting(graph="karate", **settings):
    visit = Visit(graph, load_graph(graph), settings={"epochs": 2, **settings}, controls={"compare.seeds": "3"})
    visit.playhead.epoch = 2
    return visit


def shown(registry, visit, page="compare", settled=True):
    """The page's text and figures."""
    with pytest.raises(Offstage) as ended:
        runpy.run_path(str(PAGES / f"{page}.py"))
    for _ in range(2000):
        run = registry.want(visit.graph, visit.experiment, 2)
        if registry.wait(run, 2, 1):
            context, figures = PageContext(visit, registry, run), {}
            markup = ended.value.args[0](context).render(figures)
            if not (settled and context.waiting):
                Wire().pack({"figures": figures})
                return markup.striptags(), figures
            time.sleep(0.05)
    raise AssertionError("the page never settled")


@pytest.mark.parametrize(
    ("graph", "settings", "said"),
    [
        ("karate", {"augment": "virtual-node"}, "of 34 members"),
        ("karate", {"task": "link"}, "pairs at the first seed"),
        ("karate", {"task": "cluster"}, "no score to rank"),
        ("friends-and-foes", {"task": "edge"}, "edges at the first seed"),
        ("community-shapes", {"epochs": 1}, "graphs at the first seed"),
    ],
)
def test_an_offer_fills_the_page(registry, graph, settings, said):
    visit = visiting(graph, **settings)
    visit.controls["compare.seeds"] = "1"
    assert "GCN beside GAT" in shown(registry, visit)[0]
    visit.handlers["compare.offer 0"]("")
    text, figures = shown(registry, visit)
    assert said in text and set(figures) == {"curves", "disagree"}
    assert "within" not in text and "beyond" not in text


def test_other_graphs_and_tasks_are_listed_but_not_ranked(registry):
    visit = visiting()
    own = pins.this_run(visit)
    pins.pin(visit, Entry(load_graph("barbell"), {"epochs": 2}), own.but(task="link"), own, own, own.but(depth=1))
    text, figures = shown(registry, visit)
    assert len(pins.pins(visit)) == 4 and text.count("another graph") == text.count("another task") == 1
    assert "the noise" in text and len(figures["curves"]["layout"]["annotations"]) == 3
    assert str(34 * 16 + 16 + 16 * 2 + 2) in text  # the parameters of one GCN layer and its head


def test_a_sweep_waits_to_be_started_and_can_be_cancelled(registry):
    visit = visiting(seed=40)
    visit.controls |= {"compare.tab": "sweep", "compare.vary": "depth", "compare.values.depth": "1, 2"}
    assert "Train 12 runs" in shown(registry, visit)[0]
    visit.handlers["compare.run"]("")
    assert "Cancel" in shown(registry, visit, settled=False)[0]
    visit.handlers["compare.run"]("")
    assert "Cancel" not in shown(registry, visit, settled=False)[0]
    visit.handlers["compare.run"]("")
    assert "12 of 12 runs" in shown(registry, visit)[0]
    visit.controls |= {"compare.values.depth": "1 2 3 4 5 6 7", "compare.seeds": "10"}
    assert "the most is 120" in shown(registry, visit)[0]


@pytest.mark.parametrize(
    ("page", "controls", "main"),
    [
        ("playground", {}, "answers"),
        ("attention", {}, "enlarged"),
        ("attention", {"attention-view": "rollout"}, "rollout"),
        ("receptive_field", {"reach.tab": "does"}, "influence"),
        ("over_smoothing", {}, "tinted"),
    ],
)
def test_each_side_shows_what_its_run_shows_alone(registry, page, controls, main):
    visit = visiting()
    visit.controls, visit.node = dict(controls), 5
    own, alone = pins.this_run(visit), {}
    for side, entry in (("b", own.but(layer="gat", depth=3)), ("a", own)):
        pins.load(visit, entry)
        visit.playhead.epoch = 1
        alone[side] = shown(registry, visit, page)[1][main]
    visit.controls[pins.BESIDE] = own.but(layer="gat", depth=3).text
    figures = shown(registry, visit, page)[1]
    for side, figure in alone.items():
        assert Wire().pack({"figures": {"f": figures[f"{side}-{main}"]}}) == Wire().pack({"figures": {"f": figure}})


def test_a_frame_that_is_behind_the_slider_asks_for_another(registry):
    visit = visiting(seed=77)
    registry.wait(run := registry.want(visit.graph, visit.experiment, 0), 0, 60)
    assert PageContext(visit, registry, run).waiting


def test_a_second_run_that_cannot_be_is_dropped_with_a_notice(registry):
    visit = visiting()
    links.restore(visit, {"show.beside": "layer=nonsense"})
    assert "answers" in shown(registry, visit, "playground", settled=False)[1]
    assert "nonsense" in visit.notice
