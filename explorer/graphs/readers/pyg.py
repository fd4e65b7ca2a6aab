"""PyG's Data, Batch and HeteroData. Their tensors are read by name, so nothing here imports torch."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, Labels, Role, check_size, numbered
from explorer.graphs.readers.contents import counted, quoted
from explorer.graphs.readers.simplifying import pair_keys, simplified, two_way_share


def pyg_graph(data: Any, name: str, label: str | None = None) -> Graph:
    notes: list[str] = []
    if label is not None and not any(label in store for store in data.node_stores):
        keys = dict.fromkeys(key for store in data.node_stores for key in store.keys())  # noqa: SIM118
        raise Refusal(f"There is no node attribute “{label}”. Choose from: {quoted(keys, 40)}.")
    graph = (_typed if hasattr(data, "edge_types") else _plain)(data, name, label or "y", notes)
    if not graph.num_nodes:
        raise Refusal(f"{name} has no nodes.")
    relations = graph.relations.values if graph.relations else None
    kept, weights = simplified(graph.edges, graph.directed, graph.weights, relations, notes)
    labels = graph.graph_labels or graph.node_labels
    defaults = {"target": "number"} if labels and not labels.classes else {}
    return replace(graph.with_edges(kept), weights=weights, defaults=defaults, notes=tuple(notes))


def _array(store: Any, key: str) -> Any:
    value = store.get(key)
    if hasattr(value, "detach"):
        value = value.detach().cpu().to_dense()
        return (value.float() if value.is_floating_point() else value).numpy().copy()
    return None if value is None else np.array(value)


def _plain(data: Any, name: str, label: str, notes: list[str]) -> Graph:
    store, count = data.node_stores[0], data.num_nodes or 0
    edges = _edges(store, count, count)
    directed = bool(edges.size) and two_way_share(edges) < 1
    notes.append("Some edges run one way only, so the graph is directed." if directed else "Edges are undirected.")
    y, member, spots = _array(store, label), _array(store, "batch"), _array(store, "pos")
    of_graphs = member is not None and y is not None and len(y) == member.max() + 1
    if y is not None and not of_graphs and len(y) != count:
        notes.append(f"“{label}” is not used: it has {counted(len(y), 'row')} for {counted(count, 'node')}.")
        y = None
    weights = _weights(store, edges.shape[1])
    relations = _array(store, "edge_type")
    types = _array(store, "node_type")
    features = _edge_features(store, edges.shape[1], notes)
    for what, values in (("Relations", relations), ("Edge features", features)):
        if not directed and values is not None and values.size and not _same_both_ways(edges, values):
            directed = True
            notes[0] = f"{what} differ by direction, so edges are directed."
    graph = Graph(
        name,
        numbered(count),
        edges,
        _compact(_features(store, count, notes)),
        directed,
        positions=spots[:, :2] if spots is not None and spots.ndim == 2 and spots.shape[1] > 1 else None,
        node_labels=None if of_graphs else _labels(y, label),
        node_types=_labels(types, "type"),
        **_roles(_splits(store, count, notes)),
        edge_features=features if features.shape[1] else None,
        edge_feature_names=tuple(f"edge feature {at + 1}" for at in range(features.shape[1])),
        graph_of=member,
        graph_labels=_labels(y, label) if of_graphs else None,
        weights=weights,
        relations=_labels(relations, "relation"),
    )
    return graph.with_edges(np.flatnonzero(directed | (edges[0] <= edges[1])))


def _typed(data: Any, name: str, label: str, notes: list[str]) -> Graph:
    counts = {kind: data[kind].num_nodes or 0 for kind in data.node_types}
    if not counts:
        raise Refusal(f"{name} has no nodes.")
    start = dict(zip(counts, np.cumsum([0, *counts.values()]).tolist(), strict=False))
    total = sum(counts.values())
    check_size(total, 0)
    links = {
        (a, relation, b): _edges(data[a, relation, b], counts[a], counts[b]) + np.array([[start[a]], [start[b]]])
        for a, relation, b in data.edge_types
    }
    halves = _one_of_each_mirror(links)
    if halves:
        notes.append("Every relation has its reverse, so each pair of them is one undirected relation.")
    kept = halves or {kind: np.arange(edges.shape[1]) for kind, edges in links.items()}
    weights = [_weights(data[kind], links[kind].shape[1]) for kind in kept]
    filled = [np.ones(len(rows)) if w is None else w[rows] for w, rows in zip(weights, kept.values(), strict=True)]
    blocks = [_features(data[kind], count, notes) for kind, count in counts.items()]
    if any(block.shape[1] for block in blocks):  # a type with no features gets a constant
        blocks = [block if block.shape[1] else np.ones((len(block), 1), np.float32) for block in blocks]
    target = next((kind for kind in counts if label in data[kind]), None)
    labels = _labels(_array(data[target], label), label) if target else None
    splits = None
    if target and labels:
        notes.append(f"The labels are those of “{target}”; nodes of other types are unlabelled.")
        around = start[target], total - start[target] - counts[target]
        labels = replace(labels, values=np.pad(labels.values, around, constant_values=-1 if labels.classes else np.nan))
        if (own := _splits(data[target], counts[target], notes)) is not None:
            splits = np.pad(own, (around, (0, 0)))
    # Each relation has its own columns of edge features, as each node type has of x.
    features = {kind: _edge_features(data[kind], links[kind].shape[1], notes)[rows] for kind, rows in kept.items()}
    feature_names = [f"{' '.join(kind)} {at + 1}" for kind, block in features.items() for at in range(block.shape[1])]
    sizes = [len(rows) for rows in kept.values()]
    return Graph(
        name,
        np.array([f"{kind} {at}" for kind, count in counts.items() for at in range(count)], dtype=object),
        np.hstack([np.empty((2, 0), np.int64), *(links[kind][:, rows] for kind, rows in kept.items())]),
        _compact(sparse.block_diag([sparse.csr_array(block) for block in blocks], format="csr", dtype=np.float32)),
        directed=not halves,
        feature_names=tuple(f"{k} {at + 1}" for k, b in zip(counts, blocks, strict=True) for at in range(b.shape[1])),
        node_labels=labels,
        node_types=Labels(np.repeat(np.arange(len(counts)), list(counts.values())), tuple(counts), "type"),
        **_roles(splits),
        edge_features=block_diag(*features.values()) if feature_names else None,
        edge_feature_names=tuple(feature_names),
        weights=np.concatenate(filled) if any(w is not None for w in weights) else None,
        relations=Labels(np.repeat(np.arange(len(kept)), sizes), tuple(map(" ".join, kept)), "relation")
        if kept
        else None,
    )


def _one_of_each_mirror(links: dict[Any, np.ndarray]) -> dict[Any, np.ndarray] | None:
    """If every relation is its own reverse or another's: one of each pair, and which of its edges to keep."""
    kept = {}
    waiting: set[bytes] = set()
    for kind, edges in links.items():
        there, back = (np.unique(pair_keys(ends, True)).tobytes() for ends in (edges, edges[::-1]))
        if there == back:
            kept[kind] = np.flatnonzero(edges[0] <= edges[1])
        elif back in waiting:
            waiting.remove(back)
        else:
            kept[kind] = np.arange(edges.shape[1])
            waiting.add(there)
    return None if waiting else kept


