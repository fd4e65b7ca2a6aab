"""What stands around every page: the menu, the sidebar, and the wait for the engine."""

from functools import cache

import streamlit as st

from explorer.app import links, navigation, server
from explorer.app.live import warming_up
from explorer.app.sidebar import sidebar
from explorer.app.visit import Visit, current
from explorer.resources import ASSETS


@cache
def _styles() -> str:
    sheets = [ASSETS / "shell.css", ASSETS / "stage" / "stage.css"]
    sheets += sorted(set((ASSETS / "stage").glob("*.css")) - set(sheets))
    return f"<style>{''.join(sheet.read_text(encoding='utf-8') for sheet in sheets)}</style>"


def show() -> None:
    engine = server.start()
    page = st.navigation(list(navigation.pages().values()), expanded=True)
    st.set_page_config(f"{page.title} · GNN Explorer", str(ASSETS / "logo.svg"), "wide", initial_sidebar_state=248)
    st.logo(str(ASSETS / "logo.svg"))
    st.html(_styles())
    if "visit" not in st.session_state:
        visit = Visit()
        links.restore(visit, st.query_params.to_dict())
        st.session_state.visit = visit
    ready = engine.done()
    with st.sidebar:
        sidebar(current())
    if ready:
        page.run()
    else:
        warming_up()
