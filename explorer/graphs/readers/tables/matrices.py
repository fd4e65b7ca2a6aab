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
from explorer.graphs.readers.contents import Tables, check_cells, place, quoted, table
from explorer.graphs.readers.tables.evidence import Fit, Strength
from explorer.graphs.readers.tables.sheets import Sheet, is_number
from explorer.graphs.readers.values import numbers
from explorer.memo import memo

SYMMETRIC = "The matrix is symmetric."
HALF = "The matrix is taken as one half of a symmetric one."
ONE_WAY = "In the matrix, edges run from row to column."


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
        directed, note = False, f"The {height:,} rows are one kind of node, and the {width:,} columns another."
    else:
        nodes = table({"id": rows or np.arange(height) + first}, "node")
        symmetric = (entries != entries.T).nnz == 0
        half = (entries.row <= entries.col).all() or (entries.row >= entries.col).all()
        entries = sparse.triu(entries) if symmetric else entries
        directed = not (symmetric or half)
        note = SYMMETRIC if symmetric else HALF if half else ONE_WAY
    names = nodes["id"].array
    edges = {"source": names.take(entries.row), "target": names.take(entries.col + height * two_kinds)}
    weights = {"weight": entries.data} if (entries.data != 1).any() else {}
    return Tables(table(edges | weights, "entry"), nodes, directed, (note,))


def fits(sheet: Sheet) -> Fit | None:
    if not _could_be_grid(sheet):
        return None
    if _named_alike(sheet):
        return Fit(Strength.SURE, "its rows and columns have the same names")
    if not words.named_ends(sheet.top) and _square(sheet):
        return Fit(Strength.LIKELY, "it is a square of numbers")
    return None


def read(sheet: Sheet) -> Tables:
    sheet.check_grid()
    cells, top = sheet.cells, sheet.top
    height, width = cells.shape
    tables = (_named_alike(sheet) or _square(sheet)) if _could_be_grid(sheet) else None
    if tables is None and height == width:
        side = cells.iloc[1:, 0]
        if all(not name or is_number(name) for name in top):
            tables = _read(sheet, cells)
        elif side.is_unique and height > 1:
            tables = _read(sheet, cells.iloc[1:, 1:], side.tolist())
            note = "The columns are taken to be in the order of the rows, whose names are used."
            tables = tables and replace(tables, notes=(*tables.notes, note))
    if tables is None and height == width + 1 and len(set(top)) == width:
        tables = _read(sheet, cells.iloc[1:], top)
    if tables is None:
        raise Refusal(
            f"An adjacency matrix is a square of numbers, with or without names around it. This table has "
            f"{height:,} rows and {width:,} columns, and starts with {quoted(top, 4)}."
        )
    return tables


def _could_be_grid(sheet: Sheet) -> bool:
    height, width = sheet.cells.shape
    return not sheet.fault and width > 2 and 2 <= height <= 200 * width


@memo(1)
def _named_alike(sheet: Sheet) -> Tables | None:
    """A matrix whose rows and columns have the same names, in any order."""
    cells, top = sheet.cells, sheet.top
    first, last = (cells.iloc[1:, at].isin(top).sum() for at in (0, -1))
    corner = -1 if last > first and not is_number(cells.iloc[-1, -1]) else 0
    if is_number(top[corner]) and len(top) < 5:
        return None
    body = cells.iloc[1:][cells.iloc[1:, corner] != ""]
    side = body.iloc[:, corner].tolist()
    for spelling in (_bare, lambda name: _bare(name).casefold()):
        across = {spelling(name): at for at, name in enumerate(top) if at != corner % len(top)}
        down = [spelling(name) for name in side]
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
    return _mostly_alike(sheet, body, corner % len(top))


