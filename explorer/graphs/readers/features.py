"""Node columns as features, and the reasons to leave one out."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import Labels
from explorer.graphs.leaks import restates
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Choices, Tables, check_cells, counted, quoted
from explorer.graphs.readers.values import classes, gaps, numbers

Matrix: TypeAlias = np.ndarray | sparse.csr_array
MOST_CATEGORIES = 50
LARGE = 10  # a column with values beyond ± this is standardised
RESTATES = "it gives the label away"


def spare_columns(tables: Tables, choices: Choices) -> list[str]:
    """The node columns that play no other part."""
    c = choices
    taken = {c.node_id, c.name, c.label, c.node_type, c.role, c.graph, c.graph_label, *(c.positions or ())}
    return [name for name in tables.nodes.columns if name not in taken]


def is_declared(name: str) -> bool:
    """Whether the column's name says that it is a feature, as in a download."""
    return bool(words.marked([name], words.FEATURE, words.STRUCTURE) or words.PACKED.fullmatch(name))


def objection(tables: Tables, column: pd.Series, labels: Labels | None) -> str | None:
    """Why a column would make a poor feature, if it would."""
    name = str(column.name)
    if is_declared(name):
        return None
    if words.VISUAL.fullmatch(words.plain(name)):
        return "it describes the drawing"
    if words.IDENTIFIER.fullmatch(name):
        return "it is an identifier"
    read = numbers(column, tables.decimal_comma)
    codes, values = pd.factorize(read.values if read.convincing else column.mask(column == ""))
    if len(values) + (read.words == 0 and (codes < 0).any() and not read.convincing) < 2:
        return "it does not vary"
    if not read.convincing and len(values) > min(MOST_CATEGORIES, max(3, (codes >= 0).sum() / 2)):
        return "it is free text"
    if read.convincing and len(values) == len(column) > 20 and (np.diff(read.values) == 1).all():
        return "it is an identifier"
    return RESTATES if labels and restates(codes, read.values, labels) else None


def feature_matrix(
    tables: Tables, nodes: pd.DataFrame, choices: Choices, labels: Labels | None, notes: list[str]
) -> tuple[list[Matrix], list[str]]:
    """Blocks of columns with a row for each of `nodes`, and a name for each column."""
    chosen = [name for name in choices.features if name != choices.label]
    if chosen:
        notes.append(f"Features: {quoted(chosen)}.")
    blocks, names = encoded(tables, nodes[chosen], choices.scale, "node", notes)
    notes += _left_out(tables, nodes, choices, labels)
    return blocks, names


def encoded(
    tables: Tables, frame: pd.DataFrame, scale: bool, noun: str, notes: list[str]
) -> tuple[list[Matrix], list[str]]:
    """Each column as numbers, or as one-hot categories. `noun` says what a row is."""
    blocks: list[Matrix] = []
    names: list[str] = []
    scaled, remarks = [], []
    for name, column in frame.items():
        if packed := words.PACKED.fullmatch(name):
            blocks.append(_unpacked(column, int(packed[1])))
            names += [f"feature {at + 1}" for at in range(int(packed[1]))]
        elif (read := numbers(column, tables.decimal_comma)).convincing:
            remarks += gaps(column, read, "filled with the column's mean")
            values = np.where(np.isnan(read.values), np.nanmean(read.values), read.values)
            if scale and not is_declared(name) and np.abs(values).max() > LARGE:
                values = (values - values.mean()) / (values.std() or 1)
                scaled.append(name)
            blocks.append(values.astype(np.float32)[:, None])
            names.append(words.unmarked(name))
        else:
            kinds = classes(column, remarks, exact=tables.exact_names or is_declared(name))
            rows = np.flatnonzero(kinds.values >= 0)
            shape = len(column), len(kinds.classes)
            blocks.append(sparse.csr_array((np.ones(len(rows), np.float32), (rows, kinds.values[rows])), shape))
            names += [f"{kinds.name} = {kind}" for kind in kinds.classes]
            if missing := len(column) - len(rows):
                remarks.append(f"“{name}” is missing for {counted(missing, noun)}: filled with no category.")
    if scaled:
        notes.append(f"Scaled to mean 0 and deviation 1, as their values are large: {quoted(scaled)}.")
    notes += remarks[:6]
    if len(remarks) > 6:
        notes.append(f"{counted(len(remarks) - 6, 'more column')} had such repairs.")
    return blocks, names


def _left_out(tables: Tables, nodes: pd.DataFrame, choices: Choices, labels: Labels | None) -> list[str]:
    reasons: dict[str, list[str]] = {}
    leaks, chosen = [], set(choices.features)
    for name in spare_columns(tables, choices):
        reason = objection(tables, nodes[name], labels)
        if name not in chosen:
            reasons.setdefault(f", as {reason}" if reason else "", []).append(name)
        elif reason == RESTATES:
            leaks.append(name)
    notes = [f"Not a feature{reason}: {quoted(names)}." for reason, names in reasons.items()]
    if leaks:
        notes.append(f"Scores will flatter: the feature {quoted(leaks)} gives the label away.")
    return notes


def _unpacked(column: pd.Series, width: int) -> sparse.csr_array:
    check_cells(width * 50)
    entries = [cell.split() for cell in column.tolist()]
    try:
        pairs = np.array([entry.split(":") for row in entries for entry in row], dtype=np.float64).reshape(-1, 2)
        rows = np.repeat(np.arange(len(entries)), [len(row) for row in entries])
        values = np.asarray_chkfinite(pairs[:, 1].astype(np.float32))
        return sparse.csr_array((values, (rows, pairs[:, 0].astype(np.int64) - 1)), (len(entries), width))
    except ValueError as error:
        raise Refusal(f"“{column.name}” should hold entries such as 3:0.5, for columns 1 to {width}.") from error


def joined(blocks: list[Matrix], count: int) -> Matrix:
    """Dense, unless that would be wide and mostly zeros."""
    if not any(sparse.issparse(block) for block in blocks):
        return np.hstack([np.empty((count, 0), np.float32), *blocks])
    x = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr", dtype=np.float32)
    return x if x.shape[1] > 64 else x.toarray()
