"""A sheet of edges: its header, the columns that hold the two ends, and what its comments say."""

import re
from dataclasses import replace
from itertools import combinations

import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.readers import words
from explorer.graphs.readers.matrices import sheet_matrix
from explorer.graphs.readers.sheets import Sheet, is_number, with_header, without_header, words_over_numbers
from explorer.graphs.readers.tables import Tables, place, quoted, table
from explorer.graphs.readers.values import NO_NUMBER, numbers

SAMPLE = 5_000
HEADINGS = [*words.ID, *words.NAME, *words.WEIGHT[:8], *words.RELATION, "source", "target", "from", "to"]
HEADINGS += ("date", "time", "year", "timestamp", "type")


def edge_tables(sheet: Sheet) -> Tables:
    if len(sheet.top) < 2:
        raise Refusal(
            f"{sheet.name} has one column, starting with {quoted(sheet.top)}. An edge needs two: a source and a "
            "target, separated by a comma, a semicolon, a tab or a space."
        )
    tables = sheet_matrix(sheet) or _listed(sheet)
    return replace(tables, name=sheet.name, notes=sheet.notes + tables.notes, decimal_comma=sheet.decimal_comma)


def _listed(sheet: Sheet) -> Tables:
    notes, directed = [], _stated_direction(sheet.comments)
    if _has_header(sheet):
        edges = with_header(sheet)
        if not words.named_ends(sheet.top):
            notes.append(f"{place(sheet.cells, 0).capitalize()} was taken as the header: {quoted(sheet.top)}.")
    else:
        _check_regular(sheet)
        edges = without_header(sheet, *_parts(sheet.cells.iloc[:SAMPLE]))
        notes.append(f"There is no header, so the columns were read as {', '.join(edges.columns[:4])}.")
        if "relation" in edges and directed is None:
            directed = True
    if edges.empty:
        raise Refusal(f"{sheet.name} has a header but no edges below it.")
    stated = re.search(r"(?i)\bedges: *(\d+)|^(\d+) \d+ \d+$", sheet.comments, re.MULTILINE)
    if stated and len(edges) < (count := int(stated[1] or stated[2])):
        notes.append(f"The file announces {count:,} edges but lists {len(edges):,}. It may be cut off.")
    if re.match(r"bip\b", sheet.comments):  # KONECT numbers each side from 1
        source, target = edges.columns[:2]
        edges = edges.assign(**{source: "left " + edges[source], target: "right " + edges[target]})
        ids = pd.concat([edges[source], edges[target]]).drop_duplicates().reset_index(drop=True)
        nodes = table({"id": ids, "node_type": ids.str.replace(" .*", "", regex=True)}, "node")
        return Tables(edges, nodes, False, (*notes, "The two columns number two kinds of node: left and right."))
    return Tables(edges, directed=directed, notes=tuple(notes))


def _check_regular(sheet: Sheet) -> None:
    """Prose, and lists of each node's neighbours, split into columns too."""
    sample = sheet.cells.iloc[:SAMPLE]
    lengths = (sample != "").sum(axis=1)
    if len(sheet.top) > 4 and (len(sample) == 1 or lengths.nunique() > 3):
        raise Refusal(
            f"{sheet.name} does not look like a list of edges: {place(sample, 0)} has {len(sheet.top)} values, "
            "with no header. Give one edge on each line: a source, a target and perhaps a weight."
        )


def _stated_direction(comments: str) -> bool | None:
    if re.search(r"(?i)\Asym\b|\bundirected\b", comments):
        return False
    return True if re.search(r"(?i)\Aasym\b|\bdirected\b", comments) else None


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
    if words_over_numbers(sheet) or words.named(top, HEADINGS):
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
    if sample.iloc[:, 2].str.match(r"\d{4}-\d\d-\d\d").all():
        return "source", "target", "time"
    with_second, with_third = (overlap(sample.iloc[:, 0], sample.iloc[:, at]) for at in (1, 2))
    last = with_second > with_third or (with_second == with_third and distinct[2] < distinct[1])
    return ("source", "target", "relation") if last else ("source", "relation", "target")


def overlap(first: pd.Series, second: pd.Series) -> float:
    a, b = set(first.tolist()), set(second.tolist())
    return len(a & b - {""}) / len(a | b)


def _linkage(first: pd.Series, second: pd.Series) -> float:
    """Ends share their values, but seldom within a row, as a type and its subtype would."""
    return overlap(first, second) if (first == second).mean() < 0.2 else 0


def end_columns(edges: pd.DataFrame) -> tuple[str, str]:
    """By name, or else the first two columns that are no row count, unless two others share their values."""
    columns = list(edges.columns)
    if ends := words.named_ends(columns) or words.twin_ends(columns):
        return ends
    lone = words.named(columns, ("source", "target"))
    if lone and words.named(columns[:2], words.WEIGHT):
        raise Refusal(f"There is a column “{lone[0]}” but none for the other end of each edge: {quoted(columns)}.")
    sample = edges.iloc[:SAMPLE]
    if len(columns) > 2 and columns[0] == "row number":
        columns = columns[1:]
    columns = [name for name in columns if not words.named([name], words.WEIGHT)][:6] if len(columns) > 2 else columns
    columns = columns if len(columns) > 1 else list(edges.columns)
    first, second = columns[:2]
    counts = words.plain(first) in ("id", "edgeid", "index") and sample[first].is_unique
    if len(columns) > 2 and counts and _linkage(sample[second], sample[columns[2]]) > 0.2:
        return second, columns[2]
    if not overlap(sample[first], sample[second]):
        worded = [name for name in columns if not numbers(sample[name]).convincing]
        shared = {(a, b): _linkage(sample[a], sample[b]) for a, b in combinations(worded, 2)}
        if max(shared.values(), default=0) > 0.05:
            return max(shared, key=lambda pair: shared[pair])
        if words.named([first], words.ID) and sample[first].is_unique:
            raise Refusal(
                f"This looks like a node table: its columns are {quoted(edges.columns)}. Add the edge table, "
                "or name two of these columns source and target."
            )
    return first, second
