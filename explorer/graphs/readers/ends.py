"""From the names at the ends of edges to node numbers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.graphs.graph import check_size
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import TEXT, Tables, counted, quoted

NUMBER_GAP = r"(^|\d)[\s.]+(\d)"


@dataclass(frozen=True)
class Ends:
    names: pd.Series  # each distinct name: whole numbers in order, others as they first appear
    codes: np.ndarray  # [2, rows]: positions in `names`; −1 for an empty cell
    notes: tuple[str, ...] = ()


def ends_of(tables: Tables, source: str, target: str) -> Ends:
    """Worked out once for each pair of columns, as it is most of the cost of a large file."""
    if (source, target) not in tables.memo:
        check_size(0, len(tables.edges))
        cells = pa.chunked_array(pa.array(pd.concat([tables.edges[source], tables.edges[target]]).astype(TEXT)))
        typed = tables.shape is not None and tables.nodes.empty and not tables.exact_names
        ends = _counted(cells)
        if ends is None:
            ends = _named(cells)
            ends = replace(ends, notes=_strays(ends.names)) if tables.shape else ends
            ends = respelled(ends) if typed else ends
        tables.memo[source, target] = ends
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


def _strays(names: pd.Series) -> tuple[str, ...]:
    """A few words among numbers may be a row of units or a mark for a missing value."""
    worded = names[~names.str.isdecimal()]
    if not 0 < len(worded) <= min(5, len(names) / 5):
        return ()
    return (f"Nodes are numbered, except for {quoted(worded)}. If that is no node, remove its rows.",)


def respelled(ends: Ends) -> Ends:
    """One node for the names that differ only in case, spaces or dots. Single letters, as a and A, stay apart."""
    names = ends.names
    keys = loosely(names)
    if keys.is_unique:
        return ends
    notes = []
    letters = names.str.fullmatch(r"\D")
    if (twice := keys[letters].duplicated(keep=False)).any():
        example = names[letters & (keys == keys[letters][twice].iloc[0])]
        notes.append(f"Single letters such as {quoted(example)} are different nodes.")
    group = pd.factorize(keys.mask(letters | (keys == ""), names + " "))[0]
    uses = np.bincount(ends.codes[ends.codes >= 0], minlength=len(names))
    best_first = np.lexsort((-uses, names.str.contains(".", regex=False).to_numpy()))  # R writes dots for spaces
    shown = best_first[np.unique(group[best_first], return_index=True)[1]]
    if len(others := np.setdiff1d(np.arange(len(names)), shown)):
        pair = f"{quoted([names.iloc[others[0]]])} as {quoted([names.iloc[shown[group[others[0]]]]])}"
        notes.append(f"Merged {counted(len(others), 'name')} differing only in case, spaces or dots, such as {pair}.")
    return Ends(names.iloc[shown].reset_index(drop=True), np.append(group, -1)[ends.codes], (*ends.notes, *notes))


def positions(names: pd.Series, among: pd.Series) -> np.ndarray:
    """Where each name first stands among the others, or −1."""
    found = pc.index_in(pa.array(names.astype(TEXT)), value_set=pa.array(among.astype(TEXT)))
    return np.array(found.fill_null(-1), dtype=np.int64)


def loosely(names: pd.Series) -> pd.Series:
    """Names without the differences that typing and exporting add: case, spaces, dots, and 12 as 12.0."""
    cells = pa.array(names.astype(TEXT))
    plain = pc.all(pc.string_is_ascii(cells)).as_py()
    cells = pc.ascii_lower(cells) if plain else pc.utf8_lower(pc.utf8_normalize(cells, "NFKD"))
    gaps = [gap for gap in " .\t\n" if pc.any(pc.match_substring(cells, gap)).as_py()]
    if gaps and pc.any(pc.match_substring_regex(cells, NUMBER_GAP)).as_py():
        cells = pc.replace_substring_regex(cells, r"^(-?\d+)\.0+$", r"\1")
        for _ in range(2):  # 1.5 must not become 15. Twice, as the matches in 1.2.3 overlap.
            cells = pc.replace_substring_regex(cells, NUMBER_GAP, "\\1\x1f\\2")
    for gap in gaps:
        cells = pc.replace_substring(cells, gap, "")
    return pd.Series(pd.array(cells, dtype=TEXT), names.index)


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
