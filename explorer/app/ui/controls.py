"""Controls that live on the stage. Each has a `value` now, and goes wherever markup does.

In the browser, an element with `data-send="key"` reports its value as text when clicked or changed.
The text goes to the event that was given for the key, or else is kept as the visit's control with that key.
It may come from a link or from an earlier graph, so it is checked each time it is read.
A value that a control cannot take is named in the notice.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from markupsafe import Markup

from explorer.app.session.events import Change, Event, SetControls
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html, joined

T = TypeVar("T")
S = TypeVar("S", bound=State)
N = TypeVar("N", int, float)
MOST_LISTED = 8  # choices, in a notice


@dataclass(frozen=True)
class Control(Generic[T]):
    value: T
    markup: Markup
    key: str = ""  # two runs side by side share one toolbar, with one control for each key
    choices: int = 0  # of two with one key, the one with more is shown

    def __html__(self) -> str:
        return self.markup


@dataclass
class Checked(State):
    """For each control, the text that was checked last, and what was wrong with it."""

    owner = Owner.VISITOR
    texts: dict[str, str] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Check(Event):
    """Name a bad value once, and take that back when it is put right."""

    key: str
    sent: str
    fault: str  # empty if the value is fine

    def apply(self, visit: Visit, value: str) -> None:
        checked = visit.kept(Checked)
        is_new = checked.texts.get(self.key) != self.sent
        checked.texts[self.key] = self.sent
        if (is_new or not self.fault) and self.key in checked.faults:
            visit.notice = visit.notice.replace(checked.faults.pop(self.key), "").strip()
        if is_new and self.fault:
            checked.faults[self.key] = self.fault
            visit.tell(self.fault)


def dropdown(key: str, options: Mapping[Any, str], value: Any, label: str) -> Markup:
    items = (
        html('<option value="{}"{}>{}</option>', o, " selected" if o == value else "", t) for o, t in options.items()
    )
    return html('<select data-send="{}" aria-label="{}">{}</select>', key, label, joined(items))


def labelled(label: str, help: str, control: Markup) -> Markup:
    return html('<span class="control" title="{}">{}{}</span>', help, label and html("<span>{}</span>", label), control)


def _listed(names: list[str]) -> str:
    if len(names) > MOST_LISTED:
        return f"one of the {len(names):,} choices in its list"
    return ", ".join(names)


@dataclass(frozen=True, eq=False)
class _Corrected(Mapping[str, str]):
    """It looks up only what it is asked for, so that a board depends on no control that it does not read."""

    sent: Mapping[str, str]
    corrections: Mapping[str, str | None]

    def __getitem__(self, key: str) -> str:
        text = self.corrections[key] if key in self.corrections else self.sent.get(key)
        if text is None:
            raise KeyError(key)
        return text

    def __iter__(self) -> Iterator[str]:
        return (key for key, text in {**self.sent, **self.corrections}.items() if text is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Controls:
    """It only reads the visit. What should change is collected, as `events` and `follow_ups`."""

    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.events: dict[str, Event] = {}
        self.follow_ups: list[Event] = []
        self.corrections: dict[str, str | None] = {}

    @property
    def controls(self) -> Mapping[str, str]:
        """The text of each control that has been set."""
        return _Corrected(self.visit.controls, self.corrections)

    def state(self, kind: type[S]) -> S:
        """What events have kept with `visit.kept(kind)`, or else its defaults. Only read it."""
        return self.visit.state(kind)

    def on(self, key: str, event: Event) -> str:
        """Have what the browser sends under this key go to `event`. The result is the key."""
        self.events[key] = event
        return key

    def follow_up(self, event: Event) -> None:
        """Have this applied once the frame is drawn, with no click."""
        self.follow_ups.append(event)

    def apply_follow_ups(self) -> None:
        """For whoever asked for the frame, never for a page."""
        while self.follow_ups:
            self.follow_ups.pop(0).apply(self.visit, "")

    def correct(self, controls: Mapping[str, str | None]) -> None:
        """Read these values for the rest of this frame, and have the visit take them afterwards."""
        self.corrections = self.corrections | dict(controls)
        self.follow_up(SetControls(controls))

    def check(self, key: str, name: str, valid: bool, takes: str) -> None:
        """Have the notice say that this control cannot take what was sent.

        A value that was fine when it was chosen, such as a neighbour of the node selected before, is no fault.
        """
        sent = self.controls.get(key, "")
        fault = f"{name or f'show.{key}'} cannot be {sent[:40]!r}. It takes {takes}." if sent and not valid else ""
        self.follow_up(Check(key, sent, fault))

    def choice(
        self,
        key: str,
        label: str,
        options: Mapping[T, str] | Iterable[T],
        help: str,
        default: T | None = None,
        as_buttons: bool = False,
    ) -> Control[T]:
        """Buttons side by side when they are few and short, else a drop-down list."""
        names = dict(options) if isinstance(options, Mapping) else {option: str(option) for option in options}
        sent = self.controls.get(key)
        chosen = [option for option in names if str(option) == sent]
        value = (chosen or [option for option in names if option == default] or list(names))[0]
        self.check(key, label, bool(chosen), _listed(list(names.values())))
        if not as_buttons and (len(names) > 8 or sum(map(len, names.values())) > 80):
            return Control(value, labelled(label, help, dropdown(key, names, value, label or help)), key, len(names))
        template = '<button data-send="{}" data-value="{}" aria-pressed="{}">{}</button>'
        buttons = joined(html(template, key, o, str(o == value).lower(), name) for o, name in names.items())
        group = html('<span class="segments" role="group" aria-label="{}">{}</span>', label or help, buttons)
        return Control(value, labelled(label, help, group), key, len(names))

    def toggle(self, key: str, label: str, help: str, default: bool = False) -> Control[bool]:
        sent = self.controls.get(key, "").lower()
        value = {"true": True, "false": False}.get(sent, default)
        self.check(key, label, sent in ("true", "false"), "true or false")
        template = (
            '<label class="control" title="{}"><input type="checkbox" data-send="{}" aria-label="{}"{}>{}</label>'
        )
        return Control(value, html(template, help, key, label or help, " checked" if value else "", label), key)

    def number(
        self,
        key: str,
        label: str,
        help: str,
        default: N,
        low: float,
        high: float,
        step: float = 1,
        slider: bool = False,
    ) -> Control[N]:
        try:
            typed = float(self.controls.get(key, default))
        except ValueError:
            typed = math.nan
        value = type(default)(min(max(typed if math.isfinite(typed) else default, low), high))
        kind = "a whole number" if isinstance(default, int) else "a number"
        self.check(key, label or help, value == typed, f"{kind} from {low:.12g} to {high:.12g}")
        box = html(
            '<input type="{}" data-send="{}" aria-label="{}" min="{}" max="{}" step="{}" value="{:.12g}">{}',
            *("range" if slider else "number", key, label or help, low, high, step, value),
            html("<b>{:.12g}</b>", value) if slider else "",
        )
        return Control(value, labelled(label, help, box), key, int(min((high - low) / step, 1e9)))

    def text(self, key: str, label: str, help: str, default: str = "") -> Control[str]:
        value = self.controls.get(key, default)
        box = html('<input type="text" data-send="{}" aria-label="{}" value="{}">', key, label or help, value)
        return Control(value, labelled(label, help, box), key)

    def button(self, key: str, label: str, event: Event, help: str = "", primary: bool = False) -> Markup:
        self.on(key, event)
        kind = "button primary" if primary else "button"
        return html('<button class="{}" data-send="{}" title="{}">{}</button>', kind, key, help, label)

    def switch(self, label: str, graph: str | None = None, **settings: Any) -> Markup:
        """A button that changes the experiment, and plays it. An own run has no settings, and so no such button."""
        if self.visit.own_run is not None:
            return Markup()
        event = Change(settings, graph, play=True)
        return self.button(f"switch {label}", label, event, "Change the experiment and play it", primary=True)

    def link(self, page: str, label: str = "Open →") -> Markup:
        return html('<button class="link" data-send="page" data-value="{}">{}</button>', page, label)
