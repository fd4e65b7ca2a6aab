"""The files of a card's menu that the server makes: CSV, PDF and HTML. The browser makes the SVG and the PNG."""

import base64
import json
from dataclasses import dataclass, replace

from explorer.app.export.cards import card_file
from explorer.app.export.standalone import standalone
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Row
from explorer.graphs.graph import Graph


@dataclass(frozen=True)
class Take(Event):
    """Answer the menus of this board's cards. The file goes to the browser with the next frame."""

    board: Board
    graph: Graph

    def apply(self, visit: Visit, value: str) -> None:
        key, kind, name, dark = json.loads(value)
        card = next((card for card in self.board.cards() if card.key == key), None)
        if card is None:  # the page has moved on
            return
        if kind in ("csv", "pdf"):
            content = card_file(card, self.graph, kind)
        else:
            alone = Board("", [Row([replace(card, grow=1, send=None, selected=False)])])
            content = standalone(card.plain_title or self.graph.name, {0: alone}, bool(dark)).encode()
        visit.download = {"name": name, "data": base64.b64encode(content).decode()}
