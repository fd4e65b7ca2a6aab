"""The half of a visit that is about the screen: the page, its controls, what it remembers, and the notice."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar, cast

from explorer.app.lenses.catalog import owner_of, with_current_keys
from explorer.app.session.owners import Owner, State

S = TypeVar("S", bound=State)


@dataclass(eq=False, kw_only=True)
class Screen:
    page: str | None = None
    next_page: str | None = None  # where the browser is to go
    controls: dict[str, str] = field(default_factory=dict)  # the pages' own controls, by key
    states: dict[type[State], State] = field(default_factory=dict)  # what pages remember: see `kept`
    caches: dict[type[State], State] = field(default_factory=dict, repr=False)  # see `PageContext.cache`
    notice: str = ""
    presenting: bool = False
    dialog: Literal["share", "export"] | None = None
    download: dict[str, str] | None = None  # a file for the browser to save, sent with the next frame
    changed: bool = False  # something outside the stage, such as the sidebar, is out of date

    def kept(self, kind: type[S]) -> S:
        """The one instance of `kind`, for an event to change. It starts from its defaults again when its owner goes."""
        if kind not in self.states:
            self.states[kind] = kind()
        return cast(S, self.states[kind])

    def state(self, kind: type[S]) -> S:
        """The same, to be read only."""
        return cast(S, self.states.get(kind) or kind())

    def set_controls(self, changes: Mapping[str, str | None]) -> None:
        """None puts a control back at its default."""
        controls = with_current_keys(self.controls) | with_current_keys(changes)
        self.controls = {key: value for key, value in controls.items() if value is not None}

    def open(self, page: str) -> None:
        """Go to a page, for which the controls have been set."""
        self.page = self.next_page = page

    def enter(self, page: str) -> None:
        """The visitor is on this page. If they came by the menu or the browser, the last page's state goes."""
        if self.next_page is None:
            if self.page not in (None, page):
                self.forget(Owner.PAGE)
            self.page = page

    def tell(self, sentence: str) -> None:
        """Add to the notice."""
        self.notice = f"{self.notice} {sentence}".strip()

    def forget(self, *owners: Owner) -> None:
        for key in [key for key in self.controls if owner_of(key) in owners]:
            del self.controls[key]
        for store in (self.states, self.caches):
            for kind in [kind for kind in store if kind.owner in owners]:
                del store[kind]
