"""The two states of a lesson's step, drawn without a server. They do not depend on what a student answers."""

from markupsafe import Markup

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


def before(lesson: Lesson, index: int, registry: Registry) -> Viewer:
    """The step as it opens."""
    visit = _begun(lesson, index)
    visit.run = _trained(registry, visit.graph, visit.experiment, 0)
    return _drawn(visit, registry)


def after(lesson: Lesson, index: int, registry: Registry) -> Viewer:
    """The step's result, at the epoch that it quotes."""
    visit = _begun(lesson, index)
    step = lesson.steps[index]
    graph, experiments = planned(lesson, step)
    trains = step.setup.train
    runs = {name: _trained(registry, graph, each, each.epochs if trains else 0) for name, each in experiments.items()}
    visit.run = runs[""]
    RunStep(step).apply(visit, "")
    visit.kept(Playing).since = None
    visit.playhead.seek(visit.run.best if trains else 0)
    return _drawn(visit, registry)


def panel_of(viewer: Viewer) -> Markup:
    markup = str(viewer.frame.markup)
    return Markup(markup[markup.index('<aside class="lesson') : markup.index("</aside>") + len("</aside>")])


def _begun(lesson: Lesson, index: int) -> Visit:
    visit = Visit()
    if begin(visit, lesson, index) is None:
        raise Refusal(visit.notice)
    return visit


def _trained(registry: Registry, graph: Graph, experiment: Experiment, until: int) -> Run:
    run = registry.want(graph, experiment, until)
    while run.epoch < until and not run.stopped:
        registry.wait(registry.resume(run, until), until, 1.0)
    return run


def _drawn(visit: Visit, registry: Registry) -> Viewer:
    viewer = Viewer(visit, str(visit.page), registry)
    viewer.draw()
    return viewer
