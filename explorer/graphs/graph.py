"""The one Graph type: a collection of one or more graphs, as numpy arrays that are never modified."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.lazy import cached_property
from explorer.limits import limit

BYTES_A_NODE = 80  # its id as a Python string, and its label


class Role(IntEnum):
    """What a node, an edge or a graph is used for."""

    UNUSED = 0
    TRAIN = 1
    VAL = 2
    TEST = 3


@dataclass(frozen=True, eq=False)
class Labels:
    """One class or number for each node, edge or graph. Unknown is −1 for a class, NaN for a number."""

    values: np.ndarray  # int64 positions in `classes`, or float32 where there are no classes
    classes: tuple[str, ...] = ()
    name: str = "label"

    @property
    def known(self) -> np.ndarray:
        return self.values >= 0 if self.classes else ~np.isnan(self.values)

    def text(self) -> np.ndarray:
        """Each label as a person would write it; unknown ones are empty."""
        if self.classes:
            return np.array([*self.classes, ""], dtype=object)[self.values]
        return np.where(self.known, self.values.astype(str), "").astype(object)

    def __getitem__(self, index: Any) -> "Labels":
        return replace(self, values=self.values[index])


def _per(what: str) -> Any:
    """An optional field with one entry for each node, edge or graph."""
    return field(default=None, metadata={"per": what})


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """N nodes, E edges and G graphs. An undirected edge is stored once; messages cross it both ways.

    Nodes of one graph of a collection are consecutive. Where node types have different features,
    each type has its own columns of `x`, so a first linear layer encodes each type separately.
    """

    name: str
    ids: np.ndarray = field(metadata={"per": "node"})  # [N] str objects: the user's own ids
    edges: np.ndarray  # [2, E] int64: sources, then targets
    x: np.ndarray | sparse.csr_array = field(metadata={"per": "node"})  # [N, F] float32
    directed: bool = False
    feature_names: tuple[str, ...] = ()  # F of them, or none
    edge_feature_names: tuple[str, ...] = ()  # one for each column of edge_features

    names: np.ndarray | None = _per("node")  # str objects, drawn in place of ids
    positions: np.ndarray | None = _per("node")  # [N, 2]
    node_labels: Labels | None = _per("node")
    node_types: Labels | None = _per("node")
    node_roles: np.ndarray | None = _per("node")  # the data set's own split, as Role values
    node_splits: np.ndarray | None = _per("node")  # [N, S] Role values, if it has several; node_roles is the first
    atoms: Labels | None = _per("node")  # in a molecule: the symbol to draw, such as C, OH or N⁺
    graph_of: np.ndarray | None = _per("node")  # int64, ascending from 0; None for a single graph
    planted_groups: np.ndarray | None = _per("node")  # int64: groups that clustering should find
    virtual_nodes: np.ndarray | None = _per("node")  # bool

    weights: np.ndarray | None = _per("edge")  # float32, not negative
    edge_features: np.ndarray | None = _per("edge")  # [E, D] float32; an undirected edge's hold both ways
    edge_labels: Labels | None = _per("edge")
    bonds: Labels | None = _per("edge")  # in a molecule: single, double, triple or aromatic
    relations: Labels | None = _per("edge")
    planted_edges: np.ndarray | None = _per("edge")  # bool: edges that attention should find
    virtual_edges: np.ndarray | None = _per("edge")  # bool

    graph_labels: Labels | None = _per("graph")
    graph_roles: np.ndarray | None = _per("graph")  # the collection's own split, as Role values
    graph_names: np.ndarray | None = _per("graph")  # str objects: what the user calls each graph
    smiles: np.ndarray | None = _per("graph")  # str objects, if the graphs were read from SMILES

    defaults: Mapping[str, Any] = field(default_factory=dict)  # settings that suit this graph
    noun: str = "node"  # what a node is: a member, a paper, an atom
    notes: tuple[str, ...] = ()  # each assumption made while reading it
    recipe: str | None = None  # the gallery name or generator text that builds it again

    def __post_init__(self) -> None:
        check_size(self.num_nodes, self.num_edges)

    def __repr__(self) -> str:
        return f"<Graph {self.name!r}: {self.num_nodes:,} nodes, {self.num_edges:,} edges>"

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent the fields, not what has been cached beside them."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @property
    def num_nodes(self) -> int:
        return len(self.ids)

    @property
    def num_edges(self) -> int:
        return self.edges.shape[1]

    @property
    def num_features(self) -> int:
        return self.x.shape[1]

    @property
    def num_edge_features(self) -> int:
        return 0 if self.edge_features is None else self.edge_features.shape[1]

    @property
    def num_graphs(self) -> int:
        return 1 if self.graph_of is None else int(self.graph_of[-1]) + 1

    @property
    def nbytes(self) -> int:
        """About the memory of its nodes, edges and features."""
        x = self.x.nbytes if isinstance(self.x, np.ndarray) else 8 * self.x.nnz
        return x + self.edges.nbytes + 4 * self.num_edges * self.num_edge_features + BYTES_A_NODE * self.num_nodes

    @property
    def captions(self) -> np.ndarray:
        """What to call each node on screen."""
        return self.ids if self.names is None else self.names

    @cached_property
    def starts(self) -> np.ndarray:
        """[G + 1]: graph g holds nodes starts[g] to starts[g + 1]."""
        if self.graph_of is None:
            return np.array([0, self.num_nodes])
        return np.searchsorted(self.graph_of, np.arange(self.num_graphs + 1))

    @cached_property
    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        """The [2, M] routes that messages take, sorted by target, and the [M] edge that each runs along."""
        (source, target), count = self.edges, self.num_nodes
        keys, edge = target * count + source, np.arange(self.num_edges, dtype=np.int32)
        if not self.directed:
            back = source != target
            keys, edge = np.concatenate([keys, (source * count + target)[back]]), np.concatenate([edge, edge[back]])
        edge = edge[np.argsort(keys, kind="stable")]
        keys.sort()
        routes = np.empty((2, len(keys)), dtype=np.int64)
        np.divmod(keys, count, out=(routes[1], routes[0]))
        return routes, edge

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """[N, N], without weights: row v marks the nodes that v hears."""
        source, target = self.arcs[0].astype(np.int32)
        marks = np.ones(len(source), dtype=bool)
        return sparse.csr_array((marks, (target, source)), shape=(self.num_nodes, self.num_nodes))

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256()
        for part in _content(self):
            content.update(b"%d:" % len(part))
            content.update(part)
        return content.hexdigest()

    def edges_among(self, nodes: np.ndarray) -> np.ndarray:
        """The edges with both ends among these nodes, in their order."""
        inside = np.zeros(self.num_nodes, dtype=bool)
        inside[nodes] = True
        leaving = np.flatnonzero(inside[self.edges[0]])
        return leaving[inside[self.edges[1, leaving]]]

    def subgraph(self, nodes: np.ndarray) -> "Graph":
        """These nodes, in this order, and the edges between them."""
        position = np.full(self.num_nodes, -1)
        position[nodes] = np.arange(len(nodes))
        kept = self.edges_among(nodes)
        changes = {**self._select("node", nodes), **self._select("edge", kept), "edges": position[self.edges[:, kept]]}
        if self.graph_of is not None:
            graphs, graph_of = np.unique(self.graph_of[nodes], return_inverse=True)
            changes |= {**self._select("graph", graphs), "graph_of": graph_of}
        return replace(self, **changes)

    def with_edges(self, kept: np.ndarray) -> "Graph":
        """Every node, and only these edges (a mask or positions)."""
        return replace(self, edges=self.edges[:, kept], **self._select("edge", kept))

    def member(self, index: int) -> "Graph":
        """One graph of the collection."""
        return self if self.num_graphs == 1 else self.subgraph(np.arange(*self.starts[index : index + 2]))

    def _select(self, per: str, index: np.ndarray) -> dict[str, Any]:
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.metadata.get("per") == per}
        return {name: value[index] for name, value in values.items() if value is not None}


def check_size(nodes: int, edges: int) -> None:
    for what, count in (("nodes", nodes), ("edges", edges)):
        if count > limit(what):
            raise Refusal(f"This graph has {count:,} {what}, and the limit is {limit(what):,}. Use a part of it.")


def numbered(count: int) -> np.ndarray:
    """The ids "0", "1", …"""
    return np.arange(count).astype(str).astype(object)


def one_hot(count: int) -> sparse.csr_array:
    """Features that give each node its own column."""
    return sparse.eye_array(count, dtype=np.float32, format="csr")


def _content(value: Any) -> Iterator[bytes]:
    if is_dataclass(value):
        for item in fields(value):
            yield from _content(getattr(value, item.name))
    elif sparse.issparse(value):
        for part in (value.shape, value.indptr, value.indices, value.data):
            yield from _content(part)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}".encode()
        yield value.tobytes()
    else:
        yield json.dumps(value, default=lambda array: array.tolist()).encode()
