"""Experiments whose heads come to differ. `python -m benchmarks.attention --heads` measures them, and their rivals."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from explorer.experiment.layers import LAYER_SPECS

ATTENDING = next(name for name, spec in LAYER_SPECS.items() if spec.attends)


class Showcase(NamedTuple):
    graph: str  # in the gallery
    settings: Mapping[str, Any]


PLANTED = Showcase("witnesses", {"layer": ATTENDING})
REAL = Showcase("texas", {"layer": ATTENDING})
