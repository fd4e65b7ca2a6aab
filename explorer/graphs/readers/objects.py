"""Graphs that are already in memory."""

from dataclasses import replace
from typing import Any

import networkx as nx

from explorer.graphs.graph import Graph
from explorer.graphs.readers.building import build
from explorer.graphs.readers.completing import complete
from explorer.graphs.readers.formats.networks import network_tables
from explorer.graphs.readers.guessing import guess
from explorer.graphs.readers.pyg import pyg_graph


def from_networkx(network: nx.Graph, name: str, label: str | None = None) -> Graph:
    """Attributes are read as the columns of a file would be."""
    tables = replace(network_tables(network), name=name)
    return build(tables, guess(tables, label))


def from_pyg(data: Any, name: str, label: str | None = None) -> Graph:
    """Types are kept, each with its own feature columns, and masks become roles."""
    return complete(pyg_graph(data, name, label))
