"""Boards that are drawn and packed once, for every visitor who would see the same.

They are kept on their run, which only somebody who has its graph can reach, under all that their drawing read.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from explorer.app.lenses.spec import PageSpec
from explorer.app.session.events import Event
from explorer.app.session.pins import BESIDE
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.picking import Picking
from explorer.app.ui.reads import Companion, Question, Reads, answer, stage_of
from explorer.app.ui.tabs import draw_board, refused
from explorer.app.ui.takeaway import Take
from explorer.app.ui.wire import Packed, packed
from explorer.errors import Refusal
from explorer.figures.theme import Figure
from explorer.memo import Shelf, alone
from explorer.training.registry import Registry
from explorer.training.run import Run

MOST_FORMS = 48  # different lists of questions that are tried for one page
EVENT_BYTES = 400  # an estimate, for each event of a board


@dataclass(frozen=True)
class Drawn:
    """A board as it travels, and what drawing it did to its context."""

    markup: Markup
    figures: Packed
    plan: dict[str, Any]
    events: dict[str, Event]
    follow_ups: tuple[Event, ...]
    corrections: dict[str, str | None]

    @property
    def nbytes(self) -> int:
        return 2 * len(self.markup) + self.figures.nbytes + EVENT_BYTES * (len(self.events) + len(self.follow_ups))


@dataclass(frozen=True)
class _Kept:
    value: Any
    companions: tuple[Companion, ...]


_shelf: Shelf[_Kept] = Shelf(lambda kept: kept.value.nbytes)
_forms: defaultdict[str, list[tuple[Question, ...]]] = defaultdict(list)  # by page, the latest first


@dataclass
class SharedBoard:
    """The board of a page, for one visitor's context. It is drawn only if nobody has drawn the same."""

    spec: PageSpec
    context: PageContext
    waiting: Callable[[], AbstractContextManager[Any]] = nullcontext  # is entered while another thread draws the same
    board: Board | None = None  # once it has been drawn for this context
    _reads: Reads = field(default_factory=Reads)

    def __post_init__(self) -> None:
        context = self.context
        self._stage = stage_of(context.run)
        tab = self.spec.tab(self.spec.asked_tab(context.visit.controls))
        is_about_the_run = self.spec.in_notebooks and not tab.widgets
        is_settled = context.latest_epoch == context.run.epoch and (context.run.stopped or not context.playing)
        is_plain = not (context.own_run or context.waiting or BESIDE in context.visit.controls)
        self._may_share = self.board is None and is_about_the_run and is_settled and is_plain

    def drawn(self) -> Drawn:
        """It leaves the context as drawing would, with the board's events and follow-ups."""
        context = self.context
        drawn: Drawn = self._once("board", context.node, self._pack_board)
        context.events = dict(drawn.events)
        context.follow_ups = list(drawn.follow_ups)
        context.corrections = drawn.corrections
        return drawn

    def arrays(self, is_part: bool) -> Packed:
        """What the browser needs to show any other node. Unless only a part is drawn, it is the same for them all."""
        if self.board is None:  # it may have to be drawn, from the visit as it is now
            context = self.context
            self.context = PageContext(context.visit, context.registry, context.run)
        return self._once("arrays", self.context.node if is_part else None, self._pack_arrays)

    def take(self) -> Event:
        """The event for the menus of its cards."""
        context = self.context
        if self.board is None:
            return _DrawAndTake(self.spec, context.registry, context.run)
        return Take(self.board, context.graph)

    def _draw(self) -> Board:
        if self.board is None:
            try:
                self.board = draw_board(self.spec, self.context)
            except Refusal as refusal:
                self.board = refused(str(refusal))
        return self.board

    def _pack_board(self) -> Drawn:
        context = self.context
        board = self._draw()
        figures: dict[str, Figure] = {}
        markup = board.render(figures)
        plan = Picking(board, context).plan
        return Drawn(
            markup, packed(figures), plan, dict(context.events), tuple(context.follow_ups), context.corrections
        )

    def _pack_arrays(self) -> Packed:
        return packed({"arrays": Picking(self._draw(), self.context).arrays()})

    def _once(self, what: str, node: int | None, make: Callable[[], Any]) -> Any:
        if not self._may_share:
            return make()
        context = self.context
        run = context.run
        shown = answer(context.visit, ("applied_to",)), context.member, node
        base = what, self.spec.url, self._stage, context.epoch, context.playing, context.trains, shown
        with alone((id(run), base), self.waiting):
            if kept := self._find(base):
                for companion in kept.companions:
                    if other := companion.run():
                        context.registry.resume(other, companion.until, context.who)
                return kept.value
            with self._reads.noted(context):
                value = make()
            self._keep(base, node, value)
        return value

    def _find(self, base: Hashable) -> _Kept | None:
        visit = self.context.visit
        forms = _forms[self.spec.url]
        answers = {question: answer(visit, question) for question in {each for form in forms for each in form}}
        for form in forms:
            kept = _shelf.get(self.context.run, (base, form, *map(answers.get, form)))
            if kept and all(companion.unchanged for companion in kept.companions):
                return kept
        return None

    def _keep(self, base: Hashable, node: int | None, value: Any) -> None:
        context = self.context
        reads = self._reads
        companions = tuple(reads.companions.values())
        is_current = stage_of(context.run) == self._stage and all(companion.unchanged for companion in companions)
        if reads.private or context.waiting or context.pending or not is_current:
            return
        answers = {
            question: said for question, said in reads.answers.items() if node is not None or question != ("node",)
        }
        form = tuple(answers)
        others = [other for other in _forms[self.spec.url] if other != form]
        _forms[self.spec.url] = [form, *others[: MOST_FORMS - 1]]
        _shelf.put(context.run, (base, form, *answers.values()), _Kept(value, companions))


@dataclass(frozen=True)
class _DrawAndTake(Event):
    """A shared board has only its packed figures, so it is drawn again when somebody wants a file of one."""

    spec: PageSpec
    registry: Registry
    run: Run

    def apply(self, visit: Visit, value: str) -> None:
        context = PageContext(visit, self.registry, self.run, patient=True)
        Take(draw_board(self.spec, context), context.graph).apply(visit, value)
