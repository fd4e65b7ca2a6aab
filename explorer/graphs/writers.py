"""Graphs and tables as files to download. What is written here reads back as the same graph."""

import io
import re
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.graphs.cells import guarded
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.readers import words

ROLE_NAMES = np.array([role.name.lower() for role in Role])
WIDE = 64  # sparse features beyond this many share one column


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """A table without its index. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(position, guarded(column))
    safe.columns = guarded(pd.Series(frame.columns))
    # With this line end, a carriage return inside a name is quoted, and cannot start a row.
    return safe.to_csv(index=False, lineterminator="\r\n").encode()


def csv_tables(graph: Graph) -> dict[str, bytes]:
    """An edge table and a node table, with Gephi's column names."""
    edges = _edge_table(graph).assign(type="Directed" if graph.directed else "Undirected")
    return {"edges.csv": csv_bytes(edges), "nodes.csv": csv_bytes(_node_table(graph))}


def smiles_table(graph: Graph) -> bytes:
    """A row for each molecule of a collection that was read from SMILES."""
    columns = {"smiles": graph.smiles, "name": graph.graph_names, **_labelled(graph.graph_labels)}
    if graph.graph_roles is not None:
        columns["split"] = ROLE_NAMES[graph.graph_roles]
    return csv_bytes(pd.DataFrame({name: values for name, values in columns.items() if values is not None}))


def graphml(graph: Graph) -> bytes:
    parts = (("node", _node_table(graph), 1), ("edge", _edge_table(graph), 2))
    out = io.StringIO()
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for kind, frame, own in parts:
        for at, name in enumerate(frame.columns[own:]):
            form = "double" if pd.api.types.is_numeric_dtype(frame[name]) else "string"
            out.write(f'<key id="{kind[0]}{at}" for="{kind}" attr.name={quoteattr(name)} attr.type="{form}"/>\n')
    out.write(f'<graph edgedefault="{"directed" if graph.directed else "undirected"}">\n')
    for kind, frame, own in parts:
        columns = [np.where(column.isna(), "", column.to_numpy().astype(str)).tolist() for _, column in frame.items()]
        names = list(frame.columns[:own])
        for row in zip(*columns, strict=True):
            ends = " ".join(f"{name}={quoteattr(value)}" for name, value in zip(names, row, strict=False))
            data = "".join(f'<data key="{kind[0]}{at}">{escape(v)}</data>' for at, v in enumerate(row[own:]) if v)
            out.write(f"<{kind} {ends}>{data}</{kind}>\n")
    out.write("</graph>\n</graphml>\n")
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", out.getvalue()).encode()  # XML forbids these


def _node_table(graph: Graph) -> pd.DataFrame:
    columns: dict[str, Any] = {"id": graph.ids, "name": graph.names, **_labelled(graph.node_labels)}
    if graph.node_types:
        columns["node_type"] = graph.node_types.text()
    if graph.node_roles is not None:
        columns["role"] = ROLE_NAMES[graph.node_roles]
    if graph.positions is not None:
        columns["x"], columns["y"] = graph.positions.T
    if graph.graph_of is not None:
        columns["graph_id"] = graph.graph_of
        if graph.graph_labels:
            columns |= _labelled(graph.graph_labels[graph.graph_of], words.OF_GRAPH)
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None} | _features(graph))


def _edge_table(graph: Graph) -> pd.DataFrame:
    columns = {"source": graph.ids[graph.edges[0]], "target": graph.ids[graph.edges[1]]}
    if graph.weights is not None:
        columns["weight"] = graph.weights
    if graph.relations:
        columns["relation"] = graph.relations.text()
    columns |= _labelled(graph.edge_labels)
    if graph.edge_features is not None:
        columns |= _feature_columns(graph.edge_features, graph.edge_feature_names)
    return pd.DataFrame(columns)


def _labelled(labels: Labels | None, prefix: str = "") -> dict[str, np.ndarray]:
    if labels is None:
        return {}
    if labels.classes:
        return {prefix + words.CLASS + labels.name: labels.text()}
    return {prefix + words.NUMBER + labels.name: labels.values}


def _features(graph: Graph) -> dict[str, Any]:
    x, width = graph.x, graph.num_features
    if isinstance(x, sparse.csr_array) and width > WIDE:
        entries = [f"{at + 1}:{value:.9g}" for at, value in zip(x.indices.tolist(), x.data.tolist(), strict=True)]
        return {f"features ({width})": [" ".join(entries[a:b]) for a, b in zip(x.indptr, x.indptr[1:], strict=False)]}
    dense = x.toarray() if isinstance(x, sparse.csr_array) else x
    return _feature_columns(dense, graph.feature_names or tuple(map(str, range(1, width + 1))))


def _feature_columns(dense: np.ndarray, names: tuple[str, ...]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for at, name in enumerate(names):
        name = name if name.startswith(words.STRUCTURE) else words.FEATURE + name
        columns[f"{name} ({at + 1})" if name in columns else name] = dense[:, at]
    return columns
