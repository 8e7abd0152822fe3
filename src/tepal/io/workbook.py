"""Spreadsheets: xlsx, xlsb, xls and ods."""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tepal.errors import InputError, unknown
from tepal.findings import Finding
from tepal.io import limits
from tepal.io.cells import Cells, as_texts, cell_text, text_array
from tepal.io.layout import (
    HEAD_ROWS,
    filled,
    find_layout,
    names_matched,
    without_empty_rows,
    without_footer,
)
from tepal.io.table import ExpectedColumns, Table
from tepal.mentions import option
from tepal.wording import named, quoted

_Sheet = Sequence[Sequence[Any]]


def read_workbook(
    file: IO[bytes], name: str, sheet: str | int | None, expected: ExpectedColumns | None
) -> Table:
    try:
        _check_extent(file, name)
        book = CalamineWorkbook.from_filelike(file)
        sheets = {title: _rows_of(book, title) for title in _titles(book, sheet)}
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be opened as a spreadsheet ({error}). Remove any password, and save "
            "it again as xlsx or CSV."
        ) from error
    sheets = {
        title: rows for title, rows in sheets.items() if any(map(filled, _texts(rows[:HEAD_ROWS])))
    }
    if not sheets:
        raise InputError(f"{name} is empty. Give a sheet with one row for each case.")
    title = max(sheets, key=lambda title: _promise(sheets[title], expected))
    table = _table_of(name, sheets[title], expected)
    if len(sheets) == 1:
        return table
    others = [other for other in sheets if other != title]
    message = (
        f"Read the sheet {quoted(title)}, not {named(others)}. Choose another with "
        f"{option('sheet')}."
    )
    has_rival = any(_promise(sheets[other], None)[1] > len(table) for other in others)
    return replace(table, findings=(Finding("sheet", message, has_rival), *table.findings))


def _check_extent(file: IO[bytes], name: str) -> None:
    """The reader holds every cell up to the furthest one, so one stray cell can fill memory."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            for part in book.namelist():
                if part.startswith("xl/worksheets/sheet"):
                    with book.open(part) as xml:
                        size = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096))
                    if size and _column_number(size[1]) * int(size[2]) > limits.MOST_SHEET_CELLS:
                        raise InputError(
                            f"A sheet of {name} reaches cell {(size[1] + size[2]).decode()}, past "
                            f"the limit of {limits.MOST_SHEET_CELLS:,} cells. Delete the stray "
                            "rows and columns, or save the table as CSV."
                        )
    file.seek(0)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _titles(book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    titles = book.sheet_names
    if sheet is None:
        return [
            about.name
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
    if found := [title for title in titles if title.strip().lower() == str(sheet).strip().lower()]:
        return found[:1]
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(titles):
        return [titles[int(sheet) - 1]]
    raise unknown("sheet", sheet, titles)


def _rows_of(book: CalamineWorkbook, title: str) -> _Sheet:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(title, load_merged_cells=False).to_python()
    rows = sheet.to_python()
    # A class is often typed once and merged down its rows.
    top, left = sheet.start or (0, 0)
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            merged = rows[first - top : last - top + 1]
            for row in merged[1:]:
                row[column - left] = merged[0][column - left]
    return rows


def _promise(rows: _Sheet, expected: ExpectedColumns | None) -> tuple[int, int]:
    """How much a sheet looks like the table: the model's names in it, then its size."""
    matched = max(names_matched(row, expected) for row in _texts(rows[:50])) if expected else 0
    counts = (len(row) - row.count("") for row in rows)
    return matched, sum(count for count in counts if count > 1)


def _text(value: object) -> str:
    return str(value).upper() if isinstance(value, bool) else cell_text(value)


def _texts(rows: _Sheet) -> list[list[str]]:
    return [[_text(value) for value in row] for row in rows]


def _table_of(name: str, rows: _Sheet, expected: ExpectedColumns | None) -> Table:
    layout = find_layout(_texts(rows[:HEAD_ROWS]), expected)
    width = len(rows[0])
    stored = list(zip(*rows[layout.first_row :], strict=True)) or [()] * width
    columns = tuple(pa.chunked_array([text_array(list(map(_text, cells)))]) for cells in stored)
    table = Table(name, tuple(layout.headers or [""] * width), columns, findings=layout.findings)
    table = without_footer(without_empty_rows(table))
    return replace(table, columns=tuple(map(_as_stored, table.columns, stored)))


def _as_stored(cells: Cells, stored: Sequence[Any]) -> Cells:
    """Numbers again, if the sheet stores the whole column as numbers."""
    written = {value for value in stored if isinstance(value, str) and value}
    if not written or written.isdisjoint(as_texts(cells)):
        for kind in (pa.int64(), pa.float64()):
            with suppress(pa.ArrowInvalid):
                return cells.cast(kind)
    return cells
