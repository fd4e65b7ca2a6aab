"""PyG's edge_index saved as it lies: a row of sources above a row of targets."""

import unicodedata
from dataclasses import replace

from explorer.errors import Refusal
from explorer.graphs.readers.contents import Tables, table
from explorer.graphs.readers.tables.evidence import Fit, Strength
from explorer.graphs.readers.tables.sheets import Sheet, is_number


def fits(sheet: Sheet) -> Fit | None:
    rows = _two_rows(sheet)
    if rows is None:
        return None
    width = len(rows[0])
    numbers = [int(name) for row in rows for name in row if name.isdecimal() and len(name) < 19]
    if len(numbers) < 0.9 * 2 * width:
        return None
    nodes = set(numbers)
    if width < 3 or max(nodes) < 2:
        return None
    why = f"it is two rows of {width:,} node numbers"
    if width > 4:
        return Fit(Strength.LIKELY, why)
    gapless = min(nodes) < 2 and len(nodes) == max(nodes) - min(nodes) + 1
    loops = any(source == target for source, target in zip(*rows, strict=True))
    return Fit(Strength.POSSIBLE, why) if gapless and not loops and len(sheet.cells) == 2 else None


def read(sheet: Sheet) -> Tables:
    if (rows := _two_rows(sheet)) is None:
        raise Refusal("An edge_index is two rows of the same length: the sources, and then the targets.")
    tables = Tables(table({"source": rows[0], "target": rows[1]}, "edge"))
    if len(sheet.cells) > 2:
        return replace(tables, notes=("The first row only numbers the columns, and was skipped.",))
    return tables


def _two_rows(sheet: Sheet) -> list[list[str]] | None:
    """Without the column numbers and row names that pandas adds, and with NumPy's 1.0e+00 as 1."""
    if len(sheet.cells) > 3:
        return None
    rows = [cells[:-1] if cells[-1] == "" else cells for _, cells in sheet.rows()[-len(sheet.cells) :]]
    if len(rows) == 3:
        top = rows.pop(0)
        if top[:1] == [""]:
            top, rows = top[1:], [row[1:] for row in rows]
        if top != [str(at) for at in range(len(top))]:
            return None
    if len(rows) != 2 or len(rows[0]) != len(rows[1]) or len(rows[0]) < 2:
        return None
    if all(not is_number(row[0]) and is_number(row[1]) for row in rows):
        rows = [row[1:] for row in rows]
    return [[_whole(name) for name in row] for row in rows]


def _whole(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    if not name.isdecimal() and is_number(name) and (value := float(name.replace(",", "."))).is_integer():
        return str(int(value))
    return name
