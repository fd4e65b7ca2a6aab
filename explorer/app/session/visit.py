"""What one visitor holds: a graph, settings, a playhead and a selection. Runs belong to the server."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self, TypeVar, cast

import numpy as np
import streamlit as st

from explorer.app.pages.catalog import owner_of, with_current_keys
from explorer.app.server import engine
from explorer.app.session.causes import left_out, misfit, titled
from explorer.app.session.owners import GRAPH_SETTINGS, MODEL_SHAPE, Owner, State
from explorer.app.session.playhead import Playhead
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph, is_named
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.reconcile import reconcile
from explorer.graphs.graph import Graph
from explorer.inspection.sources import ForeignRun
from explorer.memo import memo
from explorer.training.run import Run

FIRST_GRAPH = "karate"
GENERATED = "Generated graph"  # the key of the one generated graph among the visitor's own
MOST_UPLOADS = 8
MOST_DRAWINGS = 50
S = TypeVar("S", bound=State)


@dataclass(eq=False)
class Visit:
    """Every change either takes effect whole, or leaves all as it was and explains itself in `notice`."""

    source: str = FIRST_GRAPH  # a gallery name, or a key of `uploads`
    graph: Graph = field(default_factory=lambda: gallery_graph(FIRST_GRAPH))
    uploads: dict[str, Graph] = field(default_factory=dict)  # the visitor's own: uploaded, drawn or generated
    drawn: set[str] = field(default_factory=set)  # the keys of those that were drawn, and so may travel in a link
    by_hand: set[str] = field(default_factory=set)  # the keys of all drawings, those of an edited upload too
    preset: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # only what the visitor has set
    applied_to: Graph | None = None  # another graph, shown with the weights trained on `graph`
    opened: Run | None = None  # from a file, which may be forged: it is never shared with other visitors

    playhead: Playhead = field(default_factory=Playhead)
    node: int | None = None
    member: int = 0  # which graph of a collection is shown
    controls: dict[str, str] = field(default_factory=dict)  # the pages' own controls, by key
    states: dict[type[State], State] = field(default_factory=dict)  # what pages remember: see `kept`
    caches: dict[type[State], State] = field(default_factory=dict, repr=False)  # see `PageContext.cache`
    page: str | None = None
    notice: str = ""
    presenting: bool = False

    run: Run | None = None  # held, so that it outlives a long pause
    handlers: dict[str, Callable[[str], object]] = field(default_factory=dict)  # for what is on the stage now
    draw: Callable[[Any], Any] | None = None  # the page that is on the stage now
    dialog: str | None = None  # "share" or "export"
    download: dict[str, str] | None = None  # a file for the browser to save, sent with the next frame
    changed: bool = False  # the sidebar is out of date
    next_page: str | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        """A visit that shows this very run."""
        settings = {} if isinstance(run, ForeignRun) else run.experiment.model_dump()
        return cls(run.graph.name, run.graph, settings=settings, opened=run)

    @property
    def own_run(self) -> ForeignRun | None:
        """The run of somebody's own model, if that is what is shown."""
        return self.opened if isinstance(self.opened, ForeignRun) else None

    @property
    def experiment(self) -> Experiment:
        if self.own_run is not None:
            return self.own_run.experiment
        return experiment_for(self.graph, self.settings, self.preset)

    @property
    def node_count(self) -> int:
        """How many nodes there are to select: those of the one graph that is shown, and its virtual node."""
        sizes = np.diff((self.applied_to or self.graph).starts)
        return int(sizes[min(self.member, len(sizes) - 1)]) + ("virtual-node" in self.experiment.augment)

    def kept(self, kind: type[S]) -> S:
        """This visit's one instance of `kind`. It starts from its defaults again when its owner goes."""
        if kind not in self.states:
            self.states[kind] = kind()
        return cast(S, self.states[kind])

    def copy(self) -> Self:
        """A visit that shows the same, and whose changes do not reach this one."""
        return replace(
            self,
            uploads=dict(self.uploads),
            drawn=set(self.drawn),
            by_hand=set(self.by_hand),
            settings=dict(self.settings),
            playhead=replace(self.playhead),
            controls=dict(self.controls),
            states={kind: state.copy() for kind, state in self.states.items()},
            caches={kind: cache.copy() for kind, cache in self.caches.items()},
            handlers={},
            dialog=None,
        )

    def afresh(self) -> "Visit":
        """A visit at its start, with only what belongs to the visitor: their graphs, pins and finished lessons."""
        own = self.copy()
        states = {kind: state for kind, state in own.states.items() if kind.owner is Owner.VISITOR}
        return Visit(uploads=own.uploads, drawn=own.drawn, by_hand=own.by_hand, states=states)

    def set_controls(self, changes: Mapping[str, str | None]) -> None:
        """None puts a control back at its default."""
        controls = with_current_keys(self.controls) | with_current_keys(changes)
        self.controls.clear()
        self.controls |= {key: value for key, value in controls.items() if value is not None}

    def differing(self) -> dict[str, Any]:
        """The settings that make a difference."""
        return dict(_differing(self.graph, self.experiment, tuple(self.settings), self.preset))

    def change(self, **settings: Any) -> bool:
        """Set these, and let go of earlier settings that no longer fit, with a notice that says why."""
        return self._settle(self.graph, settings, self.settings, self.preset)

    def use_preset(self, preset: str | None, **settings: Any) -> bool:
        """Start again from a preset, or with None from the graph's defaults."""
        if cause := misfit(self.graph, settings, preset):
            self.notice = cause
            return False
        return self._settle(self.graph, settings, {}, preset)

    def use_graph(self, source: str, graph: Graph | None = None, **settings: Any) -> bool:
        """Switch to a gallery graph or an earlier upload, or keep `graph` under this name and switch to that.

        A graph that takes the place of one with its name, such as another draw of a generator, counts as an edit.
        """
        try:
            chosen = graph or self.uploads.get(source) or _from_gallery(source)
        except Refusal as refusal:
            self.notice = str(refusal)
            return False
        edited = source == self.source and chosen.name == self.graph.name
        if not self._switch(source, chosen, settings, edited):
            return False
        if graph is not None:
            self.keep_graph(source, graph)
        return True

    def use_drawing(self, source: str, graph: Graph, *, edited: bool, public: bool) -> bool:
        """Keep a drawing and switch to it. It may be the graph in use, `edited`. A `public` one travels in links."""
        if not self._switch(source, graph, {}, edited):
            return False
        self.by_hand.add(source)
        if public:
            self.drawn.add(source)
        self.keep_graph(source, graph)
        return True

    def keep_graph(self, source: str, graph: Graph) -> None:
        """Add it to the visitor's own. Files make room only for files, drawings for drawings, and never unannounced."""
        is_new = source not in self.uploads
        self.uploads[source] = graph
        if source == GENERATED or not is_new:
            return
        is_drawing = source in self.by_hand
        most, kind = (MOST_DRAWINGS, "drawings") if is_drawing else (MOST_UPLOADS, "uploads")
        alike = [key for key in self.uploads if key != GENERATED and (key in self.by_hand) == is_drawing]
        if len(alike) < most:
            return
        oldest = [key for key in alike if key not in (source, self.source)]
        self.tell(f"Up to {most} {kind} are kept.")
        if len(alike) > most:
            gone = oldest.pop(0)
            del self.uploads[gone]
            self.drawn.discard(gone)
            self.by_hand.discard(gone)
            self.tell(f"The oldest, {gone}, was removed.")
        self.tell(f"One more will take the place of {oldest[0]}.")

    def show_member(self, member: int) -> None:
        """Show another graph of the collection."""
        if member != self.member:
            self.member = member
            self._forget_nodes()

    def apply_to(self, graph: Graph | None) -> None:
        """Show the trained weights on another graph, or with None on their own again."""
        if graph is not self.applied_to:
            self.applied_to = graph
            self.member = min(self.member, (graph or self.graph).num_graphs - 1)
            self._forget_nodes()

    def use_run(self, run: Run) -> None:
        """Show a saved run, until a setting is changed."""
        graph = run.graph = _recognised(run.graph)
        settings = _differing(graph, run.experiment, tuple(Experiment.model_fields), None)
        self.settings, self.preset = {}, None
        if graph.recipe in GALLERY:
            self.use_graph(graph.recipe, **settings)
        else:
            same = (source for source, upload in self.uploads.items() if upload.digest == graph.digest)
            self.use_graph(next(same, None) or self.free_name(graph.name), graph, **settings)
        self._forget(Owner.GRAPH, Owner.NODES, Owner.MODEL, Owner.PAGE)
        self.opened = run

    def free_name(self, name: str) -> str:
        """A key for `uploads` that hides no other graph."""
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(free for free in names if free and free not in self.uploads and free not in GALLERY)

    def open(self, page: str) -> None:
        """Go to a page, for which the controls have been set."""
        self.page = self.next_page = page

    def enter(self, page: str) -> None:
        """The visitor is on this page. If they came by the menu or the browser, the last page's state goes."""
        if self.next_page is None:
            if self.page not in (None, page):
                self._forget(Owner.PAGE)
            self.page = page

    def tell(self, sentence: str) -> None:
        """Add to the notice."""
        self.notice = f"{self.notice} {sentence}".strip()

    def _forget(self, *owners: Owner) -> None:
        for key in [key for key in self.controls if owner_of(key) in owners]:
            del self.controls[key]
        for store in (self.states, self.caches):
            for kind in [kind for kind in store if kind.owner in owners]:
                del store[kind]

    def _forget_nodes(self) -> None:
        self.node = None
        self._forget(Owner.NODES)

    def _switch(self, source: str, graph: Graph, changes: dict[str, Any], edited: bool) -> bool:
        before = self.graph
        staying = [] if edited else [key for key in GRAPH_SETTINGS if self.settings.get(key) and key not in changes]
        former = {key: value for key, value in self.settings.items() if key not in staying}
        names = [titled(key, getattr(self.experiment, key)) for key in staying]
        if not self._settle(graph, changes, former, self.preset):
            return False
        self.source = source
        if not edited:
            self.member, self.node = 0, None
            self._forget(Owner.GRAPH, Owner.NODES, Owner.MODEL)
        elif not (np.array_equal(before.ids, graph.ids) and np.array_equal(before.starts, graph.starts)):
            self._follow_node(before)
        for name in names:
            self.tell(f"{name} was chosen for {before.name}, and is off here.")
        self._check_node()
        return True

    def _follow_node(self, before: Graph) -> None:
        """After an edit that renumbers the nodes, the selection stays on the node with its id, if there is one."""
        node, start = self.node, before.starts[min(self.member, before.num_graphs - 1)]
        self.member = 0
        self._forget_nodes()
        if node is not None and start + node < before.num_nodes and self.graph.num_graphs == 1:
            self.node = next(iter(np.flatnonzero(self.graph.ids == before.ids[start + node]).tolist()), None)

    def _check_node(self) -> None:
        if self.node is not None and self.node >= self.node_count:
            self._forget_nodes()

    def _model_shape(self) -> list[Any] | None:
        """None where the settings have been emptied on the way to others, and the graph cannot do without them."""
        try:
            experiment = self.experiment
        except Refusal:
            return None
        return [getattr(experiment, key) for key in MODEL_SHAPE]

    def _settle(self, graph: Graph, changes: dict[str, Any], former: dict[str, Any], preset: str | None) -> bool:
        try:
            settings, kept_preset = reconcile(graph, changes, former, preset)
        except Refusal as refusal:
            self.notice = str(refusal)
            return False
        shape = self._model_shape()
        same_graph = graph is self.graph
        self.apply_to(None)
        self.graph, self.settings, self.preset = graph, settings, kept_preset
        self.notice, self.opened, self.changed = "", None, True
        self.playhead.rewind()
        if shape != self._model_shape():
            self._forget(Owner.MODEL)
        if same_graph:
            self._check_node()
        if kept_preset != preset:
            self.tell(f"The preset {preset} no longer fits, and is off. {misfit(graph, changes, preset)}")
        for key, cause in left_out(graph, former, settings, kept_preset).items():
            self.tell(f"{titled(key, former[key])} no longer fits, and is back at its default. {cause}")
        return True


@memo(4)
def _differing(graph: Graph, experiment: Experiment, keys: tuple[str, ...], preset: str | None) -> dict[str, Any]:
    settings = {key: getattr(experiment, key) for key in keys}
    for key in keys:
        fewer = {other: value for other, value in settings.items() if other != key}
        with suppress(Refusal):
            settings = fewer if experiment_for(graph, fewer, preset) == experiment else settings
    return settings


def _recognised(graph: Graph) -> Graph:
    """A file's word that it holds a gallery graph counts only if that graph is here, and is the same."""
    recipe = graph.recipe or ""
    if is_named(recipe) and (recipe not in GALLERY or GALLERY[recipe].at_hand):
        with suppress(Refusal):
            if (known := gallery_graph(recipe)).digest == graph.digest:
                return known
    return replace(graph, recipe=None)


def _from_gallery(name: str) -> Graph:
    if name not in GALLERY or not GALLERY[name].download:
        return gallery_graph(name)

    def progress(message: str) -> None:
        st.toast(message, icon="spinner")

    engine.start().result()  # PyG is being imported there
    return gallery_graph(name, progress)


def current() -> Visit:
    return st.session_state.visit
