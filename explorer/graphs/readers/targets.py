"""What is predicted, and who is trained on."""

import numpy as np
import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.graph import Labels, Role
from explorer.graphs.readers.tables import Tables, quoted
from explorer.graphs.readers.values import classes, gaps, numbers
from explorer.graphs.readers.words import unmarked

ROLES = {
    **dict.fromkeys(("train", "training"), Role.TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), Role.VAL),
    **dict.fromkeys(("test", "testing"), Role.TEST),
    **dict.fromkeys(("unused", "none"), Role.UNUSED),
}
MOST_CLASSES = 1_000


def labels_of(tables: Tables, column: pd.Series, numeric: bool, notes: list[str]) -> Labels | None:
    """None if no row has a label."""
    if numeric:
        read = numbers(column, tables.decimal_comma)
        if not read.convincing:
            raise Refusal(f"“{column.name}” holds {quoted(column.unique()[:3])}, not numbers. Use it as classes.")
        notes += gaps(column, read, "these are unlabelled")
        return Labels(read.values.astype(np.float32), name=unmarked(str(column.name)))
    if (count := column.nunique()) > MOST_CLASSES:
        raise Refusal(f"“{column.name}” has {count:,} different values, too many for classes. Choose another label.")
    labels = classes(column, notes)
    return labels if labels.classes else None


def roles_of(column: pd.Series) -> np.ndarray:
    codes, names = pd.factorize(column)
    return np.array([ROLES.get(name.lower(), Role.UNUSED) for name in names], dtype=np.int8)[codes]
