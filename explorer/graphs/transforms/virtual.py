"""Nodes and edges that carry messages and nothing else: they are flagged, and never labelled or scored."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, Labels
from explorer.graphs.transforms.structure import afford, blocks
from explorer.limits import limit
from explorer.memo import memo


def with_inverses(graph: Graph) -> Graph:
    """Each edge of relation r also runs backwards, as relation R + r (Schlichtkrull et al. 2018)."""
    if not (graph.directed and graph.relations):
        return graph
    kinds = graph.relations
    names = tuple(f"{name} (inverse)" for name in kinds.classes)
    return _with_more_edges(graph, graph.edges[::-1], Labels(kinds.values, names), inverses=True)


@memo(1)
def two_hop_edges(graph: Graph) -> np.ndarray:
    """[2, K]: the pairs that are exactly two hops apart."""
    hears = graph.adjacency
    instead = "This graph is well connected already; try virtual-node."
    found, room = [], limit("edges") - graph.num_edges
    for rows in blocks(afford(hears @ np.diff(hears.indptr).astype(np.int64), "Adding virtual edges", instead)):
        target, source = (hears[rows] @ hears > hears[rows]).tocoo().coords
        target = target + rows.start
        found.append(np.stack([source, target])[:, source != target if graph.directed else source > target])
        if (room := room - found[-1].shape[1]) < 0:
            raise Refusal(f"Virtual edges would take this graph past the limit of {limit('edges'):,} edges. {instead}")
    return np.hstack(found).astype(np.int64)


def with_virtual_edges(graph: Graph, edges: np.ndarray, relation: str = "two hops") -> Graph:
    """Where edges have features, those of the new ones are zero, but for a new column that marks them."""
    grown = _with_more_edges(graph, edges, Labels(np.zeros(edges.shape[1], dtype=np.int64), (relation,)))
    if grown.edge_features is None:
        return grown
    mark = np.arange(grown.num_edges) >= graph.num_edges
    marked = np.hstack([grown.edge_features, mark[:, None]], dtype=np.float32)
    return replace(grown, edge_features=marked, edge_feature_names=(*graph.edge_feature_names, relation))


def with_virtual_node(graph: Graph) -> Graph:
    """One more node at the end of each graph, linked both ways with all of its nodes (Gilmer et al. 2017).

    Its features are zero, but for a new column that marks it.
    """
    count, extra = graph.num_nodes, graph.num_graphs
    graph_of = np.zeros(count, dtype=np.int64) if graph.graph_of is None else graph.graph_of
    taken, stem = set(graph.ids), "virtual"
    while taken & set(ids := [f"{stem} {g + 1}" for g in range(extra)] if extra > 1 else [stem]):
        stem += "′"
    mark = np.ones((extra, 1), dtype=np.float32)
    x = sparse.block_diag([graph.x, mark], format="csr", dtype=np.float32)
    given: dict[str, Any] = {
        "ids": np.array(ids, dtype=object),
        "names": np.full(extra, "V" if max(map(len, graph.captions)) <= 3 else "virtual", dtype=object),
        "graph_of": np.arange(extra),
        "planted_groups": np.full(extra, -1),
        "node_types": Labels(np.zeros(extra, dtype=np.int64), ("virtual",)),
        "virtual_nodes": np.ones(extra, dtype=bool),
    }
    if graph.positions is not None:
        low, high = (bound.reduceat(graph.positions, graph.starts[:-1]) for bound in (np.minimum, np.maximum))
        given["positions"] = np.stack([(low + high)[:, 0] / 2, high[:, 1] + 0.12 * (high - low).max(axis=1)], axis=1)

    own = replace(graph, names=graph.captions, virtual_nodes=_flags(graph.virtual_nodes, count))
    grown = _extended(own, "node", extra, given) | {
        "x": sparse.csr_array(x) if sparse.issparse(graph.x) else x.toarray()
    }
    order = np.argsort(np.concatenate([graph_of, np.arange(extra)]), kind="stable")
    place = np.argsort(order)
    spokes = place[np.stack([np.arange(count), count + graph_of])]
    graph = replace(
        graph,
        **{name: value[order] for name, value in grown.items()},
        edges=place[graph.edges],
        feature_names=(*graph.feature_names, "virtual") if graph.feature_names else (),
    )
    return with_virtual_edges(graph, np.hstack([spokes, spokes[::-1]]) if graph.directed else spokes, "virtual node")


def _with_more_edges(graph: Graph, edges: np.ndarray, relations: Labels, inverses: bool = False) -> Graph:
    """A graph without relations or weights gets none. In a weighted one, new edges weigh what a middling one does."""
    extra = edges.shape[1]
    given: dict[str, Any] = {"relations": relations, "virtual_edges": np.ones(extra, dtype=bool)}
    if inverses:
        given |= {"weights": graph.weights, "edge_features": graph.edge_features}
    elif graph.weights is not None:
        given["weights"] = np.full(extra, np.median(graph.weights) if graph.num_edges else 1)
    own = replace(graph, virtual_edges=_flags(graph.virtual_edges, graph.num_edges))
    return replace(graph, edges=np.hstack([graph.edges, edges]), **_extended(own, "edge", extra, given))


def _flags(flags: np.ndarray | None, count: int) -> np.ndarray:
    return np.zeros(count, dtype=bool) if flags is None else flags


def _extended(graph: Graph, per: str, extra: int, given: dict[str, Any]) -> dict[str, Any]:
    """Every per-node or per-edge field but `x`, made longer by what is given, or else by unknowns and zeros."""
    longer: dict[str, Any] = {}
    for item in fields(graph):
        old, new = getattr(graph, item.name), given.get(item.name)
        if item.metadata.get("per") != per or old is None or item.name == "x":
            continue
        if not isinstance(old, Labels):
            longer[item.name] = np.concatenate(
                [old, np.zeros((extra, *old.shape[1:])) if new is None else new], dtype=old.dtype, casting="unsafe"
            )
        elif new is None:
            unknown = np.full(extra, -1 if old.classes else np.nan, dtype=old.values.dtype)
            longer[item.name] = replace(old, values=np.concatenate([old.values, unknown]))
        else:
            values = np.concatenate([old.values, new.values + len(old.classes)])
            longer[item.name] = replace(old, values=values, classes=old.classes + new.classes)
    return longer
