"""The Compare page for every kind of task, and two runs side by side."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from explorer import load_graph, train
from explorer.analysis.compare.entries import Entry
from explorer.app.headless import Viewer
from explorer.app.session import links, pins
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.app.ui.wire import Wire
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
    viewer = Viewer(visit, page, registry)
    for _ in range(2000):
        figures = {}
        markup = viewer.draw().render(figures)
        if not (settled and viewer.context.waiting):
            Wire().pack({"figures": figures})
            return markup.striptags(), figures
        time.sleep(0.05)
    raise AssertionError("the page never settled")


def click(registry, visit, key, value="", page="compare"):
    Viewer(visit, page, registry).send(key, value)


@pytest.mark.parametrize(
    ("graph", "settings", "said"),
    [
        ("karate", {"augment": "virtual-node"}, "of 34 members"),
        ("karate", {"task": "link"}, "pairs at the first seed"),
        ("karate", {"task": "cluster"}, "no score to rank"),
        ("friends-and-foes", {"task": "edge"}, "edges at the first seed"),
        pytest.param("community-shapes", {"epochs": 1}, "graphs at the first seed", marks=pytest.mark.slow),
    ],
)
def test_an_offer_fills_the_page(registry, graph, settings, said):
    visit = visiting(graph, **settings)
    visit.controls["compare.seeds"] = "1"
    assert "GCN beside GAT" in shown(registry, visit)[0]
    click(registry, visit, "compare.offer 0")
    text, figures = shown(registry, visit)
    assert said in text and set(figures) == {"curves", "disagree"}
    assert "within" not in text and "beyond" not in text


def test_other_graphs_and_tasks_are_listed_but_not_ranked(registry):
    visit = visiting()
    own = pins.this_run(visit)
    pins.pin(visit, Entry(load_graph("barbell"), {"epochs": 2}), own.but(task="link"), own, own, own.but(depth=1))
    text, figures = shown(registry, visit)
    assert len(pins.pins(visit)) == 4 and text.count("another graph") == text.count("another task") == 1
    assert "On a test set of 32" in text and "95% interval" in text and "the commonest class scores 50%" in text
    assert "the noise" in text and len(figures["curves"]["layout"]["annotations"]) == 3
    assert str(34 * 16 + 16 + 16 * 2 + 2) in text  # the parameters of one GCN layer and its head


@pytest.mark.parametrize(
    ("metric", "phrase", "form"),
    [("macro-f1", "macro F1", "{:.3f}"), ("balanced-accuracy", "balanced accuracy", "{:.1%}")],
)
def test_compare_and_the_depth_sweep_follow_the_metric(registry, metric, phrase, form):
    visit = visiting(metric=metric)
    visit.controls |= {"compare.seeds": "1", "sweep.seeds": "1", "sweep.deepest": "4", "over-smoothing.tab": "sweep"}
    own = pins.this_run(visit)
    pins.pin(visit, own.but(metric="accuracy"), own.but(depth=1), own)
    score = train("karate", epochs=2, metric=metric).scores()["test"]
    text, _ = shown(registry, visit)
    assert f"scores {form.format(score)} in test {phrase}" in text and text.count("another metric") == 1

    click(registry, visit, "sweep.run", page="over-smoothing")
    text, figures = shown(registry, visit, "over-smoothing")
    assert f"Test {phrase}" in text and figures["test"]["data"][-1]["y"][1] == pytest.approx(score, abs=1e-6)
    click(registry, visit, "sweep.show", "residual:4", page="over-smoothing")
    assert (visit.experiment.depth, visit.experiment.skip, visit.experiment.metric) == (4, "residual", metric)


def test_a_sweep_waits_to_be_started_and_can_be_cancelled(registry):
    visit = visiting(seed=40)
    visit.controls |= {"compare.tab": "sweep", "compare.vary": "depth", "compare.values.depth": "1, 2"}
    assert "Train 12 runs" in shown(registry, visit)[0]
    click(registry, visit, "compare.run")
    assert "Cancel" in shown(registry, visit, settled=False)[0]
    click(registry, visit, "compare.run")
    assert "Cancel" not in shown(registry, visit, settled=False)[0]
    click(registry, visit, "compare.run")
    assert "12 of 12 runs" in shown(registry, visit)[0]
    visit.controls |= {"compare.values.depth": "1 2 3 4 5 6 7", "compare.seeds": "10"}
    assert "the most is 120" in shown(registry, visit)[0]


@pytest.mark.parametrize(
    ("page", "controls", "main"),
    [
        ("playground", {}, "answers"),
        ("attention", {}, "enlarged"),
        ("attention", {"attention.tab": "rollout"}, "rollout"),
        ("receptive-field", {"receptive-field.tab": "does"}, "influence"),
        ("over-smoothing", {}, "tinted"),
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
