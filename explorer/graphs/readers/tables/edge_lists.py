"""A sheet of edges: its header, the columns that hold the two ends, and what its comments say."""

import re
from dataclasses import replace
from itertools import combinations

import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Tables, place, quoted, table
from explorer.graphs.readers.tables.evidence import Fit, Strength, overlap
from explorer.graphs.readers.tables.sheets import Sheet, is_number, with_header, without_header, words_over_numbers
from explorer.graphs.readers.values import NO_NUMBER, numbers
from explorer.memo import memo

SAMPLE = 5_000
DATE = r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}"
HEADINGS = [*words.ID, *words.NAME, *words.WEIGHT[:8], *words.RELATION, "source", "target", "from", "to"]
HEADINGS += ("date", "time", "year", "timestamp", "type")
KINDS = (*words.PEOPLE, *words.THINGS)


def fits(sheet: Sheet) -> Fit | None:
    if sheet.fault or len(sheet.top) < 2:
        return None
    if (ends := words.named_ends(sheet.top)) and _has_header(sheet):
        return Fit(Strength.LIKELY, f"it has the columns “{ends[0]}” and “{ends[1]}”")
    if doubt(sheet) or not (found := sampled_ends(sheet)):
        return None
    first, second = found
    columns = f"“{first.name}” and “{second.name}”" if _has_header(sheet) else "two columns"
    if overlap(first, second):
        return Fit(Strength.POSSIBLE, f"the same names stand in {columns}")
    return Fit(Strength.POSSIBLE, f"each row pairs the names in {columns}")


def doubt(sheet: Sheet) -> str:
    """What speaks against edges in a sheet that does not name its ends. Empty if nothing does."""
    top, sample = sheet.top, sheet.cells.iloc[:SAMPLE]
    headed = _has_header(sheet)
    if not headed and len(top) > 4 and (len(sample) == 1 or (sample != "").sum(axis=1).nunique() > 3):
        return f"{place(sample, 0)} has {len(top)} values, with no header"
    if not (found := sampled_ends(sheet)):
        return "no two columns hold the ends of edges"
    first, second = found
    shared = overlap(first, second)
    for column in found:
        fractions = column.str.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]\d+)?")
        if fractions.mean() > 0.3 and (numbers(column).values % 1 > 0).any() and shared < 0.5:
            return f"{quoted([column[fractions].iloc[0]])} is a measurement, not the name of a node"
    if not headed:
        many = len(top) > 5 and not shared
        return f"it has {len(top)} columns and no header, and the first two share no value" if many else ""
    numeric = [column for column in found if numbers(column).convincing]
    for column in found:
        name = str(column.name)
        measured = words.MEASURE.fullmatch(name) or words.TIME.fullmatch(name)
        if measured and (numbers(column).convincing or column.str.match(DATE).all()):
            return f"“{name}” holds amounts or times, not nodes"
    pairs = len(set(zip(first.tolist(), second.tolist(), strict=True)))
    if numeric and len(first) > 10 and (first == second).mean() > 0.12 and pairs < 0.8 * len(first):
        return f"“{first.name}” and “{second.name}” hold a few numbers over and over, as scores do"
    if shared or words.twin_ends([str(first.name), str(second.name)]) or _numbers_nodes(first, second):
        return ""
    plain = [name for name in top if name and not words.named([name], (*words.WEIGHT, *words.RELATION))]
    if len(plain) > 2 and len(first) > 2 and first.is_unique:
        return f"each row describes another “{first.name}”, and no other column names one, as in a node table"
    unnamed = not all(_names_nodes(str(column.name)) for column in found)
    if unnamed and (len(plain) > 5 or (len(plain) > 3 and pairs < len(first) / 2)):
        return f"it has {len(top)} columns, and no two of them name the same things"
    if (first.is_unique or second.is_unique) and any(not _names_nodes(str(column.name)) for column in numeric):
        return f"“{first.name}” and “{second.name}” share no value, and one of them holds plain numbers"
    return ""


def _numbers_nodes(first: pd.Series, second: pd.Series) -> bool:
    """Whether the two columns together count up from 0 or 1 with no gap, as the ends of a star's edges do."""
    names = {*first.tolist(), *second.tolist()}
    return any(names == set(map(str, range(start, start + len(names)))) for start in (0, 1))


def _names_nodes(name: str) -> bool:
    known = words.plain(name) in (*KINDS, *words.ID)
    return known or bool(words.IDENTIFIER.fullmatch(name) or words.NEIGHBOUR.search(words.plain(name)))


