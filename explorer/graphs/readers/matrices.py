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
    height, width = sheet.cells.shape
    if width < 3 or height < 2 or height > 200 * width:
        return None
    if tables := _named_alike(sheet):
        return tables
    return None if words.named_ends(sheet.top) else _square(sheet) or _two_kinds(sheet)


def _named_alike(sheet: Sheet) -> Tables | None:
    """A matrix whose rows and columns have the same names, in any order."""
    cells, top = sheet.cells, sheet.top
    corner = (
        -1 if is_number(cells.iloc[-1, 0]) and not is_number(last := cells.iloc[-1, -1]) and last in top[:-1] else 0
    )
    if is_number(top[corner]) and len(top) < 5:
        return None
    body = cells.iloc[1:][cells.iloc[1:, corner] != ""]
    side = body.iloc[:, corner].tolist()
    for spelling in (_bare, lambda name: _bare(name).casefold()):
        across = {spelling(name): at for at, name in enumerate(top) if at != corner % len(top)}
        down = [spelling(name) for name in side]
        if len(across) > 2 and not is_number(side[0] if side else "0") and across.keys() < set(down):
            lacking = [name for name in side if spelling(name) not in across]
            raise Refusal(f"This matrix has a row but no column for {quoted(lacking, 3)}.")
        if len(down) < 2 or len(set(down)) < len(down) or not set(down) <= across.keys():
            continue
        square = body.iloc[:, [across[name] for name in down]]
        others = [at for name, at in across.items() if name not in down]
        if (is_number(top[corner]) and others) or (tables := _read(sheet, square, side)) is None:
            return None
        if len(down) == 2 and (tables.edges["source"] == tables.edges["target"]).any():
            return None  # two numbered edges
        extra = [top[at] for at in others if words.plain(top[at]) not in ("total", "sum")]
        if extra and _body(body.iloc[:, others], sheet) is not None:
            if len(top) < 5 or (is_number(side[0]) and top[corner] and not top[1].strip("XV").isdigit()):
                return None
            raise Refusal(f"This matrix has a column but no row for {quoted(extra, 3)}. The file may be cut off.")
        notes = [f"Columns beside the matrix are not used: {quoted(top[at] for at in others)}."] * bool(others)
        return replace(tables, notes=(*tables.notes, *notes))
    return None


def _square(sheet: Sheet) -> Tables | None:
    """A matrix with no names, or names only on top. The smallest could be edge lists, so must look the part."""
    cells, top = sheet.cells, sheet.top
    height, width = cells.shape
    if height == width and all(not name or is_number(name) for name in top):
        body = _body(cells, sheet)
        if body is not None and (width > 4 or np.isin(body, (0, 1)).all() or not body.diagonal().any()):
            return _read(sheet, cells)
    if height == width + 1 and len(set(top)) == width and all(top):
        body = _body(cells.iloc[1:], sheet)
        counting = top in ([str(at + first) for at in range(width)] for first in (0, 1))
        if body is not None and (counting or not is_number(top[0])) and (width > 4 or not body.diagonal().any()):
            return _read(sheet, cells.iloc[1:], top)
    if height == width > 3 and not top[0] and cells.iloc[1:, 0].tolist() == [str(at) for at in range(1, height)]:
        return _read(sheet, cells.iloc[1:, 1:], top[1:])  # R numbers rows that have no names
    if width > 5 and all(map(is_number, top)) and cells.iloc[:, :2].isin(("0", "0.0")).to_numpy().mean() > 0.5:
        raise Refusal(f"This looks like a matrix, but has {height} rows and {width} columns. It may be cut off.")
    return None


def _two_kinds(sheet: Sheet) -> Tables | None:
    """People down the side, events along the top, and many zeros."""
    cells, top = sheet.cells, sheet.top
    side = cells.iloc[1:, 0]
    if len(top) < 4 or is_number(top[0]) or not side.is_unique or words.twin_ends(top[:2]):
        return None
    body = None if words.named(top[:1], words.ID) else _body(cells.iloc[1:, 1:], sheet)
    if body is None or (body == 0).mean() < 0.3 or (body[:, 0] != 0).all() and len(np.unique(body[:, 0])) > 2:
        return None
    return _read(sheet, cells.iloc[1:, 1:], side.tolist(), top[1:])


def _bare(name: str) -> str:
    """A name as it compares after R has made a column name of it: 1 as X1 or V1, "a b" as a.b."""
    return re.sub(r"^[XV](?=\d)", "", re.sub(r"\W", ".", name).strip("."))


def _body(cells: pd.DataFrame, sheet: Sheet) -> np.ndarray | None:
    """The cells as numbers, with an x as 1 and a gap as 0. NaN for any other text, or None if that is common."""
    text = pd.concat([column for _, column in cells.items()], ignore_index=True)
    text = text.mask(text.isin(("x", "X")), "1").mask(text.isin(("", "-", ".")), "0")
    read = numbers(text, sheet.decimal_comma)
    return read.values.reshape(cells.shape[::-1]).T if read.words <= 0.1 * len(text) else None


def _read(sheet: Sheet, cells: pd.DataFrame, rows: Sequence[str] = (), columns: Sequence[str] = ()) -> Tables | None:
    if (body := _body(cells, sheet)) is None:
        return None
    tables = from_matrix(np.nan_to_num(body), rows, columns)
    if len(odd := np.argwhere(np.isnan(body))):
        example = f"{quoted([cells.iloc[*odd[0]]])} in {place(cells, odd[0, 0])}"
        return replace(tables, notes=(*tables.notes, f"Cells with no number, such as {example}, are not edges."))
    return tables
