"""What stands around every page: the menu, the sidebar, the dialogs, and the wait for the engine."""

from functools import cache

import streamlit as st

from explorer.app.export.standalone import stage_styles
from explorer.app.server import classroom
from explorer.app.server import engine as server
from explorer.app.session import reloads
from explorer.app.session.course import course_of
from explorer.app.session.visit import Visit, current
from explorer.app.ui import navigation
from explorer.app.ui.lesson_panel import frame_classes
from explorer.app.ui.live import warming_up
from explorer.app.ui.sidebar import sidebar
from explorer.resources import ASSETS


@cache
def _styles() -> str:
    return f"<style>{(ASSETS / 'shell.css').read_text(encoding='utf-8')}{stage_styles()}</style>"


def show() -> None:
    st.set_page_config(page_icon=str(ASSETS / "logo.svg"), layout="wide", initial_sidebar_state=248)
    engine = server.start()
    st.html(_styles())
    reloads.greet()
    admitted = classroom.admitted()
    page = st.navigation(list(navigation.pages().values()), expanded=True, position="sidebar" if admitted else "hidden")
    st.set_page_config(f"{page.title} · GNN Explorer")
    if not admitted:
        return
    st.logo(str(ASSETS / "logo.svg"))
    if "visit" not in st.session_state:
        reloads.arrive()
    current().enter(page.url_path or "playground")
    ready = engine.done()
    course = course_of(current())
    with st.sidebar:
        sidebar(current())
        if course:  # unlike the lesson itself, this stays while one page gives way to the next
            st.html(f'<i class="{frame_classes(course)}"></i>')
    if ready:
        page.run()
        _dialog(current())
    else:
        warming_up()


def _dialog(visit: Visit) -> None:
    """Last on the page, so that the stage keeps its place and stays mounted."""
    from explorer.app.export.dialog import export
    from explorer.app.ui.share import share

    def close() -> None:
        visit.dialog = None

    if visit.dialog:
        content = {"share": share, "export": export}[visit.dialog]
        st.dialog(visit.dialog.capitalize(), width="medium", on_dismiss=close)(content)(visit)
