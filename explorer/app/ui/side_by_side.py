"""Two runs on one page, at one epoch and node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from explorer.analysis.compare.entries import Entry, from_text, names
from explorer.app.lenses.spec import SideBySide
from explorer.app.session.events import Event, Tell
from explorer.app.session.pins import BESIDE, pins, set_beside, this_run
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, message, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control, dropdown, labelled
from explorer.app.ui.picker import RINGS
from explorer.errors import Refusal
from explorer.figures.compare import RUN_COLOURS

CURVES = ("score", "cosine")  # small cards that need room for the names of their lines
Draw = Callable[[PageContext], Board]


@dataclass(frozen=True)
class Swap(Event):
    left: Entry
    right: Entry
    epoch: int

    def apply(self, visit: Visit, value: str) -> None:
        set_beside(visit, self.right, self.left)
        visit.playhead.seek(min(self.epoch, self.right.experiment.epochs))


def side_by_side(context: PageContext, kept: SideBySide, draw: Draw, half: Draw) -> Board:
    """`draw`, or where a second run is chosen, `half` for each of the two."""
    visit = context.visit
    other = _second(context)
    pinned = [entry for entry in pins(visit) if entry.graph.digest == visit.graph.digest]
    if visit.applied_to is not None or not (other or pinned):
        return draw(context)
    picker = _picker(visit, pinned, other)
    left = half(context) if other else draw(context)
    if other is None or not any(card.key in kept.main for card in left.cards()):
        return replace(left, toolbar=[*left.toolbar, picker]) if picker else left

    right, right_epoch = _right_side(context, other, half)
    own = this_run(visit)
    about = "The sidebar and the slider belong to the left run"
    swap = context.button("beside.swap", "Swap", Swap(own, other, context.epoch), about)
    left_name, right_name = names([own, other])
    columns = [
        _side("a", swatch(RUN_COLOURS[0], left_name), context.epoch, swap, left, kept),
        _side("b", swatch(RUN_COLOURS[1], right_name), right_epoch, picker, right, kept),
    ]
    return Board("", [Row(columns)], _controls(left, right), sides={"a-": left, "b-": right})


def _right_side(context: PageContext, entry: Entry, draw: Draw) -> tuple[Board, int]:
    """Its board and its epoch. Where both sides have an event under one key, the left one's counts."""
    run, second = context.beside(entry.experiment, dict(entry.settings), entry.preset)
    if second is None:
        return Board(run.failure or "Building the model…", [], picker=RINGS), 0
    try:
        board = draw(second)
    except Refusal as refusal:
        board = Board(str(refusal), [])
    context.waiting |= second.waiting
    context.pending += second.pending
    context.events = second.events | context.events
    return board, second.epoch


def _second(context: PageContext) -> Entry | None:
    if BESIDE not in context.controls or not context.trains:
        return None
    try:
        if text := context.controls[BESIDE]:
            return from_text(context.visit.graph, text)
    except Refusal as refusal:
        context.follow_up(Tell(f"The second run cannot be shown. {refusal}"))
    context.correct({BESIDE: None})
    return None


def _picker(visit: Visit, pinned: Sequence[Entry], chosen: Entry | None) -> str:
    own = this_run(visit)
    entries = {entry.key: entry for entry in (own, *pinned, *filter(None, [chosen]))}
    texts = {key: entry.text for key, entry in entries.items()}
    offered = {texts[key]: name for key, name in zip(entries, names([*entries.values()]), strict=True)}
    if chosen is None or chosen.key != own.key:
        del offered[texts[own.key]]
    if not offered:
        return ""
    field = dropdown(BESIDE, {"": "Nothing", **offered}, chosen.text if chosen else "", "Beside")
    return labelled("Beside", "Show a pinned run next to this one, on the same slider", field)


def _controls(left: Board, right: Board) -> list[Any]:
    """One toolbar for both: of two controls with one key, the one with more to choose from."""
    found: dict[str, Control[Any]] = {}
    for item in (*left.toolbar, *right.toolbar):
        if isinstance(item, Control):  # a plain button is left out: most change the experiment of the left run only
            key = item.key or item.markup
            if key not in found or item.choices > found[key].choices:
                found[key] = item
    return [*found.values()]


def _side(prefix: str, name: str, epoch: int, note: str, board: Board, kept: SideBySide) -> Column:
    cards = {card.key: replace(card, key=f"{prefix}-{card.key}") for card in board.cards()}
    title = html('{} <small class="side-epoch">epoch {}</small>', name, epoch)
    said = Card(f"{prefix}-said", title, html('<p class="side-says">{}</p>', board.headline), note, grow=0)
    nothing = cards.get("refusal") or Card(f"{prefix}-nothing", body=message(""))
    large = next((cards[key] for key in kept.main if key in cards), nothing)
    below = [replace(cards[key], grow=1.5 if key in CURVES else 1) for key in kept.small if key in cards][:2]
    return Column([said, replace(large, grow=1.7), *([Row(below)] if below else [])], merged=True)
