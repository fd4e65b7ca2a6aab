"""Matrix Market, also with the loose banner and size line of the Network Repository.

SciPy's reader is C++ that some files crash, along with the process, so the numbers are read with NumPy.
"""

import io
import re
from dataclasses import replace

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.graphs.readers.contents import Tables, check_cells, quoted
from explorer.graphs.readers.tables.matrices import HALF, ONE_WAY, from_matrix


def read_matrix_market(text: str) -> Tables:
    head = re.match(
        r"\s*%+\s*MatrixMarket(?P<banner>.*)\n(?P<comments>(?:[ \t]*(?:%.*)?\n)*+)(?P<first>.*)", text, re.I
    )
    if not head or not head["first"].strip():
        raise Refusal("This Matrix Market file has no entries. It may be cut off.")
    banner, size, body = head["banner"].lower(), head["first"].split(), text[head.end("first") :]
    hidden = re.search(r"(?m)^%+\s*(\d+)\s+(\d+)\s+(\d+)\s*\Z", head["comments"])
    listed = "coordinate" in banner
    if hidden and listed and size != list(hidden.groups()):
        size, body = list(hidden.groups()), text[head.start("first") :]
    if "complex" in banner:
        raise Refusal("This matrix holds complex numbers, which cannot be weights.")
    if len(size) != (3 if listed else 2) or not all(value.isdecimal() for value in size):
        raise Refusal(f"The line below the banner should give the matrix's size, but has {quoted(size)}.")
    height, width, *entries = map(int, size)
    check_size(max(height, width), entries[0] if entries else 0)
    if not height * width:
        raise Refusal(f"This matrix is empty: it has {height:,} rows and {width:,} columns.")
    mirrored = bool(re.search("symmetric|hermitian", banner))
    if mirrored and height != width:
        raise Refusal(f"A symmetric matrix is square, but this one has {height:,} rows and {width:,} columns.")
    try:
        values = np.loadtxt(io.StringIO(body), comments="%", ndmin=2) if body.strip() else np.empty((0, 3))
    except ValueError as error:
        raise Refusal(f"The matrix is broken or cut off ({str(error).partition(';')[0]}).") from error
    matrix = _listed(values, height, width, entries[0]) if listed else _dense(values.ravel(), height, width, banner)
    if mirrored:
        off = matrix.row != matrix.col
        values = np.concatenate([matrix.data, matrix.data[off] * (-1 if "skew" in banner else 1)])
        places = np.concatenate([matrix.row, matrix.col[off]]), np.concatenate([matrix.col, matrix.row[off]])
        matrix = sparse.coo_array((values, places), matrix.shape)
    tables = from_matrix(matrix, first=1)
    if "general" in banner and HALF in tables.notes:
        return replace(tables, directed=True, notes=(ONE_WAY,))
    return tables


def _listed(values: np.ndarray, height: int, width: int, count: int) -> sparse.coo_array:
    if len(values) != count or (count and values.shape[1] not in (2, 3)):
        raise Refusal(
            f"The matrix announces {count:,} entries of a row, a column and perhaps a value, "
            f"but has {len(values):,} lines of {values.shape[1]} numbers. It may be cut off."
        )
    places = values[:, :2]
    if (outside := ~((places >= 1) & (places <= (height, width)) & (places == places.round())).all(axis=1)).any():
        raise Refusal(f"Entry {outside.argmax() + 1:,} lies outside the {height:,} rows and {width:,} columns.")
    weights = values[:, 2] if values.shape[1] > 2 else np.ones(count)
    return sparse.coo_array((weights, tuple(places.T.astype(np.int64) - 1)), (height, width))


def _dense(values: np.ndarray, height: int, width: int, banner: str) -> sparse.coo_array:
    """Values run down each column. Of a symmetric matrix, only the lower half is given."""
    check_cells(height * width)
    half = bool(re.search("symmetric|hermitian", banner))
    below = int("skew" in banner)
    if len(values) != (count := (height - below) * (height - below + 1) // 2 if half else height * width):
        raise Refusal(f"The matrix should have {count:,} values, but has {len(values):,}. It may be cut off.")
    if not half:
        return sparse.coo_array(values.reshape(width, height).T)
    columns, rows = np.triu_indices(height, below)
    return sparse.coo_array((values, (rows, columns)), (height, width))
