"""A grid of cells from a text file or a workbook: where its table starts and ends, and its header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.cells import NUMBER
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import TEXT, check_cells, counted, place, quoted
from explorer.graphs.readers.values import NO_NUMBER, numbers
from explorer.lazy import cached_property

Row = tuple[int, list[str]]  # a line number and its cells
SAMPLE = 200
SHOWN = 5
MOST_COLUMNS = 20_000


@dataclass(frozen=True, eq=False)
class Sheet:
    cells: pd.DataFrame  # from the header, if there is one, down
    notes: tuple[str, ...] = ()
    comments: str = ""
    decimal_comma: bool = False
    name: str = ""
    above: Sequence[Row] = ()  # what seems to stand above the table, such as a title
    written: Sequence[Row] = ()  # the rows from there on, at their own lengths; empty if all have one length
    fault: str = ""  # why the rows make no grid, in which case `cells` holds only the first values of each

    @cached_property
    def top(self) -> list[str]:
        return self.cells.iloc[0].tolist()

    @property
    def first_rows(self) -> tuple[tuple[str, ...], ...]:
        rows = [cells for _, cells in self.written[:SHOWN]] or self.cells.iloc[:SHOWN].to_numpy().tolist()
        return tuple(tuple(cells[:40]) for cells in [*(cells for _, cells in self.above), *rows][:SHOWN])

    @property
    def stated_direction(self) -> bool | None:
        if re.search(r"(?i)\Asym\b|\bundirected\b", self.comments):
            return False
        return True if re.search(r"(?i)\Aasym\b|\bdirected\b", self.comments) else None

    def rows(self) -> list[Row]:
        """Every row as it was written, for the shapes that have no columns."""
        return [*self.above, *(self.written or zip(self.cells.index, self.cells.to_numpy().tolist(), strict=True))]

    def check_grid(self) -> None:
        if self.fault:
            raise Refusal(self.fault)


def is_number(text: str) -> bool:
    return bool(re.fullmatch(NUMBER, text.replace(",", ".")))


def filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def first_row(rows: Sequence[Row]) -> int:
    """The position of the table's first row, below any title or export details."""
    sample = [cells for _, cells in rows[:SAMPLE]]
    usual = Counter(map(filled, reversed(sample))).most_common(1)[0][0]
    for position, cells in enumerate(sample[:20]):
        above = sample[:position]
        if words.named_ends(cells) and (position < 2 or not any(set(cells) & set(row) - {""} for row in above)):
            return position
        if filled(cells) >= usual - 1 and filled(cells) > 1 and words.named(cells, words.ID[:3]):
            return position
    if len(sample) > 3 and _groups_columns(*sample[:3]):
        return 1
    for position, cells in enumerate(sample[:20]):
        apart = position + 1 < len(rows) and rows[position + 1][0] > rows[position][0] + 1
        prose = filled(cells) > usual and (apart or not position) and not any(map(is_number, cells))
        title = prose and all(all(map(is_number, below)) for below in sample[position + 1 : position + 4])
        if filled(cells) >= min(usual, max(2, usual - 1)) and not cells[0].endswith(":") and not title:
            return position
        if filled(cells) > 1 and not cells[0]:  # the corner of a matrix
            return position
    return 0


def _groups_columns(first: list[str], second: list[str], third: list[str]) -> bool:
    """Whether the first row only names groups of the columns that the second names."""
    worded = not any(is_number(name) or name.casefold() in NO_NUMBER[1:] for name in (*first, *second))
    return worded and "" in first[1:] and filled(first) < filled(second) == len(third) and any(map(is_number, third))


def from_rows(rows: Sequence[Row], unit: str) -> Sheet:
    """Rows of any length, none of them empty."""
    if not rows:
        raise Refusal("There is nothing in it but comments or empty cells.")
    start = first_row(rows)
    skipped, rows = rows[:start], list(rows[start:])
    written = list(rows)
    line, top = rows[0]
    if len(rows) > 2 and len(top) > 1 and all(len(cells) == len(top) + 1 and cells[-1] for _, cells in rows[1:SAMPLE]):
        rows[0] = line, (top := ["", *top])  # R writes no header over row names
    width = len(top)
    if width == 2 and not words.named_ends(top) and any(len(c) == 3 and is_number(c[2]) for _, c in rows):
        width = 3  # typed edges, of which some have a weight
    fault = ""
    if width > MOST_COLUMNS:
        fault = f"It has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Give one edge on each line."
    elif longer := next((row for row in rows if any(row[1][width:])), None):
        fault = (
            f"{unit.capitalize()} {longer[0]} has {len(longer[1])} values, but {unit} {line} has {len(top)}. "
            "Give each row the same columns, and put quotes around a value that contains the separator."
        )
    if fault:
        width = min(width, 40)
    check_cells(len(rows) * width)
    grid = [cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in rows]
    index = pd.Index([line for line, _ in rows], name=unit)
    sheet = replace(trimmed(pd.DataFrame(grid, index=index, dtype=TEXT), skipped), written=written, fault=fault)
    if len(rows) > 3 and len(rows[-1][1]) < width and all(len(cells) >= width for _, cells in rows[:-1]):
        note = f"Only the last {unit}, {rows[-1][0]}, is short of values. The file may be cut off."
        return replace(sheet, notes=(*sheet.notes, note))
    return sheet


def trimmed(cells: pd.DataFrame, above: Sequence[Row]) -> Sheet:
    """Without empty columns, and without a row of totals."""
    notes = []
    top, last = cells.iloc[0].tolist(), cells.iloc[-1].tolist()
    word = next(filter(None, last), "")
    if len(cells) > 2 and re.fullmatch(r"(?i)(grand )?(totals?|sum|summe|gesamt):?", word):
        rest = [value for value in last if value != word]
        alone = not (cells.iloc[:-1, :2] == word).any(axis=None)
        if alone and all(not value or is_number(value) for value in rest):
            notes.append(f"Skipped the totals in {place(cells, -1)}.")
            cells = cells.iloc[:-1]
    used = [at for at, name in enumerate(top) if name or (cells.iloc[:, at] != "").any()]
    return Sheet(cells.iloc[:, used or [0]], tuple(notes), above=above)


def title_notes(sheet: Sheet) -> tuple[str, ...]:
    """For the readers that start at the table's first row."""
    if not sheet.above:
        return ()
    return (
        f"Skipped {counted(len(sheet.above), 'row')} above the table: {quoted([' '.join(sheet.above[0][1]).strip()])}.",
    )


def words_over_numbers(sheet: Sheet) -> bool:
    """Whether the first row has a word, or an empty corner, on top of a column of numbers."""
    body = sheet.cells.iloc[1:SAMPLE]
    for at, name in enumerate(sheet.top[:30]):
        if not (is_number(name) or name.casefold() in NO_NUMBER) and numbers(body.iloc[:, at]).convincing:
            return True
    return not sheet.top[0] and len(sheet.top) > 2


def with_header(sheet: Sheet) -> pd.DataFrame:
    names: dict[str, None] = {}
    for at, name in enumerate(sheet.top, 1):
        name = " ".join(name.split()) or ("row number" if at == 1 else f"column {at}")
        names[f"{name} (column {at})" if name in names else name] = None
    return sheet.cells.iloc[1:].set_axis(list(names), axis=1)


def without_header(sheet: Sheet, *names: str) -> pd.DataFrame:
    rest = [f"column {at + 1}" for at in range(len(names), len(sheet.top))]
    return sheet.cells.set_axis([*names, *rest][: len(sheet.top)], axis=1)
