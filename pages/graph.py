"""Which graph? Pick, generate, draw or upload one; describe it; augment it."""

import streamlit as st

from explorer.app.pages.graph import augment, describe, download, editor, gallery, generate, pictures, upload
from explorer.app.session.visit import current
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY
from explorer.graphs.catalog.generators import GENERATORS
from explorer.graphs.transforms.prepare import prepare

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


def draw(context: PageContext) -> Board:
    tabs = context.choice("graph-tab", "", {name: name.capitalize() for name in TABS}, "Ways to get or change a graph")
    context.on("graph-tab", open_tab)
    try:
        shown = TABS[tab](context)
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
