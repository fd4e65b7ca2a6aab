"""A graph's counts."""

from typing import Any

import numpy as np

from explorer.graphs.graph import Graph


def summary(graph: Graph) -> dict[str, Any]:
    """What `gnn-explorer inspect` reports."""
    low, high = np.sort(graph.edges, axis=0)
    labels = graph.graph_labels or graph.node_labels or graph.edge_labels
    return {
        "nodes": graph.num_nodes,
        "edges": graph.num_edges,
        "pairs": len(np.unique((low * graph.num_nodes + high)[low != high])),
        "directed": graph.directed,
        "features": graph.num_features,
        "classes": len(labels.classes) if labels else 0,
        "relations": len(graph.relations.classes) if graph.relations else 1,
        "graphs": graph.num_graphs,
        "notes": list(graph.notes),
    }
