"""From the names at the ends of edges to node numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.graphs.graph import check_size
from explorer.graphs.readers import words
from explorer.graphs.readers.tables import TEXT, Tables


@dataclass(frozen=True)
class Ends:
    names: pd.Series  # each distinct name: whole numbers in order, others as they first appear
    codes: np.ndarray  # [2, rows]: positions in `names`; −1 for an empty cell


def ends_of(tables: Tables, source: str, target: str) -> Ends:
    """Worked out once for each pair of columns, as it is most of the cost of a large file."""
    if (source, target) not in tables.memo:
        check_size(0, len(tables.edges))
        cells = pa.chunked_array(pa.array(pd.concat([tables.edges[source], tables.edges[target]]).astype(TEXT)))
        tables.memo[source, target] = _counted(cells) or _named(cells)
    return tables.memo[source, target]


def _counted(cells: pa.ChunkedArray) -> Ends | None:
    """Plain whole numbers, which need no hashing. 007 is not one."""
    if not len(cells) or not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return None
    lengths = pc.binary_length(cells).to_numpy()
    if lengths.max() > 18:
        return None
    values = cells.cast(pa.int64()).to_numpy()
    if values.max() < 8 * len(values):
        counts = np.bincount(values)
        distinct = np.flatnonzero(counts)
        codes = values if len(distinct) == len(counts) else (np.cumsum(counts > 0) - 1)[values]
        counts = counts[distinct]
    else:
        codes, distinct = pd.factorize(values, sort=True)
        counts = np.bincount(codes)
    names = pa.array(distinct).cast(pa.large_string())
    if pc.binary_length(names).to_numpy() @ counts != lengths.sum():
        return None
    return Ends(pd.Series(names, dtype=TEXT), codes.reshape(2, -1))


def _named(cells: pa.ChunkedArray) -> Ends:
    encoded = cells.combine_chunks().dictionary_encode()
    names, codes = pd.Series(encoded.dictionary, dtype=TEXT), encoded.indices.to_numpy().reshape(2, -1)
    order = pd.unique(codes.T.ravel())
    order = order[(names != "").to_numpy()[order]]
    number = np.full(len(names), -1)
    number[order] = np.arange(len(order))
    return Ends(names.iloc[order].reset_index(drop=True), number[codes])


def positions(names: pd.Series, among: pd.Series) -> np.ndarray:
    """Where each name first stands among the others, or −1."""
    found = pc.index_in(pa.array(names.astype(TEXT)), value_set=pa.array(among.astype(TEXT)))
    return np.array(found.fill_null(-1), dtype=np.int64)


def loosely(names: pd.Series) -> pd.Series:
    """Names without the differences that typing and exporting add: letter case, odd spaces, 12 as 12.0."""
    return names.str.lower().str.replace("[\\s\u00a0]+", " ", regex=True).str.replace(r"^(\d+)\.0+$", r"\1", regex=True)


def id_column(nodes: pd.DataFrame, known: pd.Series) -> str | None:
    """The column that holds the known names. One called id wins, unless another holds clearly more of them."""
    known = loosely(known.iloc[:5_000]).drop_duplicates()
    called = words.named(nodes.columns, words.ID)
    others = [*words.named(nodes.columns, words.NAME), *nodes.columns[:8], *nodes.columns[-2:]]
    best, most = None, 0.0
    for name in dict.fromkeys([*called, *sorted(others, key=lambda name: name == "row number")]):
        found = float((positions(known, loosely(nodes[name])) >= 0).mean()) if len(known) else 1.0
        if found > 1.5 * most or (found > most and best not in called):
            best, most = name, found
        if most == 1:
            break
    return best
