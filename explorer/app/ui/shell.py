"""What stands around every page: the menu, the sidebar, the dialogs, and the wait for the engine."""

from functools import cache

import streamlit as st

from explorer.app.export.standalone import stage_styles
from explorer.app.lenses.catalog import HOME, listed_pages, pages
from explorer.app.server import classroom
from explorer.app.server import engine as server
from explorer.app.session import reloads
from explorer.app.session.connection import current, session
from explorer.app.session.course import course_of, resume_course
from explorer.app.session.visit import Visit
from explorer.app.ui import navigation
from explorer.app.ui.lesson_panel import frame_classes
from explorer.app.ui.live import warming_up
from explorer.app.ui.sidebar import sidebar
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
    session().own = own
    reloads.greet()
    if own is None and not classroom.admitted():
        page = st.navigation(list(navigation.menu(None).values()), position="hidden")
        st.set_page_config(f"{page.title} · GNN Explorer")
        return
    if "visit" not in st.session_state:
        reloads.arrive()
    visit = current()
    page = st.navigation(list(navigation.menu(visit.own_run).values()), expanded=True)
    st.set_page_config(f"{page.title} · GNN Explorer")
    st.logo(str(ASSETS / "logo.svg"))
    enter(visit, page.url_path or HOME)
    ready = engine.done()
    resume_course(visit)
    with st.sidebar:
        sidebar(visit)
        if course := course_of(visit):  # unlike the lesson itself, this stays while one page gives way to the next
            st.html(f'<i class="{frame_classes(course)}"></i>')
    if ready:
        page.run()
        _dialog(visit)
    else:
        warming_up()


def enter(visit: Visit, url: str) -> None:
    """A page that does not apply to the visit's run gives way to the first that does."""
    visit.enter(url)
    listed = listed_pages(visit.own_run)
    if url not in listed and visit.next_page is None:
        models = "the built-in models" if visit.own_run else "your own models"
        visit.tell(f"The {pages()[url].title} page is for {models}.")
        visit.open(next(iter(listed)))


def _dialog(visit: Visit) -> None:
    """Last on the page, so that the stage keeps its place and stays mounted."""
    from explorer.app.export.dialog import export
    from explorer.app.ui.share import share

    def close() -> None:
        visit.dialog = None

    if visit.dialog:
        content = {"share": share, "export": export}[visit.dialog]
        st.dialog(visit.dialog.capitalize(), width="medium", on_dismiss=close)(content)(visit)
