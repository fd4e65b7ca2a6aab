import pytest

from explorer.graphs import readers


@pytest.fixture
def upload():
    """upload(text, text, …) reads, guesses and builds, as the page does. File names give no hint."""

    def graph(*contents, label=None):
        files = [(f"file{at}", c.encode() if isinstance(c, str) else c) for at, c in enumerate(contents)]
        tables = readers.read(files)
        return readers.build(tables, readers.guess(tables, label))

    return graph


@pytest.fixture
def links():
    """A graph's edges as {"a b": weight}, with the ends of an undirected one in order."""

    def edges(graph):
        ends = [pair if graph.directed else sorted(pair) for pair in graph.ids[graph.edges.T].tolist()]
        weights = [None] * len(ends) if graph.weights is None else graph.weights.tolist()
        return {" ".join(pair): weight for pair, weight in zip(ends, weights, strict=True)}

    return edges
