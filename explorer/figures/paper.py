"""A figure as it goes into a paper: with a title on each axis, and without the cursor that follows the playhead."""

import html
import re
from typing import Any

from explorer.figures.theme import Figure, plain

ROOM_FOR_A_TITLE = 20  # pixels


def text_of(markup: Any) -> Any:
    """Plotly's markup, back to plain text. Whatever is not text stays as it is."""
    if not isinstance(markup, str):
        return markup
    return html.unescape(re.sub("<[^>]*>", "", markup.replace("<br>", "; ")))


def axis_title(axis: dict[str, Any]) -> str:
    title = axis.get("title")
    return text_of((title.get("text") if isinstance(title, dict) else title) or "")


def missing_titles(figure: Figure, title: str) -> dict[str, str]:
    """Titles for the axes that go without one on screen, where the card's `title` says enough.

    A figure can give them, as `layout.meta.titles = {"x": …, "y": …}`.
    Otherwise lines and bars measure what the card is called, and lines with names at their ends run over epochs.
    """
    layout = figure["layout"]
    meta = layout.get("meta") or {}
    titles = {}
    if meta.get("spread"):
        titles = {"x": "epoch", "y": title}
    elif bars := [trace for trace in figure["data"] if trace.get("type") == "bar"]:
        titles = {"x" if bars[0].get("orientation") == "h" else "y": title}
    titles |= meta.get("titles", {})
    axes = {name: layout.get(f"{name}axis", {}) for name in "xy"}
    return {
        name: titles[name]
        for name, axis in axes.items()
        if titles.get(name) and axis.get("visible", True) and not axis_title(axis)
    }


def is_cursor(shape: dict[str, Any]) -> bool:
    return shape["type"] == "line" and shape.get("yref") == "paper" and "xref" not in shape


def for_paper(figure: Figure, title: str) -> Figure:
    """assets/stage/picture.js does the same for the pictures that the browser makes."""
    layout = dict(figure["layout"])
    for name, text in missing_titles(figure, title).items():
        side = "b" if name == "x" else "l"
        layout[f"{name}axis"] = layout.get(f"{name}axis", {}) | {"title": {"text": plain(text), "standoff": 4}}
        layout["margin"] = layout["margin"] | {side: layout["margin"][side] + ROOM_FOR_A_TITLE}
    traces = figure["data"]
    if any(map(is_cursor, layout.get("shapes", ()))):
        layout["shapes"] = [shape for shape in layout["shapes"] if not is_cursor(shape)]
        traces = [trace | {"opacity": 1} if "name" in trace else trace for trace in traces]  # pale past the cursor
    return {"data": traces, "layout": layout}
