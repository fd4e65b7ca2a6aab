"""Global pooling beside hierarchical pooling, on embeddings of one number that the user types."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from explorer.errors import Refusal

MOST_NUMBERS = 12
LARGEST = 1e6
REDUCE: dict[str, Callable[[list[float]], float]] = {"sum": sum, "mean": fmean, "max": max}


@dataclass(frozen=True)
class Toy:
    """One graph: its nodes' numbers, in groups."""

    groups: tuple[tuple[float, ...], ...]
    reduce: str = "sum"

    @property
    def numbers(self) -> list[float]:
        return [number for group in self.groups for number in group]

    @property
    def whole(self) -> float:
        """All nodes at once."""
        return self._reduced(self.numbers)

    @property
    def clusters(self) -> list[float]:
        return [max(0.0, self._reduced(list(group))) for group in self.groups]

    @property
    def hierarchical(self) -> float:
        """Each group by ReLU(reduce), and then the groups' results likewise."""
        return max(0.0, self._reduced(self.clusters))

    def _reduced(self, numbers: list[float]) -> float:
        return round(float(REDUCE[self.reduce](numbers)), 9) + 0.0  # 0.1 + 0.2 − 0.3 is 0, and never −0


def toy_from(text: str, reduce: str = "sum") -> Toy:
    """Read numbers that are separated by commas or spaces, in groups that are separated by `|` or `;`."""
    parts = (re.findall(r"[^\s,{}()\[\]]+", part) for part in re.split("[|;]", re.sub("[−–]", "-", text)))
    toy = Toy(tuple(tuple(map(_number, words)) for words in parts if words), reduce)
    if not 0 < len(toy.numbers) <= MOST_NUMBERS:
        raise Refusal(f"Give from 1 to {MOST_NUMBERS} numbers, with | between the groups: -1, -2 | 0, 1, 2.")
    return toy


def _number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = float("nan")
    if not abs(number) <= LARGEST:
        raise Refusal(f"{word[:20]!r} is not a number between −{LARGEST:,.0f} and {LARGEST:,.0f}.")
    return number
