"""The stage: one component that stays mounted, updates its figures in place, and reports what the visitor does.

`st.plotly_chart` remounts whenever its figure changes, which flickers and drops the zoom.
Streamlit only starts the stage. Its frames travel by a socket of their own (`app/server/stage_socket.py`).
"""

import json
from functools import cache
from typing import Any

import streamlit as st

from explorer.app.lenses.catalog import HOME
from explorer.app.session.connection import Session
from explorer.app.ui.streamlit_internals import serve_folder
from explorer.figures.plotly_internals import plotly_script
from explorer.figures.theme import DARK
from explorer.resources import ASSETS

BOOT = """export default function (host) {
  const setup = JSON.parse(host.data);
  // The server came back with other scripts, which must not run beside the old ones.
  if ((window.stageScripts ??= setup.scripts) !== setup.scripts) return location.reload();
  const root = new URL("./", location.href);
  import(new URL(`component/${setup.scripts}/stage.js`, root)).then((stage) => stage.start(host, setup, root));
}"""


@cache
def _parts() -> tuple[Any, dict[str, Any]]:
    setup = {
        "scripts": serve_folder("scripts", ASSETS / "stage"),
        "plotly": serve_folder("plotly", plotly_script().parent),
        "dark": DARK,
        "home": HOME,
    }
    return st.components.v2.component("stage", js=BOOT, isolate_styles=False), setup


def stage(session: Session) -> None:
    """The stage asks for another run of the script by the trigger `rerun`, and hears of each by `changes`."""
    host, setup = _parts()
    data = json.dumps({"secret": session.secret, "changes": session.changes, **setup})
    host(data=data, key="stage", on_rerun_change=lambda: None)
