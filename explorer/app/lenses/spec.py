"""The description of a page. The menu, links, lessons, export and `run.show` all derive from it.

Each page's folder has one, called `PAGE`, in its `__init__.py`. That file must not import torch, because the first
paint does not wait for torch. So a description names its functions as text: "module:function", within its folder.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer
from explorer.inspection.sources import ForeignRun

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


def always(_: object) -> bool:
    return True


def built_in_only(own: ForeignRun | None) -> bool:
    return own is None


def own_only(own: ForeignRun | None) -> bool:
    return own is not None


@dataclass(frozen=True)
class Tab:
    key: str  # its name in links and lessons
    title: str
    draw: str  # a function from the `PageContext` to a `Board`
    needs: tuple[Offer, ...] = ()  # if the model lacks one, the tab says why and is not drawn
    otherwise: str = ""  # draws a board in place of that plain sentence
    listed: Callable[["PageContext"], bool] = always
    widgets: str = ""  # a function of the `Visit` that puts Streamlit widgets under the stage
    published: bool = True  # False if it is of no use without Python, as it makes other graphs or runs


@dataclass(frozen=True)
class SideBySide:
    """Which cards each of two runs keeps when they share the page."""

    main: tuple[str, ...]  # the first of these that the board has
    small: tuple[str, ...] = ()  # up to two of these
    draw: str = ""  # draws one side, if that is not the open tab


@dataclass(frozen=True)
class PageSpec:
    package: str  # `__name__`
    url: str
    title: str
    order: int  # its place in the menu. An own run opens on the first page that is listed.
    tabs: tuple[Tab, ...]  # with only one, no tabs are shown
    controls: Mapping[str, Owner] = field(default_factory=dict)  # by key; * stands for any text
    old_tab_key: str = ""  # what earlier links call `tab_key`
    side_by_side: SideBySide | None = None
    listed: Callable[[ForeignRun | None], bool] = always  # it is given the own run, or None for a built-in model
    in_notebooks: bool = True  # `run.show` offers it
    draws_nan: bool = False  # it can show an own model whose numbers have overflowed

    @property
    def tab_key(self) -> str:
        """The control that holds the open tab: `show.attention.tab=matrix` in a link."""
        return f"{self.url}.tab"

    def asked_tab(self, controls: Mapping[str, str]) -> str:
        return controls.get(self.old_tab_key) or controls.get(self.tab_key, "")

    def tab(self, key: str) -> Tab:
        """The tab with this key, or else the first."""
        return next((tab for tab in self.tabs if tab.key == key), self.tabs[0])

    def function(self, name: str) -> Callable[..., Any]:
        return resolve_name(f"{self.package}.{name}")
