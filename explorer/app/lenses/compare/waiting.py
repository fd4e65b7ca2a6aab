"""The pins that cannot be compared now, each with what it waits for."""

from dataclasses import dataclass

from explorer.app.session import pins
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.graphs.catalog.gallery import GALLERY

LONGEST_TEXT = 200


@dataclass(frozen=True)
class Remove(Event):
    line: str

    def apply(self, visit: Visit, value: str) -> None:
        pins.remove_lines(visit, [self.line])


def waiting_rows(context: PageContext) -> list[Row]:
    """One row, or none if no pin waits."""
    item = (
        "<li><span><b>{}</b> <small>{}</small></span><span>{}</span>"
        '<button class="link" data-send="{}">Remove</button></li>'
    )
    items = []
    for at, pinned in enumerate(pins.every_pin(context.visit)):
        if pinned.entry is None:
            parts = pinned.parts
            settings = " ".join(f"{key}={value}" for key, value in parts.items() if key not in pins.OF_THE_GRAPH)
            remove = context.on(f"compare.remove {at}", Remove(pinned.line))
            items.append(html(item, _graph_name(parts), settings[:LONGEST_TEXT], pinned.waits_for, remove))
    body = html('<ul class="waiting-pins">{}</ul>', joined(items))
    return [Row([Card("waiting", "Pins that are waiting", body)], 0)] if items else []


def _graph_name(parts: dict[str, str]) -> str:
    if "drawn" in parts:
        return "A drawing"
    name = parts.get("name") or parts.get("graph", "Unknown")
    return GALLERY[name].title if name in GALLERY else name[: pins.LONGEST_NAME]