def _edges(store: Any, sources: int, targets: int) -> np.ndarray:
    edges = _array(store, "edge_index")
    if edges is None and "adj_t" in store:
        raise Refusal("The edges are in adj_t. Give them as edge_index.")
    edges = np.empty((2, 0), np.int64) if edges is None else edges.astype(np.int64)
    if edges.ndim != 2 or len(edges) != 2:
        raise Refusal(f"edge_index should have the shape [2, E], not {list(edges.shape)}.")
    for ends, count in zip(edges, (sources, targets), strict=True):
        if (outside := (ends < 0) | (ends >= count)).any():
            raise Refusal(
                f"Edge {outside.argmax()} links to node {ends[outside][0]}, but nodes run from 0 to {count - 1}."
            )
    return edges


def _features(store: Any, count: int, notes: list[str]) -> np.ndarray:
    if (x := _array(store, "x")) is None or not count:
        return np.empty((count, 0), np.float32)
    if len(x) != count:
        raise Refusal(f"There are {count:,} nodes but {len(x):,} rows of features.")
    return _finite(x.reshape(count, -1).astype(np.float32, copy=False), notes)


def _compact(x: Any) -> np.ndarray | sparse.csr_array:
    """Sparse where that is much smaller."""
    stored = x.nnz if sparse.issparse(x) else np.count_nonzero(x)
    if x.shape[1] > 64 and stored < 0.1 * x.shape[0] * x.shape[1]:
        return sparse.csr_array(x)
    return x.toarray() if sparse.issparse(x) else x


