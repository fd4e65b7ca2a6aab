"""A Graph as JSON and safetensors, and back. Whatever is unpacked may be forged, so all of it is checked."""

import json
from dataclasses import fields
from typing import Any, get_args, get_type_hints

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter, ValidationError
from scipy import sparse

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Labels, Role
from explorer.limits import limit

Arrays = dict[str, np.ndarray]
HINTS = get_type_hints(Graph)
SETTINGS = dict[str, bool | int | float | str | tuple[str, ...]]
KINDS = {  # of numpy's dtypes
    "O": ("ids", "names", "graph_names", "smiles"),
    "f": ("x", "weights", "edge_features"),
    "fi": ("positions",),
    "iu": ("edges", "node_roles", "node_splits", "graph_roles", "graph_of", "planted_groups"),
    "b": ("virtual_nodes", "planted_edges", "virtual_edges"),
}
# What malformed content makes JSON, safetensors, pydantic, numpy and `require` raise.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
MALFORMED_TENSORS = safetensors.SafetensorError


class Flaw(ValueError):
    """Something that content made by this program never has."""


def require(holds: Any, flaw: str) -> None:
    if not holds:
        raise Flaw(flaw)


def flaw_of(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f"its {'.'.join(map(str, error.errors()[0]['loc'][:2])) or 'content'} is not valid"
    return str(error) if isinstance(error, Flaw) else "part of it cannot be read"


def pack(graph: Graph) -> tuple[bytes, bytes]:
    """JSON with an entry for each field that is set, and safetensors with its numbers."""
    arrays: Arrays = {}

    def entry(name: str, value: Any) -> Any:
        if isinstance(value, Labels):
            return {"values": entry(name, value.values), "classes": value.classes, "name": value.name}
        if sparse.issparse(value):
            parts = {part: entry(f"{name}.{part}", getattr(value, part)) for part in ("data", "indices", "indptr")}
            return {"shape": value.shape, **parts}
        if not isinstance(value, np.ndarray):
            return value
        if value.dtype == object:
            return value.tolist()
        narrow = value.dtype == np.int64 and abs(value).max(initial=0) < 2**31
        arrays[name] = np.ascontiguousarray(value, dtype=np.int32 if narrow else None)
        return {"tensor": name, "dtype": value.dtype.name}

    values = {item.name: getattr(graph, item.name) for item in fields(graph)}
    entries = {name: entry(name, value) for name, value in values.items() if value is not None}
    return json.dumps(entries, default=lambda number: number.item()).encode(), safetensors.numpy.save(arrays)


def unpack(text: bytes, tensors: bytes) -> Graph:
    """Raises one of MALFORMED or MALFORMED_TENSORS, or a Refusal past the size limits."""
    arrays = safetensors.numpy.load(tensors)

    def array(entry: Any) -> np.ndarray:
        if isinstance(entry, list):
            return np.array(TypeAdapter(list[str]).validate_python(entry), dtype=object)
        stored = arrays.pop(entry["tensor"])
        widened = (stored.dtype.name, entry["dtype"]) == ("int32", "int64")
        return stored.astype(np.int64 if widened else stored.dtype)

    def value(name: str, entry: Any) -> Any:
        kinds = get_args(HINTS[name]) or (HINTS[name],)
        if Labels in kinds:
            classes, title = TypeAdapter(tuple[tuple[str, ...], str]).validate_python((entry["classes"], entry["name"]))
            return Labels(array(entry["values"]), classes, title)
        if sparse.csr_array in kinds and "shape" in entry:
            data, indices, indptr = (array(entry[part]) for part in ("data", "indices", "indptr"))
            matrix = sparse.csr_array((data, indices, indptr), shape=tuple(entry["shape"]))
            require((np.diff(matrix.indptr) >= 0).all(), "its features are out of order")
            matrix.check_format(full_check=True)
            matrix.indices, matrix.indptr = (a.astype(indices.dtype) for a in (matrix.indices, matrix.indptr))
            return matrix
        if np.ndarray in kinds:
            return array(entry)
        return TypeAdapter(SETTINGS if name == "defaults" else HINTS[name]).validate_python(entry)

    graph = Graph(**{name: value(name, entry) for name, entry in json.loads(text).items()})
    _check(graph)
    return graph


def _check(graph: Graph) -> None:
    for kinds, names in KINDS.items():
        for name in names:
            part = getattr(graph, name)
            require(part is None or part.dtype.kind in kinds, f"its graph's {name} are of the wrong type")
    nodes, edges, x = graph.num_nodes, graph.edges, graph.x
    require(nodes and edges.ndim == 2 and len(edges) == 2 and edges.dtype == np.int64, "its edges are not pairs")
    require(_within(edges, 0, nodes), "an edge leads to a node that does not exist")
    require(x.dtype == np.float32 and x.ndim == 2 and x.shape[1] <= limit("edges"), "its features are not a table")
    require(len(graph.feature_names) in (0, x.shape[1]), "its features and their names differ in number")
    if (member := graph.graph_of) is not None:
        require(member.shape == (nodes,) and member[0] == 0, "its graphs do not cover its nodes")
        require(_within(np.diff(member), 0, 2), "its graphs are out of order")
        require((member[edges[0]] == member[edges[1]]).all(), "an edge joins two graphs of a collection")

    counts = {"node": nodes, "edge": graph.num_edges, "graph": graph.num_graphs}
    columns = {"x": x.shape[1:], "positions": (2,), "edge_features": (len(graph.edge_feature_names),)}
    if graph.node_splits is not None:
        require(graph.node_splits.ndim == 2 and graph.node_splits.size, "its splits are not a table")
        columns["node_splits"] = graph.node_splits.shape[1:]
    for item in fields(graph):
        part = getattr(graph, item.name)
        if part is None or "per" not in item.metadata:
            continue
        rest = columns.get(item.name, ())
        shape = (part.values if isinstance(part, Labels) else part).shape
        require(shape == (counts[item.metadata["per"]], *rest), f"its graph has the wrong number of {item.name}")
        require(_sound(part), f"its graph's {item.name} are out of range")
    require(graph.weights is None or (graph.weights >= 0).all(), "an edge has a negative weight")
    require(graph.edge_features is None or graph.edge_features.dtype == np.float32, "its edge features are not valid")
    require(graph.num_edge_features == len(graph.edge_feature_names), "it names edge features that it does not have")
    for roles in (graph.node_roles, graph.node_splits, graph.graph_roles):
        require(roles is None or _within(roles, 0, len(Role)), "its split has an unknown role")
    for symbols in (graph.atoms, graph.bonds):
        require(symbols is None or symbols.classes, "its atoms or bonds have no names")
    require(graph.planted_groups is None or _within(graph.planted_groups, -1, nodes), "a node has an unknown group")
    require(graph.relations is None or graph.relations.classes, "its relations have no names")
    require(graph.relations is None or graph.relations.known.all(), "an edge has no relation")
    require(set(graph.defaults) <= set(Experiment.model_fields), "its graph suggests unknown settings")


def _sound(part: Any) -> bool:
    if not isinstance(part, Labels):
        return part.dtype.kind != "f" or bool(np.isfinite(part.data if sparse.issparse(part) else part).all())
    if part.classes:
        return part.values.dtype == np.int64 and _within(part.values, -1, len(part.classes))
    return part.values.dtype.kind == "f" and not np.isinf(part.values).any()


def _within(values: np.ndarray, low: int, stop: int) -> bool:
    return not values.size or bool(low <= values.min() and values.max() < stop)
