"""What one visitor holds: a graph, settings, a playhead and a selection. Runs belong to the server."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self
from uuid import uuid4

import numpy as np

from explorer.app.lenses.catalog import listed_pages
from explorer.app.session.causes import left_out, misfit, titled
from explorer.app.session.gallery import from_gallery, recognised
from explorer.app.session.own_graphs import OwnGraphs
from explorer.app.session.owners import GRAPH_SETTINGS, MODEL_SHAPE, Owner
from explorer.app.session.playhead import Playhead
from explorer.app.session.screen import Screen
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.reconcile import reconcile
from explorer.graphs.graph import Graph
from explorer.inspection.sources import ForeignRun
from explorer.memo import memo
from explorer.training.run import Run

FIRST_GRAPH = "karate"
NO_SETTINGS = "This model is trained by its owner's code, so its graph and settings cannot be changed here."


@dataclass(eq=False)
class Visit(Screen):
    """Every change either takes effect whole, or leaves all as it was and explains itself in `notice`."""

    source: str = FIRST_GRAPH  # a gallery name, or a key of `uploads`
    graph: Graph = field(default_factory=lambda: gallery_graph(FIRST_GRAPH))
    own_graphs: OwnGraphs = field(default_factory=OwnGraphs)
    preset: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # only what the visitor has set
    applied_to: Graph | None = None  # another graph, shown with the weights trained on `graph`
    opened: Run | None = None  # from a file, which may be forged, or an own run: never shared with other visitors
    hosted: bool = False  # the server runs in the process of `opened`'s owner, and shows nothing else
    run: Run | None = None  # the one shown, held so that it outlives a long pause

    playhead: Playhead = field(default_factory=Playhead)
    node: int | None = None
    member: int = 0  # which graph of a collection is shown
    id: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(cls, run: Run, hosted: bool = False) -> Self:
        """A visit that shows this very run."""
        settings = {} if isinstance(run, ForeignRun) else run.experiment.model_dump()
        return cls(run.graph.name, run.graph, settings=settings, opened=run, hosted=hosted)

    @property
    def uploads(self) -> dict[str, Graph]:
        """The visitor's own graphs: uploaded, drawn or generated."""
        return self.own_graphs.by_name

    @property
    def is_live(self) -> bool:
        """Whether somebody's own loop may still add epochs to the run."""
        return self.own_run is not None and self.own_run.live

    @property
    def watching(self) -> bool:
        """Nothing moves unless that loop adds an epoch."""
        return self.is_live and not self.playhead.playing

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

    def copy(self) -> Self:
        """A visit that shows the same, and whose changes do not reach this one."""
        return replace(
            self,
            own_graphs=self.own_graphs.copy(),
            settings=dict(self.settings),
            playhead=replace(self.playhead),
            controls=dict(self.controls),
            states={kind: state.copy() for kind, state in self.states.items()},
            caches={kind: cache.copy() for kind, cache in self.caches.items()},
            dialog=None,
        )

    def afresh(self) -> "Visit":
        """A visit at its start, with only what belongs to the visitor: their graphs, pins and finished lessons."""
        own = self.copy()
        states = {kind: state for kind, state in own.states.items() if kind.owner is Owner.VISITOR}
        return Visit(own_graphs=own.own_graphs, states=states)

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
            chosen = graph or self.uploads.get(source) or from_gallery(source)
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
        self.own_graphs.drawings.add(source)
        if public:
            self.own_graphs.public.add(source)
        self.keep_graph(source, graph)
        return True

    def keep_graph(self, source: str, graph: Graph) -> None:
        """Add it to the visitor's own, without switching to it."""
        self.tell(self.own_graphs.add(source, graph, self.source))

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
        """Show a saved run, until a setting or the graph is changed."""
        if self.hosted:
            raise Refusal(NO_SETTINGS)
        if isinstance(run, ForeignRun):
            self._use_recording(run)
            return
        self.opened = None
        graph = run.graph = recognised(run.graph)
        settings = _differing(graph, run.experiment, tuple(Experiment.model_fields), None)
        self.settings = {}
        self.preset = None
        if graph.recipe in GALLERY:
            self.use_graph(graph.recipe, **settings)
        else:
            same = (source for source, upload in self.uploads.items() if upload.digest == graph.digest)
            self.use_graph(next(same, None) or self.free_name(graph.name), graph, **settings)
        self.forget(Owner.GRAPH, Owner.NODES, Owner.MODEL, Owner.PAGE)
        self.opened = run

    def close_own_run(self) -> None:
        """Leave a recording for the built-in models."""
        self.use_graph(FIRST_GRAPH)

    def free_name(self, name: str) -> str:
        return self.own_graphs.free_name(name)

    def _use_recording(self, run: ForeignRun) -> None:
        self.opened = run
        self.graph = run.graph
        self.source = self.free_name(run.graph.name)
        self.settings = {}
        self.preset = self.applied_to = self.node = None
        self.member = 0
        self.notice = ""
        self.changed = True
        self.forget(Owner.GRAPH, Owner.NODES, Owner.MODEL, Owner.PAGE)
        self.open(next(iter(listed_pages(run))))

    def _forget_nodes(self) -> None:
        self.node = None
        self.forget(Owner.NODES)

    def _switch(self, source: str, graph: Graph, changes: dict[str, Any], edited: bool) -> bool:
        before = self.graph
        staying = [] if edited else [key for key in GRAPH_SETTINGS if self.settings.get(key) and key not in changes]
        former = {key: value for key, value in self.settings.items() if key not in staying}
        names = [titled(key, getattr(self.experiment, key)) for key in staying]
        if not self._settle(graph, changes, former, self.preset):
            return False
        self.source = source
        if not edited:
            self.member = 0
            self.node = None
            self.forget(Owner.GRAPH, Owner.NODES, Owner.MODEL)
        elif not (np.array_equal(before.ids, graph.ids) and np.array_equal(before.starts, graph.starts)):
            self._follow_node(before)
        for name in names:
            self.tell(f"{name} was chosen for {before.name}, and is off here.")
        self._check_node()
        return True

    def _follow_node(self, before: Graph) -> None:
        """After an edit that renumbers the nodes, the selection stays on the node with its id, if there is one."""
        node = self.node
        start = before.starts[min(self.member, before.num_graphs - 1)]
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
        if self.hosted or (self.own_run is not None and graph is self.graph):
            self.notice = NO_SETTINGS
            return False
        try:
            settings, kept_preset = reconcile(graph, changes, former, preset)
        except Refusal as refusal:
            self.notice = str(refusal)
            return False
        shape = self._model_shape()
        same_graph = graph is self.graph
        self.apply_to(None)
        self.graph = graph
        self.settings = settings
        self.preset = kept_preset
        self.opened = None
        self.notice = ""
        self.changed = True
        self.playhead.rewind()
        if shape != self._model_shape():
            self.forget(Owner.MODEL)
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
