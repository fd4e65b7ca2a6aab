"""From whatever a user names to a Graph."""

from explorer.graphs.datasets import Progress
from explorer.graphs.gallery import gallery_graph
from explorer.graphs.graph import Graph


def load(source: str | Graph, *, progress: Progress = lambda message: None) -> Graph:
    return source if isinstance(source, Graph) else gallery_graph(source, progress)
