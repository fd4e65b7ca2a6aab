"""One card as a file: its numbers as CSV, or its figure or table as SVG, PDF or PNG."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from explorer.app.export.card_text import keys_in, ramps_in, table_in
from explorer.app.ui.board import Board, Card, Column, Row, joined
from explorer.errors import Refusal
from explorer.figures.data import named_table
from explorer.files import write_whole
from explorer.graphs.graph import Graph
from explorer.graphs.writers import csv_bytes

KINDS = ("svg", "pdf", "png", "csv")
MOST_ROWS = 200  # of a table that is drawn


def card_table(card: Card, graph: Graph) -> pd.DataFrame:
    """`graph` is the one that the page shows."""
    if card.data:
        return card.data()
    if isinstance(card.body, dict):
        return named_table(card.body, card.plain_title, graph.ids, graph.captions)
    return table_in(card.body)


def card_file(card: Card, graph: Graph, kind: str) -> bytes:
    if not card.has_numbers:
        raise Refusal(f"“{card.plain_title or card.key}” is neither a figure nor a table.")
    if kind == "csv":
        return csv_bytes(card_table(card, graph))

    from explorer.figures.vector.files import Key, Ramp, figure_file, table_file  # Matplotlib is slow to import

    if isinstance(card.body, dict):
        around = joined([card.note, card.footer])
        keys = [Key(*found) for found in keys_in(around)]
        return figure_file(card.body, card.plain_title, kind, keys, [Ramp(*found) for found in ramps_in(around)])
    table = table_in(card.body) if card.has_table else card_table(card, graph).round(3)
    if len(table) > MOST_ROWS:
        raise Refusal(f"This table has {len(table):,} rows, too many for a picture. Save it as CSV.")
    return table_file(list(map(str, table)), table.map(str).to_numpy().tolist(), card.plain_title, kind)


def _in_reading_order(parts: Sequence[Card | Row | Column]) -> Iterator[Card]:
    for part in parts:
        yield from [part] if isinstance(part, Card) else _in_reading_order(part.cards)


def save_card(board: Board, graph: Graph, key: str | None, path: str | os.PathLike[str]) -> None:
    """Write the card with this key or title, or else the board's first. The path's ending says in which format."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise Refusal(f"{path} should end in one of: {', '.join(f'.{each}' for each in KINDS)}.")
    cards = [card for card in _in_reading_order(board.rows) if card.has_numbers]
    if not cards:
        raise Refusal("This page has no figure or table for this run.")
    chosen = [card for card in cards if key in (None, card.key, card.plain_title)]
    if not chosen:
        raise Refusal(f"This page has no figure {key!r}. Choose from: {', '.join(card.key for card in cards)}.")
    write_whole(path, card_file(chosen[0], graph, kind))
