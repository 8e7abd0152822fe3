"""Tables that are already in memory: frames, arrays, dicts and lists."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tepal.errors import InputError
from tepal.io.cells import Cells, as_texts, cell_text, chunks_of, from_numpy, text_array
from tepal.io.table import LabelType, Table

_FEW_ROWS = 32


def table_of(source: Any, *, few_as_lists: bool = False) -> Table:
    """With `few_as_lists`, a few rows stay Python values, which is far quicker for one row."""
    most = _FEW_ROWS if few_as_lists else -1
    headers, columns = _split(source, most)
    if len({len(cells) for cells in columns}) > 1:
        raise InputError("The columns differ in length. Give each one a value for every row.")
    names = tuple(map(cell_text, headers))
    if all(isinstance(cells, list) and len(cells) <= most for cells in columns):
        return Table("table", names, tuple(columns), from_frame=True)
    columns = [_arrow(cells) for cells in columns]
    types = tuple(_label_type(cells.type) for cells in columns)
    return Table("table", names, tuple(map(ordinary, columns)), from_frame=True, label_types=types)


def _label_type(kind: Any) -> LabelType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_boolean(kind):
        return "bool"
    return "int" if pa.types.is_integer(kind) else "float" if pa.types.is_floating(kind) else "str"


def _split(source: Any, most: int) -> tuple[Sequence[object], list[Any]]:
    library = type(source).__module__.partition(".")[0]
    if hasattr(source, "iloc") and source.ndim == 2:
        labels = source.columns.tolist()
        headers = [""] * len(labels) if labels == list(range(len(labels))) else labels
        if len(source) <= most:
            return headers, source.to_numpy(object).T.tolist()
        return headers, [cells for _, cells in source.items()]
    if library == "polars" and hasattr(source, "columns"):
        frame = source.collect() if hasattr(source, "collect") else source
        few = len(frame) <= most
        return frame.columns, [cells.to_list() if few else cells.to_arrow() for cells in frame]
    if isinstance(source, pa.Table):
        return source.column_names, source.columns
    if hasattr(source, "iloc"):
        source = source.to_dict()
    if isinstance(source, Mapping):
        if source and all(map(_is_sequence, source.values())):
            return list(source), [list(cells) for cells in source.values()]
        return list(source), [[value] for value in source.values()]
    if isinstance(source, list | tuple):
        return _split_rows(source)
    if hasattr(source, "__array__"):
        array = np.asarray(source)
        if array.dtype.names:
            return array.dtype.names, [array[name] for name in array.dtype.names]
        if array.ndim == 2:
            few = len(array) <= most and array.dtype.kind != "M"
            return [""] * array.shape[1], array.T.tolist() if few else list(array.T)
        raise InputError(
            f"The array has shape {array.shape}, but a table has two dimensions. For one row use "
            "reshape(1, -1), and for one column reshape(-1, 1)."
        )
    raise InputError(
        f"A {type(source).__name__} is not a table. Give a path, a pandas or Polars frame, a "
        "two-dimensional array, or a list of dicts."
    )


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1


def _split_rows(rows: Sequence[Any]) -> tuple[Sequence[object], list[Any]]:
    if all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return keys, [[row.get(key) for row in rows] for key in keys]
    if not all(map(_is_sequence, rows)) or len(set(map(len, rows))) > 1:
        raise InputError(
            "Each row must be a dict, or a list as long as the others. Put a single row inside a "
            "list: [[5.1, 3.5]]."
        )
    return [""] * len(rows[0]), [list(cells) for cells in zip(*rows, strict=True)]


def _arrow(values: Any) -> Cells:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf" and values.itemsize <= 8:
        values = from_numpy(values.astype(values.dtype.newbyteorder("=")))
    elif not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # of mixed types
            values = text_array([cell_text(value) for value in values])
    return values


def ordinary(cells: Cells) -> Cells:
    """A chunked column of a type that Arrow's kernels and Parquet both take."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        # Parquet keeps a column's standing as categories only if they are text.
        parts = chunks_of(cells)
        if kind.value_type != pa.string():
            texts = [text_array(as_texts(part.dictionary)).take(part.indices) for part in parts]
            return pa.chunked_array(texts, pa.string()).dictionary_encode()
    elif kind in (pa.string_view(), pa.null()):
        cells = cells.cast(pa.large_string())
    elif kind == pa.float16():
        cells = cells.cast(pa.float32())
    elif pa.types.is_duration(kind):
        cells = cells.cast(pa.duration("s"), safe=False).cast(pa.int64())
    elif pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        cells = text_array(as_texts(cells))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
