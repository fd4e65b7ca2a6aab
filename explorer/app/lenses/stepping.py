"""What the pages about depth share: a slider that plays itself, and a few turns of phrase."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control

BEAT = 0.55  # seconds for each step, at the least
EVERY_STEP_UP_TO = 12


def landmarks(last: int) -> list[int]:
    """The steps from 0 to `last` that are shown: all of a few, and fewer and fewer of many."""
    if last <= EVERY_STEP_UP_TO:
        return list(range(last + 1))
    return [step for step in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48) if step < last] + [last]


@dataclass
class _Playing(State):
    """For each slider that is playing itself: the step that it shows, and since when."""

    owner = Owner.PAGE
    steps: dict[str, tuple[int, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class PlayFrom(Event):
    """Let a slider play on from this step. None stops it."""

    key: str
    step: int | None

    def apply(self, visit: Visit, value: str) -> None:
        playing = visit.kept(_Playing).steps
        if self.step is None:
            playing.pop(self.key, None)
        else:
            visit.set_controls({self.key: str(self.step)})
            playing[self.key] = self.step, time.monotonic()


def stepper(context: PageContext, key: str, label: str, help: str, default: int, last: int, play: str) -> Control[int]:
    """A slider from 0 to `last`, with a button that runs it from 0. Moving the slider by hand stops the run."""
    ahead: Sequence[int] = []
    if playing := context.state(_Playing).steps.get(key):
        shown, since = playing
        if context.controls.get(key) == str(shown):
            ahead = [step for step in landmarks(last) if step > shown]
        if not ahead:
            context.follow_up(PlayFrom(key, None))
        elif time.monotonic() - since >= BEAT:
            context.correct({key: str(ahead[0])})
            context.follow_up(PlayFrom(key, ahead[0]))
        context.waiting |= bool(ahead)
    slider = context.number(key, label, help, default, 0, last, slider=True)
    about = "Go through every step from the start"
    button = context.button(f"playing {key}", "Stop" if ahead else play, PlayFrom(key, None if ahead else 0), about)
    return Control(slider.value, html('<span class="depth-steps">{}{}</span>', slider, button), key, last)


def scale(low: str, stops: Sequence[str], high: str) -> Markup:
    """The legend of a colour scale."""
    template = '<span class="colour-run">{}<i style="background:linear-gradient(90deg,{})"></i>{}</span>'
    return html(template, low, ",".join(stops), high)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_graph(context: PageContext) -> str:
    """The words "in graph 3", for a number that is about one graph of a collection. Empty for a single graph."""
    return f" in graph {context.member}" if context.source.num_graphs > 1 else ""


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float) -> str:
    """Whole percents, with more digits where those would say none or all."""
    if 0 < share < 0.01:
        return f"{100 * share:.1g}%" if share >= 1e-6 else "under 0.0001%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def layer_key(context: PageContext, key: str) -> str:
    """The key of a page's own layer picker.

    The control "layer", as in a link with `show.layer=2`, sets the picker of the page that is drawn next, and no other.
    """
    if "layer" in context.controls:
        context.correct({key: context.controls["layer"], "layer": None})
    return key
