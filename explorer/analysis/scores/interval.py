"""How far a score could be from the one that endless test items would give.

Each metric is split into one contribution for each item, by the delta method. Their squares add up to its variance.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from explorer.analysis.predictions import Predictions
from explorer.experiment.metrics import ACCURACY, AUC, BALANCED_ACCURACY, MACRO_F1

Z = 1.959964  # for 95%


def interval(metric: str, score: float, answers: Predictions) -> tuple[float, float]:
    """The 95% interval of this score on these items. For accuracy it is Wilson's."""
    assert answers.truth is not None
    if not answers.truth.classes:
        return _of_rmse(score, answers.losses)
    truth = answers.truth.values
    variance = float(np.square(_CONTRIBUTIONS[metric](truth, answers)).sum())
    if variance > 1e-12 and 0 < score < 1:
        return _wilson(score, score * (1 - score) / variance)
    rarest = np.unique(truth, return_counts=True)[1].min()  # a perfect score has no variance, and is still uncertain
    return _wilson(score, len(truth) if metric == ACCURACY.name else rarest)


def _wilson(share: float, trials: float) -> tuple[float, float]:
    middle = share + Z**2 / (2 * trials)
    half = Z * np.sqrt(max(share * (1 - share), 0) / trials + (Z / (2 * trials)) ** 2)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + Z**2 / trials), 0, 1)
    return min(float(low), share), max(float(high), share)


def _of_rmse(score: float, squares: np.ndarray) -> tuple[float, float]:
    """Taken on a log scale, since an error cannot fall below zero."""
    if not squares.any():
        return score, score
    factor = float(np.exp(Z * squares.std() / (2 * squares.mean() * np.sqrt(len(squares)))))
    return score / factor, score * factor


def _accuracy(truth: np.ndarray, answers: Predictions) -> np.ndarray:
    right = answers.predicted.values == truth
    return (right - right.mean()) / len(truth)


def _balanced_accuracy(truth: np.ndarray, answers: Predictions) -> np.ndarray:
    right = answers.predicted.values == truth
    sizes = np.bincount(truth)
    recall = np.bincount(truth, right)[truth] / sizes[truth]
    return (right - recall) / (sizes[truth] * np.count_nonzero(sizes))


def _macro_f1(truth: np.ndarray, answers: Predictions) -> np.ndarray:
    said = answers.predicted.values
    right = said == truth
    mentions = np.bincount(np.concatenate([truth, said]))
    f1 = 2 * np.bincount(truth, right, len(mentions)) / np.maximum(mentions, 1)
    return ((right - f1[truth]) / mentions[truth] + (right - f1[said]) / mentions[said]) / np.count_nonzero(mentions)


def _auc(truth: np.ndarray, answers: Predictions) -> np.ndarray:
    """DeLong's: each item's share of the other side that it is rightly ranked against."""
    scores = answers.scores.astype(np.float64)
    classes = np.unique(truth)
    contributions = np.zeros(len(truth))
    if len(classes) < 2:
        return contributions
    for k in classes:
        odds = scores[:, k] - logsumexp(np.delete(scores, k, axis=1), axis=1)
        for side, sign in ((truth == k, 1), (truth != k, -1)):
            others = np.sort(sign * odds[~side])
            beaten = sum(np.searchsorted(others, sign * odds[side], end) for end in ("left", "right"))
            share = beaten / (2 * len(others))
            contributions[side] += (share - np.mean(share)) / (side.sum() * len(classes))
    return contributions


_CONTRIBUTIONS: dict[str, Callable[[np.ndarray, Predictions], np.ndarray]] = {
    ACCURACY.name: _accuracy,
    BALANCED_ACCURACY.name: _balanced_accuracy,
    MACRO_F1.name: _macro_f1,
    AUC.name: _auc,
}
