"""From files to a Graph, in three steps: `read` them into tables, `guess` what each column is, and `build`."""

from explorer.graphs.readers.building import build
from explorer.graphs.readers.completing import (
    complete,
    has_stand_in_labels,
    has_structural_features,
    structural_features,
)
from explorer.graphs.readers.contents import Choices, Tables
from explorer.graphs.readers.files import EXTENSIONS, read
from explorer.graphs.readers.guessing import guess
from explorer.graphs.readers.objects import from_networkx, from_pyg
from explorer.graphs.readers.tables.shaping import UnclearShape

__all__ = [
    "EXTENSIONS",
    "Choices",
    "Tables",
    "UnclearShape",
    "build",
    "complete",
    "from_networkx",
    "from_pyg",
    "guess",
    "has_stand_in_labels",
    "has_structural_features",
    "read",
    "structural_features",
]
