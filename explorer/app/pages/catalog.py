"""Every page, found by its folder, and what their descriptions say of the controls."""

import pkgutil
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from typing import TypeVar

from explorer.app import pages as folder
from explorer.app.pages.spec import PageSpec, Tab
from explorer.app.session import owners
from explorer.app.session.owners import Owner
from explorer.errors import Refusal
from explorer.inspection.sources import ForeignRun

V = TypeVar("V")
HOME = "playground"  # the page at the root of the site
TITLES = {"layer": "Inside a layer", "receptive-field": "Receptive field", "tasks": "Tasks and splits"}
SHARED_CONTROLS = {
    "lesson": Owner.VISITOR,
    "lesson.*": Owner.VISITOR,
    "beside": Owner.VISITOR,
    "layer": Owner.PAGE,  # sets the layer picker of whichever page is drawn next
}


@cache
def pages() -> dict[str, PageSpec]:
    """By URL, in the order of the menu."""
    names = (found.name for found in pkgutil.iter_modules(folder.__path__, f"{folder.__name__}.") if found.ispkg)
    specs = [module.PAGE for module in map(import_module, names) if hasattr(module, "PAGE")]
    old = ("playground", "", "layer", "attention", "receptive-field", "over-smoothing", "pooling", "tasks", "relations")
    for at, url in enumerate((*old, "compare"), start=1):
        if url and url not in [spec.url for spec in specs]:
            tab = Tab("all", "", f"live:script_{url.replace('-', '_')}")
            specs.append(PageSpec("explorer.app.ui", url, TITLES.get(url, url.capitalize()), 10 * at, (tab,)))
    return {spec.url: spec for spec in sorted(specs, key=lambda spec: spec.order)}


def listed_pages(own: ForeignRun | None) -> dict[str, PageSpec]:
    """The pages that apply to this own run, or with None to a built-in model."""
    return {url: spec for url, spec in pages().items() if spec.listed(own)}


def page_named(url: str) -> PageSpec:
    if url not in pages():
        raise Refusal(f"There is no page {url!r}. Choose from: {', '.join(pages())}.")
    return pages()[url]


def control_owners() -> dict[str, Owner]:
    """By key or pattern, for every page."""
    found = dict(SHARED_CONTROLS)
    for spec in pages().values():
        found |= {spec.tab_key: Owner.VISITOR, **spec.controls}
        if spec.old_tab_key:
            found[spec.old_tab_key] = Owner.VISITOR
    return found


def owner_of(control: str) -> Owner:
    """A control that no page describes goes with the graph."""
    known = control_owners()
    matching = (owner for pattern, owner in known.items() if fnmatchcase(control, pattern))
    return known.get(control) or next(matching, None) or owners.owner_of(control)


def with_current_keys(controls: Mapping[str, V]) -> dict[str, V]:
    """The same controls, with the tab keys of earlier links renamed."""
    renamed = {spec.old_tab_key: spec.tab_key for spec in pages().values() if spec.old_tab_key}
    current = {key: value for key, value in controls.items() if key not in renamed}
    return current | {renamed[key]: value for key, value in controls.items() if key in renamed}
