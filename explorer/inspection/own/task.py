"""What somebody's model predicts, read off their data and the shape of its output."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.splits.negatives import Pairs, link_kinds, scoring_negatives
from explorer.graphs.splits.roles import Split
from explorer.inspection.own.data import SPLITS, OwnData, label_store

ALL_TRAINING = "The data says nothing of a split, so every labelled {} counts as training. {}"


@dataclass(frozen=True)
class Problem:
    """A labelled graph with its split, and the settings that name its task. They say nothing of the model."""

    graph: Graph
    split: Split
    experiment: Experiment


def problem_of(data: OwnData, width: int, per_graph: bool) -> Problem:
    """For a model whose output is `width` wide, with a row for each graph or else for each node or pair."""
    graph = data.graph
    every = np.ones(graph.num_edges, dtype=bool)
    if data.link_splits:
        return _pairs(data, width)
    stores = [data.whole.data] if per_graph else data.whole.data.node_stores
    store = next((each for each in stores if isinstance(getattr(each, "y", None), Tensor)), None)
    count = len(data.graphs) if per_graph else store.num_nodes if store is not None else 0
    if store is None or (labels := _labels(store.y, count, width, data.notes)) is None:
        return Problem(graph, Split(np.zeros(graph.num_nodes, dtype=np.int8), every), _settings("cluster", None))
    if per_graph:
        roles = _given_roles(data, "graph", "Give a dict of data sets under train, val and test.") * labels.known
        return Problem(replace(graph, graph_labels=labels), Split(roles, every), _settings("graph", labels))
    nodes = data.whole.nodes[store._key].numpy()
    roles = np.zeros(graph.num_nodes, dtype=np.int8)
    if masks := masks_of(store):
        for role, mask in reversed(masks.items()):  # a node in two masks has been trained on, or chosen by
            roles[nodes[mask]] = role
    else:
        roles[nodes] = _given_roles(data, "node", "Give it a train_mask.")[data.whole.graph_of.numpy()[nodes]]
    values = np.full(graph.num_nodes, -1 if labels.classes else np.nan, dtype=labels.values.dtype)
    values[nodes] = labels.values
    labels = replace(labels, values=values)
    roles *= labels.known
    return Problem(replace(graph, node_labels=labels, node_roles=roles), Split(roles, every), _settings("node", labels))


def masks_of(store: Any) -> dict[Role, np.ndarray]:
    """[rows] booleans for each mask that the store has. Of several splits, the first."""
    masks = {}
    for name, role in SPLITS.items():
        if isinstance(given := store.get(f"{name}_mask"), Tensor):
            masks[role] = np.zeros(store.num_nodes, dtype=bool)
            given = given[:, 0] if given.dim() > 1 else given
            masks[role][(given.bool() if given.dtype == torch.uint8 else given).cpu().numpy()] = True
    return masks


def _given_roles(data: OwnData, item: str, remedy: str) -> np.ndarray:
    """A Role for each graph."""
    if data.graph_roles is not None:
        return data.graph_roles
    data.notes.append(ALL_TRAINING.format(item, remedy))
    return np.full(len(data.graphs), Role.TRAIN, dtype=np.int8)


def _settings(task: str, labels: Labels | None) -> Experiment:
    target = "number" if labels and not labels.classes else "class"
    return Experiment.model_validate({"task": task, "target": target, "inverse": False})


def _labels(y: Tensor, count: int, width: int, notes: list[str]) -> Labels | None:
    """Class k is the output's column k. With one column, 0 and 1 are two classes, and other values are numbers."""
    if len(y) != count:
        notes.append(f"“y” is not used: it has {len(y):,} rows, where the model gives {count:,}.")
        return None
    values = y.detach().reshape(count, -1).double().cpu().numpy()
    if values.shape[1] > 1 and np.isin(values, (0, 1)).all() and (values.sum(axis=1) <= 1).all():
        values = np.where(values.any(axis=1), values.argmax(axis=1), -1)[:, None]
    if values.shape[1] > 1:
        notes.append(f"“y” is not used: it has {values.shape[1]} values in each row, and scores need one.")
        return None
    values = values[:, 0]
    given = values[np.isfinite(values)]
    if width == 1 and not np.isin(given, (0, 1) if y.is_floating_point() else (-1, 0, 1)).all():
        return Labels(values.astype(np.float32), name="y")
    if (given % 1).any() or given.max(initial=0) >= max(width, 2):
        notes.append(f"“y” is not used: its values are not among the model's {width} outputs.")
        return None
    return Labels(
        np.where(values >= 0, np.nan_to_num(values), -1).astype(np.int64), tuple(map(str, range(max(width, 2)))), "y"
    )


