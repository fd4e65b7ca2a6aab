"""Controls that live on the stage. Each has a `value` now, and goes wherever markup does.

In the browser, an element with `data-send="key"` reports its value as text when clicked or changed.
The text is kept in `visit.controls[key]`, unless a handler has been registered for the key. It may
come from a link or from an earlier graph, so it is checked each time it is read.
A value that a control cannot take is named in the notice.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from markupsafe import Markup

from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html, joined

T = TypeVar("T")
N = TypeVar("N", int, float)
MOST_LISTED = 8  # choices, in a notice


@dataclass(frozen=True)
class Control(Generic[T]):
    value: T
    markup: Markup

    def __html__(self) -> str:
        return self.markup


@dataclass
class Checked(State):
    """For each control, the text that was checked last, and what was wrong with it."""

    owner = Owner.VISITOR
    texts: dict[str, str] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)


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


class Controls:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit

    def on(self, key: str, handler: Callable[[str], object]) -> str:
        """Have what the browser sends under this key go to `handler`, before the next frame is drawn."""
        self.visit.handlers[key] = handler
        return key

    def check(self, key: str, name: str, valid: bool, takes: str) -> None:
        """Say once that this control cannot take what was sent, and take that back when it is put right.

        A value that was fine when it was chosen, such as a neighbour of the node selected before, is no fault.
        """
        visit, checked = self.visit, self.visit.kept(Checked)
        sent = visit.controls.get(key, "")
        is_new = checked.texts.get(key) != sent
        checked.texts[key] = sent
        if (valid or is_new) and key in checked.faults:
            visit.notice = visit.notice.replace(checked.faults.pop(key), "").strip()
        if sent and is_new and not valid:
            checked.faults[key] = f"{name or f'show.{key}'} cannot be {sent[:40]!r}. It takes {takes}."
            visit.tell(checked.faults[key])

    def choice(
        self, key: str, label: str, options: Mapping[T, str] | Iterable[T], help: str, default: T | None = None
    ) -> Control[T]:
        """Buttons side by side when they are few and short, else a drop-down list."""
        names = dict(options) if isinstance(options, Mapping) else {option: str(option) for option in options}
        sent = self.visit.controls.get(key)
        chosen = [option for option in names if str(option) == sent]
        value = (chosen or [option for option in names if option == default] or list(names))[0]
        self.check(key, label, bool(chosen), _listed(list(names.values())))
        if len(names) > 8 or sum(map(len, names.values())) > 80:
            return Control(value, labelled(label, help, dropdown(key, names, value, label or help)))
        template = '<button data-send="{}" data-value="{}" aria-pressed="{}">{}</button>'
        buttons = joined(html(template, key, o, str(o == value).lower(), name) for o, name in names.items())
        group = html('<span class="segments" role="group" aria-label="{}">{}</span>', label or help, buttons)
        return Control(value, labelled(label, help, group))

    def toggle(self, key: str, label: str, help: str, default: bool = False) -> Control[bool]:
        sent = self.visit.controls.get(key, "").lower()
        value = {"true": True, "false": False}.get(sent, default)
        self.check(key, label, sent in ("true", "false"), "true or false")
        template = (
            '<label class="control" title="{}"><input type="checkbox" data-send="{}" aria-label="{}"{}>{}</label>'
        )
        return Control(value, html(template, help, key, label or help, " checked" if value else "", label))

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
            typed = float(self.visit.controls.get(key, default))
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
        return Control(value, labelled(label, help, box))

    def text(self, key: str, label: str, help: str, default: str = "") -> Control[str]:
        value = self.visit.controls.get(key, default)
        box = html('<input type="text" data-send="{}" aria-label="{}" value="{}">', key, label or help, value)
        return Control(value, labelled(label, help, box))

    def button(
        self, key: str, label: str, action: Callable[[], object], help: str = "", primary: bool = False
    ) -> Markup:
        self.on(key, lambda _: action())
        kind = "button primary" if primary else "button"
        return html('<button class="{}" data-send="{}" title="{}">{}</button>', kind, key, help, label)

    def switch(self, label: str, graph: str | None = None, **settings: Any) -> Markup:
        """A button that changes to a fitting experiment, and plays it."""

        def action() -> None:
            visit = self.visit
            if visit.use_graph(graph, **settings) if graph else visit.change(**settings):
                visit.playhead.playing = True

        return self.button(f"switch {label}", label, action, "Change the experiment and play it", primary=True)

    def link(self, page: str, label: str = "Open →") -> Markup:
        return html('<button class="link" data-send="page" data-value="{}">{}</button>', page, label)
