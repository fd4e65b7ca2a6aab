"""Defaults for a graph with no features or no labels, so that it trains at once."""

import re
from dataclasses import replace

import numpy as np

from explorer.graphs.graph import Graph, Labels
from explorer.graphs.readers.communities import communities
from explorer.graphs.readers.links import Links
from explorer.graphs.readers.words import STRUCTURE

DEGREES = ("constant", "degree", "neighbourhood degree")
CAUTION = "They come from the edges, so a high score says little about your data."
NO_LABELS = "There are no labels, so communities"  # how the note on stand-in labels begins


def complete(graph: Graph) -> Graph:
    """Fill in only what is missing: features where `x` has no columns, labels where there are none."""
    unlabelled = graph.node_labels is None and graph.graph_labels is None
    if graph.num_features and not unlabelled:
        return graph
    links = Links(graph)
    if not graph.num_features:
        x = _structure(graph, links)
        names = [*DEGREES, *(f"place {at + 1}" for at in range(x.shape[1] - len(DEGREES)))]
        what = "degrees" if graph.num_graphs > 1 else "degrees, and random numbers averaged over its neighbourhood"
        note = f"There are no features, so each node gets structural ones: {what}."
        graph = replace(graph, x=x, feature_names=tuple(STRUCTURE + n for n in names), notes=(*graph.notes, note))
    if unlabelled:
        labels, method = communities(graph, links)
        note = stand_in_note(f"by {method}")
        graph = replace(graph, node_labels=labels, notes=(*graph.notes, note))
    return graph


def stand_in_note(how: str) -> str:
    return f"{NO_LABELS} detected {how} stand in. {CAUTION}"


def has_stand_in_labels(graph: Graph) -> bool:
    """Whether the labels are communities that were detected here, for want of real ones."""
    return any(note.startswith(NO_LABELS) for note in graph.notes)


def named_as_stand_ins(labels: Labels | None) -> bool:
    """Whether labels in a file are detected communities that were downloaded."""
    if labels is None or labels.name != "community" or not labels.classes:
        return False
    return all(re.fullmatch(r"Community \d+|Smaller communities", name) for name in labels.classes)


def has_structural_features(graph: Graph) -> bool:
    """Whether the features come from the edges, and so must be recomputed when edges are held out."""
    return bool(graph.feature_names) and graph.feature_names[0].startswith(STRUCTURE)


def structural_features(graph: Graph) -> np.ndarray:
    """[N, F] from the edges alone, ignoring direction and weight.

    A constant, log degree, its mean over the neighbourhood, and for a single graph a place: seeded random
    numbers averaged over three hops, so that nodes near each other get similar ones (FastRP, Chen et al. 2019).
    """
    return _structure(graph, Links(graph))


def _structure(graph: Graph, links: Links) -> np.ndarray:
    degree = np.log1p(links.degree)
    degrees = degree, links.mean(degree)
    if graph.num_graphs > 1:  # a fixed scale, so that held-out graphs do not shape the others' features
        columns = [column - 1 for column in degrees]
    else:
        columns = [*((column - column.mean()) / max(column.std(), 0.25) for column in degrees), 2 * links.places]
    return np.hstack([np.ones_like(degree), *columns], dtype=np.float32)
