"""A graph in the making. The canvas, the tables and the edge list all edit this one document."""

import json
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs import readers
from explorer.graphs.graph import Graph, Labels, Role, numbered, one_hot
from explorer.graphs.layout import layout
from explorer.graphs.readers.building import as_given

MOST_NODES, MOST_EDGES = 200, 2_000
MOST_FEATURES = 16  # columns to edit; a graph with more keeps them as they are
WIDTH, HEIGHT, MARGIN = 900, 660, 50  # of the canvas; y runs down
NO_FEATURES = "There are no features, so each node gets a one-hot identity."

Number = Annotated[float, Field(ge=-1e30, le=1e30)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Node(_Part):
    id: str
    x: Number = 0
    y: Number = 0
    label: str = ""
    role: Literal["unused", "train", "val", "test"] = "unused"
    values: tuple[Number, ...] = ()
    row: int = Field(default=-1, ge=-1)  # in the graph that the drawing started from; −1 for a new node


class Edge(_Part):
    source: int
    target: int
    weight: Number = 1
    relation: str = ""
    row: int = Field(default=-1, ge=-1)


class Drawing(_Part):
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    directed: bool = False
    classes: tuple[str, ...] = ("A", "B")  # none where the labels are numbers
    relations: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    sheet: int = 0  # Clear begins another sheet, which is kept as a graph of its own

    @model_validator(mode="after")
    def _sound(self) -> Self:
        _check_size(len(self.nodes), len(self.edges))
        ids = [node.id for node in self.nodes]
        if "" in ids or len(set(ids)) < len(ids):
            raise ValueError("Every node needs an id of its own.")
        for node in self.nodes:
            if len(node.values) != len(self.features):
                raise ValueError(f"Node {node.id} needs one number for each feature.")
            if node.label and not (node.label in self.classes if self.classes else _is_number(node.label)):
                raise ValueError(f"Node {node.id} cannot be labelled “{node.label}”: this graph's labels are numbers.")
        for edge in self.edges:
            if not (0 <= edge.source < len(ids) and 0 <= edge.target < len(ids)):
                raise ValueError("An edge must join two nodes of the drawing.")
            if edge.weight < 0:
                raise ValueError("A weight cannot be negative: layers divide by the sum of the weights.")
            if edge.relation not in (self.relations or ("",)):
                raise ValueError(f"There is no relation “{edge.relation}”.")
        return self


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e30
    except ValueError:
        return False


def _check_size(nodes: int, edges: int) -> None:
    if nodes > MOST_NODES or edges > MOST_EDGES:
        raise Refusal(f"The canvas takes up to {MOST_NODES} nodes and {MOST_EDGES:,} edges. Upload a larger graph.")


def drawable(graph: Graph) -> bool:
    return graph.num_nodes <= MOST_NODES and graph.num_edges <= MOST_EDGES


def parse(text: str) -> Drawing:
    return _checked(json.loads(text))


def _checked(parts: dict[str, Any]) -> Drawing:
    try:
        return Drawing.model_validate(parts)
    except ValidationError as error:
        fault = error.errors()[0]
    where = ", ".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
    raise Refusal(str(fault["ctx"]["error"]) if fault["type"] == "value_error" else f"{fault['msg']} ({where}).")


def _own_features(graph: Graph) -> bool:
    """Identity and structural features are stand-ins, which would not suit an edited graph."""
    x = graph.x
    identity = not isinstance(x, np.ndarray) and x.shape == (graph.num_nodes,) * 2 and x.nnz == graph.num_nodes
    return not (identity or readers.has_structural_features(graph))


def _own_labels(graph: Graph) -> Labels | None:
    """Detected communities are stand-ins too: nobody painted them, and they must follow the edges."""
    return None if readers.has_stand_in_labels(graph) else graph.node_labels


def _on_canvas(xy: np.ndarray) -> list[list[float]]:
    scale = ((np.array([WIDTH, HEIGHT]) - 2 * MARGIN) / np.maximum(np.ptp(xy, axis=0), 1e-9)).min()
    centred = xy.astype(float) - (xy.min(axis=0) + xy.max(axis=0)) / 2
    return (centred * [scale, -scale] + [WIDTH / 2, HEIGHT / 2]).round(1).tolist()


def from_graph(graph: Graph, roles: np.ndarray | None = None) -> Drawing:
    """The graph where it is drawn now. `roles` is the split in use, so that an edit does not reshuffle it."""
    _check_size(graph.num_nodes, graph.num_edges)
    count = graph.num_nodes
    labels = _own_labels(graph)
    width = graph.num_features * (_own_features(graph) and graph.num_features <= MOST_FEATURES)
    values = sparse.csr_array(graph.x[:, :width]).toarray().astype(str).astype(float).tolist()
    texts = labels.text() if labels else [""] * count
    if roles is None:
        roles = graph.node_roles
    if roles is None or labels is None:
        roles = np.full(count, Role.UNUSED)
    nodes = [
        {"id": graph.ids[v], "x": x, "y": y, "label": texts[v], "role": Role(roles[v]).name.lower()}
        | {"values": values[v], "row": v}
        for v, (x, y) in enumerate(_on_canvas(layout(graph)))
    ]
    return _checked(
        {
            "nodes": nodes,
            "edges": [edge.model_copy(update={"row": at}) for at, edge in enumerate(_edges(graph))],
            "directed": graph.directed,
            "classes": labels.classes if labels else ("A", "B"),
            "relations": graph.relations.classes if graph.relations else (),
            "features": (graph.feature_names or [f"x{at + 1}" for at in range(width)])[:width],
        }
    )


def _edges(graph: Graph) -> list[Edge]:
    weights = np.ones(graph.num_edges) if graph.weights is None else graph.weights.astype(str).astype(float)
    relations = graph.relations.text() if graph.relations else [""] * graph.num_edges
    return [
        Edge(source=source, target=target, weight=weight, relation=relation)
        for (source, target), weight, relation in zip(graph.edges.T.tolist(), weights, relations, strict=True)
    ]


def to_graph(drawing: Drawing, name: str, base: Graph | None = None) -> Graph:
    """What the canvas cannot edit (names, types, edge labels and features, wide features) comes from `base`."""
    nodes = drawing.nodes
    distinct: dict[tuple[int | str, ...], Edge] = {}
    for edge in drawing.edges:
        ends = (edge.source, edge.target)
        distinct.setdefault((*(ends if drawing.directed else sorted(ends)), edge.relation), edge)
    edges = list(distinct.values())
    weights = np.array([edge.weight for edge in edges], dtype=np.float32)
    roles = np.array([Role[node.role.upper()] if node.label else Role.UNUSED for node in nodes], dtype=np.int8)
    graph = Graph(
        name,
        np.array([node.id for node in nodes], dtype=object),
        np.array([(edge.source, edge.target) for edge in edges], dtype=np.int64).reshape(-1, 2).T,
        np.array([node.values for node in nodes], dtype=np.float32),
        drawing.directed,
        drawing.features,
        positions=np.array([(node.x, -node.y) for node in nodes]),
        node_labels=_labels([node.label for node in nodes], drawing.classes, "label"),
        node_roles=roles if (roles == Role.TRAIN).any() else None,
        weights=weights if (weights != 1).any() else None,
        relations=_labels([edge.relation for edge in edges], drawing.relations, "relation"),
        defaults={"epochs": 60},
    )
    if base is not None:
        graph = _carried(graph, base, np.array([n.row for n in nodes]), np.array([e.row for e in edges], dtype=int))
    if graph.node_labels and not graph.node_labels.classes:
        graph = replace(graph, defaults={**graph.defaults, "target": "number"})
    if not graph.num_features:
        graph = replace(graph, x=one_hot(len(nodes)), notes=(NO_FEATURES,))
    return readers.complete(graph)


def _labels(texts: list[str], classes: tuple[str, ...], name: str) -> Labels | None:
    if not any(texts):
        return None
    if not classes:
        return Labels(np.array([float(text or "nan") for text in texts], dtype=np.float32), name=name)
    return Labels(np.array([classes.index(text) if text else -1 for text in texts]), classes, name)


def _carried(graph: Graph, base: Graph, nodes: np.ndarray, edges: np.ndarray) -> Graph:
    nodes, edges = np.where(nodes < base.num_nodes, nodes, -1), np.where(edges < base.num_edges, edges, -1)
    kept = {key: value for key, value in base.defaults.items() if key not in ("task", "target", "pool")}
    graph = replace(graph, noun=base.noun, defaults=kept)
    if base.names is not None:
        graph = replace(graph, names=np.where(nodes >= 0, base.names[nodes], graph.ids))
    if types := base.node_types:
        values = np.append(types.values, len(types.classes))[nodes]
        classes = (*types.classes, "new") if (nodes < 0).any() else types.classes
        graph = replace(graph, node_types=Labels(values, classes, types.name))
    if labels := base.edge_labels:
        values = np.append(labels.values, -1 if labels.classes else np.nan).astype(labels.values.dtype)
        graph = replace(graph, edge_labels=replace(labels, values=values[edges]))
    if base.edge_features is not None:  # a new edge's are all 0
        features = np.pad(base.edge_features, ((0, 1), (0, 0)))[edges]
        graph = replace(graph, edge_features=features, edge_feature_names=base.edge_feature_names)
    if base.num_features > MOST_FEATURES and _own_features(base):
        rows = sparse.diags_array((nodes >= 0).astype(np.float32)) @ sparse.csr_array(base.x)[nodes]
        graph = replace(graph, x=sparse.hstack([rows, sparse.csr_array(graph.x)], format="csr"), feature_names=())
    return graph


def tidied(drawing: Drawing) -> Drawing:
    """Laid out afresh."""
    if not (count := len(drawing.nodes)):
        return drawing
    edges = np.array([(edge.source, edge.target) for edge in drawing.edges], dtype=np.int64).reshape(-1, 2).T
    places = _on_canvas(layout(Graph("", numbered(count), edges, one_hot(count))))
    nodes = (node.model_copy(update={"x": x, "y": y}) for node, (x, y) in zip(drawing.nodes, places, strict=True))
    return drawing.model_copy(update={"nodes": tuple(nodes)})


def with_edge_list(drawing: Drawing, text: str) -> Drawing:
    """These edges in place of the drawing's. Nodes that stay keep their labels, features and places.

    A node goes if it had edges and the list no longer names it. A mostly new graph is laid out afresh.
    """
    tables = replace(readers.read([("The edge list", text.encode())]), exact_names=True)
    listed = as_given(tables, replace(readers.guess(tables), directed=drawing.directed))
    _check_size(listed.num_nodes, listed.num_edges)
    old = {(drawing.nodes[e.source].id, drawing.nodes[e.target].id): e.row for e in drawing.edges}
    old |= {} if drawing.directed else {pair[::-1]: row for pair, row in old.items()}
    gone = {id for pair in old for id in pair} - set(listed.ids)
    nodes = {node.id: node for node in drawing.nodes if node.id not in gone}
    pairs = [tuple(pair) for pair in listed.ids[listed.edges.T].tolist()]
    for id in listed.ids:
        if id not in nodes:
            near = [nodes[other] for pair in pairs if id in pair for other in pair if other in nodes]
            x, y = _free_place(near, list(nodes.values()))
            nodes[id] = Node(id=id, x=x, y=y, values=(0,) * len(drawing.features))
    number = {id: at for at, id in enumerate(nodes)}
    edges = [
        edge.model_copy(update={"source": number[pair[0]], "target": number[pair[1]], "row": old.get(pair, -1)})
        for edge, pair in zip(_edges(listed), pairs, strict=True)
    ]
    relations = tuple(dict.fromkeys([*drawing.relations, *listed.relations.classes])) if listed.relations else ()
    parts = {"nodes": tuple(nodes.values()), "edges": tuple(edges), "relations": relations}
    edited = _checked(dict(drawing) | parts)
    known = sum(pair in old for pair in pairs)
    return edited if 2 * known >= min(len(pairs), max(len(drawing.edges), 1)) else tidied(edited)


def _free_place(near: list[Node], taken: list[Node]) -> tuple[float, float]:
    """The first spot with room on a spiral around these nodes."""
    centre = np.mean([complex(node.x, node.y) for node in near]) if near else complex(WIDTH, HEIGHT) / 2
    turn = np.arange(300)
    spots = centre + 25 * np.sqrt(turn) * np.exp(2.4j * turn)
    room = abs(spots[:, None] - [complex(node.x, node.y) for node in taken]).min(axis=1, initial=60)
    inside = (abs(spots.real - WIDTH / 2) < WIDTH / 2 - 20) & (abs(spots.imag - HEIGHT / 2) < HEIGHT / 2 - 20)
    spot = spots[np.argmax(room * inside)]
    return round(spot.real, 1), round(spot.imag, 1)


def only_moved(before: Drawing, after: Drawing) -> bool:
    places = {"nodes": {"__all__": {"x", "y"}}}
    return before.model_dump(exclude=places) == after.model_dump(exclude=places)


@dataclass
class History:
    """The drawing, with what undo and redo lead to."""

    now: Drawing
    past: list[Drawing] = field(default_factory=list)
    future: list[Drawing] = field(default_factory=list)

    def copy(self) -> "History":
        return History(self.now, list(self.past), list(self.future))

    def push(self, drawing: Drawing) -> None:
        if drawing != self.now:
            self.past, self.now, self.future = [*self.past[-99:], self.now], drawing, []

    def undo(self) -> None:
        if self.past:
            self.future.append(self.now)
            self.now = self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self.now)
            self.now = self.future.pop()
