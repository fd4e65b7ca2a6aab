"""A student without a browser: the app's own visit, course, pages and lesson panel, with runs trained on the spot."""

import runpy
from concurrent.futures import Future
from functools import cache
from unittest.mock import patch

import torch

from explorer.app.session.course import GUESS, Playing, begin
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.app.ui.lesson_panel import panel
from explorer.app.ui.live import Offstage
from explorer.resources import PAGES
from explorer.training.run import Run
from explorer.training.trainer import Trainer

TRAINERS = {}


@cache
def _begun(graph, experiment):
    run, trainer = Run(graph, experiment), Trainer(graph, experiment, torch.device("cpu"))
    run.add(trainer.advance(0))
    TRAINERS[run] = trainer
    return run


class AtOnce:
    """A registry that trains as far as it is asked to, and no further, before it answers."""

    def want(self, graph, experiment, until=0, scrubbable=True, who=None):
        return self.resume(_begun(graph, experiment), until)

    def resume(self, run, until=0, who=None):
        if run.epoch < until and not run.stopped:
            run.add(TRAINERS[run].advance(until))
        return run

    def submit(self, function, *args):
        (future := Future()).set_result(function(*args))
        return future


class Student:
    def __init__(self, lesson, index):
        self.visit = Visit()
        self.course = begin(self.visit, lesson, index)

    def run(self, guess=None):
        self.visit.controls[GUESS] = str(guess)
        self.course.run()
        if (playing := self.visit.kept(Playing)).since is not None:
            playing.since -= 60  # it has played for long enough
            self.course.steer(AtOnce().want(self.visit.graph, self.visit.experiment, self.visit.experiment.epochs))
        return self

    def screen(self):
        """The markup of the lesson and of the page beside it, once nothing is awaited."""
        visit, draw = self.visit, self._page()
        run = AtOnce().want(visit.graph, visit.experiment, visit.playhead.epoch)
        for _ in range(5):
            context = PageContext(visit, AtOnce(), run)
            page, lesson = draw(context).render({}), panel(self.course, context)
            if not context.waiting:
                return str(lesson), str(page)
        raise AssertionError("the page is still waiting")

    def _page(self):
        with patch("explorer.app.session.visit.current", return_value=self.visit):
            try:
                runpy.run_path(str(PAGES / f"{self.visit.next_page.replace('-', '_')}.py"))
            except Offstage as ended:
                return ended.args[0]
