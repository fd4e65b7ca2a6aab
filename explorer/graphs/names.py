"""Nodes by name: telling namesakes apart, and searching."""

import numpy as np
import pandas as pd

from explorer.graphs.graph import Graph
from explorer.memo import memo

# Letters whose stroke or ligature is not an accent to Unicode, and what people type in their place.
PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "ß": "ss", "æ": "ae", "œ": "oe", "ς": "σ"}
DIGITS = 20  # numbers up to this long are sorted by their value


@memo(1)
def distinct_names(graph: Graph) -> np.ndarray:
    """Each node's name. Namesakes also get their id: "Anna (17)"."""
    names = graph.captions.copy()
    shared = pd.Series(names).duplicated(keep=False).to_numpy()
    names[shared] = names[shared] + " (" + graph.ids[shared] + ")"
    return names


def search(graph: Graph, text: str) -> np.ndarray:
    """The nodes whose name or id holds every word of `text`, whatever its case and accents.

    Exact matches come first, then names that start with the text, then the rest. Each group is in natural order.
    """
    found = _index(graph)
    text = text.strip()
    typed = _folded(pd.Series([text], dtype="string[pyarrow]")).iloc[0]
    if not typed:
        return found.index.to_numpy()
    for word in set(typed.split()):
        found = found[found["name"].str.contains(word, regex=False) | found["id"].str.contains(word, regex=False)]
    nodes = found.index.to_numpy()
    best_first = [
        distinct_names(graph)[nodes] == text,
        graph.ids[nodes] == text,
        (found["name"] == typed) | (found["id"] == typed),
        found["name"].str.startswith(typed),
    ]
    return nodes[np.lexsort([~np.asarray(test, dtype=bool) for test in reversed(best_first)])]


@memo(1)
def _index(graph: Graph) -> pd.DataFrame:
    """Folded names and ids, labelled by node number, in natural order: "gene 2" before "gene 10"."""
    ids = _folded(pd.Series(graph.ids, dtype="string[pyarrow]"))
    names = ids if graph.names is None else _folded(pd.Series(distinct_names(graph), dtype="string[pyarrow]"))
    return pd.DataFrame({"name": names, "id": ids}).sort_values("name", key=_padded, kind="stable")


def _folded(texts: pd.Series) -> pd.Series:
    """In lower case, and without accents."""
    texts = texts.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True).str.lower()
    for letter, plain in PLAIN_LETTERS.items():
        texts = texts.str.replace(letter, plain, regex=False)
    return texts


def _padded(texts: pd.Series) -> pd.Series:
    """Zeros before each number, so that all are equally long."""
    longer = texts.str.replace("([0-9]+)", "0" * DIGITS + r"\1", regex=True)
    return longer.str.replace(f"0*([0-9]{{{DIGITS},}})", r"\1", regex=True)
