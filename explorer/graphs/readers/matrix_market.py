"""Matrix Market, also with the loose banner and size line of the Network Repository."""

import io
import re
from dataclasses import replace

import scipy.io

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.graphs.readers.matrices import from_matrix
from explorer.graphs.readers.tables import Tables, check_cells


def read_matrix_market(text: str) -> Tables:
    head = re.match(
        r"\s*%+\s*MatrixMarket(?P<banner>.*)\n(?P<comments>(?:[ \t]*(?:%.*)?\n)*+)(?P<first>.*)", text, re.I
    )
    if not head or not head["first"].strip():
        raise Refusal("This Matrix Market file has no entries. It may be cut off.")
    banner, size, body = head["banner"].lower(), head["first"].split(), text[head.start("first") :]
    lines = head["comments"].count("\n")
    hidden = re.search(r"(?m)^%+\s*(\d+)\s+(\d+)\s+(\d+)\s*\Z", head["comments"])
    if hidden and "coordinate" in banner and size != list(hidden.groups()):
        size, lines = list(hidden.groups()), lines - 1
        body = " ".join(size) + "\n" + body
    if "complex" in banner:
        raise Refusal("This matrix holds complex numbers, which cannot be weights.")
    height, width, *entries = map(int, size)
    check_size(max(height, width), entries[0] if entries else 0)
    check_cells(0 if entries else height * width)
    try:
        matrix = scipy.io.mmread(
            io.BytesIO((f"%%MatrixMarket {banner.strip()}\n" + "%\n" * lines + body + "\n").encode())
        )
    except (ValueError, OverflowError) as error:
        raise Refusal(f"The matrix is broken or cut off ({error})") from error
    tables = from_matrix(matrix, first=1)
    if "general" in banner and "half of" in tables.notes[0]:
        return replace(tables, directed=True, notes=("Read as a row-to-column adjacency matrix.",))
    return tables
