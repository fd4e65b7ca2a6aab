"""Every view of the Attention page can be drawn, whatever the graph, the layer and the task."""

import runpy
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from explorer import train
from explorer.app.session.visit import Visit
from explorer.app.ui import navigation
from explorer.app.ui.context import PageContext
from explorer.app.ui.wire import Wire
from explorer.resources import PAGES
from tests.analysis.attention.test_attention import awkward


@pytest.fixture
def drawn(monkeypatch):
    """drawn(run, controls) yields the HTML of each view, once nothing is awaited."""
    monkeypatch.setattr("explorer.app.ui.live.live", lambda draw: None)
    monkeypatch.setattr(navigation, "pages", lambda: navigation.TITLES)
    page = runpy.run_path(str(PAGES / "attention.py"))

    def views(run, node=None, **controls):
        visit = Visit(graph=run.graph, node=node)
        visit.playhead.epoch = run.epoch
        for view in page["VIEWS"]:
            visit.controls = {f"attention-{key}": value for key, value in {**controls, "view": view}.items()}
            for _ in range(3000):
                context, figures = PageContext(visit, worker, run), {}
                markup = page["draw"](context).render(figures)
                if not context.waiting:
                    break
                time.sleep(0.05)
            Wire().pack({"figures": figures})
            assert figures and not context.waiting and "nan" not in markup and "…" not in markup
            yield markup

    with ThreadPoolExecutor(1) as worker:
        yield views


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
    ],
)
def test_every_view_draws(drawn, graph, settings, says):
    assert says in [*drawn(train(graph, epochs=2, **settings))][0]


def test_a_large_model_with_changes_from_a_link(drawn):
    run = train(awkward(True), layer="gat", depth=9, heads=16, hidden=1, epochs=1)
    first, *_ = drawn(run, node=7, even="all,1.1,99.1,x", off="1.2")
    assert "layer 1, head 2 off and 142 heads made even" in first


@pytest.mark.parametrize("settings", [{"layer": "sage"}, {"layer": "gat", "self_loops": False}])
def test_a_node_that_hears_nobody(drawn, settings):
    first, *_ = drawn(train(awkward(True), epochs=1, **settings), node=7, zoom="node")
    assert "No message reaches it." in first
