"""Controls that live on the stage. Each has a `value` now, and goes wherever markup does.

In the browser, an element with `data-send="key"` reports its value as text when clicked or changed.
The text is kept in `visit.controls[key]`, unless a handler has been registered for the key. It may
come from a link or from an earlier graph, so it is checked each time it is read.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar

from markupsafe import Markup

from explorer.app.board import html, joined
from explorer.app.visit import Visit

T = TypeVar("T")
N = TypeVar("N", int, float)


@dataclass(frozen=True)
class Control(Generic[T]):
    value: T
    markup: Markup

    def __html__(self) -> str:
        return self.markup


def dropdown(key: str, options: Mapping[Any, str], value: Any, label: str) -> Markup:
    items = (html('<option value="{}"{}>{}</option>', o, " selected" * (o == value), t) for o, t in options.items())
    return html('<select data-send="{}" aria-label="{}">{}</select>', key, label, joined(items))


def labelled(label: str, help: str, control: Markup) -> Markup:
    return html('<span class="control" title="{}">{}{}</span>', help, label and html("<span>{}</span>", label), control)


class Controls:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit

    def on(self, key: str, handler: Callable[[str], object]) -> str:
        """Have what the browser sends under this key go to `handler`, before the next frame is drawn."""
        self.visit.handlers[key] = handler
        return key

    def choice(
        self, key: str, label: str, options: Mapping[T, str] | Iterable[T], help: str, default: T | None = None
    ) -> Control[T]:
        """Buttons side by side when they are few and short, else a drop-down list."""
        names = dict(options) if isinstance(options, Mapping) else {option: str(option) for option in options}
        sent = self.visit.controls.get(key)
        value = next(chain((o for o in names if str(o) == sent), (o for o in names if o == default), names))
        if len(names) > 8 or sum(map(len, names.values())) > 80:
            return Control(value, labelled(label, help, dropdown(key, names, value, label or help)))
        template = '<button data-send="{}" data-value="{}" aria-pressed="{}">{}</button>'
        buttons = joined(html(template, key, o, str(o == value).lower(), name) for o, name in names.items())
        group = html('<span class="segments" role="group" aria-label="{}">{}</span>', label or help, buttons)
        return Control(value, labelled(label, help, group))

    def toggle(self, key: str, label: str, help: str, default: bool = False) -> Control[bool]:
        value = self.visit.controls.get(key, str(default).lower()) == "true"
        template = (
            '<label class="control" title="{}"><input type="checkbox" data-send="{}" aria-label="{}"{}>{}</label>'
        )
        return Control(value, html(template, help, key, label or help, " checked" * value, label))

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
            typed = default
        value = type(default)(min(max(typed if math.isfinite(typed) else default, low), high))
        field = html(
            '<input type="{}" data-send="{}" aria-label="{}" min="{}" max="{}" step="{}" value="{:g}">{}',
            *("range" if slider else "number", key, label or help, low, high, step, value),
            html("<b>{:g}</b>", value) if slider else "",
        )
        return Control(value, labelled(label, help, field))

    def text(self, key: str, label: str, help: str, default: str = "") -> Control[str]:
        value = self.visit.controls.get(key, default)
        field = html('<input type="text" data-send="{}" aria-label="{}" value="{}">', key, label or help, value)
        return Control(value, labelled(label, help, field))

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
