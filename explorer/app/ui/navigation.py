"""The menu, as Streamlit wants it."""

from streamlit import Page

from explorer.app.lenses.catalog import HOME, pages
from explorer.inspection.sources import ForeignRun
from explorer.resources import PAGES


def menu(own: ForeignRun | None) -> dict[str, Page]:
    """A page that does not apply to the run is hidden, but keeps its address."""
    return {
        url: Page(
            PAGES / f"{url.replace('-', '_')}.py",
            title=spec.title,
            url_path=url,
            default=url == HOME,
            visibility="visible" if spec.listed(own) else "hidden",
        )
        for url, spec in pages().items()
    }
