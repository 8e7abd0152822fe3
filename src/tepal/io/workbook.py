"""Spreadsheets: xlsx, xlsb, xls and ods."""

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
from tepal.io.cells import Cells, as_texts, cell_text, text_array
from tepal.io.layout import find_layout, names_matched
from tepal.io.row_profile import HEAD_ROWS, filled
from tepal.io.sheet_xml import check_extent, ods_merges, uncalculated_formulas
from tepal.io.table import ExpectedColumns, Hints, Table
from tepal.io.trimming import without_empty_rows, without_footer
from tepal.mentions import option
from tepal.wording import counted, named, quoted

_Sheet = Sequence[Sequence[Any]]


def read_workbook(file: IO[bytes], name: str, hints: Hints) -> Table:
    expected, parts = hints.expected, zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    try:
        if parts:
            check_extent(parts, name)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        read = {title: _rows_of(book, title, parts) for title in _titles(book, hints.sheet)}
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be opened as a spreadsheet ({error}). Remove any password, and save "
            "it again as xlsx or CSV."
        ) from error
    sheets = {
        title: rows
        for title, (_, rows) in read.items()
        if any(map(filled, _texts(rows[:HEAD_ROWS])))
    }
    if not sheets:
        raise InputError(f"{name} is empty. Give a sheet with one row for each case.")
    title = max(sheets, key=lambda title: _promise(sheets[title], expected))
    table = _table_of(name, *read[title], hints)
    if parts:
        table = _check_formulas(table, uncalculated_formulas(parts, book.sheet_names.index(title)))
    if len(sheets) == 1:
        return table
    others = [other for other in sheets if other != title]
    message = (
        f"Read the sheet {quoted(title)}, not {named(others)}. Choose another with "
        f"{option('sheet')}."
    )
    has_rival = any(_promise(sheets[other], None)[1] > len(table) for other in others)
    return replace(table, findings=(Finding("sheet", message, has_rival), *table.findings))


def visible_sheets(file: IO[bytes]) -> list[str]:
    file.seek(0)
    try:
        return _titles(CalamineWorkbook.from_filelike(file), None)
    except CalamineError:  # reading it gives the message
        return []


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


def _check_formulas(table: Table, count: int) -> Table:
    message = (
        f"{table.name} has {counted(count, 'formula')} with no stored value. Open it in a "
        "spreadsheet program and save it again, which calculates them."
    )
    if count and count >= len(table) / 2:
        raise InputError(message)
    found = (Finding("formulas", message, serious=True),) if count else ()
    return replace(table, findings=(*table.findings, *found))


def _rows_of(
    book: CalamineWorkbook, title: str, parts: zipfile.ZipFile | None
) -> tuple[int, _Sheet]:
    """From the first row that has a value, whose number comes first."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merges = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        merges = list(ods_merges(parts, title)) if parts else []
    rows = sheet.to_python()
    # A class is often typed once and merged down its rows.
    top, left = sheet.start or (0, 0)
    for (first, column), (last, last_column) in merges:
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            merged = rows[first - top : last - top + 1]
            for row in merged[1:]:
                row[column - left] = merged[0][column - left]
    return top + 1, rows


def _promise(rows: _Sheet, expected: ExpectedColumns | None) -> tuple[int, int]:
    """How much a sheet looks like the table: the model's names in it, then its size."""
    matched = max(names_matched(row, expected) for row in _texts(rows[:50])) if expected else 0
    counts = (len(row) - row.count("") for row in rows)
    return matched, sum(count for count in counts if count > 1)


def _text(value: object) -> str:
    return str(value).upper() if isinstance(value, bool) else cell_text(value)


def _texts(rows: _Sheet) -> list[list[str]]:
    return [[_text(value) for value in row] for row in rows]


def _table_of(name: str, first_line: int, rows: _Sheet, hints: Hints) -> Table:
    head = _texts(rows[: HEAD_ROWS + (hints.header or 0)])
    layout = find_layout(head, range(first_line, first_line + len(head)), hints)
    width = len(rows[0])
    stored = list(zip(*rows[layout.first_row :], strict=True)) or [()] * width
    columns = tuple(pa.chunked_array([text_array(list(map(_text, cells)))]) for cells in stored)
    table = Table(name, tuple(layout.headers or [""] * width), columns, findings=layout.findings)
    # Nothing tells a row of gaps from a blank one, except where there is just one column.
    table = without_footer(
        without_empty_rows(table, keeps_gaps=bool(hints.expected) and width == 1)
    )
    return replace(table, columns=tuple(map(_as_stored, table.columns, stored, strict=True)))


def _as_stored(cells: Cells, stored: Sequence[Any]) -> Cells:
    """Numbers or dates again, if the sheet stores the whole column so."""
    written = {value for value in stored if isinstance(value, str) and value}
    if not written or written.isdisjoint(as_texts(cells)):
        for kind in (pa.int64(), pa.float64(), pa.timestamp("us")):
            with suppress(pa.ArrowInvalid):
                return cells.cast(kind)
    return cells
