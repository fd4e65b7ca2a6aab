"""Streamlit's private names: each is still there, and they are used in one place only."""

import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import streamlit
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.scriptrunner import script_runner
from streamlit.testing.v1 import AppTest
from streamlit.web import bootstrap, cli

from explorer.app.ui.streamlit_internals import around_each_run, font_files, serve_folder
from explorer.resources import ASSETS

SOURCE = Path(__file__).parents[2] / "explorer"
IN_THE_BROWSER = re.compile(r'\bst[A-Z]\w+|data-test-[a-z-]+|data-stale(?=="true")|data-collapsed|st-key-')
IN_PYTHON = re.compile(r"(?:from|import) streamlit\.\w|\bst\.(?:runtime|_\w)")


@cache
def frontend():
    scripts = (Path(streamlit.__file__).parent / "static").rglob("*.js")
    return "".join(script.read_text(encoding="utf-8") for script in scripts)


def used_in(path):
    return set(IN_THE_BROWSER.findall(path.read_text(encoding="utf-8")))


def test_the_frontend_still_has_every_name_that_we_use():
    names = used_in(ASSETS / "keep.js") | used_in(ASSETS / "stage" / "menu.js") | used_in(ASSETS / "shell.css")
    assert len(names) > 20
    assert [name for name in names if not re.search(name if name.endswith("-") else rf"{name}\b", frontend())] == []


def test_the_python_names_still_work():
    assert "run" in cli.main.commands and font_files()
    assert callable(bootstrap.load_config_options) and callable(streamlit.runtime.exists)
    assert callable(script_runner._clean_problem_modules)
    assert callable(BidiComponentManager.discover_and_register_components)
    assert re.fullmatch(r"[\w.]+\.scripts-\w{8}", serve_folder("scripts", ASSETS / "stage"))


def test_a_guard_surrounds_a_run_with_its_callbacks_and_navigation_can_be_aimed(monkeypatch):
    def script():
        import streamlit as st

        from explorer.app.ui.streamlit_internals import aim_navigation, returning_address

        st.button("Go", on_click=lambda: st.session_state.log.append("callback"))
        aim_navigation("second")
        page = st.navigation([st.Page(print, url_path=name) for name in ("first", "second")])
        st.session_state.log.append((page.url_path, returning_address()))

    @contextmanager
    def guard():
        streamlit.session_state.setdefault("log", []).append("in")
        yield
        streamlit.session_state.log.append("out")

    monkeypatch.setattr(script_runner.ScriptRunner, "_run_script", script_runner.ScriptRunner._run_script)
    around_each_run(guard)
    app = AppTest.from_function(script, default_timeout=60).run().button[0].click().run()
    assert app.session_state["log"][3:] == ["in", "callback", ("second", None), "out"]


def test_they_are_used_nowhere_else():
    browser = [path.name for path in ASSETS.rglob("*") if path.suffix in (".js", ".css") and used_in(path)]
    assert sorted(browser) == ["keep.js", "menu.js", "shell.css"]
    python = [path.name for path in SOURCE.rglob("*.py") if IN_PYTHON.search(path.read_text(encoding="utf-8"))]
    assert python == ["streamlit_internals.py"]
