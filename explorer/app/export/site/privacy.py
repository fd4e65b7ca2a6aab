"""The warning that comes before anybody's own data is published."""

from collections.abc import Iterable

from explorer.app.session.gallery import recognised
from explorer.graphs.graph import Graph


def warning(graphs: Iterable[Graph]) -> str:
    """It is empty if all these graphs are from the gallery."""
    distinct = {graph.digest: graph for graph in graphs}.values()
    own = [
        f"“{graph.name}” ({graph.num_nodes:,} nodes, {graph.num_edges:,} edges)"
        for graph in distinct
        if recognised(graph).recipe is None
    ]
    if not own:
        return ""
    return (
        f"This publishes your own data: {', '.join(own)}. The site will hold the nodes' ids and names, the edges, "
        "the labels, feature values, and the model's predictions, embeddings and weights. "
        "It has no password: anyone who can open it can read and copy all of that."
    )
