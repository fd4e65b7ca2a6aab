"""A first guess at the part that each column plays."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.readers import edge_features as edge_columns
from explorer.graphs.readers import molecules, words
from explorer.graphs.readers.contents import Choices, Tables, quoted
from explorer.graphs.readers.ends import ends_of, id_column, respelled
from explorer.graphs.readers.features import objection, spare_columns
from explorer.graphs.readers.simplifying import pair_keys, two_way_share
from explorer.graphs.readers.tables.edge_lists import end_columns
from explorer.graphs.readers.targets import holds_roles, is_numeric, labels_of, node_labels
from explorer.graphs.readers.values import MISSING, classes, continuous, gist, numbers


def guess(
    tables: Tables,
    label: str | None = None,
    *,
    ends: Sequence[str] | None = None,
    weight: str | None = None,
    features: Sequence[str] | None = None,
    edge_features: Sequence[str] | None = None,
    no_label: Sequence[str] | None = None,
) -> Choices:
    """The columns that are named play those parts, and the others are guessed to suit them."""
    nodes = tables.nodes
    unlabelled = None if no_label is None else tuple(_listed(no_label))
    if tables.holds_molecules:
        if ends or weight or features or edge_features:
            raise Refusal("A molecule's edges and features come from its SMILES. Only the label can be chosen.")
        if label is not None and nodes.shape[1] < 2:
            raise Refusal(f"There is no column “{label}”: this table has only SMILES.")
        label = None if label is None else _column(nodes, label, "molecule")
        return replace(molecules.guess(tables, label), no_label=unlabelled)
    choices = replace(_edge_choices(tables, ends, weight, edge_features), no_label=unlabelled)
    if label is not None:
        label = _column(nodes, label)
    chosen = [_column(nodes, name) for name in _listed(features or ())]
    if label in chosen:
        raise Refusal(f"“{label}” cannot be both the label and a feature.")
    if nodes.empty:
        return choices
    known = ends_of(tables, choices.source, choices.target).names
    node_id = id_column(nodes, known) or _first(words.named(nodes, words.ID)) or nodes.columns[0]
    free = [name for name in nodes if name not in (node_id, label)]
    choices = replace(choices, features=tuple(dict.fromkeys(chosen)))
    free = [name for name in free if name not in chosen]
    graph = _first(words.named(free, words.GRAPH))
    graph_labels = words.marked(free, words.OF_GRAPH + words.CLASS, words.OF_GRAPH + words.NUMBER)
    choices = replace(
        choices,
        node_id=node_id,
        role=_first(name for name in words.named(free, words.ROLE) if holds_roles(nodes[name])),
        positions=_positions(tables, free),
        node_type=_first(name for name in words.named(free, words.NODE_TYPE) if nodes[name].nunique() > 1),
        graph=graph,
        graph_label=_first([*graph_labels, *words.named(free, ("graphlabel",))]) if graph else None,
    )
    label = label or _label(nodes, _unused(tables, choices), choices.graph_label is not None)
    choices = replace(choices, label=label, numeric_label=label is not None and is_numeric(tables, nodes[label]))
    choices = replace(choices, name=_name(nodes, _unused(tables, choices)))
    if features is not None:
        return choices
    labels = node_labels(tables, nodes[label], choices, []) if label else None
    useful = (name for name in spare_columns(tables, choices) if not objection(tables, nodes[name], labels))
    return replace(choices, features=tuple(useful))


def _unused(tables: Tables, choices: Choices) -> list[str]:
    return [name for name in spare_columns(tables, choices) if name not in choices.features]


def _listed(values: Sequence[str]) -> list[str]:
    """One name may stand for a list of one, and a number for its text."""
    return [values] if isinstance(values, str) else [str(value) for value in values]


def _first(names: Iterable[str]) -> str | None:
    return next(iter(names), None)


def _column(frame: pd.DataFrame, wanted: str, kind: str = "node") -> str:
    alike = (name for name in frame if words.plain(words.unmarked(name)) == words.plain(wanted))
    if found := wanted if wanted in frame else _first(alike):
        return found
    if frame.shape[1] < 2:
        raise Refusal(f"There is no node column “{wanted}”: these nodes have only ids. Add a node table.")
    raise Refusal(f"There is no {kind} column “{wanted}”. Choose from: {quoted(frame.columns, 40)}.")


def _edge_choices(
    tables: Tables, ends: Sequence[str] | None, weight: str | None, features: Sequence[str] | None
) -> Choices:
    edges = tables.edges
    if ends is not None and len(_listed(ends)) != 2:
        raise Refusal(f"The ends are two columns, the source and the target. Choose from: {quoted(edges.columns, 40)}.")
    source, target = (_column(edges, name, "edge") for name in _listed(ends)) if ends else end_columns(edges)
    free = [name for name in edges if name not in (source, target)]
    direction = direction_column(edges)
    chosen = tuple(dict.fromkeys(_column(edges, name, "edge") for name in _listed(features or ())))
    declared = words.marked(free, words.FEATURE)
    free = [name for name in free if name not in (direction, *chosen, *declared)]
    guessed = weight is None
    weight = _named_weight(edges, free) if weight is None else _column(edges, weight, "edge") if weight else None
    free = [name for name in free if name != weight]
    relations = [name for name in words.named(free, words.RELATION) if (edges[name] != "").any()]
    relations += [name for name in words.named(free, words.LOOSE_RELATION) if _groups(edges[name], 500)]
    edge_labels = words.marked(free, words.CLASS, words.NUMBER)
    edge_labels += [name for name in words.named(free, words.EDGE_LABEL) if _groups(edges[name], 20)]
    if guessed and weight is None and tables.shape:
        weight = _lone_amount(edges, [name for name in free if name not in (*relations, *edge_labels)])
    choices = Choices(source, target, weight=weight, relation=_first(relations), edge_label=_first(edge_labels))
    if taken := [name for name in chosen if name in (source, target, weight)]:
        raise Refusal(f"{quoted(taken)} is an end or the weight, so it cannot be an edge feature too.")
    choices = replace(choices, edge_features=_useful_edge_columns(tables, choices) if features is None else chosen)
    if direction:
        return replace(choices, directed=True in directions(edges[direction]).values())
    return replace(choices, directed=_seems_directed(tables, choices) if tables.directed is None else tables.directed)


def spare_edge_columns(tables: Tables, choices: Choices) -> list[str]:
    """The edge columns that play no other part."""
    c = choices
    taken = {c.source, c.target, c.weight, c.relation, c.edge_label, direction_column(tables.edges)}
    return [name for name in tables.edges if name not in taken]


def _useful_edge_columns(tables: Tables, choices: Choices) -> tuple[str, ...]:
    edges = tables.edges
    spare = spare_edge_columns(tables, choices)
    if not spare or edges.empty:
        return ()
    labels = None
    if choices.edge_label:
        with suppress(Refusal):  # `build` words it, and lets the user choose another column
            labels = labels_of(tables, edges[choices.edge_label], is_numeric(tables, edges[choices.edge_label]), [])
    return tuple(name for name in spare if not edge_columns.objection(tables, choices, edges[name], labels))


def _named_weight(edges: pd.DataFrame, free: list[str]) -> str | None:
    names = [*words.named(free, words.WEIGHT), *(name for name in free if words.plain(name).endswith("weight"))]
    if len(free) == 1 and words.plain(free[0]).startswith(("n", "num", "co", "amount", "total", "sim", "times")):
        names += [name for name in free if not words.TIME.fullmatch(name)]
    return _first(name for name in names if numbers(edges[name].iloc[:5_000]).convincing)


def _lone_amount(edges: pd.DataFrame, free: list[str]) -> str | None:
    """The only column of numbers that are not times, ids, flags or one constant."""
    amounts = []
    for name in free:
        if words.TIME.fullmatch(name) or words.IDENTIFIER.fullmatch(name) or words.NO_AMOUNT.fullmatch(name):
            continue
        read = numbers(edges[name].iloc[:5_000])
        if read.convincing and not np.nanmin(read.values) > 1e8 and (len(edges) == 1 or edges[name].nunique() > 1):
            amounts.append(name)
    return amounts[0] if len(amounts) == 1 else None


def directions(column: pd.Series) -> dict[str, bool | None]:
    """Whether each value says directed. None for one that is not understood."""
    meanings = dict.fromkeys(words.DIRECTED, True) | dict.fromkeys(words.UNDIRECTED, False)
    return {value: meanings.get(words.plain(gist(value))) for value in column.unique() if value}


def direction_column(edges: pd.DataFrame) -> str | None:
    """Gephi's Type column, which says Directed or Undirected in the user's language."""
    for name in words.named(edges.columns, words.DIRECTION):
        understood = [value for value, meaning in directions(edges[name]).items() if meaning is not None]
        if understood and edges[name].isin([*understood, ""]).mean() > 0.5:
            return name
    return None


def _seems_directed(tables: Tables, choices: Choices) -> bool:
    """Triples are. So is a list in which some links, but not all, are returned, or returned with other weights."""
    if choices.relation and words.plain(choices.source) in ("head", "subject"):
        return True
    codes = ends_of(tables, choices.source, choices.target).codes
    if not tables.nodes.empty and tables.shape and not tables.exact_names:
        codes = respelled(ends_of(tables, choices.source, choices.target)).codes
    weights = np.ones(0)
    if choices.weight:
        weights = np.nan_to_num(numbers(tables.edges[choices.weight], tables.decimal_comma).values, nan=1)
        if weights.any() and not weights.all():
            codes, weights = codes[:, weights != 0], weights[weights != 0]
    share = two_way_share(codes)
    if share == 1 and choices.weight:
        pair = pd.factorize(pair_keys(codes, False))[0]
        return not np.allclose(np.bincount(pair, weights * np.sign(codes[0] - codes[1])), 0)
    return 0.05 < share < 1


def _groups(column: pd.Series, most: int) -> bool:
    """Whether a column sorts its rows into a few groups."""
    values = column[~column.str.lower().isin(MISSING)]
    count = values.nunique()
    return 2 <= count <= most and (count <= len(column) / 2 or (count < len(values) < 12))


def _positions(tables: Tables, free: list[str]) -> tuple[str, str] | None:
    by_name = {words.plain(name): name for name in free}
    for across, up in words.POSITIONS:
        if across in by_name and up in by_name:
            pair = by_name[across], by_name[up]
            if all(numbers(tables.nodes[name]).convincing for name in pair):
                return pair
    return None


def _label(nodes: pd.DataFrame, free: list[str], collection: bool) -> str | None:
    if (stated := words.marked(free, words.CLASS, words.NUMBER)) or collection:
        return _first(stated)
    for name in words.named(free, words.LABEL):
        column = nodes[name]
        tiny = len(nodes) < 12 and words.plain(name) not in words.NAME  # too few nodes for classes to repeat
        amounts = words.plain(name) in ("y", "target") and numbers(column).convincing
        if _groups(column, 200) or ((tiny or amounts) and len(classes(column.iloc[:5_000]).classes) > 1):
            return name
    for name in words.named(free, ("value",)):  # as in Newman's files: small codes, or letters
        read = numbers(nodes[name])
        if _groups(nodes[name], 30) and not (read.convincing and (continuous(read) or np.nanmax(read.values) > 30)):
            return name
    plain = [name for name in free if not words.VISUAL.fullmatch(word := words.plain(name)) and word not in words.NAME]
    return _first(name for name in plain if not numbers(nodes[name]).convincing and _groups(nodes[name], 20))


def _name(nodes: pd.DataFrame, free: list[str]) -> str | None:
    names = [*words.named(free, words.NAME), *(name for name in free if words.plain(name).endswith("name"))]
    names = [name for name in names if not words.marked([name], words.FEATURE) and (nodes[name] != "").any()]
    # Some exports keep a long internal key under "name", and the real name beside it.
    return _first(sorted(names, key=lambda name: nodes[name].iloc[:200].str.fullmatch(r"\S{24,}").mean() > 0.5))
