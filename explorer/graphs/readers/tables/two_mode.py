"""Two kinds of node: as a grid of people and events, or as a list such as user, movie, rating."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.graph import Labels
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Choices, Tables
from explorer.graphs.readers.tables import edge_lists, matrices
from explorer.graphs.readers.tables.evidence import Fit, Strength, overlap
from explorer.graphs.readers.tables.sheets import Sheet


def fits(sheet: Sheet) -> Fit | None:
    if matrices.two_kinds(sheet):
        return Fit(Strength.LIKELY, "its rows and columns have different names, and many cells are 0 or empty")
    return _fits_list(sheet)


def _fits_list(sheet: Sheet) -> Fit | None:
    """Only numbers that both columns use can be mistaken for one node, so other lists are plain edge lists."""
    if words.named_ends(sheet.top) or not (found := edge_lists.sampled_ends(sheet)):
        return None
    first, second = found
    kinds = [words.plain(kind(str(column.name))) for column in found]
    if kinds[0] in kinds[1] or kinds[1] in kinds[0] or any(map(words.NEIGHBOUR.search, kinds)):
        return None
    if not overlap(first, second) or pd.concat(found).str.fullmatch(r"\d*(\.0+)?").mean() < 0.75:
        return None
    why = f"“{first.name}” and “{second.name}” number different things"
    things = sum(name in words.THINGS for name in kinds)
    if things == 2 or (things and any(name in words.PEOPLE for name in kinds)):
        return Fit(Strength.LIKELY, why)
    identifiers = all(words.IDENTIFIER.fullmatch(str(column.name)) for column in found)
    return Fit(Strength.POSSIBLE, why) if identifiers and (things or (first == second).any()) else None


def read(sheet: Sheet) -> Tables:
    grid = matrices.two_kinds(sheet)
    if grid is None and not (words.named_ends(sheet.top) or _fits_list(sheet)):
        grid = matrices.any_grid(sheet)
    return grid or replace(edge_lists.read(sheet), directed=False, two_kinds=True)


def kind(column: str) -> str:
    """What a column's values are: "user" for userId."""
    return re.sub(r"(?i)^id[\W_]+|[\W_]*id$", "", column).lower() or column


def _kinds(choices: Choices) -> tuple[str, str]:
    first, second = kind(choices.source), kind(choices.target)
    return (first, second) if first != second else ("source", "target")


def kept_apart(tables: Tables, choices: Choices) -> Tables:
    """Where both ends use one id, each id gets its kind in front: "user 1" and "movie 1"."""
    edges, nodes = tables.edges, tables.nodes
    kinds = dict(zip((choices.source, choices.target), _kinds(choices), strict=True))
    if not overlap(edges[choices.source].drop_duplicates(), edges[choices.target].drop_duplicates()):
        return tables
    edges = edges.assign(**{end: _prefixed(edges[end], name) for end, name in kinds.items()})
    if choices.node_id:
        own = [name for name in kinds.values() if words.plain(name) == words.plain(kind(choices.node_id))]
        if not own:
            raise Refusal(
                f"The node table could describe either kind of node. Rename its column “{choices.node_id}” "
                f"to “{choices.source}” or “{choices.target}”."
            )
        nodes = nodes.assign(**{choices.node_id: _prefixed(nodes[choices.node_id], own[0])})
    note = "The two kinds share ids, so each id has its kind in front: “{} 1” is not “{} 1”.".format(*kinds.values())
    return replace(tables, edges=edges, nodes=nodes, notes=(*tables.notes, note))


def _prefixed(ids: pd.Series, name: str) -> pd.Series:
    return ids.mask(ids != "", f"{name} " + ids.str.replace(r"^(\d+)\.0+$", r"\1", regex=True))


def node_types(choices: Choices, edges: np.ndarray, count: int, listed: int) -> Labels:
    """By the end that a node stands at. One with no edge is like most of the first `listed`, the node table's."""
    side = np.full(count, -1)
    for at, ends in enumerate(edges):
        side[ends[ends >= 0]] = at
    side[side < 0] = np.bincount(side[:listed] + 1, minlength=3)[1:].argmax()
    return Labels(side, _kinds(choices), "node_type")
