"""The site of some lessons: their tiles, and each step before and after its question."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from explorer.app.export.site.budget import Budget, Spending
from explorer.app.export.site.frames import keep_frame
from explorer.app.export.site.of_run import check_size, epochs_to_record
from explorer.app.export.site.page import Site
from explorer.app.export.site.recorder import Recorder
from explorer.app.export.site.store import Ref, Store
from explorer.app.export.site.training import PatientRegistry, untrained
from explorer.app.lenses.catalog import pages
from explorer.app.lenses.lessons.states import after, before
from explorer.app.lenses.lessons.tiles import tiles_board
from explorer.app.ui.board import html, joined
from explorer.errors import Refusal
from explorer.lessons.library import OWN, Library, planned
from explorer.lessons.model import Lesson
from explorer.training.run_cache import RunCache

MEGABYTES = 21.5  # which with the page and Plotly stays under 25
STEP_MEGABYTES = 0.4  # at the least, where there are very many
STEP_SECONDS = 8
LEAST_SECONDS = 60  # a few steps have room for more views, and may take the time
QUESTION_WEIGHT = 0.3  # where its result has 1
LEAST_EPOCHS = 4  # of a step's result, whatever they cost


def chosen_lessons(library: Library, only: Sequence[str] | None) -> list[Lesson]:
    """In the library's order. One is named by its name in links, its number or its file. "own" names a lecturer's."""
    names = {
        lesson: {lesson.name, str(number), lesson.file, lesson.file.rpartition(".")[0]}
        | ({"own"} if lesson.name.startswith(OWN) else set())
        for number, lesson in enumerate(library.lessons.values(), start=1)
    }
    for name in only or ():
        if not any(name in known for known in names.values()):
            raise Refusal(f"There is no lesson {name!r}. Choose from: {', '.join(library.lessons)}.")
    return [lesson for lesson, known in names.items() if not only or known & set(only)]


def lessons_site(
    lessons: Sequence[Lesson], progress: Callable[[float], None] = lambda share: None, budget: Budget | None = None
) -> Site:
    """All steps share one budget, so what the small ones leave goes to the large."""
    steps = [(lesson, index) for lesson in lessons for index in range(len(lesson.steps))]
    for lesson, index in steps:
        check_size(planned(lesson, lesson.steps[index])[0])
    store = Store()
    seconds = max(LEAST_SECONDS, STEP_SECONDS * len(steps))
    budget = budget or Budget(max(MEGABYTES, STEP_MEGABYTES * len(steps)), seconds)
    spending = Spending(budget, store, progress)
    registry = PatientRegistry(cache=RunCache())
    results = {step: _result(spending, *step, registry) for step in steps}
    questions = {step: _question(spending, *step, registry) for step in steps}
    for recorder in (*results.values(), *questions.values()):
        recorder.add_layers()
    spending.spend()

    def recorded(*step: Any) -> dict[str, Ref]:
        states = {"question": questions[step], "result": results[step]}
        return {state: store.put(recorder.index(), {}, step) for state, recorder in states.items()}

    listed = [
        {"name": each.name, "title": each.front.title, "steps": [recorded(each, k) for k in range(len(each.steps))]}
        for each in lessons
    ]
    return Site("GNN Explorer", store, {"tiles": _tiles(store, lessons), "lessons": listed}, "lessons", _menu(lessons))


def _result(spending: Spending, lesson: Lesson, index: int, registry: PatientRegistry) -> Recorder:
    answered = after(lesson, index, registry)
    epochs = epochs_to_record(answered.context.run)
    recorder = Recorder(spending, answered.context.epoch, epochs, _linked_pages())
    start = recorder.start(answered.visit, registry)
    for epoch in epochs[:LEAST_EPOCHS]:
        recorder.add_epoch(start, epoch)
    return recorder


def _question(spending: Spending, lesson: Lesson, index: int, registry: PatientRegistry) -> Recorder:
    """Its run is untrained, so that no curve gives the answer away."""
    visit = before(lesson, index)
    visit.opened = untrained(visit.graph, visit.experiment)
    recorder = Recorder(spending, 0, (), _linked_pages())
    recorder.start(visit, registry, QUESTION_WEIGHT)
    return recorder


def _linked_pages() -> list[str]:
    return [url for url in pages() if url not in ("compare", "lessons")]


def _tiles(store: Store, lessons: Sequence[Lesson]) -> Ref:
    frame = keep_frame(store, "tiles", tiles_board(lessons).render({}), {})
    view = {"address": {}, "frames": {0: frame}, "nodes": {}, "moves": {}}
    return store.put({"home": 0, "views": [view]}, {}, "tiles")


def _menu(lessons: Sequence[Lesson]) -> Markup:
    link = '<a href="#lesson={}" data-lesson-name="{}">{}. {}</a>'
    links = (html(link, quote(each.name), each.name, k, each.front.title) for k, each in enumerate(lessons, start=1))
    return html('<div><a href="#" data-lesson-name="">All lessons</a>{}</div>', joined(links))
