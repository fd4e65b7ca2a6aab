"""Of the tables that were given, which holds the edges and which describes the nodes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Tables, counted, quoted
from explorer.graphs.readers.ends import id_column, loosely
from explorer.graphs.readers.tables.edge_lists import SAMPLE, end_columns
from explorer.graphs.readers.tables.evidence import overlap
from explorer.graphs.readers.tables.shaping import shaped
from explorer.graphs.readers.tables.sheets import (
    Sheet,
    is_number,
    title_notes,
    with_header,
    without_header,
    words_over_numbers,
)


def paired(parts: Sequence[Tables | Sheet], read_as: str | None) -> Tables:
    main, *others = sorted(parts, key=_likeness_to_edges, reverse=True)
    if read_as and isinstance(main, Tables):
        raise Refusal(f"{main.name} is not a table, so it has no shape to choose.")
    tables = main if isinstance(main, Tables) else shaped(main, read_as)
    if tables.edges.empty and tables.nodes.empty:
        raise Refusal(f"{tables.name} has no nodes and no edges.")
    joined = False
    for other in reversed(others):
        try:
            if isinstance(other, Tables) or joined or _likeness_to_edges(other)[0] > 0:
                raise Refusal(f"{main.name} and {other.name} both hold edges. Give one, and at most one node table.")
            if tables.holds_molecules:
                raise Refusal(f"{main.name} holds molecules, which take no second table. Put the labels beside them.")
            tables = _with_nodes(tables, other)
            joined = True
        except Refusal:
            if other.name.rpartition(" (")[0] != (main.name.rpartition(" (")[0] or None):
                raise
            tables = replace(tables, notes=(*tables.notes, f"The sheet {other.name} was not used."))
    return tables


def _likeness_to_edges(part: Tables | Sheet) -> tuple[int, int, bool, float]:
    if isinstance(part, Tables):
        return 2, 0, True, 0
    ends = words.named_ends(part.top)
    header = int(bool(ends)) - bool(words.named(part.top[:1], words.ID) and not (ends and len(ends[0]) < 7))
    name = bool(re.search("(?i)edge|link|adj", part.name)) - bool(re.search("(?i)node|vert|label|attr", part.name))
    if len(part.top) < 2:
        return -2, name, False, 0
    first, second = (part.cells.iloc[:SAMPLE, at] for at in (0, 1))
    return header, name, not first.is_unique, overlap(first, second)


def _with_nodes(tables: Tables, sheet: Sheet) -> Tables:
    if sheet.fault:
        raise Refusal(f"{sheet.name}: {sheet.fault}")
    if tables.nodes.empty:
        keys = {"": pd.concat([tables.edges[end].iloc[:SAMPLE] for end in end_columns(tables.edges)])}
    else:
        keys = {name: tables.nodes[name] for name in ("id", *words.named(tables.nodes, words.NAME))}
    top = sheet.top
    listed = is_number(top[0]) or any((known == top[0]).any() for known in keys.values())
    described = words.named(top, (*words.ID, *words.NAME)) or words_over_numbers(sheet)
    if described or not listed and not _recurs(sheet):
        nodes = with_header(sheet)
    else:
        nodes = without_header(sheet, "id", "label") if len(top) == 2 else without_header(sheet, "id")
    if nodes.empty:
        raise Refusal(f"{sheet.name} has a header but no nodes below it.")
    tables = replace(
        tables,
        notes=tables.notes + title_notes(sheet) + sheet.notes,
        decimal_comma=tables.decimal_comma or sheet.decimal_comma,
    )
    for key, known in keys.items():
        if column := id_column(nodes, known):
            return _merged(tables, key, nodes, column) if key else replace(tables, nodes=nodes)
    raise Refusal(
        f"No column of {sheet.name} holds the nodes that {tables.name} links, such as "
        f"{quoted(next(iter(keys.values())).unique()[:3])}. Its columns are {quoted(nodes.columns)}."
    )


def _recurs(sheet: Sheet) -> bool:
    """Whether a value of the first row comes again below it, as no heading would."""
    return any(name and (sheet.cells.iloc[1:, at] == name).any() for at, name in enumerate(sheet.top[:30]))


def _merged(tables: Tables, key: str, extra: pd.DataFrame, column: str) -> Tables:
    """A node table's columns, beside those of a file that lists its own nodes."""
    own = tables.nodes
    exact = extra[column].isin(own[key]).all()
    left, right = (ids if exact else loosely(ids) for ids in (own[key], extra[column]))
    rows = extra.drop(columns=[column, "id"], errors="ignore").set_axis(right)[~right.duplicated().to_numpy()]
    rows = rows.reindex(left, fill_value="").set_axis(own.index)
    nodes = pd.concat([own.drop(columns=rows.columns, errors="ignore"), rows], axis=1)
    notes = tables.notes
    if len(strays := extra[column][~right.isin(left)]):
        notes += (f"Left out {counted(len(strays), 'row')} of the node table, not in the graph: {quoted(strays, 3)}.",)
    if len(bare := own[key][~left.isin(right)]):
        notes += (f"The node table has no row for {counted(len(bare), 'node')}: {quoted(bare, 3)}.",)
    return replace(tables, nodes=nodes, notes=notes)
