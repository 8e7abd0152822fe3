"""Write a table as CSV, xlsx, Parquet or JSON, a part at a time."""

import codecs
import datetime
import io
import json
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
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
    holds_dates,
    holds_text,
    text_array,
    text_scalar,
    undeclared,
)
from tepal.io.numbers import as_plain, is_number
from tepal.io.table import unique_names
from tepal.options import Kind

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_MOST_EXACT = 1e15  # a spreadsheet keeps 15 digits
_DAY, _MOMENT, _DURATION = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss"
_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,20})(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?")


@dataclass(frozen=True)
class Part:
    headers: Sequence[str]
    columns: Sequence[Cells]
    kinds: Mapping[int, Kind] = field(
        default_factory=dict
    )  # of the columns that are the model's inputs
    decimal: str = ""  # the mark, if the cells come from a text file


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


def _write_csv_for_excel(parts: Iterator[Part], file: IO[bytes]) -> None:
    """Excel reads UTF-8 only after a byte order mark, which an ASCII file is better without."""
    with tempfile.SpooledTemporaryFile(2**24) as draft:
        _write_csv(parts, draft)
        draft.seek(0)
        if not all(map(bytes.isascii, iter(lambda: draft.read(2**20), b""))):
            file.write(codecs.BOM_UTF8)
        draft.seek(0)
        shutil.copyfileobj(draft, file)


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


def _rows_of(part: Part, *, with_dates: bool = False) -> Iterator[tuple[Any, ...]]:
    """Python values, for the formats in which each cell has a type of its own."""
    columns = []
    for at, cells in enumerate(part.columns):
        values, kind = cells.to_pylist(), part.kinds.get(at)
        if holds_text(cells):
            is_plain = bool(part.decimal) and as_plain(cells, part.decimal) is not None
            if kind == "number" or (with_dates and kind is None and is_plain):
                values = [_number_or_text(text, part.decimal) for text in values]
            elif with_dates and kind == "date":
                values = list(map(_date_or_text, values))
        columns.append(values)
    return zip(*columns, strict=True)


def _number_or_text(text: str | None, decimal: str) -> object:
    """A number only where none of its digits would be lost, leading zeros included."""
    bare = text.replace(",", ".") if text and decimal == "," and "." not in text else text
    if not bare or not _JSON_NUMBER.fullmatch(bare) or (decimal == "," and "." in (text or "")):
        return text
    number = json.loads(bare)
    return number if abs(number) < _MOST_EXACT else text


def _date_or_text(text: str | None) -> object:
    with suppress(ValueError):
        if text and _ISO_DATE.fullmatch(text):
            return datetime.datetime.fromisoformat(text)
    return text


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


class _Unclosed(io.BytesIO):
    """After a failure, the library's zip file still writes here as it is collected."""

    def close(self) -> None:
        pass


def _write_xlsx(parts: Iterator[Part], file: IO[bytes]) -> None:
    from xlsxwriter.exceptions import FileCreateError

    try:
        _fill_workbook(parts, packed := _Unclosed())
    except FileCreateError as error:  # it wraps what the system said, such as that the disk is full
        raise error.args[0] from None
    file.write(packed.getbuffer())


def _fill_workbook(parts: Iterator[Part], file: IO[bytes]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet("predictions")
        sheet.freeze_panes(1, 0)
        styles = {it: book.add_format({"num_format": it}) for it in (_DAY, _MOMENT, _DURATION)}
        count = 0
        for part in parts:
            if count + len(part.columns[0]) >= _SHEET_ROWS or len(part.columns) > _SHEET_COLUMNS:
                raise _too_big_for_sheet()
            for at, cells in enumerate(part.columns):  # a date too wide for its column shows as ###
                if holds_dates(cells) or part.kinds.get(at) == "date":
                    sheet.set_column(at, at, len(_MOMENT))
            for row in chain([] if count else [part.headers], _rows_of(part, with_dates=True)):
                for at, value in enumerate(row):
                    if style := _time_style(value):
                        sheet.write_datetime(count, at, value, styles[style])
                    elif not isinstance(value := _in_sheet(value), str):
                        sheet.write(count, at, value)
                    elif len(value) > _SHEET_CELL_CHARACTERS:
                        raise _too_big_for_sheet()
                    else:
                        sheet.write_string(count, at, value)
                count += 1


def _time_style(value: object) -> str | None:
    if isinstance(value, datetime.date) and value.year >= 1900:  # where a sheet's calendar starts
        return _MOMENT if " " in cell_text(value) else _DAY
    return _DURATION if isinstance(value, datetime.time | datetime.timedelta) else None


def _in_sheet(value: object) -> object:
    is_long = isinstance(value, int) and abs(value) >= _MOST_EXACT
    return str(value) if is_long else _storable(value)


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


def writer_for(file_format: str, *, for_excel: bool = False) -> Writer:
    key = file_format.lower().removeprefix(".")
    if key not in WRITERS:
        raise unknown("output format", file_format, [f".{name}" for name in WRITERS])
    return _write_csv_for_excel if for_excel and key == "csv" else WRITERS[key]
