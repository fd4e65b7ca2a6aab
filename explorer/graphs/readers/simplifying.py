"""Drop loops and merge repeated edges, and say so."""

import numpy as np

from explorer.graphs.readers.contents import counted

SIEVE = 262_139  # a prime


def pair_keys(edges: np.ndarray, directed: bool) -> np.ndarray:
    """One number for each edge, equal where the ends are."""
    source, target = edges
    keys = source.copy() if directed else np.minimum(source, target)
    keys <<= 32
    keys |= target if directed else np.maximum(source, target)
    return keys


def distinct(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys)
    return keys[np.concatenate([[True], keys[1:] != keys[:-1]])] if len(keys) else keys


def two_way_share(edges: np.ndarray) -> float:
    """The share of linked pairs that are listed in both directions."""
    source, target = edges
    arcs = distinct((pair_keys(edges, False) << 1 | (source > target))[source != target])
    both = int(np.count_nonzero(np.diff(arcs >> 1) == 0))
    return both / max(1, len(arcs) - both)


def simplified(
    edges: np.ndarray, directed: bool, weights: np.ndarray | None, relations: np.ndarray | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    """The positions of the edges to keep, and their weights. Edges of different relations are not repeats."""
    kept = edges[0] != edges[1]
    if loops := len(kept) - np.count_nonzero(kept):
        notes.append(f"Dropped {counted(loops, 'loop')} (an edge from a node to itself).")
    keys = pair_keys(edges, directed)
    if relations is not None:
        keys = np.unique(keys, return_inverse=True)[1] << 32 | (relations + 1)
    rows = _repeated(keys)
    rows = rows[kept[rows]]
    if len(rows):
        _, first, group = np.unique(keys[rows], return_index=True, return_inverse=True)
        kept[rows] = False
        kept[rows[first]] = True
        how = ""
        if weights is not None:
            back = edges[0, rows] > edges[1, rows]
            there, again = (np.bincount(group, weights[rows] * side) for side in (~back, back))
            mirrored = bool((there * again).any()) and np.allclose(there, again)
            weights = weights.copy()
            weights[rows[first]] = there if mirrored else there + again
            how = ": each was listed in both directions, with one weight" if mirrored else ", adding their weights"
        if merged := len(rows) - len(first):
            notes.append(f"Merged {counted(merged, 'repeated edge')}{how}.")
    positions = np.flatnonzero(kept)
    if weights is None:
        return positions, None
    return positions, np.minimum(weights[positions], np.finfo(np.float32).max).astype(np.float32)


def _repeated(keys: np.ndarray) -> np.ndarray:
    """The positions of all keys that occur twice or more."""
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    suspect = np.zeros(SIEVE, dtype=bool)  # spares nearly every key the exact test
    suspect[twice % SIEVE] = True
    rows = np.flatnonzero(suspect[keys % SIEVE])
    return rows[np.isin(keys[rows], twice)]
