"""Cytoscape's SIF: a node, an interaction and any number of targets on each line, or a node alone."""

from dataclasses import replace

from explorer.errors import Refusal
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import TEXT, Tables, from_links, quoted
from explorer.graphs.readers.tables.sheets import Row, is_number


def is_sif(name: str, text: str) -> bool:
    """By its name, or by lines with several targets whose second values are no nodes."""
    head = "\n".join(text[:20_000].split("\n")[:200])
    rows = [cells for _, cells in _rows(head)]
    lengths = set(map(len, rows))
    if name.lower().endswith(".sif"):
        return not (rows and words.named_ends(rows[0]))
    if len(lengths) < 2 or max(lengths) < 4 or 2 in lengths or "," in head or words.named_ends(rows[0]):
        return False
    kinds = [cells[1] for cells in rows if len(cells) > 1]
    targets = {name for cells in rows for name in cells[2:]}
    sources = {cells[0] for cells in rows}
    if any(map(is_number, (*kinds, *targets))) or set(kinds) & (sources | targets):
        return False
    return len(set(kinds)) < len(kinds) and any(name in sources for cells in rows for name in cells[3:])


def read_sif(text: str) -> Tables:
    rows = _rows(text)
    for line, cells in rows:
        if len(cells) == 2:
            raise Refusal(
                f"Line {line} has {quoted(cells)} but no target. SIF needs a node, an interaction and a node."
            )
    links = [(line, cells[0], target) for line, cells in rows for target in cells[2:]]
    tables = from_links(links, [name for _, cells in rows for name in (cells[0], *cells[2:])], "line")
    edges = tables.edges.assign(relation=[cells[1] for _, cells in rows for _ in cells[2:]]).astype(TEXT)
    return replace(tables, edges=edges, directed=True)


def _rows(text: str) -> list[Row]:
    """Where there is a tab, only tabs separate, so names may hold spaces."""
    separator = "\t" if "\t" in text else None
    lines = ((number, line.split(separator)) for number, line in enumerate(text.split("\n"), 1) if line[:2] != "# ")
    rows = ((number, [cell.strip() for cell in cells if cell.strip()]) for number, cells in lines)
    return [row for row in rows if row[1]]
