"""Whether a feature gives the label away."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.graphs.graph import Graph, Labels

FEWEST_TO_SEPARATE = 20  # rows; fewer may fall apart by class by chance


def restates(codes: np.ndarray, amounts: np.ndarray, labels: Labels) -> bool:
    """Whether a column settles the label, or marks exactly one of its classes.

    `codes` numbers the column's distinct values, with −1 for a gap. `amounts` is the column as numbers.
    """
    both = labels.known & (codes >= 0)
    codes, amounts, answers = codes[both], amounts[both], labels.values[both]
    if len(answers) < 4 or np.ptp(answers) == 0 or np.ptp(codes) == 0:
        return False
    if not labels.classes:
        return bool(np.isfinite(amounts).all() and abs(np.corrcoef(amounts, answers)[0, 1]) > 0.9999)
    kinds = len(np.unique(codes))
    width = len(labels.classes)
    if kinds > len(answers) / 2 or (codes.max() + 1) * width > 1_000_000:
        return False
    counts = np.bincount(codes * width + answers, minlength=(codes.max() + 1) * width).reshape(-1, width)
    wrong = len(answers) - counts.max(axis=1).sum()
    wrong_blind = len(answers) - counts.sum(axis=0).max()
    alone = (counts > 0) & (counts == counts.sum(axis=0)) & (counts == counts.sum(axis=1, keepdims=True))
    return bool(wrong <= 0.02 * wrong_blind or (kinds == 2 and (alone & (counts > 1)).any()))


def separates(amounts: np.ndarray, labels: Labels) -> bool:
    """Whether each class has its own range of these numbers, as a sign has of a rating."""
    both = labels.known & np.isfinite(amounts)
    if not labels.classes or both.sum() < FEWEST_TO_SEPARATE:
        return False
    ranges = pd.Series(amounts[both]).groupby(labels.values[both]).agg(["min", "max"]).sort_values("min").to_numpy()
    return len(ranges) > 1 and bool((ranges[:-1, 1] < ranges[1:, 0]).all())


def without_leaking_edge_features(graph: Graph, labels: Labels) -> Graph:
    """The graph without the edge features that give these edge labels away. A one-hot group goes as a whole."""
    if graph.edge_features is None:
        return graph
    groups = np.array([name.partition(" = ")[0] for name in graph.edge_feature_names])
    leaks = [_gives_away(column, labels) for column in graph.edge_features.T]
    kept = np.flatnonzero(~np.isin(groups, groups[leaks]))
    if len(kept) == len(groups):
        return graph
    names = tuple(graph.edge_feature_names[at] for at in kept)
    return replace(graph, edge_features=graph.edge_features[:, kept] if names else None, edge_feature_names=names)


def _gives_away(column: np.ndarray, labels: Labels) -> bool:
    codes = pd.factorize(column)[0]
    return restates(codes, column, labels) or separates(column, labels) or _follows_classes(codes, labels)


def _follows_classes(codes: np.ndarray, labels: Labels) -> bool:
    """Whether it varies, but never within a class, as a mark of several classes does."""
    if not labels.classes:
        return False
    rows = pd.DataFrame({"label": labels.values, "code": codes})[labels.known].drop_duplicates()
    return bool(rows["label"].is_unique and rows["code"].nunique() > 1)
