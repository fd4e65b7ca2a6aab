"""The pages, in the order of the menu."""

from streamlit import Page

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
    scripts = {name: PAGES / f"{name.replace('-', '_')}.py" for name in TITLES}
    return {
        name: Page(script, title=TITLES[name], url_path=name, default=name == "playground")
        for name, script in scripts.items()
        if script.exists()
    }
