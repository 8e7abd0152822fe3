"""A column of cells, and its passage between Arrow, NumPy and Python.

Arrow's own converters import pandas, which would add a quarter of a second to every command, so
these go through buffers.
"""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tepal.arrays import Bools, Floats, Ints

type Cells = Any  # an Arrow array, often chunked


def cell_text(value: object) -> str:
    """A value as a person would type it. A gap is empty."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float | np.floating):
        if value != value:
            return ""
        return str(int(value)) if -1e16 < value < 1e16 and value == int(value) else str(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def text_array(texts: Sequence[str]) -> Cells:
    """An Arrow array in which an empty text is null."""
    joined = "".join(texts)
    parts: Sequence[str | bytes] = (
        texts if joined.isascii() else [text.encode(errors="replace") for text in texts]
    )
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, parts), np.int32, len(parts)), out=offsets[1:])
    filled = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
    buffers = [pa.py_buffer(part) for part in (filled, offsets, joined.encode(errors="replace"))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def text_scalar(text: str) -> Any:
    data = text.encode()
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), 1, buffers)[0]


def from_numpy(values: Floats | Ints | Bools) -> Cells:
    is_bool = values.dtype == bool
    packed = np.packbits(values.view(np.uint8), bitorder="little") if is_bool else values
    buffers = [None, pa.py_buffer(np.ascontiguousarray(packed))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def chunks_of(cells: Cells) -> list[Cells]:
    return list(cells.chunks) if isinstance(cells, pa.ChunkedArray) else [cells]


def to_numpy(cells: Cells, dtype: type[np.generic], gap: float = 0) -> Any:
    """A writable copy of numbers or truth values, with `gap` for each null."""
    if len(cells) == 1 and holds_numbers(cells):  # a tenth of the time, for a single row
        return np.array([gap if cells.null_count else cells[0].as_py()], dtype)
    values = np.empty(len(cells), dtype)
    start = 0
    stored = np.dtype(np.uint8 if dtype is np.bool_ else dtype)
    cells = cells.cast(pa.from_numpy_dtype(stored), safe=False)
    for chunk in chunks_of(cells):
        if len(chunk):
            part = values[start : start + len(chunk)]
            part[:] = np.frombuffer(chunk.buffers()[1], stored, chunk.offset + len(chunk))[
                chunk.offset :
            ]
            if chunk.null_count:
                part[to_numpy(chunk.is_null(), np.bool_)] = gap
            start += len(chunk)
    return values


def translated(cells: Cells, table: bytes) -> Cells:
    """A text column with ASCII characters exchanged, as `bytes.translate` does it."""
    chunks = []
    for chunk in chunks_of(cells):
        filled, offsets, data = chunk.buffers()
        data = pa.py_buffer((data.to_pybytes() if data else b"").translate(table))
        buffers = [filled, offsets, data]
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset))
    return pa.chunked_array(chunks, cells.type)


def holds_text(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def holds_numbers(cells: Cells) -> bool:
    kind = cells.type
    return bool(
        pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    )


def holds_dates(cells: Cells) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def holds_durations(cells: Cells) -> bool:
    """A time of day is the time since midnight."""
    return bool(pa.types.is_duration(cells.type) or pa.types.is_time(cells.type))


def holds_categories(cells: Cells) -> bool:
    """Whether the source itself declares the column to be categories."""
    return bool(pa.types.is_dictionary(cells.type))


def undeclared(cells: Cells) -> Cells:
    return cells.cast(cells.type.value_type) if holds_categories(cells) else cells


def as_texts(cells: Cells) -> list[str]:
    return [cell_text(value) for value in cells.to_pylist()]


def distinct(cells: Cells) -> tuple[list[str], Ints]:
    """The different texts, and for each cell the index of its own."""
    cells = undeclared(cells)
    is_coded = holds_text(cells) or holds_numbers(cells) or holds_dates(cells)
    if len(cells) < 2 or not is_coded:
        index: dict[str, int] = {}
        codes = [index.setdefault(text, len(index)) for text in as_texts(cells)]
        return list(index), np.array(codes, np.intp)
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    return as_texts(coded.dictionary), to_numpy(coded.indices, np.intp)


def sample(cells: Cells, most: int = 400) -> list[str]:
    """Some of the cells that are written as text, drawn from the whole column."""
    cells = undeclared(cells)
    if not holds_text(cells):
        return []
    if cells.null_count:
        cells = cells.drop_null()
    if len(cells) <= most:
        return as_texts(cells)
    # Slices, because `take` would first join every chunk of the column.
    starts = np.linspace(0, len(cells) - 10, max(most // 10, 2)).astype(int).tolist()
    return [text for start in starts for text in cells.slice(start, 10).to_pylist()]


def select(cells: Cells, chosen: Bools) -> Cells:
    return cells.filter(from_numpy(chosen))