@memo(1)
def sampled_ends(sheet: Sheet) -> tuple[pd.Series, pd.Series] | None:
    """The first rows of the two columns that would be the ends."""
    try:
        edges = _listed(sheet).edges.iloc[:SAMPLE]
        source, target = end_columns(edges, insist=False)
    except Refusal:
        return None
    return edges[source], edges[target]


def check_columns(sheet: Sheet) -> None:
    """Refuse a sheet in which no two columns could be the ends, and say why."""
    end_columns(_listed(sheet).edges, insist=False)


def fits_counted(sheet: Sheet) -> Fit | None:
    """Exercises and contests put the numbers of nodes and edges on the first line."""
    counts = _counts(sheet)
    if sheet.fault or not counts or len(sheet.top) < 2 or counts[1] != len(sheet.cells) - 1:
        return None
    nodes, edges = counts
    ends = pd.concat([sheet.cells.iloc[1:, 0], sheet.cells.iloc[1:, 1]])
    if ends.nunique() > nodes or (numbers(ends).values > nodes).any():
        return None
    could_be_an_edge = all(sheet.top) and edges <= nodes and ends.str.isdecimal().all()
    why = f"its first line counts {nodes:,} nodes and the {edges:,} edges below it"
    return Fit(Strength.POSSIBLE if could_be_an_edge else Strength.LIKELY, why)


def _counts(sheet: Sheet) -> tuple[int, int] | None:
    """From "nodes edges", or a matrix's "rows columns entries"."""
    values = [value for value in sheet.top if value]
    if len(values) == 3 and values[0] == values[1]:
        values = values[1:]
    if len(values) != 2 or len(sheet.cells) < 2 or not all(re.fullmatch("[0-9]{1,12}", value) for value in values):
        return None
    return int(values[0]), int(values[1])


def read_counted(sheet: Sheet) -> Tables:
    if not (counts := _counts(sheet)):
        raise Refusal(f"The first line should count the nodes and the edges below it, but has {quoted(sheet.top)}.")
    check_size(counts[0], 0)
    tables = read(replace(sheet, cells=sheet.cells.iloc[1:], comments=f"{sheet.comments}\nedges: {counts[1]}"))
    named = {name for end in end_columns(tables.edges) for name in tables.edges[end].unique()}
    first = 0 if "0" in named else 1
    ids = [str(first + at) for at in range(counts[0])]
    if named < set(ids):
        note = f"Nodes are taken to run from {first} to {ids[-1]}, which includes some that have no edge."
        return replace(tables, nodes=table({"id": ids}, "node"), notes=(*tables.notes, note))
    return tables


def read(sheet: Sheet) -> Tables:
    tables = _listed(sheet)
    if not re.match(r"bip\b", sheet.comments):
        return tables
    source, target = tables.edges.columns[:2]  # KONECT numbers each side from 1
    edges = tables.edges.assign(**{source: "left " + tables.edges[source], target: "right " + tables.edges[target]})
    ids = pd.concat([edges[source], edges[target]]).drop_duplicates().reset_index(drop=True)
    nodes = table({"id": ids, "node_type": ids.str.replace(" .*", "", regex=True)}, "node")
    return Tables(edges, nodes, False, (*tables.notes, "The two columns number two kinds of node: left and right."))


@memo(1)
def _listed(sheet: Sheet) -> Tables:
    sheet.check_grid()
    if len(sheet.top) < 2:
        raise Refusal(
            f"{sheet.name} has one column, starting with {quoted(sheet.top)}. An edge needs two: a source and a "
            "target, separated by a comma, a semicolon, a tab or a space."
        )
    notes, directed = [], sheet.stated_direction
    if _has_header(sheet):
        edges = with_header(sheet)
        if not words.named_ends(sheet.top):
            notes.append(f"{place(sheet.cells, 0).capitalize()} was taken as the header: {quoted(sheet.top)}.")
    else:
        edges = without_header(sheet, *_parts(sheet.cells.iloc[:SAMPLE]))
        notes.append(f"There is no header, so the columns were read as {', '.join(edges.columns[:4])}.")
        if "relation" in edges and directed is None:
            directed = True
    if edges.empty:
        raise Refusal(f"{sheet.name} has a header but no edges below it.")
    stated = re.search(r"(?i)\bedges: *(\d{1,12})|^(\d{1,12}) \d+ \d+$", sheet.comments, re.MULTILINE)
    if stated and len(edges) < (count := int(stated[1] or stated[2])):
        notes.append(f"The file announces {count:,} edges but lists {len(edges):,}. It may be cut off.")
    return Tables(edges, directed=directed, notes=tuple(notes))


