"""Somebody's PyG data: as a Graph for the lenses, and as their model reads it, whole, in part or changed."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.utils import to_edge_index

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, Role
from explorer.graphs.readers.pyg import pyg_graph
from explorer.inspection.seam import Inputs, Matrix, graph_of
from explorer.lazy import cached_property

SPLITS = {"train": Role.TRAIN, "val": Role.VAL, "test": Role.TEST}
NodeType = str | None  # None where all nodes are of one type
WHAT_DATA = "Give a PyG Data or HeteroData, a data set or list of them, or a dict of those under train, val and test."


@dataclass(frozen=True, eq=False)
class Part:
    """The data of one pass, and where its rows are among the Graph's nodes."""

    data: Any

    @cached_property
    def nodes(self) -> dict[NodeType, Tensor]:
        """For each node type, the node number of each of its rows. The nodes of one graph are consecutive."""
        counts = [store.num_nodes or 0 for store in self.data.node_stores]
        places = self._graph_of_rows.argsort(stable=True).argsort().split(counts)
        return {store._key: place for store, place in zip(self.data.node_stores, places, strict=True)}

    @cached_property
    def graph_of(self) -> Tensor:
        return self._graph_of_rows.sort().values

    @cached_property
    def position(self) -> Tensor:
        """[N]: each node's number within its own graph, which is its row in a padded batch."""
        return torch.arange(len(self.graph_of), device="cpu") - torch.searchsorted(self.graph_of, self.graph_of)

    @property
    def num_nodes(self) -> int:
        return len(self.graph_of)

    @property
    def num_graphs(self) -> int:
        return int(self.graph_of[-1]) + 1

    def ends(self, edge_type: Any, edge_index: Tensor) -> Tensor:
        """[2, M] rows of an edge type's two node types, as node numbers."""
        source, target = (edge_type[0], edge_type[-1]) if edge_type else (None, None)
        edge_index = edge_index.cpu().long()
        return torch.stack([self.nodes[source][edge_index[0]], self.nodes[target][edge_index[1]]])

    def with_x(self, change: Callable[[NodeType, Tensor], Tensor]) -> "Part":
        """With each node type's features changed, where they are dense floats."""
        data = copy.copy(self.data)
        for store in data.node_stores:
            if has_float_features(store):
                store.x = change(store._key, store.x)
        return Part(data)

    def with_edges(self, choose: Callable[[Any], Tensor], edge_index: Tensor | None = None) -> "Part":
        """With the edges at the positions that `choose` gives for each store, and perhaps other ends for them."""
        data = copy.copy(self.data)
        for store in data.edge_stores:
            if "edge_index" not in store:
                continue
            kept, before = choose(store).to(store.edge_index.device), store.edge_index
            for key in store.edge_attrs():
                if isinstance(store[key], Tensor) and key != "edge_index" and "label" not in key:
                    store[key] = store[key].index_select(data.__cat_dim__(key, store[key], store), kept)
            store.edge_index = before[:, kept] if edge_index is None else edge_index.to(before.device)
            for key in {"adj", "adj_t"} & set(store.keys()):
                store[key] = _matrix_of(store[key], store.edge_index.flip(0) if key == "adj_t" else store.edge_index)
        return Part(data)

    @cached_property
    def _graph_of_rows(self) -> Tensor:
        def of(store: Any) -> Tensor:
            if isinstance(self.data, Batch):
                return store.batch.cpu()
            return torch.zeros(store.num_nodes or 0, dtype=torch.long, device="cpu")

        return torch.cat([of(store) for store in self.data.node_stores])


def has_float_features(store: Any) -> bool:
    x = store.get("x")
    return isinstance(x, Tensor) and x.is_floating_point() and x.layout == torch.strided


def _matrix_of(matrix: Tensor, edge_index: Tensor) -> Tensor:
    """An adjacency matrix with only these edges, and its diagonal, left."""
    kept = torch.eye(*matrix.shape[-2:], dtype=torch.bool, device=matrix.device)
    kept[edge_index[0], edge_index[1]] = True
    left = matrix.to_dense() * kept
    return left if matrix.layout == torch.strided else left.to_sparse(layout=matrix.layout)


