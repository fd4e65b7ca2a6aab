"""The stage: one component that stays mounted, updates its figures in place, and reports what the visitor does.

`st.plotly_chart` remounts whenever its figure changes, which flickers and drops the zoom.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from explorer.app.export.standalone import package_folder
from explorer.app.session.connection import session
from explorer.app.session.events import handle
from explorer.app.session.visit import current
from explorer.figures.theme import DARK, Figure
from explorer.resources import ASSETS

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
    wire = session().wire
    visit = current()
    content = {
        "html": markup,
        "figures": figures,
        "tick": tick,
        "query": query,
        "handled": session().handled,
        "wire": wire.name,
        "download": visit.download,
        "presenting": visit.presenting,
        "resumed": session().settled,
        **where,
    }
    visit.download = None
    host(data=wire.pack(content), key="stage", on_events_change=_receive)


def _receive() -> None:
    """The browser repeats each event until a frame says that it has been handled."""
    if not (report := st.session_state.get("stage", {}).get("events")) or "visit" not in st.session_state:
        return
    session().wire.confirm(report["frame"])
    for number, key, value in report["events"]:
        if number > session().handled:
            session().handled = number
            handle(current(), session().events, str(key), str(value))
