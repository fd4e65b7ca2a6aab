"""Where the model is wrong: among which classes, at what kind of place in the graph, and with or without edges."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from explorer.analysis.predictions import Predictions
from explorer.graphs.graph import Role
from explorer.memo import memo
from explorer.training.tasks import Task
from explorer.training.tasks.edge import EdgeTask

SHARES = ("0–25%", "25–50%", "50–75%", "75–100%")
MOST_HOPS = 4


@dataclass(frozen=True, eq=False)
class Grouping:
    """The task's items, sorted into a few groups by something about their place in the graph."""

    key: str
    title: str
    names: list[str]
    group: np.ndarray  # [items] positions in `names`; −1 for none


@dataclass(frozen=True, eq=False)
class Breakdown:
    """For each group that has items: its accuracy, or for numbers its root mean squared error."""

    key: str
    title: str
    names: list[str]
    counts: np.ndarray
    scores: np.ndarray


def scored_items(answers: Predictions, role: Role) -> np.ndarray:
    assert answers.truth is not None
    return np.flatnonzero((answers.roles == role) & answers.truth.known)


def worst_first(answers: Predictions, items: np.ndarray) -> np.ndarray:
    """The wrong items, most confident first. For numbers, all of them, by the size of the error."""
    if not answers.predicted.classes:
        return items[np.argsort(-answers.losses[items], kind="stable")]
    return surest_first(answers, items[answers.wrong[items]])


def surest_first(answers: Predictions, items: np.ndarray) -> np.ndarray:
    return items[np.argsort(-answers.confidence[items], kind="stable")]


def helped_and_hurt(answers: Predictions, edgeless: Predictions, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The items that are right only with edges, and those that are right only without. For numbers: nearer."""
    gain = (edgeless.losses - answers.losses)[items]
    if answers.predicted.classes:
        gain = np.abs(gain) * (edgeless.wrong[items].astype(int) - answers.wrong[items])
    order = np.argsort(-np.abs(gain), kind="stable")
    return items[order][gain[order] > 0], items[order][gain[order] < 0]


def breakdowns(task: Task, answers: Predictions, items: np.ndarray) -> list[Breakdown]:
    """A grouping that puts all these items together tells nothing, and is left out."""
    found = []
    for grouping in groupings(task):
        placed = items[grouping.group[items] >= 0]
        groups, group, counts = np.unique(grouping.group[placed], return_inverse=True, return_counts=True)
        if answers.predicted.classes:
            scores = np.bincount(group, ~answers.wrong[placed]) / counts
        else:
            scores = np.sqrt(np.bincount(group, answers.losses[placed]) / counts)
        if len(groups) > 1:
            found.append(Breakdown(grouping.key, grouping.title, [grouping.names[k] for k in groups], counts, scores))
    return found


@memo(1)
def groupings(task: Task) -> list[Grouping]:
    """They follow the graph's own edges, so a virtual node does not bring everything within two hops."""
    graph = task.graph if task.graph.virtual_edges is None else task.graph.with_edges(~task.graph.virtual_edges)
    degree = np.diff(graph.adjacency.indptr)
    if task.experiment.level == "graph":
        edges = np.bincount(graph.graph_of[graph.edges[0]], minlength=graph.num_graphs)  # type: ignore[index]
        return [_by_size("size", "number of nodes", np.diff(task.original.starts)), _by_size("edges", "edges", edges)]
    if isinstance(task, EdgeTask):
        first, second = task.own[task.pairs]
        shared = graph.adjacency[first].multiply(graph.adjacency[second]).sum(axis=1)
        lower = np.minimum(degree[first], degree[second])
        return [_by_size("degree", "lower degree", lower), _by_size("shared", "shared neighbours", shared)]
    found = [_by_size("degree", "degree", degree)]
    if task.labels is not None and task.labels.classes:
        (source, target), label = graph.arcs[0], task.labels.values
        known = (label[source] >= 0) & (source != target)
        heard = np.bincount(target, known, graph.num_nodes)
        like = np.bincount(target, known & (label[source] == label[target]), graph.num_nodes) / heard.clip(min=1)
        group = np.where(heard > 0, np.minimum(like * len(SHARES), len(SHARES) - 1).astype(int), -1)
        found.append(Grouping("like", "like neighbours", list(SHARES), group))
    if len(taught := np.flatnonzero(task.roles == Role.TRAIN)):
        hops = csgraph.dijkstra(graph.adjacency.T, indices=taught, unweighted=True, min_only=True)
        names = [*map(str, range(MOST_HOPS)), f"{MOST_HOPS}+", "no path"]
        group = np.where(np.isfinite(hops), np.minimum(hops, MOST_HOPS), MOST_HOPS + 1).astype(int)
        found.append(Grouping("hops", "hops to a training label", names, group))
    return found


def _by_size(key: str, title: str, counts: np.ndarray) -> Grouping:
    """Up to five ranges, with about as many items in each."""
    starts = np.unique(np.quantile(counts, [0, 0.2, 0.4, 0.6, 0.8], method="higher")).astype(int)
    if counts.max() > starts[-1] and len(starts) < 5:
        starts = np.append(starts, starts[-1] + 1)
    ends = [*(starts[1:] - 1), counts.max()]
    names = [str(start) if start == end else f"{start}–{end}" for start, end in zip(starts, ends, strict=True)]
    return Grouping(key, title, names, np.searchsorted(starts, counts, side="right") - 1)
