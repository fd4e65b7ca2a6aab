"""The step of a lesson that a visitor is at. It is among the visit's controls, so a link and a reload keep it.

Their answers and finished lessons never come here: the browser keeps those (assets/stage/course.js).
"""

import time
from dataclasses import dataclass

from explorer.app.lenses.catalog import HOME, check_place
from explorer.app.session.events import Event
from explorer.app.session.link_graphs import use_named
from explorer.app.session.own_graphs import OF_A_LESSON
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph
from explorer.graphs.fingerprint import fingerprint
from explorer.lessons.library import Library, first_settings, library, planned
from explorer.lessons.model import Lesson, Step
from explorer.training.run import Run

LESSON = "lesson"
STEP = "lesson.step"
GUESS = "lesson.guess"  # only links set it
RAN = "lesson.ran"
MENU = "lesson.menu"
PLAY_SECONDS = 3.0


@dataclass
class Progress(State):
    owner = Owner.VISITOR
    offered: bool = False  # the first lesson has been offered, and taken or declined


@dataclass
class Playing(State):
    owner = Owner.GRAPH
    since: float | None = None  # while the lesson plays its run


@dataclass(frozen=True)
class Course:
    visit: Visit
    lesson: Lesson
    index: int

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.index]

    @property
    def guess(self) -> int | None:
        return {str(index): index for index in range(len(self.step.options))}.get(self.visit.controls.get(GUESS, ""))

    @property
    def ran(self) -> bool:
        return RAN in self.visit.controls

    @property
    def on_its_graph(self) -> bool:
        if self.step.graph is not None:
            return fingerprint(self.visit.graph) == fingerprint(self.step.graph)
        name = self.step.setup.graph
        return self.visit.graph.recipe == (name if name in GALLERY else gallery_graph(name).recipe)

    def steer(self, run: Run) -> None:
        """Play the run briskly, and stop at the epoch that the lesson quotes. Pausing takes the controls back."""
        playing = self.visit.kept(Playing)
        head = self.visit.playhead
        if playing.since is None:
            return
        share = min((time.monotonic() - playing.since) / PLAY_SECONDS, 1)
        if run.stopped and (share == 1 or head.epoch >= run.best):
            head.seek(run.best)
        if head.playing:
            head.epoch = run.snap(round(share * run.best))
        else:
            playing.since = None


def lessons() -> Library:
    return library(check_place)


def course_of(visit: Visit) -> Course | None:
    if LESSON not in visit.controls or visit.own_run is not None:
        return None
    if (lesson := lessons().lessons.get(visit.controls[LESSON])) is None:
        return None
    index = {str(index + 1): index for index in range(len(lesson.steps))}.get(visit.controls.get(STEP, ""))
    return None if index is None else Course(visit, lesson, index)


def resume_course(visit: Visit) -> None:
    """A link that names a lesson and no step of it starts that lesson."""
    if LESSON not in visit.controls or course_of(visit):
        return
    if visit.own_run is not None:
        leave(visit)
    elif lesson := lessons().lessons.get(visit.controls[LESSON]):
        begin(visit, lesson)
    else:
        visit.notice = f"There is no lesson {visit.controls[LESSON][:40]!r}. The Lessons page lists them."
        leave(visit)


def begin(visit: Visit, lesson: Lesson, index: int = 0) -> Course | None:
    """Set up a step: its graph, settings, page and tab, at epoch 0."""
    step = lesson.steps[index]
    setup = step.setup
    try:
        graph, _ = planned(lesson, step)
    except Refusal as refusal:
        leave(visit)
        visit.notice = str(refusal)
        return None
    visit.settings = {}
    visit.preset = None
    if step.graph is None:
        use_named(visit, setup.graph)
    else:
        visit.use_graph(OF_A_LESSON, step.graph)
    visit.use_preset(setup.preset, **first_settings(step, graph))
    menu = {MENU: "1"} if MENU in visit.controls else {}
    visit.controls = {}
    visit.set_controls({**setup.controls, LESSON: lesson.name, STEP: str(index + 1), **menu})
    visit.node = setup.node
    visit.member = 0
    visit.kept(Progress).offered = True
    visit.playhead.seek(0)
    visit.open(setup.page or HOME)
    return Course(visit, lesson, index)


def leave(visit: Visit) -> None:
    """The experiment stays as it is."""
    for key in (LESSON, STEP, GUESS, RAN, MENU):
        visit.controls.pop(key, None)
    visit.changed = True


@dataclass(frozen=True)
class Begin(Event):
    """The value is the lesson's name, or NAME/INDEX to carry on at that step."""

    def apply(self, visit: Visit, value: str) -> None:
        name, _, index = value.partition("/")
        if lesson := lessons().lessons.get(name):
            GoToStep(lesson).apply(visit, index or "0")


@dataclass(frozen=True)
class Decline(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Progress).offered = True


@dataclass(frozen=True)
class GoToStep(Event):
    """To `index`, or else to the index that the value gives."""

    lesson: Lesson
    index: int | None = None

    def apply(self, visit: Visit, value: str) -> None:
        index = int(value) if self.index is None else self.index
        begin(visit, self.lesson, min(max(index, 0), len(self.lesson.steps) - 1))


@dataclass(frozen=True)
class RunStep(Event):
    step: Step

    def apply(self, visit: Visit, value: str) -> None:
        setup = self.step.setup
        visit.set_controls(setup.then.controls | {RAN: "1"})
        visit.changed = True  # a tab may have widgets outside the stage
        if setup.then.page:
            visit.open(setup.then.page)
        if setup.train:
            visit.kept(Playing).since = time.monotonic()
            visit.playhead.playing = True


@dataclass(frozen=True)
class BackToResult(Event):
    """Put the page back on what the step's numbers are about."""

    step: Step
    epoch: int

    def apply(self, visit: Visit, value: str) -> None:
        visit.apply_to(None)
        visit.show_member(0)
        visit.node = self.step.setup.node
        visit.playhead.seek(self.epoch)


@dataclass(frozen=True)
class ToggleMenu(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.set_controls({MENU: None if MENU in visit.controls else "1"})
        visit.changed = True


@dataclass(frozen=True)
class Leave(Event):
    def apply(self, visit: Visit, value: str) -> None:
        leave(visit)


@dataclass(frozen=True)
class Finish(Event):
    def apply(self, visit: Visit, value: str) -> None:
        leave(visit)
        visit.open("lessons")
