"""The shell, the bar and links for somebody's own run: live, or opened from a recording."""

from urllib.parse import parse_qsl

import pytest
import torch
from streamlit.testing.v1 import AppTest
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import GAT

from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import listed_pages
from explorer.app.server import engine
from explorer.app.session import links
from explorer.app.session.visit import NO_SETTINGS, Visit
from explorer.app.ui import live, navigation
from explorer.errors import Refusal
from explorer.inspection import files
from explorer.inspection.own.run import OwnRun
from explorer.training.registry import Registry

PAGE = "attention"


def grow(run, epochs):
    for _ in range(epochs):
        run.log(loss=1 / (run.epoch + 1))


@pytest.fixture
def run():
    torch.manual_seed(0)
    run = OwnRun.of(GAT(34, 8, 2, 4), KarateClub()[0])
    run.live = True
    grow(run, 3)
    return run


def hosted(run, query=""):
    visit = Visit.of(run, hosted=True)
    links.restore(visit, dict(parse_qsl(query)))
    return Viewer(visit, PAGE)


def epoch_of(viewer):
    viewer.draw()
    return viewer.context.epoch


def test_the_playhead_follows_a_live_run_until_it_is_moved_back(run):
    viewer = hosted(run)
    assert epoch_of(viewer) == 3
    grow(run, 2)
    assert epoch_of(viewer) == 5 and "epoch" not in links.query(viewer.visit)
    viewer.send("epoch", 0)
    grow(run, 2)
    assert epoch_of(viewer) == 0 and "of 7" in viewer.screen() and links.query(viewer.visit) == "epoch=0"


def test_play_replays_a_live_run_and_then_follows_it(run):
    viewer = hosted(run)
    viewer.send("play", "true")
    seen = [viewer.context.epoch]
    while viewer.visit.playhead.playing:
        viewer.send("tick")
        seen.append(viewer.context.epoch)
    assert seen[0] == 0 and seen[-1] == 3 and seen == sorted(seen)
    grow(run, 1)
    assert epoch_of(viewer) == 4


def test_a_link_to_a_hosted_run_holds_only_the_place_in_it(run):
    visit = hosted(run, "graph=cora&layer=gin&epoch=2&node=5").visit
    assert visit.own_run is run and links.query(visit) == "epoch=2&node=5"
    assert "the latest epoch is 3" in hosted(run, "epoch=9").visit.notice


def test_nothing_takes_a_hosted_visit_to_another_run(run):
    visit = hosted(run).visit
    assert not visit.change(depth=3) and not visit.use_graph("barbell") and not visit.use_preset(None)
    with pytest.raises(Refusal):
        visit.use_run(run)
    assert visit.own_run is run and visit.notice == NO_SETTINGS


def test_a_recording_opens_where_it_was_saved_and_can_be_left(run):
    visit = Visit()
    links.open_saved(visit, *files.read(files.to_bytes(run, "epoch=2&node=7")))
    assert visit.next_page == next(iter(listed_pages(visit.own_run)))
    viewer = Viewer(visit, PAGE)
    assert "recording" in viewer.screen() and (viewer.context.epoch, viewer.context.node) == (2, 7)
    other = Visit()
    links.restore(other, dict(parse_qsl(links.query(visit))))
    assert other.notice == links.NO_RECORDING
    visit.close_own_run()
    assert visit.own_run is None and visit.experiment == Visit().experiment


def test_a_page_for_built_in_models_gives_way(run):
    assert not {"graph", "compare", "lessons"} & set(listed_pages(run))
    visit = hosted(run).visit
    navigation.enter(visit, "graph")
    assert visit.next_page == next(iter(listed_pages(run))) and "built-in models" in visit.notice


@pytest.mark.parametrize("dialog", [None, "share", "export"])
def test_the_shell_shows_a_hosted_run_without_a_passcode(run, dialog, monkeypatch):
    (ready := engine.Future()).set_result(Registry([]))
    monkeypatch.setenv("GNN_EXPLORER_PASSCODE", "graphs")
    monkeypatch.setattr(engine, "start", lambda: ready)
    monkeypatch.setattr("explorer.app.session.reloads._component", lambda: lambda **_: None)
    monkeypatch.setattr("explorer.app.ui.shell.stage", lambda session: None)

    def script(run):
        from explorer.app.ui.shell import show

        show(run)

    app = AppTest.from_function(script, args=(run,), default_timeout=60).run()
    app.session_state["visit"].dialog = dialog
    assert not app.run().exception and not app.get("file_uploader")
    markup, tick, idle = map(app.session_state["session"].last_frame.content.get, ("html", "tick", "idle"))
    assert "Epoch <b>3</b>" in markup and "lesson" not in markup and (tick, idle) == (live.WATCHING_TICK, True)
