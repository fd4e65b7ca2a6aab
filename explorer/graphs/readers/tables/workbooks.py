"""Excel workbooks: a Sheet for each worksheet that holds a table."""

import io
import unicodedata
import warnings
from dataclasses import replace
from typing import Any

from explorer.errors import Refusal
from explorer.graphs.readers.contents import cell, check_cells
from explorer.graphs.readers.tables.sheets import Row, Sheet, from_rows


def read_workbook(data: bytes, file: str) -> list[Sheet]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        pages = {page.title: _rows(page) for page in book.worksheets if page.sheet_state == "visible"}
        hidden = [page.title for page in book.worksheets if page.sheet_state != "visible"]
    sheets = []
    refusals = [f"Sheet “{name}” is hidden." for name in hidden]
    for name, rows in pages.items():
        try:
            if rows:
                sheets.append(replace(from_rows(rows, "row"), name=f"{file} ({name})" if len(pages) > 1 else file))
        except Refusal as refusal:
            refusals.append(f"Sheet “{name}”: {refusal}")
    if wide := [sheet for sheet in sheets if len(sheet.top) > 1]:
        refusals += [f"{sheet.name} has only one column." for sheet in sheets if sheet not in wide]
        sheets = wide
    if not sheets:
        raise Refusal(refusals[-1] if refusals else "The workbook is empty.")
    return [replace(sheet, notes=(*sheet.notes, *(f"Not read: {text}" for text in refusals))) for sheet in sheets]


def _rows(page: Any) -> list[Row]:
    page.reset_dimensions()  # the stated size is often wrong
    rows, width = [], 0
    for number, cells in enumerate(page.iter_rows(), 1):
        width = max(width, len(cells))
        check_cells(width * number)
        if any(values := [_text(item) for item in cells]):
            rows.append((number, values))
    return [(number, values + [""] * (width - len(values))) for number, values in rows]


def _text(item: Any) -> str:
    if item.value is None:
        return ""
    if type(item.value) is int and set(item.number_format) == {"0"}:  # 7 shown as 007
        return str(item.value).zfill(len(item.number_format))
    return unicodedata.normalize("NFC", cell(item.value))
