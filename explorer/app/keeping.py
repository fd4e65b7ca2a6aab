"""A visit outlives a reload of its tab, under a random token that only that tab holds.

Streamlit starts a new session on a reload. The tab keeps its token in `sessionStorage`, never in the URL,
and hands it over the new connection.
"""

import secrets
import threading
import time
import weakref
from collections import OrderedDict
from functools import cache
from typing import Any

import streamlit as st

from explorer.app import links
from explorer.app.visit import Visit
from explorer.resources import ASSETS
from explorer.training.heap import give_back


class Keeper:
    """A visit is kept while its session lives, and for `grace` seconds after its last use."""

    def __init__(self, grace: float = 120, most: int = 200) -> None:
        self.grace, self.most = grace, most
        self._visits: weakref.WeakValueDictionary[str, Visit] = weakref.WeakValueDictionary()
        self._recent: OrderedDict[str, tuple[float, Visit]] = OrderedDict()
        self._lock = threading.Lock()

    def keep(self, token: str, visit: Visit) -> None:
        with self._lock:
            self._visits[token], self._recent[token] = visit, (time.monotonic(), visit)
            self._recent.move_to_end(token)
            while len(self._recent) > self.most:
                self._recent.popitem(last=False)

    def take(self, token: str) -> Visit | None:
        """A copy, since a duplicated tab holds the same token as one that is still open."""
        with self._lock:
            held = self._visits.get(token)
        return held.copy() if held else None

    def sweep(self) -> None:
        with self._lock:
            since = time.monotonic() - self.grace
            self._recent = OrderedDict((token, kept) for token, kept in self._recent.items() if kept[0] > since)


@cache
def _keeper() -> Keeper:
    keeper = Keeper()

    def sweep() -> None:
        while True:
            time.sleep(30)
            keeper.sweep()
            give_back()

    threading.Thread(target=sweep, daemon=True, name="visits").start()
    return keeper


@cache
def _component() -> Any:
    return st.components.v2.component("keep", js=(ASSETS / "keep.js").read_text(encoding="utf-8"))


def keep() -> None:
    """Note that this session's visit is in use."""
    _keeper().keep(st.session_state.token, st.session_state.visit)


def greet() -> None:
    """Give the tab this session's token, and hear of the one that it had before."""
    state = st.session_state
    state.setdefault("token", secrets.token_urlsafe(24))
    state.setdefault("arrival", st.query_params.to_dict())
    data = {"token": state.token, "settled": state.get("settled", False)}
    _component()(data=data, key="keep", on_former_change=_receive)


def arrive(former: Visit | None = None) -> None:
    """Begin at the link that this session came by, with what belongs to the visitor of this tab's `former` visit."""
    visit = former.afresh() if former else Visit()
    links.restore(visit, st.session_state.arrival)
    st.session_state.visit = visit


def _receive() -> None:
    state, former = st.session_state, st.session_state.keep.get("former")
    if not isinstance(former, dict) or state.get("settled"):
        return
    state.settled = True
    if (visit := _keeper().take(str(former.get("token")))) is None:
        return
    state.admitted = True  # only a visitor who has been let in has a visit
    if former.get("reloaded"):
        visit.playhead.playing = False
        state.visit = visit
    else:  # another link, opened in the same tab
        arrive(visit)
