"""The site of some lessons: their tiles, and each step before and after its question."""

from collections.abc import Callable, Sequence
from urllib.parse import quote

from explorer.app.export.site.budget import Budget
from explorer.app.export.site.frames import keep_frame
from explorer.app.export.site.of_run import check_size, epochs_to_record
from explorer.app.export.site.page import Site
from explorer.app.export.site.recorder import Recorder
from explorer.app.export.site.store import Ref, Store
from explorer.app.export.site.training import PatientRegistry
from explorer.app.lenses.catalog import pages
from explorer.app.lenses.lessons.states import after, before, panel_of
from explorer.app.lenses.lessons.tiles import tiles_board
from explorer.app.session.course import RAN
from explorer.app.ui.board import html, joined
from explorer.errors import Refusal
from explorer.lessons.library import OWN, Library, planned
from explorer.lessons.model import Lesson
from explorer.training.run_cache import RunCache

STEP_BUDGET = Budget(megabytes=0.42, seconds=4)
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
    lessons: Sequence[Lesson], progress: Callable[[float], None] = lambda share: None, budget: Budget = STEP_BUDGET
) -> Site:
    """`budget` is for each step."""
    steps = [(lesson, index) for lesson in lessons for index in range(len(lesson.steps))]
    for lesson, index in steps:
        check_size(planned(lesson, lesson.steps[index])[0])
    store = Store()
    tiles = keep_frame(store, "tiles", tiles_board(lessons).render({}), {})
    view = {"address": {}, "frames": {0: tiles}, "nodes": {}, "moves": {}}
    contents = {"tiles": store.put({"start": 0, "views": [view]}, {}, "tiles")}
    listed = []
    for lesson in lessons:
        registry = PatientRegistry(cache=RunCache())  # a lesson's steps share runs
        recorded = []
        for index in range(len(lesson.steps)):
            recorded.append(_step(store, lesson, index, registry, budget))
            progress((steps.index((lesson, index)) + 1) / len(steps))
        listed.append({"name": lesson.name, "title": lesson.front.title, "steps": recorded})
    link = '<a href="#lesson={}" data-lesson-name="{}">{}. {}</a>'
    links = (html(link, quote(each.name), each.name, k, each.front.title) for k, each in enumerate(lessons, start=1))
    menu = html('<div><a href="#" data-lesson-name="">All lessons</a>{}</div>', joined(links))
    return Site("GNN Explorer", store, contents | {"lessons": listed}, "lessons", menu)


def _step(store: Store, lesson: Lesson, index: int, registry: PatientRegistry, budget: Budget) -> Ref:
    """Every frame has the result's panel. Until the step is run, the browser puts the question in its place."""
    asking = before(lesson, index, registry)
    answered = after(lesson, index, registry)
    epochs = epochs_to_record(answered.context.run)
    others = [url for url in pages() if url not in ("compare", "lessons")]
    recorder = Recorder(store, budget, answered.context.epoch, epochs, others)
    result = recorder.start(answered.visit, registry)
    opening = asking.visit.copy()
    opening.set_controls({RAN: "1"})
    start = recorder.start(opening, registry, weight=0.2)
    recorder.add_epoch(start, 0)
    for epoch in epochs[:LEAST_EPOCHS]:
        recorder.add_epoch(result, epoch)
    recorder.explore(every_tab=False)
    about = {"start": start, "result": result, "question": panel_of(asking)}
    return store.put(recorder.index() | about, {}, (lesson, index))