def _weights(store: Any, count: int) -> np.ndarray | None:
    if (weights := _array(store, "edge_weight")) is None:
        return None
    if weights.size != count:
        raise Refusal(f"There are {count:,} edges but {weights.size:,} weights.")
    weights = weights.ravel()
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise Refusal(f"Edge {bad.argmax()} weighs {weights[bad][0]}. Weights must be finite, and not negative.")
    return weights.astype(np.float32)


def _labels(y: np.ndarray | None, name: str) -> Labels | None:
    """Whole numbers are classes, with −1 for unknown; so is a one-hot row. Other numbers are amounts."""
    if y is None or not y.size:
        return None
    y = y.reshape(len(y), -1)
    if y.shape[1] > 1 and not (np.isin(y, (0, 1)).all() and (y.sum(axis=1) <= 1).all()):
        raise Refusal(f"“{name}” has {y.shape[1]} values for each row. Give one class or one number.")
    values = y[:, 0] if y.shape[1] == 1 else np.where(y.any(axis=1), y.argmax(axis=1), -1)
    if values.dtype.kind == "f":
        return Labels(np.where(np.isfinite(values), values, np.nan).astype(np.float32), name=name)
    known = values >= 0 if values.dtype.kind == "i" else np.ones(len(values), dtype=bool)
    names = np.unique(values[known])
    return Labels(np.where(known, names.searchsorted(values), -1), tuple(map(str, names)), name) if len(names) else None


def _splits(store: Any, count: int, notes: list[str]) -> np.ndarray | None:
    """[N, S] roles, from masks or lists of nodes. Where masks overlap, training wins."""
    if "train_mask" not in store:
        return None
    masks = {role: _array(store, f"{role.name.lower()}_mask") for role in (Role.TEST, Role.VAL, Role.TRAIN)}
    masks = {role: mask if mask.ndim > 1 else mask[:, None] for role, mask in masks.items() if mask is not None}
    splits = np.zeros((count, masks[Role.TRAIN].shape[1]), dtype=np.int8)
    if splits.shape[1] > 1:
        notes.append(f"The masks hold {splits.shape[1]} splits. A single run uses the first.")
    for role, mask in masks.items():
        for at in range(splits.shape[1]):
            column = mask[:, at % mask.shape[1]]  # one test mask may serve every split
            splits[column.astype(bool) if len(column) == count else column, at] = role
    return splits


def _roles(splits: np.ndarray | None) -> dict[str, Any]:
    """The fields of a Graph that hold these splits."""
    if splits is None:
        return {}
    return {"node_roles": splits[:, 0].copy(), "node_splits": splits if splits.shape[1] > 1 else None}


def _edge_features(store: Any, count: int, notes: list[str]) -> np.ndarray:
    """[E, D] from edge_attr. D is 0 without it."""
    values = _array(store, "edge_attr")
    if values is None or not values.size:
        return np.empty((count, 0), np.float32)
    if values.ndim == 0 or len(values) != count or values.dtype.kind not in "fiub":
        notes.append(f"edge_attr is not used: it needs a row of numbers for each of {counted(count, 'edge')}.")
        return np.empty((count, 0), np.float32)
    return _finite(values.reshape(count, -1).astype(np.float32), notes)


def _finite(values: np.ndarray, notes: list[str]) -> np.ndarray:
    if gaps := np.count_nonzero(~np.isfinite(values)):
        values[~np.isfinite(values)] = 0
        notes.append(f"Feature values that are missing or infinite were filled with 0 ({gaps:,}).")
    return values


def _same_both_ways(edges: np.ndarray, values: np.ndarray) -> bool:
    """Whether each edge and its reverse have the same row of [E, D] values."""
    rows = np.column_stack([np.sort(edges, axis=0).T, values])
    there, back = (np.unique(rows[side], axis=0) for side in (edges[0] < edges[1], edges[0] > edges[1]))
    return np.array_equal(there, back)
