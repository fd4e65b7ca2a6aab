"""The stage: one component that stays mounted, updates its figures in place, and reports what the visitor does.

`st.plotly_chart` remounts whenever its figure changes, which flickers and drops the zoom.
"""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from explorer.app.standalone import package_folder
from explorer.app.visit import Visit, current
from explorer.app.wire import Wire
from explorer.figures.theme import DARK, Figure
from explorer.resources import ASSETS

MOST_CONTROLS = 500
BOOT = """export default function (host) {
  const frame = JSON.parse(host.data);
  // The server came back with other scripts, which must not run beside the old ones.
  if ((window.stageScripts ??= frame.scripts) !== frame.scripts) return location.reload();
  const root = new URL(`./component/`, location.href);
  import(new URL(`${frame.scripts}/stage.js`, root)).then((stage) => stage.show(host, frame, root));
}"""


def _served(name: str, folder: Path) -> str:
    """Have Streamlit serve a folder, under a name that changes when its scripts do."""
    stamps = [(script.name, script.stat().st_size, script.stat().st_mtime) for script in sorted(folder.glob("*.js"))]
    version = hashlib.sha256(repr(stamps).encode()).hexdigest()[:8]
    return declare_component(f"{name}-{version}", path=folder).name


@cache
def _parts() -> tuple[Any, dict[str, Any]]:
    where = {
        "scripts": _served("scripts", ASSETS / "stage"),
        "plotly": _served("plotly", package_folder("plotly") / "package_data"),
        "dark": DARK,
    }
    return st.components.v2.component("stage", js=BOOT, isolate_styles=False), where


def stage(markup: str, figures: dict[str, Figure], *, tick: float | None, query: str | None) -> None:
    """Show this. With `tick`, the browser asks for the next frame after that many seconds, once it has drawn."""
    host, where = _parts()
    wire = st.session_state.setdefault("wire", Wire())
    handled = st.session_state.get("handled", 0)
    content = {"html": markup, "figures": figures, "tick": tick, "query": query, "handled": handled, **where}
    visit = current()
    content |= {
        "wire": wire.name,
        "download": visit.download,
        "presenting": visit.presenting,
        "resumed": "settled" in st.session_state,
    }
    visit.download = None
    host(data=wire.pack(content), key="stage", on_events_change=_receive)


def _receive() -> None:
    """The browser repeats each event until a frame says that it has been handled."""
    if not (report := st.session_state.get("stage", {}).get("events")) or "visit" not in st.session_state:
        return
    st.session_state.wire.confirm(report["frame"])
    for number, key, value in report["events"]:
        if number > st.session_state.get("handled", 0):
            st.session_state.handled = number
            _handle(current(), str(key), str(value))


def _handle(visit: Visit, key: str, value: str) -> None:
    if key in visit.handlers:
        with suppress(ValueError):  # a number field left empty
            visit.handlers[key](value)
    elif key in visit.controls or len(visit.controls) < MOST_CONTROLS:
        visit.controls[key] = value
