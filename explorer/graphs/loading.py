"""From whatever a user names to a Graph."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx

from explorer.errors import Refusal
from explorer.graphs import readers
from explorer.graphs.catalog.datasets import Progress
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph, is_named
from explorer.graphs.graph import Graph
from explorer.graphs.readers import from_networkx, from_pyg
from explorer.graphs.readers.formats.networks import network_tables
from explorer.graphs.readers.unpacking import ASIDE, File, check_bytes

__all__ = ["from_networkx", "from_pyg", "load"]


def load(
    source: Any,
    *,
    nodes: str | os.PathLike[str] | None = None,
    label: str | None = None,
    read_as: str | None = None,
    ends: Sequence[str] | None = None,
    weight: str | None = None,
    features: Sequence[str] | None = None,
    edge_features: Sequence[str] | None = None,
    no_label: Sequence[str] | None = None,
    exact_names: bool = False,
    progress: Progress = lambda message: None,
) -> Graph:
    """A gallery name, a path, a Graph, a networkx graph, or PyG's Data or HeteroData.

    Each choice that is left out is guessed:
    `nodes` is the path of a node table, and `label` the node column or attribute to predict.
    `read_as` is the table's shape, one of SHAPES.
    `ends` are the source and the target column, and `weight` is the weight column, or "" for none.
    `features` are the node columns to use as features, and `no_label` the values that mean "no label".
    `edge_features` are the edge columns to use as features.
    With `exact_names`, names that differ only in case, spaces or dots stay apart.
    """
    columns: dict[str, Any] = {"ends": ends, "weight": weight, "features": features, "no_label": no_label}
    columns["edge_features"] = edge_features
    named = isinstance(source, str) and (source in GALLERY or (is_named(source) and not os.path.exists(source)))
    if isinstance(source, str | os.PathLike) and not named:
        if not source or not os.path.exists(os.path.expanduser(source)):
            raise Refusal(f"{source} is neither a file nor in the gallery, which has: {', '.join(GALLERY)}.")
        progress(f"Reading {source}")
        files = _files(source) + (_files(nodes) if nodes is not None else [])
        try:
            tables = readers.read(files, read_as)
        except readers.UnclearShape:
            if read_as or not ends:
                raise
            tables = readers.read(files, "edges")  # whoever names the ends has said what the table is
        tables = replace(tables, exact_names=exact_names)
        return readers.build(tables, readers.guess(tables, label, **columns))
    if nodes is not None:
        raise Refusal("A node table goes with a graph file, and this graph is not one.")
    if read_as is not None:
        raise Refusal("A shape to read as goes with a table in a file, and this graph is not one.")
    if isinstance(source, nx.Graph):
        tables = replace(network_tables(source), name=str(source.name or "Your graph"), exact_names=exact_names)
        return readers.build(tables, readers.guess(tables, label, **columns))
    if given := [name for name, value in columns.items() if value is not None]:
        raise Refusal(f"“{given[0]}” goes with a file or a networkx graph. This graph has no columns to choose from.")
    if hasattr(source, "node_stores"):
        return from_pyg(source, "Your graph", label)
    if not (named or isinstance(source, Graph)):
        raise Refusal(
            f"A {type(source).__name__} cannot be loaded. "
            "Give a gallery name, a path, a networkx graph, or PyG's Data or HeteroData."
        )
    graph = gallery_graph(source, progress) if named else source
    if label is not None and label not in [own.name for own in (graph.node_labels, graph.graph_labels) if own]:
        raise Refusal(f"{graph.name} has its own labels, and no column “{label}” to choose.")
    return graph


def _files(source: str | os.PathLike[str]) -> list[File]:
    """A file, or those in a folder."""
    path = Path(os.path.expanduser(source))
    try:
        paths = (
            sorted(p for p in path.iterdir() if p.is_file() and not ASIDE.search(p.name)) if path.is_dir() else [path]
        )
        if not paths:
            raise Refusal(f"{source} is a folder with no graph file in it.")
        check_bytes(path.name, sum(file.stat().st_size for file in paths))
        return [(file.name, file.read_bytes()) for file in paths]
    except OSError as error:
        raise Refusal(f"{source} cannot be opened: {error.strerror}.") from error
