"""On every tab, the browser's picture of another node is Python's."""

import pytest

from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import listed_pages, pages
from explorer.app.lenses.graph import pictures
from explorer.app.session.visit import Visit
from tests.app.parity import assert_parity
from tests.app.test_pages import BUILT_IN, SLOW_PAGES, run_of


def cases():
    for url in pages():
        for name in ("attention", "own") if url in SLOW_PAGES else (*BUILT_IN, "own", "recorded"):
            is_quick = name == "attention" and url not in SLOW_PAGES
            yield pytest.param(url, name, marks=() if is_quick else pytest.mark.slow)


@pytest.mark.parametrize(("url", "name"), list(cases()))
def test_the_browser_shows_another_node_as_python_does(url, name, monkeypatch):
    monkeypatch.setattr(pictures, "watch", lambda *_: {})  # the gallery's pictures arrive in their own time
    run = run_of(name)
    if url not in listed_pages(Visit.of(run).own_run):
        return
    for tab in pages()[url].tabs:
        stale = assert_parity(Viewer.of(run, url, tab.key, epoch=run.epoch), [2, 0, 9])
        assert not stale & {"node", "about"}, tab.key


def test_without_arrays_only_the_rings_move():
    stale = assert_parity(Viewer.of(run_of("attention"), "playground"), [2, 0], arrays=False)
    assert {"node", "about"} <= stale
    assert not {"answers", "embeddings", "headline"} & stale
