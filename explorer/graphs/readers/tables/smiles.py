"""A table with a row for each molecule, and a column of SMILES. readers/molecules.py builds the graphs."""

import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Tables, quoted
from explorer.graphs.readers.tables.evidence import Fit, Strength
from explorer.graphs.readers.tables.sheets import SAMPLE, Sheet, with_header, without_header

SMILES = r"(\[[^\[\] ]+\]|Br|Cl|[BCNOPSFIbcnops*])(\[[^\[\] ]+\]|Br|Cl|[BCNOPSFIbcnops*()=#+\-\\/:.%\d])*"
STRUCTURED = r"[(=#]|[Cc]1[A-Za-z]{2}"  # a branch, a multiple bond or a ring, which ids such as C12 do not have


def smiles_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that are named for SMILES, the plainest name first. Without any, those that look like SMILES."""
    named = [name for name in frame if "smiles" in words.plain(name) or words.plain(name) in ("smi", "smile")]
    sample = frame.iloc[:SAMPLE]
    if written := [name for name in named if sample[name].str.fullmatch(SMILES).any()]:
        return sorted(written, key=lambda name: words.plain(name) != "smiles")
    return [name for name in frame.columns[:200] if _look_like_smiles(sample[name])]


def fits(sheet: Sheet) -> Fit | None:
    frame = _frame(sheet)
    found = smiles_columns(frame)
    if not found or words.named_ends(sheet.top[:40]) or _pairs_molecules(found):
        return None
    return Fit(Strength.SURE, f"“{found[0]}” holds SMILES")


def read(sheet: Sheet) -> Tables:
    sheet.check_grid()
    frame = _frame(sheet)
    if not smiles_columns(frame):
        raise Refusal(f"No column holds SMILES. Its columns are {quoted(frame.columns)}.")
    return Tables(pd.DataFrame(), frame)


def _frame(sheet: Sheet) -> pd.DataFrame:
    """A .smi file has no header: its first row is a molecule too."""
    sample = sheet.cells.iloc[:SAMPLE, :200]
    for _, column in sample.items():
        if column.iloc[:1].str.fullmatch(SMILES).any() and _look_like_smiles(column):
            return without_header(sheet)
    return with_header(sheet)


def _look_like_smiles(column: pd.Series) -> bool:
    filled = column[column != ""]
    return bool(
        len(filled) and filled.str.fullmatch(SMILES).mean() > 0.7 and filled.str.contains(STRUCTURED).mean() > 0.3
    )


def _pairs_molecules(found: list[str]) -> bool:
    """Two molecules in a row, as in a list of interactions, are the ends of an edge."""
    unnamed = len(found) > 1 and "smi" not in words.plain(found[0])
    return unnamed or bool(words.twin_ends(found))
