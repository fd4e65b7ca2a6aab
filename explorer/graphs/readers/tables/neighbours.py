"""One row for each node, with its neighbours in several columns or listed in one cell, as surveys are."""

import re
from dataclasses import replace

import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import TEXT, Tables, counted, quoted
from explorer.graphs.readers.ends import loosely
from explorer.graphs.readers.tables.evidence import Fit, Strength
from explorer.graphs.readers.tables.sheets import SAMPLE, Sheet, is_number, with_header, without_header
from explorer.graphs.readers.values import NO_NUMBER
from explorer.memo import memo

SEPARATORS = r"[,;|\n]"
NOBODY = (*NO_NUMBER, "nobody", "no one")
MOST_COLUMNS = 60


def fits(sheet: Sheet) -> Fit | None:
    if not (layout := _layout(sheet)):
        return None
    key, columns, listed = layout
    if listed:
        return Fit(Strength.SURE, f"cells of {quoted(columns)} list several of the nodes in “{key}”")
    return Fit(Strength.LIKELY, f"each row is one “{key}”, and {quoted(columns)} name others")


def read(sheet: Sheet) -> Tables:
    sheet.check_grid()
    frame = _frame(sheet)
    if frame.shape[1] < 2 or frame.empty:
        raise Refusal("This shape needs a header, a column of nodes, and a column of their neighbours.")
    key, columns, _ = _layout(sheet) or (frame.columns[0], _unproven(frame), False)
    known = set(_loose(frame[key]))
    parts = {name: _items(frame[name], known) for name in columns}
    named = pd.concat(parts, names=["relation"]).reset_index(level=0, name="target").sort_index(kind="stable")
    edges = named.assign(source=frame[key].loc[named.index].array)[["source", "target", "relation"]].astype(TEXT)
    edges["relation"] = edges["relation"].map({name: _stem(name) for name in columns}).astype(TEXT)
    if edges["relation"].nunique() < 2:
        edges = edges.drop(columns="relation")
    notes = []
    nobody = edges["target"].str.lower().isin(NOBODY) & ~loosely(edges["target"]).isin(known)
    if nobody.any():
        examples = quoted(edges["target"][nobody].unique(), 3)
        notes.append(f"No edge was made of {counted(nobody.sum(), 'cell')} that name nobody: {examples}.")
    nodes = frame.drop(columns=columns).rename(columns={"id": "id (attribute)"} | {key: "id"})
    tables = Tables(edges[~nobody], nodes[["id", *nodes.columns.drop("id")]], notes=tuple(notes))
    return replace(tables, directed=sheet.stated_direction)


def _frame(sheet: Sheet) -> pd.DataFrame:
    """With its header, unless the first row is already a node with a list."""
    top = sheet.top
    if len(top) == 2 and (is_number(top[0]) or re.search(SEPARATORS, top[1])):
        return without_header(sheet, "node", "neighbours")
    return with_header(sheet)


def _unproven(frame: pd.DataFrame) -> list[str]:
    """Where the values show nothing: the columns that are named like neighbours, or else all but the first."""
    others = list(frame.columns[1:])
    return [name for name in others if words.NEIGHBOUR.search(words.plain(name))] or others


@memo(1)
def _layout(sheet: Sheet) -> tuple[str, list[str], bool] | None:
    """The column of nodes, the columns of their neighbours, and whether cells hold lists."""
    if sheet.fault or not 2 <= len(sheet.top) <= MOST_COLUMNS or len(sheet.cells) < 3:
        return None
    frame = _frame(sheet)
    sample = {name: [cell for cell in frame[name].iloc[:SAMPLE].tolist() if cell] for name in frame}
    ends = words.named_ends(sheet.top)
    headed = not any(map(is_number, sheet.top[:2]))
    for key in ends[:1] if ends else dict.fromkeys([*frame.columns[:4], frame.columns[-1]]):
        others = [name for name in (ends[1:] if ends else frame.columns) if name != key and sample[name]]
        if key == "row number" or len(set(sample[key])) < 0.75 * min(len(frame), SAMPLE):
            continue
        keys = set(sample[key])
        listing = [name for name in others if any(_could_be_list(cell, keys) for cell in sample[name])]
        if not listing and (len(others) < 2 or not headed):
            continue
        known = set(_loose(frame[key].iloc[:50_000]))
        lists = [name for name in listing if _holds_lists(name, sample[name], known)]
        singles = [name for name in others if headed and _holds_nodes(name, sample[name], known)]
        stems = {_stem(name) for name in (*lists, *singles)}
        columns = [name for name in others if _stem(name) in stems]
        if lists or (len(columns) > 1 and _stem(key) not in stems):
            return key, columns, bool(lists)
    return None


def _could_be_list(cell: str, keys: set[str]) -> bool:
    spaced = " " in cell and all(word in keys or word.isdecimal() for word in cell.split())
    return spaced or bool(re.search(SEPARATORS, cell))


def _holds_nodes(name: str, cells: list[str], known: set[str]) -> bool:
    """Small numbers are among any numbered nodes by chance, so a column of them must be named for neighbours."""
    called = bool(words.NEIGHBOUR.search(words.plain(name)))
    cells = [cell for cell in cells if cell.casefold() not in NOBODY]
    if not cells or (any(map(is_number, cells)) and not called):
        return False
    share = sum(cell in known for cell in _loose(cells)) / len(cells)
    return share >= 0.5 or (called and share > 0)


def _holds_lists(name: str, cells: list[str], known: set[str]) -> bool:
    """Whether cells fall into parts that are nodes. "Smith, Jo" and the decimal 1,5 do not."""
    called = bool(words.NEIGHBOUR.search(words.plain(name)))
    if all(map(is_number, cells)) and not called:
        return False
    items = _items(pd.Series(cells, dtype=TEXT), known)
    several = items.index.duplicated(keep=False)
    if not several.any():
        return False
    share = loosely(items[several]).isin(known | set(_loose(items[~several]))).mean()
    return bool(share > 0.6 or (called and share > 0))


def _items(cells: pd.Series, known: set[str]) -> pd.Series:
    """Each name in the cells, under its cell's index. A cell that is itself a node stays whole."""
    whole = loosely(cells).isin(known)
    split = [[cell] if same else _parts(cell, known) for cell, same in zip(cells.tolist(), whole, strict=True)]
    items = pd.Series(split, cells.index, dtype=object).explode().dropna().astype(TEXT)
    return items[items != ""]


def _parts(cell: str, known: set[str]) -> list[str]:
    cell = cell.removeprefix("[").removesuffix("]")
    if all(word.lower() in known for word in cell.split()):
        return cell.split()
    return [part.strip().strip("'\"") for part in re.split(SEPARATORS, cell)]


def _loose(names: pd.Series | list[str]) -> list[str]:
    return loosely(pd.Series(names, dtype=TEXT)).tolist()


def _stem(name: str) -> str:
    """What "Friend 1" and "2nd friend" have in common."""
    numbering = r"\(column \d+\)|\d+(st|nd|rd|th)?|\b(first|second|third|fourth|fifth)\b"
    return " ".join(re.sub(rf"{numbering}|[\W_]", " ", name.casefold()).split()) or "link"
