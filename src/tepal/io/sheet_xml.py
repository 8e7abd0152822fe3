"""What the spreadsheet library does not tell, from the XML inside an xlsx or ods file."""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from tepal.errors import InputError
from tepal.io import limits

Span = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column), from 0

_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')
_FORMULA = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v>([^<]*)</v>)?")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _corner(cells: list[tuple[bytes, bytes]]) -> tuple[bytes, int]:
    columns, rows = {letters for letters, _ in cells}, (int(row) for _, row in cells)
    return max(columns, key=_column_number, default=b"A"), max(rows, default=1)


def _is_too_large(column: bytes, row: int) -> bool:
    return _column_number(column) * row > limits.MOST_SHEET_CELLS


def check_extent(book: zipfile.ZipFile, name: str) -> None:
    """The reader holds every cell up to the furthest value, so one stray value can fill memory."""
    for part in book.namelist():
        if part.startswith("xl/worksheets/sheet"):
            with book.open(part) as xml:
                stated = _corner(_DIMENSION.findall(xml.read(4096)))
            # The stated size also counts cells that are only formatted.
            column, row = (
                _corner(_FILLED_CELL.findall(book.read(part))) if _is_too_large(*stated) else stated
            )
            if _is_too_large(column, row):
                raise InputError(
                    f"A sheet of {name} reaches cell {column.decode()}{row}, past the limit of "
                    f"{limits.MOST_SHEET_CELLS:,} cells. Delete the stray rows and columns, or "
                    "save the table as CSV."
                )


def uncalculated_formulas(book: zipfile.ZipFile, sheet: int) -> int:
    """Programs that write a formula store no value for it, or 0, and leave the rest to Excel."""
    part = f"xl/worksheets/sheet{sheet + 1}.xml"
    if part not in book.namelist() or b"fullCalcOnLoad" not in book.read("xl/workbook.xml"):
        return 0
    values = _FORMULA.findall(book.read(part))
    return len(values) if set(values) <= {b"", b"0"} else 0


def ods_merges(book: zipfile.ZipFile, title: str) -> Iterator[Span]:
    content = book.read("content.xml") if "content.xml" in book.namelist() else b""
    if not re.search(rb'rows-spanned="(?!1")', content):
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    top = 0
    for row in next(it for it in tables if it.get(f"{_TABLE}name") == title).iter(
        f"{_TABLE}table-row"
    ):
        left = 0
        for cell in row:
            rows, columns = (
                int(cell.get(f"{_TABLE}number-{it}-spanned", 1)) for it in ("rows", "columns")
            )
            if rows > 1:
                yield (top, left), (top + rows - 1, left + columns - 1)
            left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{_TABLE}number-rows-repeated", 1))
