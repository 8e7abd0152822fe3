"""Write a table as CSV, xlsx, Parquet or JSON, a part at a time."""

import datetime
import json
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from tepal.errors import InputError, unknown
from tepal.io.cells import (
    Cells,
    as_texts,
    cell_text,
    distinct,
    from_numpy,
    holds_text,
    text_array,
    text_scalar,
    undeclared,
)
from tepal.io.numbers import as_plain, is_number
from tepal.io.table import unique_names

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_CHARACTERS = 1_048_576, 16_384, 32_767


@dataclass(frozen=True)
class Part:
    headers: Sequence[str]
    columns: Sequence[Cells]
    measured: Collection[int]  # the columns whose text stands for numbers


def free_names(wanted: Sequence[str], taken: Collection[str]) -> list[str]:
    """Our column names, which give way to the user's."""
    used = set(taken)
    names = []
    for base in wanted:
        name, number = base, 1
        while name in used:
            number += 1
            name = f"{base}_{number}"
        used.add(name)
        names.append(name)
    return names


def _defused(text: str) -> str:
    """With an apostrophe, if a spreadsheet would run it as a formula."""
    is_formula = text.startswith(("=", "+", "-", "@", "\t", "\r"))
    return (
        f"'{text}"
        if is_formula and text.strip() not in ("", "+", "-") and not is_number(text)
        else text
    )


def _csv_cells(cells: Cells) -> Cells:
    cells = undeclared(cells)
    if as_plain(cells) is not None:
        return cells.cast(pa.string())
    cells = cells.cast(pa.string()) if holds_text(cells) else text_array(as_texts(cells))
    if as_plain(cells, ",") is not None:
        needs_quotes = pc.match_substring(cells, ",")
    else:
        if pc.any(pc.match_substring_regex(cells, r"^[-=+@\t\r]")).as_py():
            texts, codes = distinct(cells)
            cells = text_array([_defused(text) for text in texts]).take(from_numpy(codes))
        needs_quotes = pc.match_substring_regex(cells, '[",\r\n]')
        if not pc.any(needs_quotes).as_py():
            return cells
        cells = pc.replace_substring(cells, '"', '""')
    mark = text_scalar('"')
    between_marks = pc.binary_join_element_wise(mark, mark, cells)  # the last is the separator
    return pc.if_else(needs_quotes, between_marks, cells)


def _csv_lines(columns: Sequence[Cells]) -> bytes:
    cells = map(_csv_cells, columns)
    lines = pc.binary_join_element_wise(*cells, text_scalar(","), null_handling="replace")
    return "\n".join([*lines.to_pylist(), ""]).encode()


def _write_csv(parts: Iterator[Part], file: IO[bytes]) -> None:
    first = next(parts)
    file.write(",".join(as_texts(_csv_cells(text_array(first.headers)))).encode() + b"\n")
    # Each part is worded while the next is read and predicted.
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(_csv_lines, first.columns)
        for part in parts:
            file.write(pending.result())
            pending = pool.submit(_csv_lines, part.columns)
        file.write(pending.result())


def _write_parquet(parts: Iterator[Part], file: IO[bytes]) -> None:
    import pyarrow.parquet

    tables = (
        pa.Table.from_arrays(list(part.columns), names=list(unique_names(part.headers)))
        for part in parts
    )
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _rows_of(part: Part) -> Iterator[tuple[Any, ...]]:
    """Python values, for the formats in which each cell has a type of its own."""
    columns = []
    for at, cells in enumerate(part.columns):
        values = cells.to_pylist()
        if at in part.measured and holds_text(cells):
            values = [_number_or_text(text) for text in values]
        columns.append(values)
    return zip(*columns, strict=True)


def _number_or_text(text: str | None) -> object:
    try:
        number = json.loads(text or "null")
    except (ValueError, RecursionError):
        return text
    return number if type(number) in (int, float) and abs(number) < 1e15 else text


def _storable(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return cell_text(value) or None
    return value if isinstance(value, str | int | float | None) else cell_text(value)


def _write_json(parts: Iterator[Part], file: IO[bytes]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    file.write(b"[")
    before = b"\n"
    for part in parts:
        names = unique_names(part.headers)
        for row in _rows_of(part):
            file.write(before + encode(dict(zip(names, map(_storable, row), strict=True))).encode())
            before = b",\n"
    file.write(b"\n]\n")


def _write_xlsx(parts: Iterator[Part], file: IO[bytes]) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet("predictions")
        sheet.freeze_panes(1, 0)
        count = 0
        for part in parts:
            if count + len(part.columns[0]) >= _SHEET_ROWS or len(part.columns) > _SHEET_COLUMNS:
                raise _too_big_for_sheet()
            for row in chain([] if count else [part.headers], _rows_of(part)):
                for at, value in enumerate(row):
                    value = value if isinstance(value, datetime.date) else _storable(value)
                    if not isinstance(value, str):
                        sheet.write(count, at, value)
                    elif len(value) > _SHEET_CELL_CHARACTERS:
                        raise _too_big_for_sheet()
                    else:
                        sheet.write_string(count, at, value)
                count += 1


def _too_big_for_sheet() -> InputError:
    return InputError(
        f"The predictions do not fit a spreadsheet ({_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} "
        f"columns, {_SHEET_CELL_CHARACTERS:,} characters in a cell). Write .csv or .parquet."
    )


Writer = Callable[[Iterator[Part], IO[bytes]], None]
WRITERS: dict[str, Writer] = {
    "csv": _write_csv,
    "xlsx": _write_xlsx,
    "parquet": _write_parquet,
    "json": _write_json,
}


def writer_for(file_format: str) -> Writer:
    key = file_format.lower().removeprefix(".")
    if key not in WRITERS:
        raise unknown("output format", file_format, [f".{name}" for name in WRITERS])
    return WRITERS[key]
