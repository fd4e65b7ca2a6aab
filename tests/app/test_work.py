"""Slow work: where it is done, and what the page says meanwhile."""

import threading
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace

import pytest

from explorer.app.headless import Viewer
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.frame import compose
from explorer.app.ui.work import WORKER_ENDED, Jobs
from explorer.errors import Refusal
from explorer.training.registry import Registry
from tests.app.test_pages import run_of


class Held(Registry):
    """Its work is done when the test says so."""

    def __init__(self):
        super().__init__([])
        self.jobs = []

    def submit(self, function, *args):
        self.jobs.append((future := Future(), function, args))
        return future

    def finish(self):
        while self.jobs:
            future, function, args = self.jobs.pop()
            future.set_result(function(*args))


def where(view, extra=0):
    return view.epoch + extra, threading.current_thread().name


def at(visit, registry, epoch, patient=False):
    visit.playhead.seek(epoch)
    return PageContext(visit, registry, visit.opened, patient)


@pytest.fixture
def visit():
    return Visit.of(replace(run_of("attention")))  # a copy, of which no answer is known yet


def test_quick_work_is_done_at_once_and_so_is_all_work_without_a_server(visit):
    registry = Held()
    context = at(visit, registry, 1)
    assert context.compute(where, seconds=context.seconds(1)).value[0] == 1 and not registry.jobs
    assert at(visit, None, 2).compute(where, seconds=100).value[0] == 2


def test_slow_work_shows_its_last_result_and_the_bar_names_that_epoch(visit):
    registry = Held()
    assert at(visit, registry, 1).compute(where).value is None
    registry.finish()
    context = at(visit, registry, 2)
    answer = context.compute(where)
    assert (answer.value[0], answer.earlier_epoch, answer.pending, context.waiting) == (1, 1, True, True)
    assert "still those of epoch 1" in compose(visit, context.run, Board("", []), context).markup
    registry.finish()
    answer = at(visit, registry, 2).compute(where)
    assert (answer.value[0], answer.earlier_epoch, answer.pending, answer.note) == (2, None, False, "")


def test_two_questions_of_one_function_do_not_call_each_other_off(visit):
    registry = Held()
    for _ in range(2):
        context = at(visit, registry, 1)
        answers = [context.compute(where, extra) for extra in (10, 20)]
        registry.finish()
    assert [answer.value[0] for answer in answers] == [11, 21]


def test_forty_visitors_who_ask_the_same_start_one_job_and_a_latecomer_none(visit):
    registry = Held()
    visits = [Visit.of(visit.opened) for _ in range(40)]
    for each in visits:
        at(each, registry, 1).compute(where, 10)
    assert len(registry.jobs) == 1
    registry.finish()
    assert {at(each, registry, 1).compute(where, 10).value[0] for each in (*visits, visit)} == {11}
    assert not registry.jobs
    at(visits[0], registry, 2).compute(where, 10)
    at(visits[1], registry, 1).compute(where, 20)
    at(Visit.of(replace(visit.opened)), registry, 1).compute(where, 10)
    assert len(registry.jobs) == 3
    registry.finish()


def test_a_shared_job_is_called_off_only_when_nobody_waits_for_it(visit):
    registry = Held()
    other = Visit.of(visit.opened)
    for each in (visit, other):
        at(each, registry, 1).compute(where)
    visit.caches[Jobs].cancel()
    registry.finish()
    assert at(other, registry, 1).compute(where).value[0] == 1
    for each in (visit, other):
        at(each, registry, 2).compute(where)
    for each in (visit, other):
        each.caches[Jobs].cancel()
    assert registry.jobs.pop()[0].cancelled()
    assert at(visit, registry, 2).compute(where).pending and len(registry.jobs) == 1
    registry.finish()


def test_shared_answers_come_under_the_byte_budget(visit, monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_CACHE_MB", "1")
    registry = Held()
    at(visit, registry, 1).compute_once(bytes, 2**21)
    registry.finish()
    assert len(at(visit, registry, 1).compute_once(bytes, 2**21).value) == 2**21
    assert at(Visit.of(visit.opened), registry, 1).compute_once(bytes, 2**21).pending
    registry.finish()


def test_an_own_models_work_stays_in_this_process():
    registry = Held()
    epoch, thread = at(Visit.of(run_of("own")), registry, 1, patient=True).compute(where).value
    assert epoch == 1 and thread.startswith("own-model") and not registry.jobs


def test_a_worker_that_ends_is_a_notice(visit):
    registry = Held()
    at(visit, registry, 1).compute(where)
    registry.jobs.pop()[0].set_exception(BrokenExecutor())
    context = at(visit, registry, 1)
    assert not context.compute(where).pending
    context.apply_follow_ups()
    assert visit.notice == WORKER_ENDED


def test_a_refusal_is_said_in_every_frame_without_doing_the_work_again(visit):
    registry = Held()
    at(visit, registry, 1).compute(where)
    registry.jobs.pop()[0].set_exception(Refusal("Too large."))
    for _ in range(2):
        with pytest.raises(Refusal, match="Too large"):
            at(visit, registry, 1).compute(where)
    assert not registry.jobs


def test_the_page_says_why_the_gpu_is_not_used_until_that_is_dismissed(visit):
    viewer = Viewer(visit, "lessons", Held())
    viewer.registry.device_notes = ("Training is on the CPU.",)
    assert "Training is on the CPU." in viewer.screen()
    viewer.send("dismiss device")
    assert "Training is on the CPU." not in viewer.screen()
