"""The pages and their menu. The stage goes from page to page by itself, and Streamlit follows when it next runs."""

from typing import NamedTuple
from urllib.parse import urlsplit

import streamlit as st
from markupsafe import Markup

from explorer.app.lenses.catalog import HOME, listed_pages, page_named, pages
from explorer.app.session.course import course_of
from explorer.app.session.visit import Visit
from explorer.app.ui import streamlit_internals
from explorer.app.ui.board import html, joined
from explorer.app.ui.lesson_panel import frame_classes
from explorer.resources import PAGES


class Surroundings(NamedTuple):
    """What Streamlit draws around the stage, but for the settings' values. It runs again only if this changes."""

    ready: bool  # the engine is
    widgets: tuple[str, str] | None  # the page and its function, if the open tab has any
    lesson: str  # the classes that make room for it
    dialog: str | None

    @classmethod
    def of(cls, visit: Visit, ready: bool) -> "Surroundings":
        spec = page_named(visit.page or HOME)
        widgets = spec.tab(spec.asked_tab(visit.controls)).widgets
        course = course_of(visit)
        return cls(
            ready, (spec.url, widgets) if widgets else None, frame_classes(course) if course else "", visit.dialog
        )

    @property
    def has_settings(self) -> bool:
        """A lesson takes their place, unless the student asks for both."""
        return "alone" not in self.lesson.split()

    @property
    def shows_visit(self) -> bool:
        return self.has_settings or bool(self.widgets or self.dialog)


def _addressed() -> str | None:
    address = streamlit_internals.returning_address()
    return address and (urlsplit(address).path.rpartition("/")[2] or HOME)


def follow_history(visit: Visit) -> None:
    """Streamlit runs on Back and Forward. If it named the page just left, it would add that to the history."""
    if streamlit_internals.is_history_navigation():
        visit.next_page = _addressed()


def streamlit_page(url: str | None) -> st.Page:
    """That page, or with None the one that the browser's address names."""
    url = url or _addressed()
    if url in pages():
        streamlit_internals.aim_navigation("" if url == HOME else url)
    every = [
        st.Page(PAGES / f"{name.replace('-', '_')}.py", title=spec.title, url_path=name, default=name == HOME)
        for name, spec in pages().items()
    ]
    return st.navigation(every, position="hidden")


def title(url: str) -> str:
    return f"{page_named(url).title} · GNN Explorer"


def menu(visit: Visit) -> Markup:
    """Links that assets/stage/menu.js follows. A page that does not apply to the run keeps only its address."""
    link = '<a href="./{}" data-page="{}" aria-current="{}">{}</a>'
    listed = listed_pages(visit.own_run)
    links = (
        html(link, "" if url == HOME else url, url, "page" if url == visit.page else "false", spec.title)
        for url, spec in listed.items()
    )
    return html('<nav class="menu" aria-label="Pages">{}</nav>', joined(links))


def enter(visit: Visit, url: str) -> None:
    """A page that does not apply to the visit's run gives way to the first that does."""
    visit.enter(url)
    listed = listed_pages(visit.own_run)
    if url not in listed and visit.next_page is None:
        models = "the built-in models" if visit.own_run else "your own models"
        visit.tell(f"The {pages()[url].title} page is for {models}.")
        visit.open(next(iter(listed)))


def move_on(visit: Visit) -> None:
    """Go to the page that an event has asked for, if any."""
    while url := visit.next_page:
        visit.next_page = None
        if url in pages():
            enter(visit, url)
