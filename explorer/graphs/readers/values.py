"""A text column as numbers, or as classes."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.graphs.cells import NUMBER
from explorer.graphs.graph import Labels
from explorer.graphs.readers.contents import counted, place, quoted
from explorer.graphs.readers.words import unmarked

MISSING = ("", "na", "n/a", "nan", "null", "<na>", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!")
NO_NUMBER = (*MISSING, "none", "-", ".", "inf", "-inf", "+inf", "infinity", "-infinity", "∞")
COMMA_DECIMAL = r"[+-]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][+-]?\d+)?"
COMMA_THOUSANDS = r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # float64; NaN where a cell holds no finite number
    words: int = 0  # cells that are neither numbers nor marked as missing
    remark: str = ""  # what was assumed

    @property
    def convincing(self) -> bool:
        """Whether this is a column of numbers, perhaps with a few slips."""
        return int(np.isfinite(self.values).sum()) > 2 * self.words


def numbers(column: pd.Series, decimal_comma: bool = False) -> Numbers:
    try:
        values, words, remark = np.asarray(pa.array(column).cast(pa.float64())), 0, ""
    except pa.ArrowInvalid:
        codes, distinct = pd.factorize(column)
        text, remark = _plainly(pd.Series(distinct), decimal_comma)
        valid = text.str.fullmatch(NUMBER)
        values = np.asarray(pa.array(text.where(valid, "nan")).cast(pa.float64()))[codes]
        words = int((~valid & ~text.isin(NO_NUMBER)).to_numpy()[codes].sum())
    return Numbers(np.where(np.abs(values) <= LARGEST, values, np.nan), words, remark)


def _plainly(text: pd.Series, decimal_comma: bool) -> tuple[pd.Series, str]:
    """Numbers as spreadsheets show them (1 234,5, −3, (3), 12%, $5, TRUE), spelled as programs do."""
    name = text.str.normalize("NFKC").str.lower().replace({"true": "1", "false": "0"})
    for pattern, replacement in (
        ("−", "-"),
        (r"^[$€£¥] ?| ?[$€£¥%]$", ""),
        (r"(\d)[ '’](\d{3})", r"\1\2"),
        (r"(\d)[ '’](\d{3})", r"\1\2"),
        (r"^\(([\d.,]+)\)$", r"-\1"),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        name = name.str.replace(pattern, replacement, regex=True)
    decimal, thousands = name.str.fullmatch(COMMA_DECIMAL), name.str.fullmatch(COMMA_THOUSANDS)
    if not (decimal | thousands).any():
        return name, ""
    only_decimal, only_thousands = (decimal & ~thousands).any(), (thousands & ~decimal).any()
    if only_decimal or (decimal_comma and not only_thousands):
        grouped = decimal | name.str.fullmatch(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")
        result = name.mask(grouped, name.str.replace(".", "").str.replace(",", "."))
    else:
        result = name.mask(thousands, name.str.replace(",", ""))
    example = int(np.argmax(decimal | thousands))
    return result, "" if only_decimal or only_thousands else f"{text[example]} was read as {result[example]}"


def gaps(column: pd.Series, read: Numbers, remedy: str) -> list[str]:
    """Notes on a column that is used as numbers."""
    notes = [f"In “{column.name}”, {read.remark}, and others alike."] if read.remark else []
    if len(missing := np.flatnonzero(np.isnan(read.values))):
        written = missing[(column.iloc[missing] != "").to_numpy()]
        first = written[0] if len(written) else missing[0]
        holds = f"has {quoted([column.iloc[first]])}" if len(written) else "is empty"
        example = f" ({place(column, first)} {holds})" if column.index[first] else ""  # 0 marks an added row
        where = counted(len(missing), "row") + example
        notes.append(f"“{column.name}” has no number in {where}: {remedy}.")
    return notes


def continuous(read: Numbers) -> bool:
    """Whether numbers are amounts, rather than codes for classes."""
    distinct = np.unique(read.values[~np.isnan(read.values)])
    many = len(distinct) > 100 or (len(distinct) > 20 and np.ptp(distinct) > 2 * len(distinct))
    return read.convincing and bool(many or (distinct % 1).any())


def classes(
    column: pd.Series, notes: list[str] | None = None, missing: tuple[str, ...] = MISSING, exact: bool = False
) -> Labels:
    """Each distinct value as a class, in natural order. Spellings of one value are one class, unless `exact`."""
    codes, distinct = pd.factorize(column)
    names = distinct.tolist()
    if missing == MISSING and all(re.fullmatch("[A-Z]{2}|", name) for name in names):  # among EU and AS, NA is a place
        missing = ("",)
    spellings: dict[str, list[int]] = {}
    counts = np.bincount(codes)
    apart = []
    for code in np.argsort(-counts, kind="stable"):
        name = names[code]
        if name.casefold() in missing:
            continue
        key = _whole(name) if exact else gist(name)
        usual = spellings.get(key)
        if usual and len(name) <= 2 and name != _whole(names[usual[0]]) and 2 * counts[code] > counts[usual[0]]:
            apart = [names[usual[0]], name]  # too common for a slip, as the atoms C and c are
            key = f" {name}"
        spellings.setdefault(key, []).append(code)
    if notes is not None and apart:
        notes.append(f"In “{column.name}”, short codes such as {quoted(apart)} are different values.")
    groups = sorted(spellings.values(), key=lambda group: _natural(names[group[0]]))
    number = np.full(len(names), -1)
    for position, group in enumerate(groups):
        number[group] = position
    if notes is not None and (mixed := next((group for group in groups if len(group) > 1), None)):
        notes.append(f"In “{column.name}”, spellings such as {quoted(names[code] for code in mixed)} are one value.")
    shown = tuple(_whole(names[group[0]]) for group in groups)
    return Labels(number[codes], shown, unmarked(str(column.name)))


def _whole(name: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", name)


def gist(name: str) -> str:
    """What all spellings of a value have in common: no case, and no spaces or dots except between digits."""
    name = _whole(unicodedata.normalize("NFKC", name).casefold().replace("−", "-"))
    if re.fullmatch(NUMBER, name):
        return name
    return re.sub(r"(?<=\d)([\s.]+)(?=\d)|[\s.]+", lambda gap: "." if gap[1] else "", name) or name


def _natural(name: str) -> tuple[float, list[str]]:
    amount = float(name) if re.fullmatch(NUMBER, name) else np.inf
    return amount, [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]
