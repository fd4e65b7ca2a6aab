"""The graph as the model sees it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, one_hot


def prepare(graph: Graph, experiment: Experiment) -> Graph:
    """Apply the experiment's input settings. The graph's own nodes and edges keep their positions."""
    if experiment.features == "one-hot":
        return replace(graph, x=one_hot(graph.num_nodes), feature_names=())
    if experiment.features == "normalised":
        total = abs(graph.x).sum(axis=1)
        scale = sparse.diags_array(1 / np.where(total > 0, total, 1), format="csr", dtype=np.float32)
        return replace(graph, x=scale @ graph.x)
    return graph
