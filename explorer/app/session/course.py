"""A visitor's way through a lesson. It is kept among the visit's controls, so a link and a reload keep it too."""

import time
from dataclasses import dataclass, field

from explorer.app.session import links
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph
from explorer.lessons.library import library, planned
from explorer.lessons.model import Lesson, Step
from explorer.training.run import Run

LESSON, STEP, GUESS, RAN, MENU = "lesson", "lesson.step", "lesson.guess", "lesson.ran", "lesson.menu"
PLAY_SECONDS = 3.0


@dataclass
class Progress(State):
    owner = Owner.VISITOR
    done: set[str] = field(default_factory=set)  # the names of finished lessons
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
        name = self.step.setup.graph
        return self.visit.graph.recipe == (name if name in GALLERY else gallery_graph(name).recipe)

    def go(self, index: int) -> None:
        begin(self.visit, self.lesson, index)

    def run(self) -> None:
        visit, setup = self.visit, self.step.setup
        visit.controls |= setup.then.controls | {RAN: "1"}
        visit.changed = True  # some pages read their tab outside the stage
        if setup.then.page:
            visit.open(setup.then.page)
        if setup.train:
            visit.kept(Playing).since = time.monotonic()
            visit.playhead.playing = True

    def steer(self, run: Run) -> None:
        """Play the run briskly, and stop at the epoch that the lesson quotes. Pausing takes the controls back."""
        playing, head = self.visit.kept(Playing), self.visit.playhead
        if playing.since is None:
            return
        share = min((time.monotonic() - playing.since) / PLAY_SECONDS, 1)
        if run.stopped and (share == 1 or head.epoch >= run.best):
            head.seek(run.best)
        if head.playing:
            head.epoch = run.snap(round(share * run.best))
        else:
            playing.since = None

    def show(self, epoch: int) -> None:
        """Put the page back on what the step's numbers are about."""
        self.visit.apply_to(None)
        self.visit.show_member(0)
        self.visit.node = self.step.setup.node
        self.visit.playhead.seek(epoch)

    def toggle_menu(self) -> None:
        if self.visit.controls.pop(MENU, None) is None:
            self.visit.controls[MENU] = "1"
        self.visit.changed = True

    def finish(self) -> None:
        self.visit.kept(Progress).done.add(self.lesson.name)
        leave(self.visit)
        self.visit.open("lessons")


def course_of(visit: Visit) -> Course | None:
    """A link that names a lesson and no step of it starts that lesson."""
    if LESSON not in visit.controls:
        return None
    if (lesson := library().lessons.get(visit.controls[LESSON])) is None:
        visit.notice = f"There is no lesson {visit.controls[LESSON][:40]!r}. The Lessons page lists them."
        leave(visit)
        return None
    index = {str(index + 1): index for index in range(len(lesson.steps))}.get(visit.controls.get(STEP, ""))
    return begin(visit, lesson) if index is None else Course(visit, lesson, index)


def begin(visit: Visit, lesson: Lesson, index: int = 0) -> Course | None:
    """Set up a step: its graph, settings, page and tab, at epoch 0."""
    setup = lesson.steps[index].setup
    try:
        planned(lesson, lesson.steps[index])
    except Refusal as refusal:
        leave(visit)
        visit.notice = str(refusal)
        return None
    visit.settings, visit.preset = {}, None
    links.use_named(visit, setup.graph)
    visit.use_preset(setup.preset, **setup.settings)
    menu = {MENU: "1"} if MENU in visit.controls else {}
    visit.controls = {**setup.controls, LESSON: lesson.name, STEP: str(index + 1), **menu}
    visit.node, visit.member = setup.node, 0
    visit.kept(Progress).offered = True
    visit.playhead.seek(0)
    visit.open(setup.page or "playground")
    return Course(visit, lesson, index)


def leave(visit: Visit) -> None:
    """The experiment stays as it is."""
    for key in (LESSON, STEP, GUESS, RAN, MENU):
        visit.controls.pop(key, None)
    visit.changed = True
