"""Gallery graphs, as a visit comes by them."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from explorer.app.server import engine
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph, is_named
from explorer.graphs.graph import Graph


def from_gallery(name: str) -> Graph:
    """A download shows its progress on the page."""
    if name not in GALLERY or not GALLERY[name].download:
        return gallery_graph(name)

    def progress(message: str) -> None:
        st.toast(message, icon="spinner")

    engine.start().result()  # PyG is being imported there
    return gallery_graph(name, progress)


def recognised(graph: Graph) -> Graph:
    """A file's word that it holds a gallery graph counts only if that graph is here, and is the same."""
    recipe = graph.recipe or ""
    if is_named(recipe) and (recipe not in GALLERY or GALLERY[recipe].at_hand):
        with suppress(Refusal):
            if (known := gallery_graph(recipe)).digest == graph.digest:
                return known
    return replace(graph, recipe=None)
