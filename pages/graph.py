"""Which graph? Pick, generate, draw or upload one; describe it; augment it."""

import streamlit as st

from explorer.app.board import Board
from explorer.app.graph_page import augment, describe, download, editor, gallery, generate, pictures, upload
from explorer.app.live import live
from explorer.app.moment import Moment
from explorer.app.visit import current
from explorer.errors import Refusal
from explorer.graphs.gallery import GALLERY
from explorer.graphs.generators import GENERATORS
from explorer.graphs.prepare import prepare

TABS = {
    "gallery": gallery.board,
    "generate": generate.board,
    "draw": editor.board,
    "upload": upload.board,
    "describe": describe.board,
    "augment": augment.board,
}

visit = current()
tab = visit.controls.get("graph-tab", "")
tab = tab if tab in TABS else "gallery"


def open_tab(name: str) -> None:
    """The widgets under the stage differ from tab to tab, so the whole page runs again."""
    visit.controls["graph-tab"], visit.changed = name, True


def draw(moment: Moment) -> Board:
    tabs = moment.choice("graph-tab", "", {name: name.capitalize() for name in TABS}, "Ways to get or change a graph")
    moment.on("graph-tab", open_tab)
    try:
        shown = TABS[tab](moment)
    except Refusal as refusal:  # the tabs must stay, as the way out
        shown = Board(str(refusal), [])
    shown.toolbar = [tabs]
    return shown


gallery.load_picked(visit)
st.html(pictures.styles(visit, {"gallery": [*GALLERY], "generate": [*GENERATORS]}.get(tab, [])))
live(draw)
if tab == "draw":
    editor.widgets(visit)
if tab == "upload":
    upload.widgets(visit)
elif tab == "augment":
    download.widgets(prepare(visit.graph, visit.experiment), "Download the augmented graph")
elif tab != "gallery":
    download.widgets(visit.graph)