@memo(1)
def _has_header(sheet: Sheet) -> bool:
    top, body = sheet.top, sheet.cells.iloc[1:]
    if all(map(is_number, top[:2])):
        return False
    if not top[0] or (words.named_ends(top) and len(top[0]) > 1):
        return True
    if any(map(is_number, top[:3])):
        return False
    if any(body.iloc[:, at].isin(top[:3]).any() for at in range(2)):
        return len(top) > 2 and numbers(body.iloc[:SAMPLE, 2]).convincing and top[2].casefold() not in NO_NUMBER
    if words_over_numbers(sheet) or words.named(top, HEADINGS) or len(words.named(top, KINDS)) > 1:
        return True
    below = pd.concat([body.iloc[:SAMPLE, 0], body.iloc[:SAMPLE, 1]])
    if twins := words.twin_ends(top):
        return not below.str.lower().str.startswith(words.plain(twins[0])[:-1]).any()
    # Two names that never come again, where nearly every other name does, are headings.
    return len(body) > 5 and below.duplicated(keep=False).mean() > 0.8


def _parts(sample: pd.DataFrame) -> tuple[str, ...]:
    """What the columns of a list without a header are."""
    if sample.shape[1] == 2:
        return "source", "target"
    third = numbers(sample.iloc[:, 2])
    distinct = sample.iloc[:, :3].nunique().tolist()
    if third.convincing:
        if not numbers(sample.iloc[:, 1]).convincing and overlap(sample.iloc[:, 0], sample.iloc[:, 2]) > 0.2:
            return "source", "relation", "target"
        return "source", "target", "time" if (third.values > 1e8).all() else "weight"
    if sample.iloc[:, 2].str.match(DATE).all():
        return "source", "target", "time"
    with_second, with_third = (overlap(sample.iloc[:, 0], sample.iloc[:, at]) for at in (1, 2))
    last = with_second > with_third or (with_second == with_third and distinct[2] < distinct[1])
    return ("source", "target", "relation") if last else ("source", "relation", "target")


def _linkage(first: pd.Series, second: pd.Series) -> float:
    """Ends share their values, but seldom within a row, as a type and its subtype would."""
    return overlap(first, second) if (first == second).mean() < 0.2 else 0


def end_columns(edges: pd.DataFrame, insist: bool = True) -> tuple[str, str]:
    """By name, or else the first two columns that are no row count, unless two others share their values.

    Columns that are plainly no ends are refused, unless `insist` says that the table does hold edges.
    """
    columns = list(edges.columns)
    if ends := words.named_ends(columns) or words.twin_ends(columns):
        return ends
    lone = words.named(columns, ("source", "target"))
    if not insist and lone and words.named(columns[:2], words.WEIGHT):
        raise Refusal(f"There is a column “{lone[0]}” but none for the other end of each edge: {quoted(columns)}.")
    sample = edges.iloc[:SAMPLE]
    if len(columns) > 2 and columns[0] == "row number":
        columns = columns[1:]
    columns = [name for name in columns if not words.named([name], words.WEIGHT)][:6] if len(columns) > 2 else columns
    columns = columns if len(columns) > 1 else list(edges.columns)
    if len(timeless := [name for name in columns if not words.TIME.fullmatch(name)]) > 1:
        columns = timeless
    first, second = columns[:2]
    counts = words.plain(first) in ("id", "edgeid", "index") and sample[first].is_unique
    if len(columns) > 2 and counts and _linkage(sample[second], sample[columns[2]]) > 0.2:
        return second, columns[2]
    if not overlap(sample[first], sample[second]):
        worded = [name for name in columns if not numbers(sample[name]).convincing]
        shared = {(a, b): _linkage(sample[a], sample[b]) for a, b in combinations(worded, 2)}
        if max(shared.values(), default=0) > 0.05:
            return max(shared, key=lambda pair: shared[pair])
        if not insist and words.named([first], words.ID) and sample[first].is_unique:
            raise Refusal(
                f"This looks like a node table: its columns are {quoted(edges.columns)}. Add the edge table, "
                "or name two of these columns source and target."
            )
    return first, second
