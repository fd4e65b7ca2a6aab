"""Knowing a graph again when its file has another name."""

from dataclasses import replace

from explorer.graphs.graph import Graph
from explorer.memo import memo


@memo(1)
def fingerprint(graph: Graph) -> str:
    """A short digest of its nodes, edges, features and labels. It tells nothing about them."""
    return replace(graph, name="", notes=(), recipe=None).digest[:16]
