"""Text with a row on each line: CSV with any usual separator, and lists separated by spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from explorer.errors import Refusal
from explorer.graphs.cells import unguarded
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import TEXT, counted
from explorer.graphs.readers.tables.sheets import MOST_COLUMNS, SAMPLE, Row, Sheet, first_row, from_rows, trimmed
from explorer.limits import limit

COMMENT = re.compile(r"[ \t]*(%(?!\w{2}\S*[,;\t])|#(?![^\s#]+([,;\t|]| \S+( [\d.]+)?$))(?![,;])|//|sep=.$)")
ARROW = r" *(->|→|--| - ) *"
HEADED = re.compile(r'^([^,;:"\t\n]+):(?: +|$)', re.MULTILINE)  # Ann: Bo, Cy
END = "\x03"


def read_delimited(text: str) -> Sheet:
    lines = text.count("\n")
    if lines > limit("edges") + SAMPLE:
        raise Refusal(f"It has {lines:,} lines, and the limit is {limit('edges'):,} edges. Use a part of it.")
    comments, start, skipped = _preamble(text)
    text = text[start:]
    head = _head(text)
    if len(head) > 1 and all(map(HEADED.match, head)):
        comments += "\nadjacency list"
        text = HEADED.sub(r"\1," if "," in text else r"\1 ", text)
        head = _head(text)
    separator = _separator(head)
    if separator == " " and 2 * sum(bool(re.search(ARROW, line)) for line in head) > len(head):
        if re.search("->|→", head[-1]):
            comments += "\ndirected"
        text, separator = re.sub(ARROW, "\t", text), "\t"
    if separator == " ":
        text = text.replace("\t", " ")
    sheet = _regular(text, separator, skipped, lines - skipped)
    remarks: list[int] = []
    sheet = sheet or from_rows(list(_rows(text, separator, skipped, remarks)), "line")
    if remarks:
        note = f"Skipped {counted(len(remarks), 'comment')} among the rows, first at line {remarks[0]}."
        sheet = replace(sheet, notes=(*sheet.notes, note))
    cells = sheet.cells.apply(unguarded) if "'" in text else sheet.cells
    header = re.split(r"\s+" if separator == " " else separator.replace("|", r"\|"), comments.split("\n")[-1].strip())
    header = [name.strip() for name in header]
    if len(header) == cells.shape[1] and words.named_ends(header) and not words.named_ends(sheet.top):
        above = pd.DataFrame([header], pd.Index([skipped], name="line"), cells.columns, dtype=TEXT)
        cells = pd.concat([above, cells])
    return replace(sheet, cells=cells, comments=comments, decimal_comma=separator != ",")


def _preamble(text: str) -> tuple[str, int, int]:
    """The comments at the top, where they end, and how many lines they take."""
    comments, start = [], 0
    for line in re.finditer(r"(?:[ \t]*+\n)*+.*\n?", text):
        content = line[0].strip()
        commented_header = content.startswith("#") and words.named_ends(re.split(r"[\s,;]+", content))
        if content and not (COMMENT.match(content) or commented_header):
            start += line[0].rstrip("\n").rfind("\n") + 1
            break
        comments += [content.lstrip("#%/ ")] if content else []
        start = line.end()
    return "\n".join(comments), start, text.count("\n", 0, start)


def _head(text: str) -> list[str]:
    lines = text[:1_000_000].split("\n", SAMPLE)
    return [line for line in (lines[:-1] if len(lines) > 20 else lines) if line.strip() and not COMMENT.match(line)]


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines alike."""
    bare = [re.sub(r'"[^"]*"', "q", line) for line in lines]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in bare if separator in line)
        return counts.total() + max(counts.values(), default=0)

    best = max("\t;|,", key=agreement)
    spaced = sum(bool(re.match(r"\s*\d+ +\d+(\s|$)", line)) for line in bare)
    return " " if agreement(best) < len(bare) * 0.7 or spaced > 0.9 * len(bare) else best


def _rows(text: str, separator: str, offset: int, remarks: list[int]) -> Iterator[Row]:
    """The lines of comments are added to `remarks`."""
    reader = csv.reader(io.StringIO(f"{text}\n{END}"), delimiter=separator, skipinitialspace=True)
    line, width = offset + 1, 0
    try:
        for raw in reader:
            if raw == [END]:
                return
            cells = [value.strip() for value in (raw[:-1] if separator == " " and raw[-1:] == [""] else raw)]
            if cells and cells[-1].endswith(END):
                break
            if separator == " " and "#" in cells:
                cells = cells[: cells.index("#")]
            fits = separator != " " and len(cells) == width
            if any(cells) and (fits or cells[0][:1] not in "#%/" or not COMMENT.match(separator.join(cells))):
                yield line, cells
                width = len(cells)
            elif "".join(raw).strip():
                remarks.append(line)
            line = offset + reader.line_num + 1
    except csv.Error:
        pass
    raise Refusal(f"Line {line} opens a quote that is never closed, or is far too long. The file may be cut off.")


def _regular(text: str, separator: str, offset: int, lines: int) -> Sheet | None:
    """A long file with the same columns on every line, read by Arrow. None for any other file."""
    if lines < SAMPLE or any(mark in text and f"\n{mark}" in text for mark in "#%/"):
        return None
    if '"' in text and separator != " " and f'{separator} "' in text:
        return None
    try:
        head = list(_rows("\n".join(text[:1_000_000].split("\n", SAMPLE)[:-1]), separator, offset, []))
        start = first_row(head)
        first = head[start][0]
        names = [str(at) for at in range(min(len(head[start][1]), MOST_COLUMNS))]
        grid = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=first - offset - 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values='"' in text),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except (pa.ArrowInvalid, ValueError, IndexError):  # a Refusal too: the slower route words it
        return None
    if first - offset - 1 + len(grid) != lines + (not text.endswith("\n")):
        return None
    cells = grid.to_pandas(types_mapper=lambda _: TEXT).set_axis(pd.RangeIndex(first, first + len(grid), name="line"))
    if not text.isascii() or any(space in text for space in " \t" if space != separator):
        cells = cells.apply(lambda column: column.str.strip())
    if (cells["0"] == "").any():
        if separator == " " and ((cells["0"] == "") & (cells != "").any(axis=1)).any():
            return None
        cells = cells[(cells != "").any(axis=1)]
    return trimmed(cells, head[:start])
