"""Is an explanation true? Remove the edges that it ranks highest, and compare with removing edges at random."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.answer import Answer
from explorer.inspection.seam import LocalModel

MOST_REMOVED = 8
ORDERS = 30  # random ones
BEATS = 0.8  # the share of random orders that a ranking must beat, to hold up
MARGIN = 0.02  # and by how much it must beat their mean: of a probability, or of the furthest that a number moved


@dataclass(frozen=True, eq=False)
class Removal:
    """Each curve is [K + 1]: the predicted class's probability, or the number, after 0 to K edges are removed."""

    curves: dict[str, np.ndarray]  # by method
    random: np.ndarray  # [ORDERS, K + 1]
    is_number: bool

    def fall(self, method: str) -> float:
        """The mean fall along its curve."""
        return float(_falls(self.curves[method]))

    @property
    def random_fall(self) -> float:
        return float(_falls(self.random).mean())

    def holds(self, method: str) -> bool:
        """Whether its edges do clearly more than edges chosen at random."""
        fall, others = self.fall(method), _falls(self.random)
        beaten = np.where(np.isclose(fall, others), 0.5, fall > others).mean()
        scale = np.ptp(np.vstack([self.random, *self.curves.values()])) if self.is_number else 1
        return bool(beaten >= BEATS and fall - others.mean() > MARGIN * scale)

    @property
    def best(self) -> str | None:
        """Of the methods that hold up, the one with the greatest fall."""
        return max(filter(self.holds, self.curves), key=self.fall, default=None)


def removal(local: LocalModel, weights: dict[str, np.ndarray]) -> Removal:
    """For each method's [E] weights. At most half of the edges go, since in the end every order removes the same."""
    answer, count = Answer(local.scores), len(local.edges)
    steps = min(MOST_REMOVED, (count + 1) // 2)
    random = np.random.default_rng(0)
    orders = [np.argsort(-each, kind="stable") for each in weights.values()]
    orders += [random.permutation(count) for _ in range(ORDERS)]
    scores = local.without([order[:step] for order in orders for step in range(1, steps + 1)])
    curves = np.hstack([np.full((len(orders), 1), answer.value), answer.support(scores).reshape(len(orders), steps)])
    return Removal(dict(zip(weights, curves, strict=False)), curves[len(weights) :], answer.is_number)


def mean_removal(each: list[Removal]) -> Removal:
    """Over several predictions. One with fewer edges to remove stays where its curve ended."""
    length = max(one.random.shape[1] for one in each)

    def mean(curves: list[np.ndarray]) -> np.ndarray:
        return np.mean([np.take(curve, np.arange(length), axis=-1, mode="clip") for curve in curves], axis=0)

    curves = {name: mean([one.curves[name] for one in each]) for name in each[0].curves}
    return Removal(curves, mean([one.random for one in each]), each[0].is_number)


def _falls(curves: np.ndarray) -> np.ndarray:
    return (curves[..., :1] - curves[..., 1:]).mean(axis=-1)
