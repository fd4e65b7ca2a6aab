"""Graphs and tables as files to download."""

import pandas as pd

from explorer.graphs.cells import guarded


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """A table without its index. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(position, guarded(column))
    safe.columns = guarded(pd.Series(frame.columns))
    return safe.to_csv(index=False, lineterminator="\n").encode()
