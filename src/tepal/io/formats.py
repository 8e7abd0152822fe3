"""Parquet and JSON."""

import json
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import IO, Any

import pyarrow as pa

from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io import limits
from tepal.io.frames import ordinary, table_of
from tepal.io.table import SNAPSHOT_KEY, Table, unique_names

_BATCH_CELLS = 2**20
_UNNAMED_INDEX = "__index_level_"  # pandas stores one as a column of its own


def parquet_tables(file: IO[bytes], name: str) -> Iterator[Table]:
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(file, pre_buffer=False)
        if any(_is_from_pandas(field) for field in parquet.schema_arrow):
            import_module("pandas.core.arrays.arrow.extension_types")

            parquet = pyarrow.parquet.ParquetFile(file, pre_buffer=False)
        schema = parquet.schema_arrow
        limits.check_columns(name, len(schema))
        table = _described(name, schema)
        places = {header: at for at, header in enumerate(schema.names)}
        kept = [at for at, it in enumerate(schema.names) if not it.startswith(_UNNAMED_INDEX)]
        for batch in parquet.iter_batches(max(1_000, _BATCH_CELLS // max(1, len(schema)))):
            stored = tuple(batch.column(at) for at in kept)
            if table.sha256:  # a snapshot lacks the columns that its run did not use
                blank = pa.nulls(len(batch))
                stored = tuple(stored[places[it]] if it in places else blank for it in table.names)
            yield replace(table, columns=tuple(map(ordinary, stored)), stored=stored)
        if not parquet.metadata.num_rows:
            yield replace(table, columns=tuple(ordinary(pa.nulls(0)) for _ in table.headers))
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{name} is not a whole Parquet file ({error}). Copy or export it again."
        ) from error


def _is_from_pandas(field: Any) -> bool:
    """Periods and intervals, which Arrow reads as bare numbers until pandas has declared them."""
    return bool((field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas."))


def _described(name: str, schema: Any) -> Table:
    """With no cells yet."""
    about = json.loads((schema.metadata or {}).get(SNAPSHOT_KEY, "null"))
    if about and about.pop("kept", list(unique_names(about["headers"]))) == schema.names:
        about["findings"] = [Finding(**finding) for finding in about["findings"]]
        facts: dict[str, Any] = {
            key: tuple(it) if isinstance(it, list) else it for key, it in about.items()
        }
        return replace(Table(name, (), ()), **facts)
    index = (schema.pandas_metadata or {}).get("index_columns", ())
    headers = tuple(it for it in schema.names if not it.startswith(_UNNAMED_INDEX))
    return Table(name, headers, (), index=tuple(it for it in index if isinstance(it, str)))


def read_json(text: str, name: str, *, one_per_line: bool) -> Table:
    try:
        if one_per_line:
            rows = [json.loads(line) for line in text.split("\n") if line.strip()]
        else:
            rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid JSON ({error}). Give a list with an object for each row."
        ) from error
    if isinstance(rows, dict) and isinstance(rows.get("rows"), list):
        rows = rows["rows"]
    return replace(table_of(rows), name=name, from_frame=False, label_types=())
