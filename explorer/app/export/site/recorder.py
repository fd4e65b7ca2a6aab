"""Records the pictures of one run by trying its pages' controls, the most wanted first, until a budget is spent."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from explorer.app.export.site.budget import Spending
from explorer.app.export.site.frames import keep_frame
from explorer.app.export.site.offers import Offer, offers_in
from explorer.app.export.site.places import LAYER_OR_HEAD, Move, Place, move_of
from explorer.app.export.site.store import Ref, TooLarge
from explorer.app.export.site.training import TooSlow
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import page_named
from explorer.app.session.playhead import Playhead
from explorer.app.session.visit import Visit
from explorer.app.ui.picking import Picking
from explorer.training.registry import Registry

MOST_CHOICES = 40  # of one control, unless it picks a layer or a head
MOST_MEMBERS = 12  # of a collection's graphs
MOST_NODES = 150  # in a larger graph, no card is recorded for each node
TABS_MAY_USE = 3.0  # times the budget
LAYERS_MAY_USE = 0.75
CLICK_MAY_USE = 0.004  # one optional view, which could else take the room of a hundred others
LEAST_CLICK_BYTES = 30_000
NUMBER = re.compile(r"\d+")


class Rank(IntEnum):
    """How a view is reached."""

    START = 0
    TAB = 1
    LAYER = 2
    ONE_CLICK = 3
    TWO_CLICKS = 4


# A view's share of the budget, as a part of the share of the view from which it is reached.
WEIGHTS = {Rank.TAB: 0.2, Rank.LAYER: 0.3, Rank.ONE_CLICK: 0.02, Rank.TWO_CLICKS: 0.2}
CLICKS_WEIGHT = 0.7  # for a view's controls, where its epochs have 1


@dataclass(eq=False)
class View:
    """A place, as it is recorded."""

    place: Place
    rank: Rank
    weight: float
    visit: Visit
    registry: Registry | None
    frames: dict[int, Ref] = field(default_factory=dict)  # by epoch
    nodes: dict[int, Ref] = field(default_factory=dict)  # at the home epoch, where a picker cannot draw all
    moves: dict[tuple[str, str], Move] = field(default_factory=dict)
    layers: dict[str, str] = field(default_factory=dict)  # the layer and the head shown, even if they are defaults
    needs_python: bool = False  # for another node

    def shows(self) -> set[tuple[str, str]]:
        return {*self.place.controls, *self.layers.items()}


class Recorder:
    """Every view is recorded at the `home` epoch, and then at the others in their order. Links lead only to `pages`."""

    nodes_weight = 0.7  # for a view's nodes, where its epochs have 1

    def __init__(self, spending: Spending, home: int, other_epochs: Sequence[int], pages: Collection[str]) -> None:
        self.views: list[View] = []
        self._home = home
        self._other_epochs = other_epochs
        self._pages = pages
        self._spending = spending
        self._at: dict[Place, View] = {}
        self._showing: dict[tuple[str, Ref], View] = {}

    def start(self, visit: Visit, registry: Registry | None, weight: float = 1) -> int:
        """Record what this visit shows, whatever the budget. The result is the view's number."""
        place = Place.of(str(visit.page), visit.member, visit.controls)
        view = self._at.get(place) or self._add(View(place, Rank.START, weight, visit.copy(), registry))
        return self.views.index(view)

    def add_epoch(self, number: int, epoch: int) -> None:
        """Record this too, whatever the budget."""
        self._record_epoch(self.views[number], epoch)

    def add_tabs(self) -> None:
        self._follow_all(Rank.TAB, TABS_MAY_USE)

    def add_layers(self) -> None:
        """Each layer and head. Epochs, nodes and the other controls share what is left, in `Spending.spend`."""
        self._follow_all(Rank.LAYER, LAYERS_MAY_USE)

    def index(self) -> dict[str, Any]:
        """For the browser: each view's frames, and the view and node to which each of its controls leads."""
        numbers = {view: number for number, view in enumerate(self.views)}
        listed = []
        for view in self.views:
            moves: dict[str, dict[str, tuple[int, int | None]]] = {}
            for (key, value), move in view.moves.items():
                if target := self._at.get(move.place) or self._stand_in(view, move.place):
                    moves.setdefault(key, {})[value] = numbers[target], move.node
            listed.append(
                {
                    "address": view.place.address(),
                    "frames": view.frames,
                    "nodes": view.nodes,
                    "moves": moves,
                    "needsPython": view.needs_python,
                }
            )
        return {"home": self._home, "views": listed}

    def _add(self, view: View, most_bytes: float = math.inf) -> View:
        """Record a view at the home epoch. If it looks like an earlier one, it is that one."""
        before = self._spending.cost
        viewer, picking, frame = self._draw(view, self._home, most_bytes=most_bytes)
        known = self._at[view.place] = self._showing.setdefault((view.place.page, frame), view)
        if known is not view:
            return known
        self.views.append(view)
        view.frames[self._home] = frame
        view.needs_python = picking.needs_python
        self._find_moves(view, viewer)
        cost = self._spending.cost - before
        self._spending.add(self._each_epoch(view), view.weight, cost)
        if view.needs_python and viewer.context.graph.num_nodes <= MOST_NODES:
            others = [node for node in range(viewer.context.graph.num_nodes) if node != viewer.context.node]
            self._spending.add(self._each_node(view, others), view.weight * self.nodes_weight, cost)
        if view.rank < Rank.TWO_CLICKS:
            self._spending.add(
                self._each_click(view), view.weight * CLICKS_WEIGHT, 0 if view.rank is Rank.START else cost
            )
        return view

    def _draw(
        self, view: View, epoch: int, node: int | None = None, most_bytes: float = math.inf
    ) -> tuple[Viewer, Picking, Ref]:
        visit = view.visit.copy()
        visit.playhead = Playhead(epoch, latest=view.visit.playhead.latest)
        visit.set_controls(view.layers)  # a default may change with the epoch or the node
        if node is not None:
            visit.node = node
        viewer = Viewer(visit, view.place.page, view.registry)
        try:
            board = viewer.draw()
        except TooSlow:
            view.registry = viewer.registry = None
            board = viewer.draw()
        if visit.notice:  # about a choice that has ceased to apply, which the reader has not made
            visit.notice = ""
            board = viewer.draw()
        picking = Picking(board, viewer.context)
        is_first = view.rank is Rank.START and not view.frames
        group = (self, view.place.page, is_first or view.place.tab, is_first or (epoch == self._home, node is None))
        frame = keep_frame(self._spending.store, group, viewer.frame.markup, viewer.frame.figures, picking, most_bytes)
        self._spending.count_frame()
        return viewer, picking, frame

    def _find_moves(self, view: View, viewer: Viewer) -> None:
        view.visit = viewer.visit
        markup = str(viewer.frame.markup)
        offers = offers_in(markup[markup.index('<p class="headline"') :])  # the bar and a lesson are the browser's
        if (members := viewer.context.source.num_graphs) > 1:
            offers += [Offer("member", str(member), False) for member in range(min(members, MOST_MEMBERS))]
        choices = Counter(offer.key for offer in offers)
        for key, value, is_current in sorted(offers, key=lambda offer: choices[offer.key]):
            picks_layer = bool(LAYER_OR_HEAD.search(key))
            if choices[key] > MOST_CHOICES and not picks_layer:
                continue
            move = move_of(viewer.visit, viewer.events, key, value)
            if move is None or not self._is_published(move.place, view):
                continue
            view.moves[key, value] = move
            if is_current:
                self._at.setdefault(move.place, view)
                if picks_layer and key not in viewer.events:
                    view.layers[key] = value

    def _is_published(self, place: Place, origin: View) -> bool:
        if (place.page, place.tab) == (origin.place.page, origin.place.tab):
            return True
        return place.page in self._pages and page_named(place.page).tab(place.tab).published

    def _rank(self, origin: View, place: Place) -> Rank:
        if (place.page, place.member) == (origin.place.page, origin.place.member):
            changed = place.changed_keys(origin.place)
            if origin.rank is Rank.START and not changed:
                return Rank.TAB
            if origin.rank <= Rank.LAYER and place.tab == origin.place.tab and _are_layers(changed):
                return Rank.LAYER
        return Rank(max(origin.rank + 1, Rank.ONE_CLICK))

    def _follow(self, origin: View, move: Move, most_bytes: float = math.inf) -> View:
        visit = origin.visit.copy()
        visit.show_member(move.place.member)
        visit.controls = dict(move.controls)
        rank = self._rank(origin, move.place)
        weight = origin.weight if rank is origin.rank else origin.weight * WEIGHTS[rank]
        return self._add(View(move.place, rank, weight, visit, origin.registry), most_bytes)

    def _follow_all(self, rank: Rank, share: float) -> None:
        for view in self.views:  # the list grows, so this is a breadth-first search
            for move in view.moves.values():
                if move.place not in self._at and self._rank(view, move.place) is rank and self._spending.used < share:
                    self._follow(view, move)

    def _each_click(self, view: View) -> Iterator[list[Move]]:
        """Tabs first. Controls that differ only in a number, such as a box for each head, are recorded together."""
        most_bytes = max(CLICK_MAY_USE * self._spending.budget.megabytes * 1e6, LEAST_CLICK_BYTES)
        families: dict[object, list[Move]] = {}
        for (key, value), move in sorted(view.moves.items(), key=lambda item: self._rank(view, item[1].place)):
            if view.rank <= Rank.TAB or (move.place.page, move.place.tab) == (view.place.page, view.place.tab):
                families.setdefault((NUMBER.sub("", key), value), []).append(move)
        for family in families.values():
            for move in family:
                if move.place not in self._at and self._spending.used < 1:
                    with suppress(TooLarge):
                        self._follow(view, move, most_bytes)
            yield family

    def _each_epoch(self, view: View) -> Iterator[Ref]:
        return (self._record_epoch(view, epoch) for epoch in self._other_epochs if epoch not in view.frames)

    def _record_epoch(self, view: View, epoch: int) -> Ref:
        if epoch not in view.frames:
            view.frames[epoch] = self._draw(view, epoch)[2]
        return view.frames[epoch]

    def _each_node(self, view: View, nodes: list[int]) -> Iterator[Ref]:
        for node in nodes:
            view.nodes[node] = self._draw(view, self._home, node)[2]
            yield view.nodes[node]

    def _stand_in(self, origin: View, place: Place) -> View | None:
        """A tab, layer or head opens even if it is not recorded with the other controls as they are now."""
        stays = (place.page, place.tab) == (origin.place.page, origin.place.tab)
        changed = place.changed_keys(origin.place) if place.page == origin.place.page else dict(place.controls).keys()
        if not _are_layers(changed) or (stays and place.member != origin.place.member):
            return None
        asked = {(key, value) for key, value in place.controls if key in changed}
        wanted = {*(origin.layers | dict(place.controls)).items()}
        fitting = [
            view
            for view in self.views
            if (view.place.page, view.place.tab) == (place.page, place.tab) and asked <= view.shows()
        ]

        def likeness(view: View) -> tuple[bool, int, int]:
            return view.place.member == place.member, -len(view.place.controls - wanted), len(view.shows() & wanted)

        return max(fitting, key=likeness, default=None)


def _are_layers(keys: Collection[str]) -> bool:
    return all(map(LAYER_OR_HEAD.search, keys))
