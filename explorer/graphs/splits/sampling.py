"""What one training step sees of a graph that is too dense or too large. The seed and the epoch decide it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.memo import memo

NODES_PER_ROOT = 8


@dataclass(frozen=True, eq=False)
class Sample:
    nodes: np.ndarray  # [n], ascending
    roots: np.ndarray  # the training nodes that it grew from; none if it is the whole graph
    arcs: np.ndarray  # [2, m] between positions in `nodes`, sorted by target
    edges: np.ndarray  # [m]: the graph's edge that each runs along
    heard: list[np.ndarray]  # for each layer, the positions in `arcs` that it hears; no layers without a fan-out


def ranges(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranges first[i]:last[i] end to end, and the i that each number came from."""
    owner = np.repeat(np.arange(len(first)), last - first)
    return np.arange(len(owner)) + (last - np.cumsum(last - first))[owner], owner


def samples(graph: Graph, train: np.ndarray, experiment: Experiment, epoch: int) -> Iterator[Sample]:
    """An epoch's steps: one on the whole graph, or as many subgraphs as add up to its size."""
    random = np.random.default_rng([experiment.seed, epoch])
    size = experiment.subgraph
    whole = not 0 < size < graph.num_nodes
    for _ in range(1 if whole else -(-graph.num_nodes // size)):
        if whole:
            nodes = np.arange(graph.num_nodes)
            roots = train[:0]
            (arcs, edges) = graph.arcs
        else:
            roots = np.sort(random.choice(train, min(len(train), -(-size // NODES_PER_ROOT)), replace=False))
            nodes = _grown(graph, roots, size, experiment.depth, random)
            arcs, edges = _between(graph, nodes)
        heard = [neighbours(arcs[1], most, random) for most in experiment.fanouts]
        yield Sample(nodes, roots, arcs, edges, heard)


def neighbours(target: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """Positions in the sorted `target` that give each listener `most` of its messages, all equally likely."""
    count = np.bincount(target)
    crowded = np.flatnonzero(count[target] > most)
    shuffled = crowded[np.argsort(target[crowded] + random.random(len(crowded)))]
    kept = np.ones(len(target), dtype=bool)
    kept[shuffled] = crowded - (np.cumsum(count) - count)[target[crowded]] < most
    return np.flatnonzero(kept)


@memo(1)
def _first_arcs(graph: Graph) -> np.ndarray:
    return np.searchsorted(graph.arcs[0][1], np.arange(graph.num_nodes + 1))


def _into(graph: Graph, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return ranges(_first_arcs(graph)[nodes], _first_arcs(graph)[nodes + 1])


def _grown(graph: Graph, roots: np.ndarray, size: int, hops: int, random: np.random.Generator) -> np.ndarray:
    """The roots and those they hear, ring by ring. The ring that no longer fits is sampled."""
    nodes = ring = roots
    for _ in range(hops):
        ring = np.setdiff1d(graph.arcs[0][0, _into(graph, ring)[0]], nodes)
        ring = random.permutation(ring)[: size - len(nodes)]
        nodes = np.concatenate([nodes, ring])
    return np.sort(nodes)


def _between(graph: Graph, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    arc, target = _into(graph, nodes)
    sender = graph.arcs[0][0, arc]
    source = np.minimum(np.searchsorted(nodes, sender), len(nodes) - 1)
    inside = nodes[source] == sender
    return np.stack([source[inside], target[inside]]), graph.arcs[1][arc[inside]]
