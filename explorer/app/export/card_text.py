"""The tables and legends in a card's HTML, read back so that they can be saved."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import pandas as pd
from markupsafe import escape

NO_END_TAG = ("br", "hr", "img", "input", "wbr")
COLOUR = r"#[0-9a-fA-F]{6}\b|rgba?\([^)]*\)"


class _Tree(HTMLParser):
    def __init__(self, markup: Any) -> None:
        super().__init__()
        self.open = [Element("root")]
        self.feed(str(escape(markup)))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = SubElement(self.open[-1], tag, {name: value or "" for name, value in attrs})
        if tag not in NO_END_TAG:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if self.open[-1].tag == tag:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        SubElement(self.open[-1], "words").text = data


def _parsed(markup: Any) -> Element:
    return _Tree(markup).open[0]


def _words(element: Element) -> Iterator[str]:
    """Of a list to choose from, only the choice is read."""
    if element.tag == "option" and "selected" not in element.attrib:
        return
    yield element.text or element.get("value", "") if element.tag in ("words", "input") else ""
    for child in element:
        yield " " if child.tag in ("br", "small", "div", "p") else ""
        yield from _words(child)


def _text(*elements: Element) -> str:
    return " ".join("".join(word for element in elements for word in _words(element)).split())


def table_in(markup: Any) -> pd.DataFrame:
    """The cells of every table in this HTML, as text. Columns are named by the rows of headings."""
    frames = []
    for table in _parsed(markup).iter("table"):
        heads: list[list[str]] = []
        rows: list[list[str]] = []
        for row in table.iter("tr"):
            cells = [cell for cell in row if cell.tag in ("th", "td")]
            texts = [_text(cell) for cell in cells for _ in range(int(cell.get("colspan", 1)))]
            is_head = not rows and all(cell.tag == "th" or not _text(cell) for cell in cells)
            (heads if is_head else rows).append(texts)
        width = max(map(len, heads + rows), default=0)
        names: list[str] = []
        for at in range(width):
            name = " ".join(head[at] for head in heads if at < len(head)).strip()
            name = name or (f"column {at + 1}" if at else "name")
            names.append(f"{name} ({at + 1})" if name in names else name)
        frames.append(pd.DataFrame([row + [""] * (width - len(row)) for row in rows], columns=names))
    return pd.concat(frames, ignore_index=True).fillna("")


def keys_in(markup: Any) -> Iterator[tuple[str, str, str | None]]:
    """Each entry of a legend: its words, its colour, and its dash if it is a line."""
    for entry in _parsed(markup).iterfind(".//*[@class='key']"):
        for mark in entry:
            style = mark.get("style", "")
            if "gradient" not in style and (colour := re.search(COLOUR, style)):
                dash = "dot" if "dotted" in style else "dash" if "dashed" in style else "solid"
                yield _text(entry), colour[0], dash if mark.tag == "u" else None


def ramps_in(markup: Any) -> Iterator[tuple[list[str], str, str]]:
    """Each scale of colours: the colours, and the words before and after it."""
    for parent in _parsed(markup).iter():
        for at, mark in enumerate(parent):
            style = mark.get("style", "")
            if "gradient" in style and len(colours := re.findall(COLOUR, style)) > 1:
                yield colours, _text(*parent[:at]), _text(*parent[at + 1 :])
