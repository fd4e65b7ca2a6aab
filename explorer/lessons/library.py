"""The lessons there are: the app's own, then those in the lecturer's folder. An edit shows without a restart."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph, is_named
from explorer.graphs.experiments.as_written import as_first_released, from_written
from explorer.graphs.fingerprint import fingerprint
from explorer.graphs.graph import Graph
from explorer.lessons.graph_files import Stamp, file_graph, stamps
from explorer.lessons.model import Lesson, Step
from explorer.lessons.reading import CheckPlace, lesson_from, within
from explorer.memo import memo
from explorer.resources import ASSETS

FOLDER = "GNN_EXPLORER_LESSONS"
BUILT_IN = ASSETS / "lessons"
OWN = "own-"  # before the names of a lecturer's lessons, so that they hide none of the others
_reading = threading.Lock()  # a class that arrives at once has a graph file read once


@dataclass
class Library:
    lessons: dict[str, Lesson] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # one for each file that was left out

    @property
    def graphs(self) -> dict[str, Graph]:
        """Those that come from files, by their fingerprints."""
        steps = (step for lesson in self.lessons.values() for step in lesson.steps)
        return {fingerprint(step.graph): step.graph for step in steps if step.graph is not None}


def library(check: CheckPlace | None = None) -> Library:
    """Only the app knows its pages, so it gives the `check` of each step's page and controls."""
    built_in = _built_in(BUILT_IN, check)
    found = Library(dict(built_in.lessons), list(built_in.faults))
    if given := os.environ.get(FOLDER):
        folder = Path(given).expanduser()
        own = sorted(path for path in folder.glob("[!.]*.[mM][dD]") if path.is_file() and path.stem.lower() != "readme")
        if not own:
            found.faults.append(f"{folder.name} is not a folder with lessons (.md files) in it.")
        for path in own:
            _add(found, path, _own(path, check))
    return found


@cache
def _built_in(folder: Path, check: CheckPlace | None) -> Library:
    found = Library()
    for path in sorted(folder.glob("*.md")):
        _add(found, path, _read(path, path.stem.partition("-")[2], 0, check))
    return found


def _add(found: Library, path: Path, read: Lesson | str) -> None:
    if isinstance(read, str):
        found.faults.append(read)
    elif read.name in found.lessons:
        found.faults.append(f"{path.name}: {found.lessons[read.name].file} has the same name. Rename one of them.")
    else:
        found.lessons[read.name] = read


def _own(path: Path, check: CheckPlace | None) -> Lesson | str:
    try:
        lesson = _read(path, OWN + path.stem, path.stat().st_mtime_ns, check)
        if isinstance(lesson, str):
            return lesson
        setups = {(step.setup.graph, step.setup.nodes): step.setup for step in lesson.steps}
        version = tuple(stamps(path.parent, setup) for setup in setups.values() if not is_named(setup.graph))
        with _reading:
            return _with_graphs(lesson, path.parent, version)
    except OSError as error:
        return f"{path.name}: {error.strerror}."


@lru_cache(256)
def _read(path: Path, name: str, version: int, check: CheckPlace | None) -> Lesson | str:
    try:
        return lesson_from(path.read_text(encoding="utf-8-sig"), path.name, name, check)
    except UnicodeError:
        return f"{path.name}: Save it as UTF-8."
    except Refusal as refusal:
        return str(refusal)


@lru_cache(64)
def _with_graphs(lesson: Lesson, folder: Path, version: tuple[tuple[Stamp, ...], ...]) -> Lesson | str:
    """The lesson with its files read, and with every step checked that needs no download."""
    steps = []
    try:
        for step in lesson.steps:
            with within(_where(lesson, step)):
                graph = None if is_named(step.setup.graph) else file_graph(folder, step.setup)
            steps.append(replace(step, graph=graph))
            if step.setup.graph not in GALLERY or GALLERY[step.setup.graph].at_hand:
                planned(lesson, steps[-1])
    except Refusal as refusal:
        return str(refusal)
    return replace(lesson, steps=tuple(steps))


def _where(lesson: Lesson, step: Step) -> str:
    return f"{lesson.file}: step “{step.title}”"


def planned(lesson: Lesson, step: Step) -> tuple[Graph, dict[str, Experiment]]:
    """The step's graph and experiments, or a Refusal that says why they do not fit together."""
    with within(_where(lesson, step)):
        graph = step.graph or gallery_graph(step.setup.graph)
        if (step.setup.node or 0) >= graph.num_nodes:
            raise Refusal(f"{graph.name} has no node {step.setup.node}.")
        return graph, _as_written(step, graph)


@memo(1)
def _as_written(step: Step, graph: Graph) -> dict[str, Experiment]:
    return step.experiments(as_first_released(graph), step.setup.settings, step.setup.preset)


def first_settings(step: Step, graph: Graph) -> dict[str, Any]:
    """The sidebar's settings as the step opens. A lesson's settings mean what they do in a link."""
    return from_written(graph, step.setup.settings, step.setup.preset)


def trained_in(lesson: Lesson) -> Iterator[tuple[Graph, Experiment]]:
    for step in lesson.steps:
        graph, experiments = planned(lesson, step)
        yield from ((graph, experiment) for experiment in experiments.values() if step.setup.train)
