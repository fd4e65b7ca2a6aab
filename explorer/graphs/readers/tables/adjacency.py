"""An adjacency list: each line is a node, and then its neighbours."""

from dataclasses import replace

from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Tables, counted, from_links, quoted
from explorer.graphs.readers.tables.evidence import Fit, Strength
from explorer.graphs.readers.tables.sheets import SAMPLE, Row, Sheet, filled, is_number


def fits(sheet: Sheet) -> Fit | None:
    if len(sheet.top) > 1 and words.named_ends(sheet.top):
        return None
    stated = "adjacency list" in sheet.comments.casefold()
    if not sheet.fault and (_is_heading(sheet.top) or (len(sheet.top) < 3 and not stated)):
        return None
    if not sheet.fault and not all(sheet.cells.iloc[:count, 0].is_unique for count in (SAMPLE, 5_000, None)):
        return None
    rows = [cells for _, cells in _split(sheet)[1]]
    heads = {cells[0] for cells in rows}
    further = [name for cells in rows for name in cells[2:]]
    if len(rows) < 2 or len(heads) < len(rows):
        return None
    if stated:
        return Fit(Strength.LIKELY, "each line names a new node, and then lists others")
    numbered = all(map(is_number, heads))
    if not further or (not numbered and all(map(is_number, further))):
        return None
    if numbered and not all(name.isdecimal() for name in further):
        return None
    below = {name for cells in rows[1:] for name in cells}
    repeats = sum(len(set(cells[1:])) < len(cells) - 1 for cells in rows)
    gaps = sum("" in cells[: filled(cells)] for _, cells in sheet.rows()[-len(rows) :])
    if not below & set(rows[0]) or gaps or repeats > 0.1 * len(rows):
        return None  # a header, or values that stand in columns
    names = heads | {cells[1] for cells in rows if len(cells) > 1}
    known = sum(name in names for name in further) / len(further)
    lengths = set(map(len, rows))
    if len(lengths) == 1:
        if known < 1 or len(rows) < 4 or any(len(set(cells)) < len(cells) for cells in rows):
            return None
        why = "each line starts with a new node, and its other values are all nodes too"
    elif known < 0.8:
        uneven = (len(lengths) > 2 or not numbered) and sum(name in heads for name in further) > 0
        return Fit(Strength.POSSIBLE, "its lines differ in length, and each starts with a new name") if uneven else None
    else:
        why = "its lines differ in length, and each is a new node followed by other nodes"
    could_be_weights = numbered and lengths <= {2, 3}
    return Fit(Strength.POSSIBLE if could_be_weights else Strength.LIKELY, why)


def read(sheet: Sheet) -> Tables:
    above, rows = _split(sheet)
    links = [(line, cells[0], other) for line, cells in rows for other in cells[1:]]
    tables = from_links(links, [name for _, cells in rows for name in cells], str(sheet.cells.index.name))
    if above:
        note = f"Skipped {counted(len(above), 'row')} above the list: {quoted([' '.join(above[0][1])])}."
        tables = replace(tables, notes=(note,))
    return replace(tables, directed=sheet.stated_direction)


def _is_heading(cells: list[str]) -> bool:
    return any(words.NEIGHBOUR.match(words.plain(name)) for name in cells[1:3])


def _split(sheet: Sheet) -> tuple[list[Row], list[Row]]:
    """A title or a header, and the list below it. Empty cells are left out."""
    rows = [(line, [name for name in cells if name]) for line, cells in sheet.rows()]
    start = 0
    for at, (line, cells) in enumerate(rows[:-1][:5]):
        if any(set(cells) & set(below) for _, below in rows[at + 1 :]):
            break
        if _is_heading(cells) or (rows[at + 1][0] > line + 1 and not cells[0].isdecimal()):
            start = at + 1
    return rows[:start], rows[start:]
