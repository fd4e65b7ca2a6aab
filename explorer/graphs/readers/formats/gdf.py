"""GDF, which GUESS and Gephi write: a nodedef> table, and then an edgedef> table."""

import re
from typing import Any

from explorer.errors import Refusal
from explorer.graphs.readers.contents import Tables, from_records

CELL = re.compile(r"""\s*(?:'((?:[^']|'(?!\s*(?:,|$)))*+)'\s*|"((?:[^"]|"")*+)"\s*|([^,]*))(,|$)""")
COLUMN = re.compile(
    r"(?i)(.*?)(?:\s+(?:varchar|char|text|string|(?:tiny|small|big)?int|integer|long|double|float|boolean)"
    r"(?:\(\d+\))?)?(?:\s+default\s+(.*))?"
)


def read_gdf(text: str) -> Tables:
    records: dict[str, list[Any]] = {"node": [], "edge": []}
    kind = "node"
    columns: list[tuple[str, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if heading := re.match(r"(?i)\s*(node|edge)def>(.*)", line):
            kind = heading[1].lower()
            columns = [_column(cell) for cell in _cells(heading[2])]
        elif columns and line.strip() and not line.startswith("# "):
            cells = _cells(line)
            keys = 1 if kind == "node" else 2
            if any(cells[len(columns) :]) or min(len(cells), len(columns)) < keys:
                raise Refusal(
                    f"Line {number} has {len(cells)} values, but {kind}def> names {len(columns)}. "
                    "The file may be cut off, or a value with a comma needs quotes."
                )
            cells += [""] * (len(columns) - len(cells))
            values = {name: cell or usual for (name, usual), cell in zip(columns[keys:], cells[keys:], strict=False)}
            records[kind].append((*cells[:keys], values))
    if kind == "node":
        raise Refusal("This GDF file has no edgedef> line. It may be cut off.")
    arrows = {values.pop("directed").lower() in ("true", "1") for *_, values in records["edge"] if "directed" in values}
    notes = ["The file mixes directed and undirected edges, and a graph has only one kind."] if len(arrows) > 1 else []
    return from_records(records["node"], records["edge"], any(arrows) if arrows else None, notes)


def _cells(line: str) -> list[str]:
    """Values may be in single or double quotes."""
    cells = []
    for match in CELL.finditer(line):
        cells.append((match[1] or "").replace("\\'", "'") or (match[2] or "").replace('""', '"') or (match[3] or ""))
        if not match[4]:
            break
    return [cell.strip() for cell in cells]


def _column(definition: str) -> tuple[str, str]:
    """The name and the default value in "weight DOUBLE default 1"."""
    match = COLUMN.fullmatch(" ".join(definition.split()))
    name, usual = match.groups("") if match else (definition, "")
    return "directed" if name.lower() == "directed" else name, usual.strip("'\"")
