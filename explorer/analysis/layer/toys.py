"""The real layers on inputs small enough to check on paper."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.graph import Graph, Labels
from explorer.inspection.inside import Steps
from explorer.inspection.replay import replay_with

MOST_NEIGHBOURS = 12
LARGEST = 1e6

TINY = Graph(
    "Five nodes",
    np.array(list("ABCDE"), dtype=object),
    np.array([[0, 0, 0, 1, 3], [1, 2, 3, 2, 4]]),
    np.array([[1, 0], [0, 2], [2, 1], [1, 3], [3, 0]], dtype=np.float32),
    positions=np.array([[0, 0], [-1, 0.8], [-1, -0.8], [1, 0], [2, 0]]),
    relations=Labels(np.array([0, 0, 1, 0, 1]), ("near", "far")),
)
TINY_LAYERS: dict[str, tuple[str, dict[str, Any]]] = {
    key: (title, {"layer": name, **settings})
    for name, spec in LAYER_SPECS.items()
    for key, (title, settings) in spec.examples().items()
}
_MATRICES = ([[1, 1], [1, -1]], [[2, 0], [0, 1]], [[0, 1], [1, 0]])


@dataclass(frozen=True)
class Tiny:
    steps: Steps
    values: dict[str, np.ndarray]  # the features under "x", and every weight; each has two dimensions


def tiny(kind: str, node: int, value: Callable[[str, int, int, int], int] = lambda *place: place[-1]) -> Tiny:
    """One layer of this kind on TINY. `value(name, row, column, usual)` gives each feature and weight."""
    matrices = cycle(_MATRICES)
    values = {}

    def chosen(name: str, shape: tuple[int, ...]) -> np.ndarray:
        if name == "x":
            usual = np.asarray(TINY.x)
        elif shape == (2, 2):
            usual = np.array(next(matrices))
        elif len(shape) == 2 and shape[0] == 2:
            usual = np.resize([1, 0, -1], shape)
        else:
            usual = np.resize([1, 0, 0, -1] if name == "a" else 0, (1, math.prod(shape)))
        numbers = [value(name, row, column, int(number)) for (row, column), number in np.ndenumerate(usual)]
        values[name] = np.reshape(numbers, usual.shape)
        return values[name]

    experiment = Experiment(depth=1, hidden=2, heads=1, **TINY_LAYERS[kind][1])
    return Tiny(replay_with(experiment, TINY, node, chosen), values)


def neighbourhood(text: str) -> list[float]:
    """The numbers in a list as people type one: "1, 2", "1 2" or "{1; 2}"."""
    numbers = []
    for word in re.findall(r"[^\s,;{}()\[\]]+", text.replace("−", "-")):
        try:
            numbers.append(float(word))
        except ValueError:
            raise Refusal(f"{word[:20]!r} is not a number. Type numbers between commas, such as 1, 2, 2.") from None
        if not abs(numbers[-1]) <= LARGEST:
            raise Refusal(f"Keep each number between −{LARGEST:,.0f} and {LARGEST:,.0f}.")
    if len(numbers) > MOST_NEIGHBOURS:
        raise Refusal(f"That is {len(numbers)} neighbours, and there is room for {MOST_NEIGHBOURS}.")
    return numbers


def aggregates(numbers: Sequence[float]) -> dict[str, float]:
    """What a node that hears these numbers gets from each of the layers' aggregators."""
    heard = numbers or [0.0]  # a node that hears nobody gets zeros
    return {"sum": sum(heard), "mean": sum(heard) / len(heard), "max": max(heard)}


def differ(a: float, b: float) -> bool:
    return not math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)
