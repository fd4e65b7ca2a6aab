"""Which parts an experiment's script needs. The code, the arrays and the weights all follow it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.graphs.graph import Role
from explorer.inspection.builtin import BuiltinModel
from explorer.training.tasks import Task

SPLITS = {"train": Role.TRAIN, "val": Role.VAL, "test": Role.TEST}


@dataclass(frozen=True)
class Plan:
    """Switches and our own words only: nothing that a user wrote reaches a template."""

    stock: str | None  # the PyG class that is the whole layer, or None where the script defines one
    weighted: bool  # the layer reads edge weights
    has_weights: bool  # the layer or DiffPool does
    edge_inputs: int  # how many edge features the layer reads
    reads: tuple[str, ...]  # what the layer takes besides x, of what has an entry for each edge
    sparse_x: bool
    before: int
    diffpool: bool
    inductive: bool  # training sees a part of the graph
    per_graph: bool  # PairNorm or global attention needs to know each node's graph
    directed: bool
    typed: bool  # links are asked about by relation
    grouped: bool  # a non-edge cannot join just any two nodes
    splits: tuple[str, ...]


def network_of(view: ModelView) -> AbstractContextManager[Any]:
    """The torch module of a built-in run. Any other run has no code to export."""
    if not isinstance(view.model, BuiltinModel):
        raise Refusal("Only a built-in model can be exported as code. This run is of your own model.")
    return view.model.network()


def plan_of(view: ModelView) -> Plan:
    experiment, task, graph = view.experiment, view.task, view.task.graph
    weights = graph.weights is not None and bool((graph.weights != 1).any())
    weighted = weights and experiment.uses_weights
    spec = experiment.layer_spec
    with network_of(view) as model:
        edge_inputs = model.stack.edge_inputs
        before = 0 if model.stack.before is None else len(model.stack.before.linears)
    reads = {
        "edge_index": spec.passes_messages,
        "edge_type": spec.reads_relations,
        "edge_attr": edge_inputs > 0,
        "edge_weight": weighted,
    }
    return Plan(
        stock=experiment.layer_spec.stock(experiment, weighted),
        weighted=weighted,
        has_weights=weighted or (weights and experiment.has_clusters),
        edge_inputs=edge_inputs,
        reads=tuple(name for name, read in reads.items() if read),
        sparse_x=sparse.issparse(graph.x),
        before=before,
        diffpool=experiment.level == "graph" and experiment.has_clusters,
        inductive=task.sides is not None and experiment.level != "graph",
        per_graph=(experiment.norm == "pair" or spec.sees_all) and (graph.num_graphs > 1 or task.sides is not None),
        directed=task.original.directed,
        typed=getattr(task, "kinds", None) is not None,
        grouped=experiment.task_spec.draws_non_edges and bool(link_groups(task).any()),
        splits=tuple(name for name, role in SPLITS.items() if (task.roles == role).any()),
    )


def link_groups(task: Task) -> np.ndarray:
    """[N]: a non-edge's end is drawn from the group of the end that it replaces. Virtual nodes are kept apart."""
    groups = np.full(task.graph.num_nodes, -1)
    groups[task.own] = task.corrupt.first  # type: ignore[attr-defined]
    return np.unique(groups, return_inverse=True)[1]
