"""The pages, in the order of the menu."""

from streamlit import Page

from explorer.app.pages import catalog
from explorer.resources import PAGES

TITLES = {
    "playground": "Playground",
    "graph": "Graph",
    "layer": "Inside a layer",
    "attention": "Attention",
    "receptive-field": "Receptive field",
    "over-smoothing": "Over-smoothing",
    "pooling": "Pooling",
    "tasks": "Tasks and splits",
    "relations": "Relations",
    "compare": "Compare",
    "lessons": "Lessons",
}


def pages() -> dict[str, Page]:
    places = {name: (10 * at, title) for at, (name, title) in enumerate(TITLES.items(), start=1)}
    places |= {url: (spec.order, spec.title) for url, spec in catalog.pages().items()}
    hidden = catalog.pages().keys() - catalog.listed_pages(None).keys()
    scripts = {
        name: PAGES / f"{name.replace('-', '_')}.py"
        for name in sorted(places, key=places.__getitem__)
        if name not in hidden
    }
    return {
        name: Page(script, title=places[name][1], url_path=name, default=name == "playground")
        for name, script in scripts.items()
        if script.exists()
    }
