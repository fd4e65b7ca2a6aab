"""How well a sheet fits a shape, and why."""

from enum import IntEnum
from typing import NamedTuple

import pandas as pd


class Strength(IntEnum):
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3


class Fit(NamedTuple):
    strength: Strength
    why: str  # follows the word "because"


def overlap(first: pd.Series, second: pd.Series) -> float:
    """The share of two columns' distinct values that stand in both."""
    a, b = set(first.tolist()), set(second.tolist())
    return len(a & b - {""}) / max(1, len(a | b))
