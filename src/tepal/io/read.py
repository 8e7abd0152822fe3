"""The one reader for all commands: any source in, a `Table` out."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tepal.errors import InputError
from tepal.io import limits
from tepal.io.arff_file import read_arff
from tepal.io.cells import holds_text
from tepal.io.formats import parquet_tables, read_json
from tepal.io.frames import table_of
from tepal.io.source import Source, Upload, open_source
from tepal.io.table import ExpectedColumns, Hints, Table
from tepal.io.trimming import without_empty_rows, without_footer
from tepal.mentions import option
from tepal.wording import quoted

__all__ = ["Table", "Upload", "is_file", "read_table", "sheets_of", "stream_table"]

_ARFF_START = re.compile(rb"(\xef\xbb\xbf)?\s*(%.*\s+)*+@relation\s", re.IGNORECASE)
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike | Upload)


def read_table(
    source: Any,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: int | None = None,
) -> Table:
    """Read a whole table from a path, `-`, a built-in name, an `Upload`, a frame or an array."""
    if isinstance(source, Table):
        return source
    if not is_file(source):
        table = _checked(table_of(source))
        return replace(table, sha256=_content_hash(table))
    with open_source(source, hashed=True) as opened:
        table = _joined(list(_parts(opened, Hints(sheet, encoding, header))))
    return replace(table, sha256=table.sha256 or opened.sha256)


def stream_table(
    source: Any,
    expected: ExpectedColumns,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Iterator[Table]:
    """Read new rows for a model, in one or more parts. A large file is never whole in memory."""
    if isinstance(source, Table):
        yield source
    elif is_file(source):
        with open_source(source, hashed=False) as opened:
            yield from _parts(opened, Hints(sheet, encoding, expected=expected))
    else:
        yield table_of(source)


def sheets_of(source: Any) -> list[str]:
    """The visible sheets of a workbook that has been read; none for any other file."""
    with open_source(source, hashed=False) as opened:
        if not opened.file.read(4).startswith(_WORKBOOK_STARTS):
            return []
        from tepal.io.workbook import visible_sheets

        return visible_sheets(opened.file)


def _parts(source: Source, hints: Hints) -> Iterator[Table]:
    file, file_name = source.file, source.file_name
    start = file.read(2**16)
    file.seek(0)
    parts: Iterator[Table]
    if start.startswith(_WORKBOOK_STARTS):
        from tepal.io.workbook import read_workbook

        parts = iter([read_workbook(file, file_name, hints)])
    elif hints.sheet is not None:
        raise InputError(
            f"{file_name} is not a spreadsheet, so it has no sheets. Drop {option('sheet')}."
        )
    elif start.startswith(b"PAR1") and b"\0" in start:
        parts = parquet_tables(file, file_name)
    else:
        parts = _text_parts(source, start, hints)
    for part in parts:
        is_snapshot = bool(part.sha256)
        yield _checked(
            replace(part, name=part.name if is_snapshot else source.name, file_name=file_name)
        )


def _text_parts(source: Source, start: bytes, hints: Hints) -> Iterator[Table]:
    from tepal.io.decoding import decoded
    from tepal.io.delimited import DelimitedFile

    name, encoding = source.file_name, hints.encoding
    suffix = name.lower().rpartition(".")[2]
    if suffix == "arff" or _ARFF_START.match(start):
        text, findings = decoded(source.file, name, encoding)
        table = read_arff(text, name)
        yield replace(table, findings=findings + table.findings)
    elif suffix in ("json", "jsonl", "ndjson") or re.match(rb'\s*\[\s*\{\s*"', start):
        text, findings = decoded(source.file, name, encoding)
        table = read_json(text, name, one_per_line=suffix in ("jsonl", "ndjson"))
        yield replace(table, findings=findings)
    elif re.match(rb"\s*<(!doctype|html|\?xml)|%PDF", start, re.IGNORECASE):
        raise InputError(
            f"{name} is a web page or a document, not a table. Download the raw file, or save "
            "the table as CSV."
        )
    else:
        parts = (
            without_empty_rows(part, keeps_gaps=bool(hints.expected))
            for part in DelimitedFile(source.file, name, hints).tables()
        )
        # Two parts are held back, since the footer is judged against the rows above it.
        held: list[Table] = []
        for part in parts:
            held.append(_joined([held.pop(), part]) if held and _is_short(held[-1]) else part)
            if len(held) > 2:
                yield held.pop(0)
        yield without_footer(_joined(held))


def _is_short(part: Table) -> bool:
    """The first rows alone are too few to show how numbers and dates are spelled."""
    return len(part) < 1_000


def _joined(parts: list[Table]) -> Table:
    if len(parts) == 1:
        return parts[0]
    columns = tuple(
        pa.chunked_array([chunk for cells in pieces for chunk in cells.chunks], pieces[0].type)
        for pieces in zip(*(part.columns for part in parts), strict=True)
    )
    findings = dict.fromkeys(finding for part in parts for finding in part.findings)
    return replace(parts[0], columns=columns, stored=(), findings=tuple(findings))


def _checked(table: Table) -> Table:
    limits.check_columns(table.file_name, len(table.columns))
    most = limits.MOST_CELL_CHARACTERS
    if any(len(header) > most for header in table.headers):
        raise limits.cell_too_long("The header")
    for name, cells in zip(table.names, table.columns, strict=True):
        may_be_long = holds_text(cells) and len(cells) and cells.nbytes > most
        if may_be_long and (pc.max(pc.binary_length(cells)).as_py() or 0) > most:  # noqa: SIM102
            if pc.max(pc.utf8_length(cells)).as_py() > most:
                raise limits.cell_too_long(f"Column {quoted(name)}")
    return table


def _content_hash(table: Table) -> str:
    digest = hashlib.sha256(repr(table.headers).encode())
    for cells in table.columns:
        whole = cells.combine_chunks()
        digest.update(pa.RecordBatch.from_arrays([whole], names=["cells"]).serialize())
        if pa.types.is_dictionary(whole.type):
            digest.update(repr(whole.dictionary.to_pylist()).encode())
    return digest.hexdigest()
