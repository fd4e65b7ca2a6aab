"""The stage: one component that stays mounted, updates its figures in place, and reports what the visitor does.

`st.plotly_chart` remounts whenever its figure changes, which flickers and drops the zoom.
"""

from functools import cache
from typing import Any

import streamlit as st

from explorer.app.session.connection import current, session
from explorer.app.session.events import handle
from explorer.app.ui.streamlit_internals import serve_folder
from explorer.figures.plotly_internals import plotly_script
from explorer.figures.theme import DARK, Figure
from explorer.resources import ASSETS

BOOT = """export default function (host) {
  const frame = JSON.parse(host.data);
  // The server came back with other scripts, which must not run beside the old ones.
  if ((window.stageScripts ??= frame.scripts) !== frame.scripts) return location.reload();
  const root = new URL(`./component/`, location.href);
  import(new URL(`${frame.scripts}/stage.js`, root)).then((stage) => stage.show(host, frame, root));
}"""


@cache
def _parts() -> tuple[Any, dict[str, Any]]:
    where = {
        "scripts": serve_folder("scripts", ASSETS / "stage"),
        "plotly": serve_folder("plotly", plotly_script().parent),
        "dark": DARK,
    }
    return st.components.v2.component("stage", js=BOOT, isolate_styles=False), where


def stage(markup: str, figures: dict[str, Figure], *, tick: float | None, idle: bool, query: str | None) -> None:
    """Show this. With `tick`, the browser asks for the next frame after that many seconds, once it has drawn.

    An `idle` frame waits for nothing, even if it ticks.
    """
    host, where = _parts()
    wire = session().wire
    visit = current()
    content = {
        "html": markup,
        "figures": figures,
        "tick": tick,
        "idle": idle,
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
            if key != "tick":
                session().frame = None
            handle(current(), session().events, str(key), str(value))