class OwnData:
    """A copy of the data, made once, on the model's device."""

    def __init__(self, given: Any, device: torch.device) -> None:
        self.notes: list[str] = []
        self.padded_to: int | None = None  # the rows of each graph, if they came padded by PyG's ToDense
        parts = _by_split(given)
        self.link_splits: dict[Role, Any] = {}
        if all(len(graphs) == 1 and label_store(graphs[0]) is not None for graphs in parts.values()):
            self.link_splits = {role or Role.TRAIN: graphs[0].clone().cpu() for role, graphs in parts.items()}
            parts = {None: next(iter(parts.values()))}
        self.graphs = [self._copied(graph, device) for graphs in parts.values() for graph in graphs]
        self.graph_roles = None
        if None not in parts:
            self.graph_roles = np.repeat(np.array(list(parts), dtype=np.int8), [len(each) for each in parts.values()])
        self.whole = self.part(range(len(self.graphs)))
        self.graph = self._as_graph(str(getattr(given, "name", "") or "Your graph"))

    @property
    def is_collection(self) -> bool:
        return len(self.graphs) > 1

    def part(self, members: Iterable[int]) -> Part:
        return Part(Batch.from_data_list([self.graphs[m] for m in members]) if self.is_collection else self.graphs[0])

    def read(self, inputs: Inputs, graph: Graph) -> Part:
        """`inputs` as the model reads them. Their edges are numbered as those of `graph` are."""
        part = self.whole
        if inputs.members is not None and self.is_collection:
            part = self.part(inputs.members)
            graph = graph_of(graph, inputs.members) if len(inputs.cut) else graph
        if len(inputs.cut):
            part = _without(part, graph.with_edges(np.array(list(inputs.cut))))
        if (x := inputs.x) is not None:
            nodes = part.nodes
            part = part.with_x(
                lambda kind, old: old.new_tensor(_block(x, nodes[kind], self.columns[kind])).view_as(old)
            )
        return part

    @cached_property
    def columns(self) -> dict[NodeType, slice]:
        """Each node type's columns among the Graph's features. A type that has none has one constant column."""
        stores = self.whole.data.node_stores
        widths = [store.x.shape[1:].numel() if "x" in store else 1 for store in stores]
        ends = np.cumsum(widths).tolist()
        return {store._key: slice(end - width, end) for store, width, end in zip(stores, widths, ends, strict=True)}

    def _copied(self, given: Any, device: torch.device) -> Any:
        """With its edges in `edge_index`, however they were given."""
        data = given.clone().detach().to(device)
        if isinstance(data, Data) and "adj" in data and "mask" in data and "edge_index" not in data:
            self.padded_to, count = len(data.mask), int(data.mask.sum())
            data.x, data.num_nodes = data.x[:count], count
            data.edge_index = data.adj.nonzero().T
            data.edge_weight = data.adj[data.edge_index[0], data.edge_index[1]]
            del data.adj, data.mask
        for store in data.edge_stores:
            for key in ("adj_t", "adj"):
                if isinstance(store.get(key), Tensor) and "edge_index" not in store:
                    edges = to_edge_index(store[key].squeeze(0).to_sparse_coo() if key == "adj" else store[key])[0]
                    store.edge_index = edges.flip(0) if key == "adj_t" else edges[:, edges[0] != edges[1]]
        return data

    def _as_graph(self, name: str) -> Graph:
        """Without labels, which the task adds once the model's output is known."""
        part = self.whole
        plain = HeteroData() if isinstance(part.data, HeteroData) else Data()
        for store in part.data.stores:
            kept = {key: store[key] for key in ("x", "pos", "edge_index", "edge_type") if key in store}
            if isinstance(weight := store.get("edge_weight"), Tensor) and weight.dim() == 1 and (weight >= 0).all():
                kept["edge_weight"] = weight
            if any(store is each for each in part.data.node_stores):
                kept["num_nodes"] = store.num_nodes
            for key, value in kept.items():
                (plain[store._key] if store._key else plain)[key] = value
        graph = pyg_graph(plain, name)
        if not graph.num_features:
            graph = replace(graph, x=np.ones((graph.num_nodes, 1), dtype=np.float32))
        if self.is_collection:
            order = torch.cat(list(part.nodes.values())).argsort().numpy()
            graph = replace(graph.subgraph(order), graph_of=part.graph_of.numpy())
        return graph


def label_store(data: Any) -> Any:
    """The store that names pairs to be scored, as PyG's RandomLinkSplit leaves them; None if there is none."""
    stores = (store for store in data.edge_stores if "edge_label_index" in store or "pos_edge_label_index" in store)
    return next(stores, None)


def _by_split(given: Any) -> dict[Any, list[Any]]:
    """The graphs under their Role, or under None if nothing says which are for training."""
    if isinstance(given, tuple) and len(given) == 3 and all(isinstance(each, Data | HeteroData) for each in given):
        given = dict(zip(SPLITS, given, strict=True)) if label_store(given[0]) is not None else given
    if not isinstance(given, Mapping) or isinstance(given, Data | HeteroData):
        return {None: _graphs(given)}
    if not given or set(given) - set(SPLITS):
        raise Refusal(f"A dict of data has the keys train, val and test, and this one has {list(given)}.")
    return {role: _graphs(given[name]) for name, role in SPLITS.items() if name in given}


def _graphs(given: Any) -> list[Any]:
    if isinstance(given, torch.utils.data.DataLoader):
        given = getattr(given, "data", given.dataset)  # a sampling loader keeps its graph in `data`
    if isinstance(given, Batch):
        return given.to_data_list()
    if isinstance(given, Data | HeteroData):
        return [given]
    is_data_set = isinstance(given, Sequence | torch.utils.data.Dataset)
    graphs = list(given) if is_data_set else []
    if not graphs or not all(isinstance(graph, Data | HeteroData) for graph in graphs):
        raise Refusal(f"This {type(given).__name__} holds no graph that can be explored. {WHAT_DATA}")
    return graphs


def _without(part: Part, cut: Graph) -> Part:
    """Without the edges of `cut`. In a directed graph with relations, only those of the same relation go."""
    ends = cut.edges if cut.directed else np.hstack([cut.edges, cut.edges[::-1]])
    keys = ends[0] * cut.num_nodes + ends[1]

    def kept(store: Any) -> Tensor:
        source, target = part.ends(store._key, store.edge_index).numpy()
        mine = source * cut.num_nodes + target
        gone = np.isin(mine, keys)
        if cut.directed and cut.relations:
            relations = np.full(len(mine), " ".join(store._key)) if store._key else store.edge_type.cpu().numpy()
            named = set(zip(keys, cut.relations.text(), strict=True))
            gone[gone] = [(key, str(name)) in named for key, name in zip(mine[gone], relations[gone], strict=True)]
        return torch.from_numpy(np.flatnonzero(~gone))

    return part.with_edges(kept)


def _block(x: Matrix, nodes: Tensor, columns: slice) -> np.ndarray:
    block = x[nodes.numpy()][:, columns]
    return block.toarray() if isinstance(block, sparse.csr_array) else block