def _pairs(data: OwnData, width: int) -> Problem:
    """The graph gains the pairs that are true edges, as edges that carry no messages."""
    given = {role: _labelled_pairs(each) for role, each in data.link_splits.items()}
    edge_type = label_store(data.graphs[0])._key
    ends = data.whole.ends(edge_type, torch.cat([pairs for pairs, _ in given.values()], dim=1)).numpy()
    y = torch.cat([labels for _, labels in given.values()])
    roles = np.repeat(np.array(list(given), dtype=np.int8), [len(labels) for _, labels in given.values()])
    if len(given) == 1:
        data.notes.append(ALL_TRAINING.format("pair", "Give the three parts that RandomLinkSplit returns."))
    else:
        data.notes.append("Every pair is scored with the first part's edges as messages, the test pairs too.")
    links = bool(torch.isin(y, torch.tensor([0, 1], device="cpu")).all())
    real = (y == 1).numpy() if links else np.ones(len(y), dtype=bool)
    graph, messages = _with_edges_first(data.graph, ends[:, real], edge_type)
    unscored = graph.num_edges - int(real.sum())
    split = Split(np.pad(roles[real], (0, unscored)), messages)
    if not links and (labels := _labels(y, len(y), width, data.notes)):
        values = np.pad(labels.values, (0, unscored), constant_values=-1 if labels.classes else np.nan)
        graph = replace(graph, edge_labels=replace(labels, values=values, name="edge_label"))
        return Problem(graph, split, _settings("edge", labels))
    lacking = np.where(np.isin(split.roles, roles[~real]), Role.UNUSED, split.roles)
    others, their_roles = ends[:, ~real], roles[~real]
    if lacking.any():
        data.notes.append("Where a part has no negative pairs, one is drawn at random for each of its edges.")
        drawn = scoring_negatives(graph, lacking, None, np.random.default_rng(0))
        others, their_roles = np.hstack([others, drawn.ends]), np.concatenate([their_roles, drawn.roles])
    kinds = None if (kind := link_kinds(graph)) is None else np.full(len(their_roles), kind[0])
    return Problem(graph, replace(split, negatives=Pairs(others, kinds, their_roles)), _settings("link", None))


def _labelled_pairs(data: Any) -> tuple[Tensor, Tensor]:
    store = label_store(data)
    if "edge_label_index" in store:
        pairs = store.edge_label_index
        return pairs, store.get("edge_label", torch.ones(pairs.shape[1], device="cpu"))
    edges = store.pos_edge_label_index
    pairs = torch.cat([edges, store.get("neg_edge_label_index", edges[:, :0])], dim=1)
    return pairs, (torch.arange(pairs.shape[1], device="cpu") < edges.shape[1]).float()


def _with_edges_first(graph: Graph, ends: np.ndarray, edge_type: Any) -> tuple[Graph, np.ndarray]:
    """These edges, as they point, and then the graph's others; and which of them all carry messages."""

    def keys(edges: np.ndarray) -> np.ndarray:
        edges = edges if graph.directed else np.sort(edges, axis=0)
        return edges[0] * graph.num_nodes + edges[1]

    own, first = np.unique(keys(graph.edges), return_index=True)
    found = pd.Index(own).get_indexer(keys(ends))
    twin = np.where(found >= 0, first[found], -1)
    others = np.setdiff1d(np.arange(graph.num_edges), twin)
    like = 0  # an edge whose relation the new ones take
    if edge_type and graph.node_types:
        joins = np.sort(graph.node_types.values[graph.edges], axis=0)
        like = int((joins == np.sort(graph.node_types.values[ends[:, :1]], axis=0)).all(axis=0).argmax())
    joined = graph.with_edges(np.concatenate([np.where(twin >= 0, twin, like), others]))
    joined = replace(joined, edges=np.hstack([ends, graph.edges[:, others]]))
    return joined, np.concatenate([twin >= 0, np.ones(len(others), dtype=bool)])
