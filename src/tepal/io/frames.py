"""Tables that are already in memory: frames, arrays, dicts and lists."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tepal.errors import InputError
from tepal.io.cells import Cells, as_texts, cell_text, chunks_of, from_numpy, text_array
from tepal.io.table import Table
from tepal.options import LabelType

_NUMERIC = {int, float, type(None)}


def table_of(source: Any) -> Table:
    headers, given = _split(source)
    if len({len(cells) for cells in given}) > 1:
        raise InputError("The columns differ in length. Give each one a value for every row.")
    stored = tuple(map(_arrow, given))
    return Table(
        "table",
        tuple(map(cell_text, headers)),
        tuple(map(ordinary, stored)),
        stored=stored,
        from_frame=True,
        label_types=tuple(_label_type(cells.type) for cells in stored),
    )


def _label_type(kind: Any) -> LabelType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_boolean(kind):
        return "bool"
    return "int" if pa.types.is_integer(kind) else "float" if pa.types.is_floating(kind) else "str"


def _split(source: Any) -> tuple[Sequence[object], list[Any]]:
    library = type(source).__module__.partition(".")[0]
    if hasattr(source, "iloc") and source.ndim == 2:
        labels = source.columns.tolist()
        headers = [""] * len(labels) if labels == list(range(len(labels))) else labels
        if len(kinds := set(source.dtypes)) == 1 and kinds.pop() == np.float64:
            return headers, list(source.to_numpy().T)  # taking columns out one by one is slow
        return headers, [cells for _, cells in source.items()]
    if library == "polars" and hasattr(source, "columns"):
        frame = source.collect() if hasattr(source, "collect") else source
        return frame.columns, [cells.to_arrow() for cells in frame]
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
            return [""] * array.shape[1], list(array.T)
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
    if isinstance(values, list):  # the usual kinds need no pandas, which Arrow would import
        kinds = set(map(type, values))
        if kinds <= {str, type(None)}:
            return text_array([value or "" for value in values])
        if kinds == {float} or (kinds == {int} and max(map(abs, values)) < 2**63):
            values = np.array(values)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf" and values.itemsize <= 8:
        values = from_numpy(values.astype(values.dtype.newbyteorder("="), copy=False))
    elif not isinstance(values, pa.Array | pa.ChunkedArray):
        if isinstance(values, list) and len(kinds - {type(None)}) > 1 and not kinds <= _NUMERIC:
            return text_array(list(map(cell_text, values)))  # Arrow would force one kind on all
        try:
            values = pa.array(values, from_pandas=True)
        except pa.ArrowException, OverflowError, TypeError, UnicodeError:  # of mixed types
            values = text_array(list(map(cell_text, values)))
    return values


def _as_written(cells: Cells) -> Cells:
    """Intervals and periods as pandas writes them in a CSV file."""
    if getattr(cells.type, "extension_name", "").startswith("pandas."):
        return text_array(list(map(cell_text, cells.to_pandas())))
    return text_array(as_texts(cells))


def ordinary(cells: Cells) -> Cells:
    """A chunked column of a type that Arrow's kernels and Parquet both take."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        # Parquet keeps a column's standing as categories only if they are text.
        parts = chunks_of(cells)
        if kind.value_type != pa.string():
            texts = [_as_written(part.dictionary).take(part.indices) for part in parts]
            return pa.chunked_array(texts, pa.string()).dictionary_encode()
    elif kind in (pa.string_view(), pa.null()):
        cells = cells.cast(pa.large_string())
    elif kind == pa.float16():
        cells = cells.cast(pa.float32())
    elif pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        cells = _as_written(cells)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
