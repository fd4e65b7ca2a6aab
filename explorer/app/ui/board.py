"""What a page shows: a sentence, and cards in rows. Plain `str` is always text; only `Markup` is HTML."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from markupsafe import Markup, escape

from explorer.app.ui.picker import SERVER, Picker
from explorer.figures.paper import missing_titles
from explorer.figures.theme import Figure

TAKE = '<button class="take" data-kinds="{0}" aria-haspopup="menu" aria-label="{1}" title="{1}"></button>'


def html(template: str, *values: Any, **named: Any) -> Markup:
    """`template.format(...)`, with every value that is not itself markup escaped. A field is no `{value.name}`."""
    return Markup(str.format(template, *map(_safe, values), **{name: _safe(value) for name, value in named.items()}))


def _safe(value: Any) -> Any:
    """A number stays one, for its format. This is five times as quick as `Markup.format`."""
    return value if isinstance(value, int | float | np.number) else escape(value)


def joined(parts: Iterable[Any], between: str = "") -> Markup:
    return Markup(between).join(parts)


def swatch(colour: str, text: str = "") -> Markup:
    """A dot of a theme or class colour, for legends and tables."""
    return html('<span class="key"><i style="background:{}"></i>{}</span>', colour, text)


def table(head: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Markup:
    """The first column is set left, and the others right."""
    body = (html("<tr>{}</tr>", joined(html("<td>{}</td>", cell) for cell in row)) for row in rows)
    titles = joined(html("<th>{}</th>", cell) for cell in head)
    return html("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>", titles, joined(body))


def message(text: str, *buttons: Any) -> Markup:
    """The body of a card that has nothing to draw."""
    return html('<div class="message"><p>{}</p>{}</div>', text, joined(buttons))


@dataclass
class Card:
    """`key` is unique on the page and steady between frames, so that the figure is updated in place."""

    key: str
    title: str = ""
    body: Figure | str = ""
    note: Any = ""  # beside the title: a legend, or controls
    footer: Any = ""
    grow: float = 1  # its share of its row or column; 0 is as much as its content needs
    send: tuple[str, object] | None = None  # a click anywhere on the card sets this control to this value
    selected: bool = False
    data: Callable[[], Any] | None = None  # gives a DataFrame for "Data as CSV", in place of the figure's own numbers
    picker: Picker | None = None  # draws it for another node, in place of the board's

    @property
    def plain_title(self) -> str:
        return self.title.striptags() if isinstance(self.title, Markup) else self.title

    @property
    def has_table(self) -> bool:
        return isinstance(self.body, Markup) and "<table" in self.body

    @property
    def has_numbers(self) -> bool:
        """Whether it is a figure or a table, which can be saved as CSV and PDF."""
        return isinstance(self.body, dict) or self.has_table or self.data is not None

    def _save_button(self) -> Markup:
        if self.has_numbers:
            return html(TAKE, "png svg pdf html csv", "Save this figure")
        if self.title and self.body and 'class="message"' not in self.body and "data-send" not in self.body:
            return html(TAKE, "png svg html", "Save this card")
        return Markup()

    def render(self, figures: dict[str, Figure]) -> Markup:
        if isinstance(self.body, dict):
            figures[self.key] = self.body
            titles = missing_titles(self.body, self.plain_title)  # for the browser's pictures
            body = html(
                '<div class="plot" data-figure="{}" role="img" aria-label="{}"{}></div>',
                self.key,
                self.plain_title,
                joined(html(' data-{}-title="{}"', *title) for title in titles.items()),
            )
        else:
            body = html('<div class="prose">{}</div>', self.body)
        click = html(' data-send="{}" data-value="{}" tabindex="0" role="button"', *self.send) if self.send else ""
        return html(
            '<section class="card{}" data-key="{}" style="{}"{}>{}{}{}{}</section>',
            " selected" if self.selected else "",
            self.key,
            _flex(self.grow),
            click,
            html('<header><h3>{}</h3><div class="note">{}</div></header>', self.title, self.note)
            if self.title or self.note
            else "",
            body,
            html("<footer>{}</footer>", self.footer) if self.footer else "",
            self._save_button(),
        )


@dataclass
class Row:
    """Cards side by side. At the top level, `height` is a share of the screen; 0 fits the content."""

    cards: Sequence["Card | Row | Column"]
    height: float = 1
    grow: float = 1

    def render(self, figures: dict[str, Figure]) -> Markup:
        cards = joined(card.render(figures) for card in self.cards)
        kind = "row" if self.height else "row loose"
        return html('<div class="{}" style="--height:{};{}">{}</div>', kind, self.height, _flex(self.grow), cards)


@dataclass
class Column:
    """Cards above one another; `merged` ones share one border."""

    cards: Sequence["Card | Row"]
    grow: float = 1
    merged: bool = False

    def render(self, figures: dict[str, Figure]) -> Markup:
        cards = joined(card.render(figures) for card in self.cards)
        kind = "column merged" if self.merged else "column"
        return html('<div class="{}" style="{}">{}</div>', kind, _flex(self.grow), cards)


@dataclass
class Board:
    headline: str  # the one sentence that says what to see
    rows: Sequence[Row]
    toolbar: Sequence[Any] = field(default_factory=list)  # controls in a line under the sentence
    picker: Picker = SERVER  # draws it for another node. What that leaves alone must not depend on the node.
    sides: Mapping[str, "Board"] = field(default_factory=dict)  # two runs' own boards, by the prefix of their cards
    inert: bool = False  # its cards take no clicks, as their nodes are not numbered as the graph's are

    def cards(self) -> Iterator[Card]:
        parts: list[Card | Row | Column] = list(self.rows)
        for part in parts:
            if isinstance(part, Card):
                yield part
            else:
                parts.extend(part.cards)

    def render(self, figures: dict[str, Figure]) -> Markup:
        toolbar = html('<div class="toolbar" data-key="toolbar">{}</div>', joined(self.toolbar)) if self.toolbar else ""
        return html(
            '<p class="headline" data-key="headline">{}</p>{}<div class="rows" data-key="rows"{}>{}</div>',
            self.headline,
            toolbar,
            " inert" if self.inert else "",
            joined(row.render(figures) for row in self.rows),
        )


def _flex(grow: float) -> str:
    return f"flex:{grow} 1 0" if grow else "flex:0 0 auto"
