"""A card's figure as an HTML file, and its data as CSV. The browser makes the SVG and the PNG itself."""

import base64
import json
from dataclasses import replace

from explorer.app.export.standalone import standalone
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Row
from explorer.figures.data import table_of
from explorer.graphs.graph import Graph
from explorer.graphs.writers import csv_bytes


def offer(visit: Visit, board: Board, graph: Graph) -> None:
    """Answer the menus of this board's cards. The file goes to the browser with the next frame."""

    def take(text: str) -> None:
        key, kind, name, dark = json.loads(text)
        for card in board.cards():
            if card.key != key or not isinstance(card.body, dict):
                continue
            if kind == "csv":
                content = csv_bytes(card.data() if card.data else table_of(card.body, graph.ids, graph.captions))
            else:
                alone = Board("", [Row([replace(card, grow=1, send=None, selected=False)])])
                content = standalone(card.title or visit.graph.name, {0: alone}, bool(dark)).encode()
            visit.download = {"name": name, "data": base64.b64encode(content).decode()}

    visit.handlers["take"] = take
