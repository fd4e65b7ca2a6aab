"""The two states of a lesson's step, drawn without a server. They do not depend on what a student answers."""

from explorer.app.headless import Viewer
from explorer.app.session.course import Playing, RunStep, begin
from explorer.app.session.visit import Visit
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.lessons.library import planned
from explorer.lessons.model import Lesson
from explorer.training.registry import Registry
from explorer.training.run import Run


def before(lesson: Lesson, index: int) -> Visit:
    """The step as it opens."""
    visit = Visit()
    if begin(visit, lesson, index) is None:
        raise Refusal(visit.notice)
    visit.page = visit.next_page or visit.page
    visit.next_page = None
    return visit


def after(lesson: Lesson, index: int, registry: Registry) -> Viewer:
    """The step's result, at the epoch that it quotes."""
    visit = before(lesson, index)
    step = lesson.steps[index]
    graph, experiments = planned(lesson, step)
    trains = step.setup.train
    runs = {name: _trained(registry, graph, each, each.epochs if trains else 0) for name, each in experiments.items()}
    visit.run = runs[""]
    RunStep(step).apply(visit, "")
    visit.kept(Playing).since = None
    visit.playhead.seek(visit.run.best if trains else 0)
    viewer = Viewer(visit, str(visit.page), registry)
    viewer.draw()
    return viewer


def _trained(registry: Registry, graph: Graph, experiment: Experiment, until: int) -> Run:
    run = registry.want(graph, experiment, until)
    while run.epoch < until and not run.stopped:
        registry.wait(registry.resume(run, until), until, 1.0)
    return run
