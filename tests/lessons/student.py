"""A student without a browser: the app's own visit, course, pages and lesson panel, with runs trained on the spot."""

import re
from concurrent.futures import Future
from functools import cache

import torch

from explorer.app.headless import Viewer
from explorer.app.session.course import GUESS, Playing, RunStep, begin
from explorer.app.session.visit import Visit
from explorer.training.registry import Registry
from explorer.training.run import Run
from explorer.training.trainer import Trainer

TRAINERS = {}


@cache
def _begun(graph, experiment):
    run, trainer = Run(graph, experiment), Trainer(graph, experiment, torch.device("cpu"))
    run.add(trainer.advance(0))
    TRAINERS[run] = trainer
    return run


class AtOnce(Registry):
    """A registry that trains as far as it is asked to, and no further, before it answers."""

    def __init__(self):
        super().__init__([])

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
        self.viewer = Viewer(self.visit, self.visit.page, AtOnce())

    def run(self, guess=None):
        self.visit.controls[GUESS] = str(guess)
        RunStep(self.course.step).apply(self.visit, "")
        if (playing := self.visit.kept(Playing)).since is not None:
            playing.since -= 60  # it has played for long enough
            self.course.steer(AtOnce().want(self.visit.graph, self.visit.experiment, self.visit.experiment.epochs))
        return self

    def screen(self):
        """The markup of the lesson and of the page beside it, once nothing is awaited."""
        for _ in range(5):
            page = self.viewer.draw().render({})
            if not self.viewer.context.waiting:
                panel = re.search('<aside class="lesson.*</aside>', self.viewer.frame.markup, re.S)[0]
                return re.sub(' data-(verdicts|step)="[^"]*"', "", panel), str(page)
        raise AssertionError("the page is still waiting")
