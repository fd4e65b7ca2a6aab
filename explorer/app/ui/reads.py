"""What a drawing read of a visit and of the server's runs. Any visitor for whom all of that is the same may share it.

Whatever is not known here to be safe to compare makes the drawing `private`.
"""

import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, cast

from explorer.app.session.visit import Visit
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.training.registry import Registry
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext

Question = tuple[Any, ...]  # a field of the visit, and for a dict perhaps one of its keys
COMPARED = {"source", "graph", "preset", "settings", "applied_to", "opened", "hosted", "run", "node", "member", "page"}
BY_KEY = ("controls", "states", "caches")
FIELDS = {each.name for each in fields(Visit)}


def answer(visit: Visit, question: Question) -> Hashable:
    """A value that stays as it is now. One that cannot be compared equals no other."""
    value = vars(visit)[question[0]]
    if question[0] == "playhead":
        return value.epoch, value.playing
    return _frozen(value.get(question[1]) if question[1:] else value)


def _frozen(value: Any) -> Any:
    if value is None or isinstance(value, str | Enum | Experiment | type):
        return value
    if isinstance(value, int | float):
        return type(value), value
    if isinstance(value, Graph | Run):
        return id(value), weakref.ref(value)
    if isinstance(value, Mapping):
        return dict, *((_frozen(key), _frozen(each)) for key, each in value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return type(value), *map(_frozen, value)
    if is_dataclass(value):
        return type(value), *(_frozen(getattr(value, each.name)) for each in fields(value))
    return object()


def stage_of(run: Run) -> Hashable:
    """It changes whenever the run grows or stops."""
    return run.epoch, run.finished, run.failure, len(run.repeat_scores), len(run.edgeless_scores)


@dataclass
class Companion:
    """Another run that a drawing asked for, as it then stood."""

    run: weakref.ref[Run]
    stage: Hashable
    until: int = 0  # the epoch that it was asked to reach

    @property
    def unchanged(self) -> bool:
        return (run := self.run()) is not None and stage_of(run) == self.stage


@dataclass
class Reads:
    answers: dict[Question, Hashable] = field(default_factory=dict)
    companions: dict[int, Companion] = field(default_factory=dict)  # by the run's id
    caches: set[type] = field(default_factory=set)
    private: bool = False

    @contextmanager
    def noted(self, context: "PageContext") -> Iterator[None]:
        """Note all that is read through this context during the block."""
        visit = context.visit
        registry = context.registry
        context.visit = _NotedVisit.around(visit, lambda question: self._note(visit, question))
        context.registry = cast(Registry, _NotedRegistry(registry, self))
        try:
            yield
        finally:
            context.visit = visit
            context.registry = registry
        self.private |= not all(getattr(visit.caches.get(kind), "shareable", False) for kind in self.caches)

    def _note(self, visit: Visit, question: Question) -> None:
        name = question[0]
        if name == "caches" and question[1:]:
            self.caches.add(question[1])
        elif name not in {*COMPARED, "playhead", "controls", "states"}:
            self.private = True
        elif question not in self.answers:
            self.answers[question] = answer(visit, question)


class _NotedVisit(Visit):
    _note: Callable[[Question], None] | None = None  # None in a copy, which was made by reading every field

    @classmethod
    def around(cls, visit: Visit, note: Callable[[Question], None]) -> Visit:
        noted = object.__new__(cls)
        vars(noted).update(vars(visit), _note=note)
        vars(noted).update({name: _NotedDict(name, vars(visit)[name], note) for name in BY_KEY})
        return noted

    def __getattribute__(self, name: str) -> Any:
        if name in FIELDS and name not in BY_KEY and (note := self._note):
            note((name,))
        return super().__getattribute__(name)


@dataclass(eq=False)
class _NotedDict(MutableMapping[Any, Any]):
    name: str
    content: dict[Any, Any]
    note: Callable[[Question], None]

    def __getitem__(self, key: Any) -> Any:
        self.note((self.name, key))
        return self.content[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.note((self.name, key))
        self.content[key] = value

    def __delitem__(self, key: Any) -> None:
        self.note((self.name, key))
        del self.content[key]

    def __iter__(self) -> Iterator[Any]:
        self.note((self.name,))
        return iter(self.content)

    def __len__(self) -> int:
        self.note((self.name,))
        return len(self.content)


@dataclass
class _NotedRegistry:
    registry: Registry
    reads: Reads

    def want(self, graph: Graph, experiment: Experiment, until: int = 0, *args: Any, **named: Any) -> Run:
        return self._noted(self.registry.want(graph, experiment, until, *args, **named), until)

    def resume(self, run: Run, until: int = 0, who: Hashable = None) -> Run:
        return self._noted(self.registry.resume(run, until, who), until)

    def submit(self, *args: Any, **named: Any) -> Any:
        """The result comes back through one of the visit's caches, which says whether it can be shared."""
        return self.registry.submit(*args, **named)

    def __getattr__(self, name: str) -> Any:
        self.reads.private = True
        return getattr(self.registry, name)

    def _noted(self, run: Run, until: int) -> Run:
        companion = self.reads.companions.setdefault(id(run), Companion(weakref.ref(run), stage_of(run)))
        companion.until = max(companion.until, until)
        return run
