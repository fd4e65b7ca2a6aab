"""Edge columns as edge features, and the reasons to leave one out."""

import numpy as np
import pandas as pd

from explorer.graphs.graph import Labels
from explorer.graphs.leaks import restates, separates
from explorer.graphs.readers import features, words
from explorer.graphs.readers.contents import Choices, Tables, check_cells, quoted
from explorer.graphs.readers.values import numbers

MOST_CELLS = 20_000_000  # that a column of categories may take, once it is one-hot
LEAKS = "it gives the edge label away"


def objection(tables: Tables, choices: Choices, column: pd.Series, labels: Labels | None) -> str | None:
    """Why a column would make a poor edge feature, if it would. `labels` are the edge labels."""
    name = str(column.name)
    if features.is_declared(name):
        return None
    word = words.plain(name)
    if words.EDGE_VISUAL.fullmatch(word):
        return "it describes the drawing"
    if word in (*words.ID, *words.NAME):
        return "it is an identifier"
    if reason := features.objection(tables, column, None):
        return reason
    if words.OF_AN_END.fullmatch(name) or word.startswith(_long_names(choices.source, choices.target)):
        return "it describes a node, not the edge"
    read = numbers(column, tables.decimal_comma)
    if words.TIME.fullmatch(name) and (word == "year" or not read.convincing or np.nanmin(read.values) > 1e7):
        return "it is a date"
    if not read.convincing and len(column) * column.nunique() > MOST_CELLS:
        return "it has too many categories for so many edges"
    codes = pd.factorize(read.values if read.convincing else column)[0]
    if labels and (restates(codes, read.values, labels) or separates(read.values, labels)):
        return LEAKS
    return None


def _long_names(*columns: str) -> tuple[str, ...]:
    """Names of the ends that are long enough to be known again in another name, as "user" is in "user_age"."""
    return tuple(word for name in columns if len(word := words.plain(name).removesuffix("id")) > 3)


def feature_matrix(
    tables: Tables, edges: pd.DataFrame, choices: Choices, spare: list[str], labels: Labels | None, notes: list[str]
) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """[E, D] for these rows of `edges`, or None, and the D names. The `spare` columns play no other part."""
    chosen = [name for name in choices.edge_features if name in spare] if len(edges) else []
    left_out: dict[str | None, list[str]] = {}
    for name in spare:
        reason = objection(tables, choices, edges[name], labels) if len(edges) else None
        if name not in chosen:
            left_out.setdefault(reason, []).append(name)
        elif reason == LEAKS:
            notes.append(f"“{name}” gives the edge label away, so a model that predicts that label does not get it.")
    for reason, names in left_out.items():
        notes.append(f"Edge columns not used: {quoted(names)}" + (f" ({reason})." if reason else "."))
    if not chosen:
        return None, ()
    notes.append(f"Edge features: {quoted(chosen)}.")
    blocks, names = features.encoded(tables, edges[chosen], choices.scale, "edge", notes)
    if not names:
        return None, ()
    check_cells(len(edges) * len(names))
    return np.hstack([block if isinstance(block, np.ndarray) else block.toarray() for block in blocks]), tuple(names)
