"""Find a feature that restates the label. With one, a good score says nothing of the model or the graph."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

from explorer.graphs.graph import Graph, Labels
from explorer.graphs.splits.targets import targets
from explorer.inspection.seam import Matrix
from explorer.memo import memo
from explorer.training.tasks import Task

AGREEMENT = 0.97  # of each class's items, on average
CORRELATION = 0.99  # with a number
BY_CHANCE = 1e-3  # there must be enough labels to make a match by chance rarer than this
FEWEST_NUMBERS = 10
MOST_ITEMS = 5_000
CANDIDATES = 5  # columns that get a closer look


@dataclass(frozen=True)
class Restatement:
    columns: tuple[int, ...]
    name: str  # of those columns, as a person would write it
    agreement: float  # the mean share of a class that they get right, or their correlation with a number
    sentence: str


@memo(1)
def restating_feature(task: Task) -> Restatement | None:
    """One column, or a group of one-hot columns, that gives away nearly every label. None if there is none."""
    labels = targets(task.original, task.experiment)
    x, names = _features(task)
    if labels is None or x is None or not x.shape[1] or not labels.known.any():
        return None
    items = np.flatnonzero(labels.known)
    if len(items) > MOST_ITEMS:
        items = np.random.default_rng(0).choice(items, MOST_ITEMS, replace=False)
    found = _for_classes(x[items], labels[items], names) if labels.classes else _for_numbers(x[items], labels[items])
    agreement, columns = max(found, key=lambda each: each[0], default=(0.0, ()))
    if agreement < (AGREEMENT if labels.classes else CORRELATION):
        return None
    name = _name_of(columns, names)
    proof = f"it alone gives {agreement:.0%} of the labels" if labels.classes else f"they correlate at {agreement:.2f}"
    sentence = f"The feature {name} restates the label: {proof}. Leave it out to get a score that means something."
    return Restatement(columns, name, agreement, sentence)


def _features(task: Task) -> tuple[Matrix | None, tuple[str, ...]]:
    """A row for each item, of the data's own features. Those that the explorer derives are meant to help."""
    graph = task.original
    if task.experiment.level == "edge":  # such edge features are taken away before a model sees them
        return None, ()
    if task.experiment.features in ("one-hot", "constant"):
        return None, ()
    return (graph.x if task.experiment.level == "node" else _mean_of_each_graph(graph)), graph.feature_names


def _mean_of_each_graph(graph: Graph) -> Matrix:
    sizes = np.diff(graph.starts)
    return sparse.csr_array((np.repeat(1 / sizes, sizes), np.arange(graph.num_nodes), graph.starts)) @ graph.x


def _for_numbers(x: Matrix, labels: Labels) -> Iterator[tuple[float, tuple[int, ...]]]:
    """Ranks are compared too, so that the label's logarithm is found."""
    if len(labels.values) < FEWEST_NUMBERS + np.log2(x.shape[1]):
        return
    correlation = abs(_correlations(x, labels.values[:, None].astype(np.float64))[0])
    ranks = pd.Series(labels.values).rank().to_numpy()[:, None]
    for column in np.argsort(-correlation)[:CANDIDATES].tolist():
        own_ranks = pd.Series(_dense(x[:, [column]])[:, 0]).rank().to_numpy()[:, None]
        yield float(max(correlation[column], abs(_correlations(own_ranks, ranks)[0, 0]))), (column,)


def _for_classes(x: Matrix, labels: Labels, names: tuple[str, ...]) -> Iterator[tuple[float, tuple[int, ...]]]:
    _, y, sizes = np.unique(labels.values, return_inverse=True, return_counts=True)
    log_of_arrangements = gammaln(len(y) + 1) - gammaln(sizes + 1).sum() - gammaln(len(sizes) + 1)
    if len(sizes) < 2 or log_of_arrangements < np.log(x.shape[1] / BY_CHANCE):
        return
    members = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), y)))
    correlation = _correlations(x, members)
    explained = (1 - sizes / len(y)) @ correlation**2  # the share of each column's variance that lies between classes
    for column in np.argsort(-explained)[:CANDIDATES].tolist():
        yield _by_thresholds(_dense(x[:, [column]])[:, 0], y), (column,)
    for columns in _one_hot_groups(names, most=len(y) // 4):
        yield _by_lookup(_dense(x[:, columns]).argmax(axis=1), y), tuple(columns)
    indicators = correlation.argmax(axis=1)  # for each class, the column most like "is of this class"
    if correlation.max(axis=1).min() > 0.9:
        yield _agreement(_dense(x[:, indicators]).argmax(axis=1), y), tuple(indicators.tolist())


def _correlations(x: Matrix, y: Matrix) -> np.ndarray:
    """[columns of y, columns of x]. A constant column has 0."""
    x, y = x.astype(np.float64), y.astype(np.float64)
    means = [np.asarray(part.mean(axis=0)) for part in (y, x)]
    variances = [np.asarray((part * part).mean(axis=0)) - mean**2 for part, mean in zip((y, x), means, strict=True)]
    covariance = _dense(y.T @ x) / x.shape[0] - np.outer(*means)
    scale = np.sqrt(np.maximum(np.outer(*variances), 0))
    return np.divide(covariance, scale, out=np.zeros_like(covariance), where=scale > 1e-9)


def _by_thresholds(values: np.ndarray, y: np.ndarray) -> float:
    """Each class gets one stretch of the column: cut between the classes' medians, or where their counts add up."""
    medians = pd.Series(values).groupby(y).median().to_numpy()
    order = np.argsort(medians)
    between = (medians[order][1:] + medians[order][:-1]) / 2
    by_count = np.sort(values)[np.cumsum(np.bincount(y)[order])[:-1] - 1]
    return max(_agreement(order[np.searchsorted(cuts, values)], y) for cuts in (between, by_count))


def _by_lookup(values: np.ndarray, y: np.ndarray) -> float:
    """Each value stands for the class that it comes with most often. A value seen once tells nothing."""
    table = sparse.csr_array((np.ones(len(y)), (values, y)))
    said = np.where(table.sum(axis=1) > 1, table.argmax(axis=1), -1)
    return _agreement(said[values], y)


def _agreement(said: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean(np.bincount(y, said == y) / np.bincount(y)))


def _one_hot_groups(names: tuple[str, ...], most: int) -> list[list[int]]:
    """The readers name the columns of one category "title = Mr", "title = Mrs" and so on."""
    groups: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if "=" in name:
            groups.setdefault(name.partition("=")[0], []).append(column)
    return [columns for columns in groups.values() if 1 < len(columns) <= most]


def _name_of(columns: tuple[int, ...], names: tuple[str, ...]) -> str:
    if not names:
        listed = ", ".join(map(str, sorted(columns)[:8]))
        return f"in column {listed}" if len(columns) == 1 else f"in columns {listed}"
    distinct = dict.fromkeys(names[column].partition("=")[0].strip() for column in columns)
    return " + ".join(f"“{name}”" for name in list(distinct)[:8])


def _dense(x: Matrix) -> np.ndarray:
    return x if isinstance(x, np.ndarray) else x.toarray()
