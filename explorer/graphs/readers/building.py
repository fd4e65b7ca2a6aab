"""Tables and choices as a Graph, with a note for every assumption and repair."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, Labels, check_size
from explorer.graphs.readers import edge_features, molecules, words
from explorer.graphs.readers.completing import complete, named_as_stand_ins, stand_in_note
from explorer.graphs.readers.contents import Choices, Tables, counted, place, quoted
from explorer.graphs.readers.ends import Ends, ends_of, loosely, positions, respelled
from explorer.graphs.readers.features import feature_matrix, joined
from explorer.graphs.readers.guessing import direction_column, directions, spare_edge_columns
from explorer.graphs.readers.simplifying import simplified
from explorer.graphs.readers.tables import two_mode
from explorer.graphs.readers.targets import is_numeric, labels_of, node_labels, roles_of
from explorer.graphs.readers.values import classes, gaps, numbers


def build(tables: Tables, choices: Choices) -> Graph:
    return complete(as_given(tables, choices))


def as_given(tables: Tables, choices: Choices) -> Graph:
    """The graph with only the features and labels that its tables hold."""
    if tables.holds_molecules:
        return molecules.build(tables, choices)
    _check_columns(tables, choices)
    if tables.two_kinds:
        tables = two_mode.kept_apart(tables, choices)
    notes = list(tables.notes)
    rows = _node_rows(tables, choices, notes)
    nodes = tables.nodes.iloc[rows]
    ids, edges = _numbered(tables, choices, nodes, notes)
    check_size(len(ids), 0)
    if not len(ids):
        raise Refusal(f"{tables.name} has no nodes and no edges.")
    edge_parts = _edges(tables, choices, edges, notes)
    if len(ids) > len(nodes) > 0:
        added = pd.DataFrame("", [0] * (len(ids) - len(nodes)), nodes.columns).astype(nodes.dtypes)
        nodes = pd.concat([nodes, added]).rename_axis(nodes.index.name)
    node_parts = _nodes(tables, choices, nodes, rows, ids, notes)
    if tables.two_kinds:
        node_parts.setdefault("node_types", two_mode.node_types(choices, edges, len(ids), len(rows)))
    graph = Graph(tables.name, ids.to_numpy(object), **edge_parts, **node_parts, notes=tuple(notes))
    return _collection(tables, choices, nodes, graph) if choices.graph and len(nodes) else graph


def _check_columns(tables: Tables, c: Choices) -> None:
    of_nodes = (c.node_id, c.name, c.label, c.node_type, c.role, c.graph, c.graph_label, *(c.positions or ()))
    for kind, frame, names in (
        ("edge", tables.edges, (c.source, c.target, c.weight, c.relation, c.edge_label, *c.edge_features)),
        ("node", tables.nodes, (*of_nodes, *c.features)),
    ):
        if unknown := [name for name in names if name is not None and name not in frame]:
            raise Refusal(f"There is no {kind} column {quoted(unknown)}. Choose from: {quoted(frame.columns, 40)}.")
    if c.source == c.target:
        raise Refusal(f"“{c.source}” cannot be both the source and the target. Choose two columns.")
    if c.node_id is None and (any(of_nodes) or c.features):
        raise Refusal("Choose the node table's id column, so that its rows can be matched with the edges.")


def _node_rows(tables: Tables, choices: Choices, notes: list[str]) -> np.ndarray:
    """The positions of the rows that each describe a new node."""
    if choices.node_id is None:
        return np.empty(0, dtype=np.int64)
    ids = tables.nodes[choices.node_id]
    blank = (ids == "").to_numpy()
    again = ids.duplicated().to_numpy() & ~blank
    if blank.any():
        notes.append(f"Skipped {counted(blank.sum(), 'node row')} with no id, first at {place(ids, blank.argmax())}.")
    if again.any():
        first = f"{quoted([ids.iloc[again.argmax()]])} at {place(ids, again.argmax())}"
        notes.append(f"Skipped {counted(again.sum(), 'node row')} with the id of an earlier one, first {first}.")
    return np.flatnonzero(~blank & ~again)


def _numbered(tables: Tables, choices: Choices, nodes: pd.DataFrame, notes: list[str]) -> tuple[pd.Series, np.ndarray]:
    """Every node's id, and each row's two ends as positions among them, or −1."""
    ends = ends_of(tables, choices.source, choices.target)
    notes += ends.notes
    if nodes.empty:
        return ends.names, ends.codes
    ids = nodes[choices.node_id]
    number = positions(ends.names, ids)
    if len(unknown := np.flatnonzero(number < 0)) and not tables.exact_names:
        loose = loosely(ids)
        number[unknown] = positions(loosely(ends.names.iloc[unknown]), loose.mask(loose.duplicated(keep=False), ""))
        if len(near := unknown[number[unknown] >= 0]):
            pair = f"{quoted([ends.names[near[0]]])} as {quoted([ids.iloc[number[near[0]]]])}"
            notes.append(f"Matched {counted(len(near), 'id')} spelled differently in the node table, such as {pair}.")
    if len(unknown := np.flatnonzero(number < 0)):
        names = ends.names.iloc[unknown]
        if len(unknown) == len(number):
            raise Refusal(f"The edges link {quoted(names, 3)}, and none is in the node column “{choices.node_id}”.")
        added = Ends(names.reset_index(drop=True), np.arange(len(names)))
        if tables.shape and not tables.exact_names:
            added = respelled(added)
        notes += added.notes
        first = place(tables.edges, (ends.codes == unknown[0]).any(axis=0).argmax())
        notes.append(
            f"Added {counted(len(added.names), 'node')} that edges name but the node table lacks, "
            f"with no label: {quoted(added.names, 3)} (first at {first})."
        )
        number[unknown] = len(ids) + added.codes
        ids = pd.concat([ids, added.names])
    return ids, np.append(number, -1)[ends.codes]


def _edges(tables: Tables, choices: Choices, edges: np.ndarray, notes: list[str]) -> dict[str, Any]:
    frame, c = tables.edges, choices
    if edges.size and edges.min() < 0:
        whole = (edges[0] >= 0) & (edges[1] >= 0)
        first = place(frame, whole.argmin())
        if not whole.any() or whole.mean() < 1 / 3 or (len(whole) > 20 and whole.mean() < 0.5):
            raise Refusal(f"Most rows lack “{c.source}” or “{c.target}”, starting at {first}. An edge needs both.")
        cut = "" if whole[-1] else " The file may be cut off."
        notes.append(
            f"No edge was made of {counted((~whole).sum(), 'row')} with an end missing, first at {first}.{cut}"
        )
        frame, edges = frame[whole], edges[:, whole]
    if tables.shape == "edges" or tables.two_kinds:  # other shapes and formats leave no doubt
        notes.append(f"Edges join “{c.source}” to “{c.target}”.")
    parts = {"Weights": c.weight, "Relations": c.relation, "Edge labels": c.edge_label}
    notes += [f"{part} come from “{name}”." for part, name in parts.items() if name]
    notes.append(_direction(tables, c))
    spare = spare_edge_columns(tables, c)
    for name in words.named(spare, words.DIRECTION):
        if 0 < len(values := [value for value in frame[name].unique() if value]) < 3:
            notes.append(f"In “{name}”, {quoted(values)} was not understood as directed or undirected.")
    weights = _weights(tables, frame[c.weight], notes) if c.weight and len(frame) else None
    if weights is not None and not weights.any():
        notes.append(f"“{c.weight}” is 0 in every row, so weights are not used.")
        weights = None
    if weights is not None and (zero := weights == 0).any() and not _is_download(tables):
        notes.append(
            f"No edge was made of {counted(zero.sum(), 'row')} with weight 0, first at {place(frame, zero.argmax())}."
        )
        frame, edges, weights = frame[~zero], edges[:, ~zero], weights[~zero]
    labels = (
        labels_of(tables, frame[c.edge_label], is_numeric(tables, frame[c.edge_label]), notes) if c.edge_label else None
    )
    if weights is not None and (negative := weights < 0).any():
        where = f"{frame[c.weight].iloc[negative.argmax()]} at {place(frame, negative.argmax())}"
        kept_as = "" if labels else ", and each edge's sign is its label"
        notes.append(
            f"“{c.weight}” has a negative weight ({where}), which no layer takes. Weights are not used{kept_as}."
        )
        weights = None
        labels = labels or Labels((~negative).astype(np.int64), ("negative", "positive"), "sign")
    features, feature_names = edge_features.feature_matrix(tables, frame, c, spare, labels, notes)
    relations = _types(tables, frame[c.relation], notes) if c.relation and len(frame) else None
    kept, weights = simplified(edges, c.directed, weights, relations.values if relations else None, notes)
    if features is not None and len(kept) < np.count_nonzero(edges[0] != edges[1]):
        notes.append("A repeated edge has the features of its first row.")
    return {
        "edge_features": None if features is None else features[kept],
        "edge_feature_names": feature_names,
        "edges": edges.take(kept, axis=1),
        "directed": c.directed,
        "weights": weights,
        "relations": relations[kept] if relations else None,
        "edge_labels": labels[kept] if labels else None,
    }


def _is_download(tables: Tables) -> bool:
    """A download reads back as the graph that it was, also where that has an edge of weight 0."""
    marks = words.CLASS, words.NUMBER, words.FEATURE, words.STRUCTURE
    return bool(words.marked(tables.nodes.columns, *marks, *(words.OF_GRAPH + mark for mark in marks[:2])))


def _direction(tables: Tables, choices: Choices) -> str:
    note = "Edges are directed: messages run from source to target." if choices.directed else "Edges are undirected."
    if column := direction_column(tables.edges):
        meanings = directions(tables.edges[column])
        if {True, False} <= set(meanings.values()):
            note += " The file mixes both kinds, and a graph has only one."
        if strange := [value for value, meaning in meanings.items() if meaning is None]:
            note += f" In “{column}”, {quoted(strange)} was not understood."
        return note
    return f"{note} The file does not say, so this is assumed." if tables.directed is None else note


def _weights(tables: Tables, column: pd.Series, notes: list[str]) -> np.ndarray:
    read = numbers(column, tables.decimal_comma)
    if read.words and not read.convincing:
        at = np.isnan(read.values).argmax()
        raise Refusal(f"“{column.name}” cannot be the weight: {place(column, at)} has {quoted([column.iloc[at]])}.")
    notes += gaps(column, read, "these edges weigh 1")
    return np.nan_to_num(read.values, nan=1.0)


def _types(tables: Tables, column: pd.Series, notes: list[str]) -> Labels:
    """Every node or edge has a type, so an empty cell is one more."""
    return classes(column.mask(column == "", "other"), notes, missing=(), exact=tables.exact_names)


def _nodes(
    tables: Tables, c: Choices, nodes: pd.DataFrame, rows: np.ndarray, ids: pd.Series, notes: list[str]
) -> dict[str, Any]:
    if nodes.empty:
        return {"x": joined([], len(ids))}
    parts: dict[str, Any] = {}
    labels = node_labels(tables, nodes[c.label], c, notes) if c.label else None
    if labels:
        kind = {0: "numbers", 1: "1 class"}.get(len(labels.classes), f"{len(labels.classes)} classes")
        if unknown := np.count_nonzero(~labels.known):
            kind += f"; {unknown:,} unlabelled"
        notes.append(f"Labels come from “{c.label}”: {kind}.")
        parts |= {"node_labels": labels, "defaults": {} if labels.classes else {"target": "number"}}
    if named_as_stand_ins(labels):
        notes.append(stand_in_note("before the download"))
    if c.name:
        parts["names"] = np.where(nodes[c.name] == "", ids.to_numpy(object), nodes[c.name].to_numpy(object))
        notes.append(f"Names come from “{c.name}”.")
    if c.node_type:
        parts["node_types"] = _types(tables, nodes[c.node_type], notes)
        notes.append(f"Node types come from “{c.node_type}”.")
    if c.role:
        parts["node_roles"] = roles_of(nodes[c.role], notes)
        notes.append(f"The split comes from “{c.role}”.")
        if tables.splits is not None and np.array_equal(tables.splits[:, 0], parts["node_roles"]):
            parts["node_splits"] = tables.splits
            notes.append(f"The masks hold {tables.splits.shape[1]} splits. A single run uses the first.")
    if c.positions:
        spots = np.column_stack([numbers(nodes[name], tables.decimal_comma).values for name in c.positions])
        if lacking := np.count_nonzero(np.isnan(spots).any(axis=1)):
            notes.append(f"The stored positions are not used, as they are missing for {counted(lacking, 'node')}.")
        elif np.ptp(spots, axis=0).any():
            parts["positions"] = spots
            notes.append(f"Positions come from {quoted(c.positions)}.")
    blocks, names = feature_matrix(tables, nodes, c, labels, notes)
    if tables.x is not None:
        given = tables.x[rows]
        if len(ids) > len(rows):
            given = sparse.vstack([given, sparse.csr_array((len(ids) - len(rows), given.shape[1]))], format="csr")
        blocks.append(given)
        names += [f"feature {at + 1}" for at in range(given.shape[1])]
    return parts | {"x": joined(blocks, len(ids)), "feature_names": tuple(names)}


def _collection(tables: Tables, choices: Choices, nodes: pd.DataFrame, graph: Graph) -> Graph:
    member = pd.factorize(nodes[choices.graph])[0]
    if (crossing := member[graph.edges[0]] != member[graph.edges[1]]).any():
        ends = quoted(graph.ids[graph.edges[:, crossing.argmax()]])
        raise Refusal(f"An edge joins {ends}, which “{choices.graph}” puts in different graphs.")
    notes = [*graph.notes, f"A collection of {counted(member.max() + 1, 'graph')}, told apart by “{choices.graph}”."]
    labels = None
    if choices.graph_label:
        column = nodes[choices.graph_label].iloc[np.unique(member, return_index=True)[1]]
        labels = labels_of(tables, column, is_numeric(tables, column), notes)
    defaults = graph.defaults if labels is None else {} if labels.classes else {"target": "number"}
    if labels is None and member.max():
        defaults = {**defaults, "task": "node"}
    graph = replace(graph, graph_of=member, graph_labels=labels, defaults=defaults, notes=tuple(notes))
    return graph.subgraph(np.argsort(member, kind="stable"))
