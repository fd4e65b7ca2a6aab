"""What one visitor holds: a graph, settings, a playhead and a selection. Runs belong to the server."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import streamlit as st

from explorer.app import server
from explorer.app.playhead import Playhead
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.fitting import experiment_for
from explorer.graphs.gallery import GALLERY, gallery_graph, is_named
from explorer.graphs.graph import Graph
from explorer.graphs.reconcile import reconcile
from explorer.memo import memo
from explorer.training.run import Run

FIRST_GRAPH = "karate"
MOST_UPLOADS = 8


@dataclass(eq=False)
class Visit:
    """Every change either takes effect whole, or leaves all as it was and explains itself in `notice`."""

    source: str = FIRST_GRAPH  # a gallery name, or a key of `uploads`
    graph: Graph = field(default_factory=lambda: gallery_graph(FIRST_GRAPH))
    uploads: dict[str, Graph] = field(default_factory=dict)  # the visitor's own: uploaded, drawn or generated
    drawn: set[str] = field(default_factory=set)  # the keys of those that were drawn, and so may travel in a link
    preset: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # only what the visitor has set
    applied_to: Graph | None = None  # another graph, shown with the weights trained on `graph`
    opened: Run | None = None  # from a file, which may be forged: it is never shared with other visitors

    playhead: Playhead = field(default_factory=Playhead)
    node: int | None = None
    member: int = 0  # which graph of a collection is shown
    controls: dict[str, str] = field(default_factory=dict)  # the pages' own controls, by key
    state: dict[str, Any] = field(default_factory=dict)  # anything else that a page keeps, under its own key
    notice: str = ""
    presenting: bool = False

    run: Run | None = None  # held, so that it outlives a long pause
    handlers: dict[str, Callable[[str], object]] = field(default_factory=dict)  # for what is on the stage now
    draw: Callable[[Any], Any] | None = None  # the page that is on the stage now
    dialog: str | None = None  # "share" or "export"
    download: dict[str, str] | None = None  # a file for the browser to save, sent with the next frame
    changed: bool = False  # the sidebar is out of date
    next_page: str | None = None

    @property
    def experiment(self) -> Experiment:
        return experiment_for(self.graph, self.settings, self.preset)

    def differing(self) -> dict[str, Any]:
        """The settings that make a difference."""
        return dict(_differing(self.graph, self.experiment, tuple(self.settings), self.preset))

    def change(self, **settings: Any) -> bool:
        """Set these, and let go of earlier settings that no longer fit."""
        return self._settle(self.graph, settings, self.settings, self.preset)

    def use_preset(self, preset: str | None, **settings: Any) -> bool:
        """Start again from a preset, or with None from the graph's defaults."""
        try:
            experiment_for(self.graph, settings, preset)
        except Refusal as refusal:
            self.notice = str(refusal)
            return False
        return self._settle(self.graph, settings, {}, preset)

    def use_graph(self, source: str, graph: Graph | None = None, **settings: Any) -> bool:
        """Switch to a gallery graph or an earlier upload, or keep `graph` under this name and switch to that."""
        try:
            chosen = graph or self.uploads.get(source) or _from_gallery(source)
        except Refusal as refusal:
            self.notice = str(refusal)
            return False
        if not self._settle(chosen, settings, self.settings, self.preset):
            return False
        if graph is not None:
            others = [item for item in self.uploads.items() if item[0] != source]
            self.uploads = dict([*others[1 - MOST_UPLOADS :], (source, graph)])
            self.drawn &= set(self.uploads)
        if source != self.source:
            self.node, self.member = None, 0
        self.source, self.graph = source, chosen
        return True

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
        self.opened = run

    def free_name(self, name: str) -> str:
        """A key for `uploads` that hides no other graph."""
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(free for free in names if free and free not in self.uploads and free not in GALLERY)

    def open(self, page: str) -> None:
        self.next_page = page

    def _settle(self, graph: Graph, changes: dict[str, Any], former: dict[str, Any], preset: str | None) -> bool:
        try:
            self.settings, self.preset = reconcile(graph, changes, former, preset)
        except Refusal as refusal:
            self.notice = str(refusal)
            return False
        self.notice, self.applied_to, self.opened, self.changed = "", None, None, True
        self.playhead.rewind()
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

    server.start().result()  # PyG is being imported there
    return gallery_graph(name, progress)


def current() -> Visit:
    return st.session_state.visit
