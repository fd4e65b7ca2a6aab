"""The graph as the model sees it, with its labels and its split, as plain numeric arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from explorer.analysis.view import ModelView
from explorer.code.plan import SPLITS, Plan, link_groups, network_of, plan_of
from explorer.graphs.graph import Role
from explorer.graphs.splits.negatives import link_kinds


def arrays_of(view: ModelView) -> dict[str, Any]:
    experiment, plan, graph = view.experiment, plan_of(view), view.task.graph
    task: Any = view.task
    order = _reading_order(view) if experiment.aggregate == "lstm" else slice(None)
    arcs, edge = graph.arcs[0][:, order], graph.arcs[1][order]
    arrays: dict[str, Any] = {"edge_index": arcs}
    if plan.sparse_x:
        entries = sparse.coo_array(graph.x)
        arrays |= {"x_index": np.array(entries.coords, dtype=np.int64), "x_value": entries.data.astype(np.float32)}
    else:
        arrays["x"] = graph.x.astype(np.float32, copy=False)
    if plan.has_weights and graph.weights is not None:
        arrays["edge_weight"] = graph.weights[edge].astype(np.float32)
    if plan.edge_inputs and graph.edge_features is not None:
        arrays["edge_attr"] = graph.edge_features[edge]
    if experiment.layer_spec.reads_relations:
        arrays["edge_type"] = np.zeros_like(edge) if graph.relations is None else graph.relations.values[edge]
    if experiment.level == "graph":
        arrays |= {"node_ptr": graph.starts, "edge_ptr": np.searchsorted(arcs[1], graph.starts)}
    elif plan.per_graph:
        arrays["batch"] = task.batch.graph_of.numpy()
    if plan.inductive:
        arrays["train_side"] = task.sides == Role.TRAIN
    if experiment.level == "edge":
        arrays["pairs"] = task.own[task.pairs]
    if experiment.task_spec.draws_non_edges:
        arrays |= _link_arrays(task, plan)
    if not experiment.task_spec.finds_clusters:
        classes = task.labels.classes and experiment.task_spec.labelled
        arrays["y"] = task.labels.values.astype(np.int64 if classes else np.float32)
    return arrays | {f"{name}_mask": task.roles == SPLITS[name] for name in plan.splits}


def _link_arrays(task: Any, plan: Plan) -> dict[str, np.ndarray]:
    """What it takes to draw non-edges: the links that training knows of, and where a new end may lie."""
    edges = np.flatnonzero(task.split.messages | (task.split.roles == Role.TRAIN))
    known = task.own[task.original.edges[:, edges]]
    if not (plan.typed and plan.directed):
        known, edges = np.hstack([known, known[::-1]]), np.tile(edges, 2)
    arrays = {"known": known}
    if (kinds := link_kinds(task.original)) is not None:
        arrays |= {"known_type": kinds[edges], "pair_type": task.kinds}
    return arrays | ({"group": link_groups(task)} if plan.grouped else {})


def _reading_order(view: ModelView) -> np.ndarray:
    """[M]: the messages in the order that the LSTM reads them when it is scored."""
    task: Any = view.task
    nodes = np.arange(task.graph.num_nodes)
    if view.experiment.level == "graph":  # its batches hold the graphs by size
        batches, nodes = task.batches, np.argsort(task.unsort.numpy()[task.graph.graph_of], kind="stable")
    else:
        batches = [task.batch]
    with network_of(view) as model:
        read = [model.stack.blocks[0].layer.reader.order(batch.wiring).numpy() for batch in batches]
    starts = np.cumsum([0, *(batch.wiring.num_nodes for batch in batches[:-1])])
    source, target = nodes[np.hstack([edges + start for edges, start in zip(read, starts, strict=True)])]
    place = np.argsort(np.argsort(target * len(nodes) + source, kind="stable"))
    return place[np.argsort(target, kind="stable")]
