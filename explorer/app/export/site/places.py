"""Where a click leads, found without drawing anything."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NoReturn, Self

from explorer.app.lenses.catalog import is_control, page_named, with_current_keys
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.errors import Refusal

LAYER_OR_HEAD = re.compile(r"(layer|head|hops|level)$")  # the keys of such controls, on every page


@dataclass(frozen=True)
class Place:
    """All that decides a picture, apart from the epoch and the selected node."""

    page: str
    tab: str
    member: int
    controls: frozenset[tuple[str, str]]  # the page's own, without its tab

    @classmethod
    def of(cls, page: str, member: int, controls: Mapping[str, str]) -> Self:
        spec = page_named(page)
        own = frozenset((key, value) for key, value in controls.items() if _belongs_to(page, key))
        return cls(page, spec.tab(spec.asked_tab(controls)).key, member, own)

    def changed_keys(self, other: "Place") -> set[str]:
        return {key for key, _ in self.controls ^ other.controls}

    def address(self) -> dict[str, str]:
        """As the parts of a link to the app."""
        spec = page_named(self.page)
        parts = {"page": self.page}
        if self.tab != spec.tabs[0].key:
            parts[f"show.{spec.tab_key}"] = self.tab
        if self.member:
            parts["member"] = str(self.member)
        return parts | {f"show.{key}": value for key, value in sorted(self.controls)}


@dataclass(frozen=True)
class Move:
    place: Place
    controls: dict[str, str]  # all that the visit has there
    node: int | None  # if the click selects one


@cache
def _belongs_to(page: str, key: str) -> bool:
    return key in ("layer", "beside") or any(fnmatchcase(key, pattern) for pattern in page_named(page).controls)


class _Trial(Visit):
    """A visit that can look elsewhere, and that refuses all which would need another run or graph."""

    def _refuse(self, *args: Any, **named: Any) -> NoReturn:
        raise Refusal("This needs Python.")

    change = use_preset = use_graph = use_drawing = keep_graph = use_run = apply_to = kept = _refuse


def move_of(visit: Visit, events: Mapping[str, Event], key: str, value: str) -> Move | None:
    """What sending this does, or None if it does more than choose another picture of the same run."""
    page = str(visit.page)
    if key not in events:
        controls = visit.controls | with_current_keys({key: value})
        return Move(Place.of(page, visit.member, controls), controls, None) if _is_control(key) else None
    copy = visit.copy()
    trial = _Trial(**{item.name: getattr(copy, item.name) for item in fields(copy)})
    trial.node = None
    try:
        events[key].apply(trial, value)
    except (Refusal, ValueError):
        return None
    if (trial.settings, trial.playhead, trial.notice, trial.dialog) != (
        copy.settings,
        visit.playhead,
        copy.notice,
        None,
    ):
        return None
    return Move(Place.of(trial.next_page or page, trial.member, trial.controls), trial.controls, trial.node)


_is_control = cache(is_control)
