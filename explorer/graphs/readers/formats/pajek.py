"""Pajek networks and projects.

networkx misreads edge lists, second sections and equal labels without a word, so the sections are read here.
"""

import re
from typing import Any

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.graphs.readers.contents import Tables, from_records, quoted
from explorer.graphs.readers.tables.sheets import is_number

Lines = list[tuple[int, list[str]]]
LINKS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")


def read_pajek(text: str) -> Tables:
    nodes: list[dict[str, Any]] = []
    links: list[tuple[int, int, dict[str, Any], bool]] = []
    notes, first_kind, attribute = [], 0, None
    for (kind, *rest), lines in _sections(text):
        if kind == "network" and nodes:
            notes.append("The project holds several networks; the first was read.")
            break
        if kind in ("partition", "vector"):
            attribute = "partition" if kind == "partition" and "partition" not in nodes[0] else " ".join([kind, *rest])
        elif kind == "vertices" and attribute:
            for node, (_, cells) in zip(nodes, lines, strict=False):
                node[attribute] = cells[0]
        elif kind == "vertices" and not nodes:
            check_size(int(rest[0]), 0)
            first_kind = int(rest[1]) if len(rest) > 1 else 0
            nodes = _vertices(int(rest[0]), first_kind, lines)
        elif kind in LINKS:
            relation = {"relation": rest[-1].lstrip(":")} if rest and rest[0].startswith(":") else {}
            found = _matrix(lines, len(nodes), first_kind) if kind == "matrix" else _links(kind, lines, len(nodes))
            arrows = kind.startswith("arcs")
            if kind == "matrix" and not first_kind:
                arrows = set(found) != {(j, i, weight) for i, j, weight in found}
                found = found if arrows else [(i, j, weight) for i, j, weight in found if i <= j]
            links += [(i, j, {"weight": weight, **relation}, arrows) for i, j, weight in found]
        elif kind != "network":
            notes.append(f"The section {quoted(['*' + kind])} was left out.")
    directed = any(arrows for *_, arrows in links)
    edges = [link[:3] for link in links]
    if directed and (back := [(j, i, values) for i, j, values, arrows in links if not arrows]):
        notes.append("The file has both arcs and edges; each edge became two arcs.")
        edges += back
    if all(values["weight"] == "1" for *_, values in edges):
        edges = [(i, j, {k: v for k, v in values.items() if k != "weight"}) for i, j, values in edges]
    return from_records(list(enumerate(nodes, 1)), edges, directed, notes)


def _sections(text: str) -> list[tuple[list[str], Lines]]:
    sections: list[tuple[list[str], Lines]] = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line.count('"') % 2 and not line.startswith(("%", "#")):
            raise Refusal(f"Line {number} opens a quote that is never closed. The file may be cut off.")
        cells = [inside or bare for inside, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
        if line.startswith("*"):
            sections.append(([cells[0][1:].lower(), *cells[1:]], []))
        elif sections and cells and not line.startswith(("%", "#")):
            sections[-1][1].append((number, cells))
    if not any(heading[0] in LINKS for heading, _ in sections):
        raise Refusal("This Pajek file has no *Edges, *Arcs or *Matrix. It may be cut off.")
    return sections


def _vertex(text: str, count: int, line: int) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= count:
        raise Refusal(f"Line {line} names vertex {quoted([text])}, but vertices run from 1 to {count:,}.")
    return int(text)


def _vertices(count: int, first_kind: int, lines: Lines) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = [
        {"node_type": "first mode" if at < first_kind else "second mode"} if first_kind else {} for at in range(count)
    ]
    for line, (number, *rest) in lines:
        node = nodes[_vertex(number, count, line) - 1]
        if rest:
            node["name"] = rest[0]
        if len(rest) > 2 and is_number(rest[1]) and is_number(rest[2]):
            node |= {"x": rest[1], "y": 1 - float(rest[2].replace(",", "."))}  # Pajek's y runs down the screen
    return nodes


def _links(kind: str, lines: Lines, count: int) -> list[tuple[int, int, str]]:
    found = []
    for line, (first, *rest) in lines:
        source = _vertex(first, count, line)
        if kind.endswith("list"):
            found += [(source, _vertex(other.lstrip("-"), count, line), "1") for other in rest]
        elif not rest:
            raise Refusal(f"Line {line} has only one end of an edge. The file may be cut off.")
        else:
            weighted = len(rest) > 1 and (is_number(rest[1]) or len(rest) == 2)
            found.append((source, _vertex(rest[0], count, line), rest[1] if weighted else "1"))
    return found


def _matrix(lines: Lines, count: int, first_kind: int) -> list[tuple[int, int, str]]:
    height, width = first_kind or count, count - first_kind
    values = [value for _, cells in lines for value in cells]
    if len(values) != height * width:
        raise Refusal(f"The *Matrix should have {height} × {width} values, but has {len(values):,}. It may be cut off.")
    return [(at // width + 1, at % width + first_kind + 1, value) for at, value in enumerate(values) if float(value)]
