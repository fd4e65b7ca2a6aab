"""Keep text from being run as a formula by a spreadsheet, and undo that on reading."""

import pandas as pd

FORMULA = r"'*[=+\-@\t\r]"
NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


def guarded(cells: pd.Series) -> pd.Series:
    """An apostrophe before each formula. Plain numbers, such as -1, stay as they are."""
    text = cells.astype("string")
    risky = text.str.match(FORMULA, na=False) & ~text.str.fullmatch(NUMBER, na=False)
    return text.mask(risky, "'" + text) if risky.any() else text


def unguarded(cells: pd.Series) -> pd.Series:
    """The cells without the apostrophes that `guarded` added."""
    marked = cells.str.startswith("'")
    if not marked.any():
        return cells
    return cells.mask(marked & cells.str.match(FORMULA), cells.str[1:])
