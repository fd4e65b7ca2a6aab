"""Every page, found by its folder, and what their descriptions say of the controls."""

import pkgutil
from collections.abc import Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from typing import TypeVar

from explorer.app import lenses as folder
from explorer.app.lenses.spec import PageSpec
from explorer.app.session.owners import Owner
from explorer.errors import Refusal
from explorer.inspection.sources import ForeignRun

V = TypeVar("V")
HOME = "playground"  # the page at the root of the site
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


def _described_owner(control: str) -> Owner | None:
    known = control_owners()
    return known.get(control) or next((known[pattern] for pattern in known if fnmatchcase(control, pattern)), None)


def is_control(key: str) -> bool:
    return _described_owner(key) is not None


def owner_of(control: str) -> Owner:
    """A control that no page describes, which can only come from a link, goes with the graph."""
    return _described_owner(control) or Owner.GRAPH


def check_place(page: str | None, controls: Mapping[str, str]) -> None:
    """Refuse a lesson's page, control or tab that does not exist. Another page's control may be set too."""
    if page is not None and page not in listed_pages(None):
        raise Refusal(f"There is no page {page!r}. Choose from: {', '.join(listed_pages(None))}.")
    for key, value in controls.items():
        if not is_control(key):
            nearest = get_close_matches(key, control_owners(), 1)
            advice = f"Did you mean {nearest[0]!r}?" if nearest else "Set the page up, and copy show.… from its URL."
            raise Refusal(f"No page has a control {key!r}. {advice}")
        for spec in pages().values():
            tabs = [tab.key for tab in spec.tabs]
            if key in (spec.tab_key, spec.old_tab_key) and value not in tabs:
                raise Refusal(f"{key} has no tab {value!r}. Choose from: {', '.join(tabs)}.")


def with_current_keys(controls: Mapping[str, V]) -> dict[str, V]:
    """The same controls, with the tab keys of earlier links renamed."""
    renamed = {spec.old_tab_key: spec.tab_key for spec in pages().values() if spec.old_tab_key}
    current = {key: value for key, value in controls.items() if key not in renamed}
    return current | {renamed[key]: value for key, value in controls.items() if key in renamed}
