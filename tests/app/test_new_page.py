"""The guide's recipe for a page, followed word for word."""

import re
import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import explorer
from explorer.app import lenses as folder
from explorer.app.headless import Viewer
from explorer.app.lenses import catalog
from explorer.app.server import engine
from explorer.app.session import links
from explorer.app.session.visit import Visit
from explorer.app.ui import navigation
from explorer.resources import PAGES
from tests.app.test_pages import run_of
from tests.lessons.student import AtOnce

GUIDE = Path(__file__).parents[2] / "docs" / "contributing.md"


@pytest.fixture
def added(tmp_path, monkeypatch):
    recipe = GUIDE.read_text(encoding="utf-8").partition("## Add a page")[2].partition("\n## ")[0]
    for name, code in re.findall(r"`([\w/]+\.py)`:\n\n```python\n(.*?)```", recipe, re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code, encoding="utf-8")
    for script in PAGES.glob("*.py"):
        (tmp_path / "pages" / script.name).write_bytes(script.read_bytes())
    monkeypatch.setattr(folder, "__path__", [*folder.__path__, str(tmp_path / "explorer" / "app" / "lenses")])
    monkeypatch.setattr(navigation, "PAGES", tmp_path / "pages")
    catalog.pages.cache_clear()
    yield
    catalog.pages.cache_clear()
    for name in [name for name in sys.modules if name.startswith("explorer.app.lenses.lengths")]:
        del sys.modules[name]


@pytest.mark.parametrize("name", ["attention", "own", "recorded"])
def test_it_draws_any_run_and_its_button_works(added, name):
    viewer = Viewer.of(run_of(name), "lengths")
    first = viewer.draw().headline
    assert "has length" in first and viewer.send("lengths.last").headline != first
    assert "show.lengths.layer=2" in links.query(viewer.visit)


def test_it_is_in_notebooks_and_lessons_and_its_control_goes_with_the_model(added):
    assert list(explorer.train("karate", epochs=1, device="cpu").figures("lengths")) == ["lengths"]
    catalog.check_place("lengths", {"lengths.layer": "2"})
    visit = Visit(controls={"lengths.layer": "2"})
    visit.change(depth=3)
    assert not visit.controls


def test_the_app_has_it_in_its_menu_and_opens_it(added, monkeypatch):
    (ready := engine.Future()).set_result(AtOnce())
    monkeypatch.setattr(engine, "start", lambda: ready)
    monkeypatch.setattr("explorer.app.session.reloads._component", lambda: lambda **_: None)
    monkeypatch.setattr("explorer.app.ui.shell.stage", lambda session: None)
    app = AppTest.from_file(engine.ENTRY_POINT, default_timeout=60)
    app.session_state["visit"] = Visit(next_page="lengths")
    assert not app.run().exception and "has length" in app.session_state["session"].last_frame.content["html"]
    menu = list(catalog.pages())
    assert menu.index("over-smoothing") < menu.index("lengths") < menu.index("pooling")
