"""The first training step of an epoch, under neighbour sampling or subgraph batches."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from explorer.analysis.receptive_field.unrolled import hears_itself
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Role
from explorer.memo import memo
from explorer.training.tasks.node import NodeTask


@dataclass(frozen=True, eq=False)
class Step:
    """Over the nodes of the view's graph."""

    inside: np.ndarray  # [N] bool
    roots: np.ndarray  # [N] bool
    hops: list[sparse.csr_array]  # from the last layer back to the first: row v marks those that v reads


@memo(1)
def first_step(view: ModelView) -> Step:
    """The very sample that training drew in the view's epoch, or at epoch 0 the one that it will draw first."""
    task = view.task
    experiment = view.settings
    assert isinstance(task, NodeTask)
    sample = next(task.samples(max(view.epoch, 1)))
    count = task.graph.num_nodes
    taught = np.arange(count) if task.sides is None else np.flatnonzero(task.sides == Role.TRAIN)
    shown = slice(*task.graph.starts[view.member : view.member + 2])
    nodes = taught[sample.nodes]
    arcs = nodes[sample.arcs]
    loops = np.stack([nodes, nodes]) if hears_itself(view) else np.zeros((2, 0), dtype=int)

    def senders(heard: np.ndarray) -> sparse.csr_array:
        source, target = np.hstack([heard, loops])
        return sparse.csr_array((np.ones(len(source), dtype=bool), (target, source)), (count, count))[shown, shown]

    hops = [senders(arcs[:, kept]) for kept in sample.heard[::-1]] or [senders(arcs)] * experiment.depth
    everyone = np.arange(count)[shown]
    return Step(np.isin(everyone, nodes), np.isin(everyone, taught[sample.roots]), hops)


def field(step: Step, node: int) -> np.ndarray:
    """[N] bool: the nodes whose features reach this one in that step."""
    front = reached = np.arange(len(step.inside)) == node
    for heard in step.hops:
        front = front @ heard
        reached = reached | front
    return reached
