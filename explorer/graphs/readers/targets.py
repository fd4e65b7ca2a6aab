"""What is predicted, and who is trained on."""

import re

import numpy as np
import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.graph import Labels, Role
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Choices, Tables, counted, quoted
from explorer.graphs.readers.values import MISSING, classes, continuous, gaps, gist, numbers
from explorer.graphs.readers.words import unmarked

ROLES = {
    **dict.fromkeys(("train", "training"), Role.TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), Role.VAL),
    **dict.fromkeys(("test", "testing"), Role.TEST),
    **dict.fromkeys(("unused", "none"), Role.UNUSED),
}
MOST_CLASSES = 1_000
PLACEHOLDERS = ("-1", "-99", "-999", "unknown", "unlabelled", "unlabeled")


def is_numeric(tables: Tables, column: pd.Series) -> bool:
    """Whether a column of labels holds amounts to predict, and not classes."""
    name = str(column.name).casefold().removeprefix(words.OF_GRAPH)
    if name.startswith((words.CLASS, words.NUMBER)):
        return name.startswith(words.NUMBER)
    return continuous(numbers(column, tables.decimal_comma))


def holds_roles(column: pd.Series) -> bool:
    values = {gist(value) for value in column.unique()}
    return bool(values & {"train", "training"}) and values <= {*ROLES, *MISSING}


def placeholders(tables: Tables, column: pd.Series, numeric: bool) -> tuple[str, ...]:
    """The values in a column of labels that usually mean "no label"."""
    values = [value for value in column.unique() if value]
    places = all(re.fullmatch("[A-Z]{2}", value) for value in values)  # among EU and AS, NA is a place
    found = [] if places else [value for value in values if value.casefold() in MISSING]
    if unmarked(str(column.name)) != column.name:  # a download, in which unknown labels are empty
        return tuple(found)
    codes = [value for value in values if gist(value) in PLACEHOLDERS]
    others = pd.Series([value for value in values if value not in {*found, *codes}], dtype=column.dtype)
    if len(others) < 2 and numbers(others).convincing:  # −1 and 1 are two classes
        codes = [value for value in codes if gist(value) != "-1"]
    if numeric and (numbers(others, tables.decimal_comma).values < 0).any():
        codes = [value for value in codes if not value.startswith(("-", "−"))]
    return (*found, *codes)


def node_labels(
    tables: Tables, column: pd.Series, choices: Choices, notes: list[str], noun: str = "node"
) -> Labels | None:
    """With the values that mean "no label" left unlabelled."""
    meant = placeholders(tables, column, choices.numeric_label) if choices.no_label is None else choices.no_label
    keys = set(map(gist, meant)) - {""}
    found = [value for value in column.unique() if gist(value) in keys] if keys else []
    if found:
        blank = column.isin(found)
        notes.append(f"In “{column.name}”, {quoted(found)} was taken to mean no label ({counted(blank.sum(), noun)}).")
        column = column.mask(blank, "")
    if absent := [value for value in meant if gist(value) in keys - set(map(gist, found))]:
        notes.append(f"“{column.name}” has no {quoted(absent)}, which was given as meaning no label.")
    return labels_of(tables, column, choices.numeric_label, notes, missing=("",))


def labels_of(
    tables: Tables, column: pd.Series, numeric: bool, notes: list[str], missing: tuple[str, ...] = MISSING
) -> Labels | None:
    """None if no row has a label."""
    if numeric:
        read = numbers(column, tables.decimal_comma)
        if not read.convincing:
            raise Refusal(f"“{column.name}” holds {quoted(column.unique()[:3])}, not numbers. Use it as classes.")
        notes += gaps(column, read, "these are unlabelled")
        return Labels(read.values.astype(np.float32), name=unmarked(str(column.name)))
    if (count := column.nunique()) > MOST_CLASSES:
        raise Refusal(f"“{column.name}” has {count:,} different values, too many for classes. Choose another label.")
    labels = classes(column, notes, missing, tables.exact_names or unmarked(str(column.name)) != column.name)
    return labels if labels.classes else None


def roles_of(column: pd.Series, notes: list[str], rows: str = "nodes") -> np.ndarray:
    codes, names = pd.factorize(column)
    if strange := [name for name in names if name and gist(name) not in ROLES]:
        notes.append(f"In “{column.name}”, {quoted(strange)} is not train, val or test, so these {rows} are unused.")
    return np.array([ROLES.get(gist(name), Role.UNUSED) for name in names], dtype=np.int8)[codes]
