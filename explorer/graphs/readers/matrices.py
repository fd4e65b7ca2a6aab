"""Adjacency matrices: as arrays, and as sheets with or without names around them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.graphs.readers import words
from explorer.graphs.readers.sheets import Sheet, is_number
from explorer.graphs.readers.tables import Tables, place, quoted, table
from explorer.graphs.readers.values import numbers


def from_matrix(
    matrix: np.ndarray | sparse.sparray, rows: Sequence[str] = (), columns: Sequence[str] = (), first: int = 0
) -> Tables:
    """Row i, column j is an edge from i to j. With other columns than rows, they are two kinds of node."""
    height, width = matrix.shape
    two_kinds = height != width or len(columns) > 0
    check_size(height + width * two_kinds, 0)
    entries = sparse.coo_array(matrix, dtype=np.float64)
    entries.eliminate_zeros()
    check_size(0, entries.nnz // 2)
    if two_kinds:
        rows = rows or [f"row {at + first}" for at in range(height)]
        columns = columns or [f"column {at + first}" for at in range(width)]
        clash = bool(set(rows) & set(columns))
        ids = [*rows, *(f"column {name}" if clash else name for name in columns)]
        nodes = table({"id": ids, "node_type": ["row"] * height + ["column"] * width}, "node")
        directed, note = False, f"Read as a {height:,} × {width:,} matrix that links two kinds of node."
    else:
        nodes = table({"id": rows or np.arange(height) + first}, "node")
        symmetric = (entries != entries.T).nnz == 0
        half = (entries.row <= entries.col).all() or (entries.row >= entries.col).all()
        entries = sparse.triu(entries) if symmetric else entries
        directed = not (symmetric or half)
        shape = "a symmetric" if symmetric else "half of a symmetric" if half else "a row-to-column"
        note = f"Read as {shape} adjacency matrix."
    names = nodes["id"].array
    edges = {"source": names.take(entries.row), "target": names.take(entries.col + height * two_kinds)}
    weights = {"weight": entries.data} if (entries.data != 1).any() else {}
    return Tables(table(edges | weights, "entry"), nodes, directed, (note,))


def sheet_matrix(sheet: Sheet) -> Tables | None:
    """The sheet as a matrix, or None if it is not one."""
    cells, top = sheet.cells, sheet.top
    height, width = cells.shape
    if width < 3 or height < 2 or height > 200 * width or (words.named_ends(top) and top[1:] != _side(cells)):
        return None
    side = _side(cells)
    across, down = [_bare(name) for name in top[1:]], [_bare(name) for name in side]
    if len(set(down)) == len(down) and len(set(across)) == len(across):
        numeric_corner = is_number(top[0]) and width < 5
        if set(down) == set(across) and not numeric_corner and (body := _body(sheet, 1, 1)) is not None:
            column = {name: at for at, name in enumerate(across)}
            return _noted(from_matrix(body[:, [column[name] for name in down]], side), sheet, 1, 1)
        if width > 4 and not is_number(top[0]) and len(down) > 1 and down == across[: len(down)] != across:
            raise Refusal(f"This matrix has {len(across)} columns but {len(down)} rows. The file may be cut off.")
    if height == width and (body := _body(sheet, 0, 0)) is not None:
        mirrored = np.array_equal(body, body.T)
        if width > 4 or np.isin(body, (0, 1)).all() or (mirrored and not body.diagonal().any()):
            return _noted(from_matrix(body), sheet, 0, 0)
    if height == width + 1 and len(set(top)) == width and all(top) and (body := _body(sheet, 1, 0)) is not None:
        counting = top in ([str(at + first) for at in range(width)] for first in (0, 1))
        if (width > 4 and (counting or not is_number(top[0]))) or not body.diagonal().any():
            return _noted(from_matrix(body, top), sheet, 1, 0)
    if width > 3 and len(set(side)) == len(side) and not is_number(top[0]) and (body := _body(sheet, 1, 1)) is not None:
        if height == width and not any(map(is_number, top)) and all(map(is_number, side)):  # R's V1, V2, …
            return _noted(from_matrix(body, top[1:]), sheet, 1, 1)
        if (body == 0).mean() > 0.3 and not words.twin_ends(top) and not words.named(top[:1], words.ID):
            return _noted(from_matrix(body, side, top[1:]), sheet, 1, 1)
    if width > 5 and (body := _body(sheet, 0, 0)) is not None and (body[:, :2] == 0).mean() > 0.5:
        raise Refusal(f"This looks like a matrix, but has {height} rows and {width} columns. It may be cut off.")
    return None


def _side(cells: pd.DataFrame) -> list[str]:
    return cells.iloc[1:, 0].tolist()


def _bare(name: str) -> str:
    """A name as it compares after R has made a column name of it: 1 as X1 or V1, "a b" as a.b."""
    return re.sub(r"^[XV](?=\d)", "", re.sub(r"\W", ".", name).strip("."))


def _body(sheet: Sheet, top: int, left: int) -> np.ndarray | None:
    """The numbers below and right of the names, with 0 for a missing one. None if they are not numbers."""
    columns = []
    for _, column in sheet.cells.iloc[top:, left:].items():
        read = numbers(column, sheet.decimal_comma)
        if read.words:
            read = numbers(column.replace({"x": "1", "X": "1"}), sheet.decimal_comma)
        if read.words and not (read.convincing and len(sheet.top) > 4):
            return None
        columns.append(np.nan_to_num(read.values))
    return np.column_stack(columns)


def _noted(tables: Tables, sheet: Sheet, top: int, left: int) -> Tables:
    for _, column in sheet.cells.iloc[top:, left:].items():
        odd = np.isnan(numbers(column).values)
        if odd.any() and (odd := odd & ~column.isin(("", "x", "X", "-")).to_numpy()).any():
            at = odd.argmax()
            note = f"Cells with no number, such as {quoted([column.iloc[at]])} in {place(column, at)}, are not edges."
            return replace(tables, notes=(*tables.notes, note))
    return tables