def _mostly_alike(sheet: Sheet, body: pd.DataFrame, corner: int) -> Tables | None:
    """A matrix in which some nodes have only a row, or only a column."""
    side = body.iloc[:, corner].tolist()
    rows = {_bare(name).casefold() for name in side}
    if len(rows & {_bare(name).casefold() for name in sheet.top}) < 2:
        return None
    columns = {at: name for at, name in enumerate(sheet.top) if at != corner}
    beside = {
        at: name
        for at, name in columns.items()
        if _bare(name).casefold() not in rows
        and (words.plain(name) in ("total", "sum") or _body(body.iloc[:, [at]], sheet) is None)
    }
    kept = [at for at in columns if at not in beside]
    top = [sheet.top[at] for at in kept]
    down, across = ([_bare(name).casefold() for name in names] for names in (side, top))
    both = [name for name in down if name in across]
    if len(set(down)) < len(down) or len(set(across)) < len(across) or all(map(is_number, both)):
        return None
    if len(both) < max(2, 0.6 * len(across)) or (values := _body(body.iloc[:, kept], sheet)) is None:
        return None
    names = dict(zip(down, side, strict=True))
    names |= {key: name for key, name in zip(across, top, strict=True) if key not in names}
    number = {key: at for at, key in enumerate(names)}
    check_cells(len(names) ** 2)
    matrix = np.zeros((len(names), len(names)))
    matrix[: len(down), [number[key] for key in across]] = np.nan_to_num(values)
    inner = matrix[np.ix_(*[[number[key] for key in both]] * 2)]
    if inner.any() and (inner == inner.T).all():
        matrix = np.where(matrix == 0, matrix.T, matrix)
    tables = from_matrix(matrix, list(names.values()))
    notes = [*tables.notes, *_odd_cells(body.iloc[:, kept], values)]
    for has, lacks, keys in (("row", "column", across), ("column", "row", down)):
        if lacking := [names[key] for key in names if key not in keys]:
            notes.append(f"The matrix has a {has} but no {lacks} for {quoted(lacking, 3)}.")
    if beside:
        notes.append(f"Columns beside the matrix are not used: {quoted(beside.values())}.")
    return replace(tables, notes=tuple(notes))


@memo(1)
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
        if body is not None and (counting or not is_number(top[0])) and (width > 4 or not (body.diagonal() > 0).any()):
            return _read(sheet, cells.iloc[1:], top)
    if height == width > 3 and not top[0] and cells.iloc[1:, 0].tolist() == [str(at) for at in range(1, height)]:
        return _read(sheet, cells.iloc[1:, 1:], top[1:])  # R numbers rows that have no names
    if (
        width > 5
        and height > 2
        and all(map(is_number, top))
        and cells.iloc[:, :2].isin(("0", "0.0")).to_numpy().mean() > 0.5
    ):
        raise Refusal(f"This looks like a matrix, but has {height} rows and {width} columns. It may be cut off.")
    return None


@memo(1)
def two_kinds(sheet: Sheet) -> Tables | None:
    """People down the side, events along the top, and many zeros."""
    if not _could_be_grid(sheet) or words.named_ends(sheet.top) or fits(sheet):
        return None
    cells, top = sheet.cells, sheet.top
    side = cells.iloc[1:, 0]
    if len(top) < 4 or is_number(top[0]) or not side.is_unique or words.twin_ends(top[:2]):
        return None
    body = None if words.named(top[:1], words.ID) else _body(cells.iloc[1:, 1:], sheet)
    if body is None or (body == 0).mean() < 0.3 or (body[:, 0] != 0).all() and len(np.unique(body[:, 0])) > 2:
        return None
    return _read(sheet, cells.iloc[1:, 1:], side.tolist(), top[1:])


def any_grid(sheet: Sheet) -> Tables | None:
    """Rows against columns, for a sheet that is known to hold two kinds of node. None if it is a list."""
    cells, top = sheet.cells, sheet.top
    if not _could_be_grid(sheet):
        return None
    if all(map(is_number, top)):
        if (body := _body(cells, sheet)) is None or (len(top) < 5 and not np.isin(body, (0, 1)).all()):
            return None
        return from_matrix(np.nan_to_num(body), columns=[f"column {at}" for at in range(len(top))])
    side = cells.iloc[1:, 0]
    return _read(sheet, cells.iloc[1:, 1:], side.tolist(), top[1:]) if side.is_unique else None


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
    return replace(tables, notes=(*tables.notes, *_odd_cells(cells, body)))


def _odd_cells(cells: pd.DataFrame, body: np.ndarray) -> list[str]:
    if not len(odd := np.argwhere(np.isnan(body))):
        return []
    example = f"{quoted([cells.iloc[*odd[0]]])} in {place(cells, odd[0, 0])}"
    return [f"Cells with no number, such as {example}, are not edges."]
