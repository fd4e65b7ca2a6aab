"""What stands around every page: the menu, the sidebar, and the dialogs."""

from functools import cache

import streamlit as st

from explorer.app.export.site.page import stage_styles
from explorer.app.lenses.catalog import HOME
from explorer.app.server import classroom
from explorer.app.server import engine as server
from explorer.app.session import connection, reloads
from explorer.app.session.connection import Session
from explorer.app.session.course import resume_course
from explorer.app.session.visit import Visit
from explorer.app.ui import navigation
from explorer.app.ui.sidebar import sidebar
from explorer.app.ui.stage import stage
from explorer.inspection.sources import ForeignRun
from explorer.resources import ASSETS


@cache
def _styles() -> str:
    return f"<style>{(ASSETS / 'shell.css').read_text(encoding='utf-8')}{stage_styles()}</style>"


def show(own: ForeignRun | None = None) -> None:
    """With `own`, the server is in its owner's process, and shows that run only."""
    st.set_page_config(page_icon=str(ASSETS / "logo.svg"), layout="wide", initial_sidebar_state=248)
    engine = server.start()
    st.html(_styles())
    session = connection.session()
    session.own = own
    reloads.greet()
    if own is None and not classroom.admitted():
        st.set_page_config(navigation.title(navigation.streamlit_page(None).url_path or HOME))
        return
    if "visit" not in st.session_state:
        reloads.arrive()
    visit = connection.current()
    page = _page(session, visit)
    st.set_page_config(navigation.title(page.url_path or HOME))
    st.logo(str(ASSETS / "logo.svg"))
    around = session.surroundings = navigation.Surroundings.of(visit, engine.done())
    session.changes += 1
    with st.sidebar:
        st.html(navigation.menu(visit))
        if around.has_settings:
            sidebar(visit)
        if around.lesson:
            st.html(f'<i class="{around.lesson}"></i>')
    visit.changed = False
    stage(session)
    page.run()
    if around.ready:
        _dialog(visit)


def _page(session: Session, visit: Visit) -> st.Page:
    """A visit that is new to this session begins on the page that the address names."""
    if session.visit is visit:
        navigation.follow_history(visit)
        resume_course(visit)
        navigation.move_on(visit)
        return navigation.streamlit_page(visit.page)
    page = navigation.streamlit_page(None)
    navigation.enter(visit, page.url_path or HOME)
    resume_course(visit)
    navigation.move_on(visit)
    connection.admit(session, visit)
    if visit.page != (page.url_path or HOME):
        st.rerun()
    return page


def _dialog(visit: Visit) -> None:
    """Last on the page, so that the stage keeps its place and stays mounted."""
    from explorer.app.export.dialog import export
    from explorer.app.ui.share import share

    def close() -> None:
        visit.dialog = None

    if visit.dialog:
        content = {"share": share, "export": export}[visit.dialog]
        st.dialog(visit.dialog.capitalize(), width="medium", on_dismiss=close)(content)(visit)
