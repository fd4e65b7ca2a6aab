"""A visitor's pinned runs, and any two of them side by side on the pages that show one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from explorer.analysis.compare.entries import MOST_ENTRIES, Entry, from_text, names
from explorer.app.session.events import Event, Tell
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, message, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control, dropdown, labelled
from explorer.errors import Refusal
from explorer.figures.compare import RUN_COLOURS
from explorer.training.run import Run

BESIDE = "beside"  # a control, which holds the second run's settings, so that they travel in a link
CURVES = ("score", "cosine")  # small cards that need room for the names of their lines
Draw = Callable[[PageContext], Board]


@dataclass
class Pins(State):
    owner = Owner.VISITOR
    entries: tuple[Entry, ...] = ()


def pins(visit: Visit) -> tuple[Entry, ...]:
    return visit.state(Pins).entries


def this_run(visit: Visit) -> Entry:
    return Entry(visit.graph, visit.differing(), visit.preset)


def pin(visit: Visit, *entries: Entry) -> None:
    kept = {entry.key: entry for entry in (*pins(visit), *entries)}
    if len(kept) > MOST_ENTRIES:
        visit.notice = f"Up to {MOST_ENTRIES} runs can be pinned. Unpin one first."
    else:
        visit.kept(Pins).entries = tuple(kept.values())


def unpin(visit: Visit, *entries: Entry) -> None:
    gone = {entry.key for entry in entries}
    visit.kept(Pins).entries = tuple(entry for entry in pins(visit) if entry.key not in gone)


def load(visit: Visit, entry: Entry) -> None:
    """Make it the sidebar's experiment."""
    about_the_graph = ""
    if entry.graph.digest != visit.graph.digest:
        visit.use_run(Run(entry.graph, entry.experiment))
        about_the_graph = visit.notice
    visit.use_preset(entry.preset, **entry.settings)
    visit.tell(about_the_graph)


def set_beside(visit: Visit, left: Entry, right: Entry) -> None:
    load(visit, left)
    visit.set_controls({BESIDE: right.text})


@dataclass(frozen=True)
class Swap(Event):
    left: Entry
    right: Entry
    epoch: int

    def apply(self, visit: Visit, value: str) -> None:
        set_beside(visit, self.right, self.left)
        visit.playhead.seek(min(self.epoch, self.right.experiment.epochs))


def side_by_side(draw: Draw, main: Sequence[str], small: Sequence[str], half: Draw | None = None) -> Draw:
    """`draw`, or where a second run is chosen, `half` for each of the two at one epoch and node.

    Each side keeps its sentence, the first that it has of the `main` cards, and up to two of the `small` ones.
    """

    def both(context: PageContext) -> Board:
        visit = context.visit
        other = _second(context)
        others = [entry for entry in pins(visit) if entry.graph.digest == visit.graph.digest]
        if visit.applied_to is not None or not (other or others):
            return draw(context)
        picker = _picker(visit, others, other)
        board = (half or draw)(context) if other else draw(context)
        if other is None or not any(card.key in main for card in board.cards()):
            return replace(board, toolbar=[*board.toolbar, picker]) if picker else board

        own = this_run(visit)
        run, second = context.beside(other.experiment, dict(other.settings), other.preset)
        try:
            beside = (half or draw)(second) if second else Board(run.failure or "Building the model…", [])
        except Refusal as refusal:
            beside = Board(str(refusal), [])
        if second:
            context.waiting |= second.waiting
            context.pending += second.pending
            context.events = second.events | context.events
        epochs = context.epoch, second.epoch if second else 0
        swap = Swap(own, other, context.epoch)
        notes = context.button("beside.swap", "Swap", swap, "The sidebar and the slider belong to the left run"), picker
        sides = zip("ab", names([own, other]), RUN_COLOURS, epochs, notes, (board, beside), strict=False)
        columns = [
            _side(key, name, colour, at, note, shown, main, small) for key, name, colour, at, note, shown in sides
        ]
        return Board("", [Row(columns)], _controls(board, beside))

    return both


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


def _side(
    prefix: str, name: str, colour: str, epoch: int, note: str, board: Board, main: Sequence[str], small: Sequence[str]
) -> Column:
    cards = {card.key: replace(card, key=f"{prefix}-{card.key}") for card in board.cards()}
    title = html('{} <small class="side-epoch">epoch {}</small>', swatch(colour, name), epoch)
    said = Card(f"{prefix}-said", title, html('<p class="side-says">{}</p>', board.headline), note, grow=0)
    large = next((cards[key] for key in main if key in cards), Card(f"{prefix}-nothing", body=message("")))
    below = [replace(cards[key], grow=1.5 if key in CURVES else 1) for key in small if key in cards][:2]
    return Column([said, replace(large, grow=1.7), *([Row(below)] if below else [])], merged=True)
