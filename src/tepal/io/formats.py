"""The formats that name their own columns: Parquet, ARFF and JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa

from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io import limits
from tepal.io.cells import cell_text, text_array
from tepal.io.frames import ordinary, table_of
from tepal.io.table import SNAPSHOT_KEY, Table, unique_names

_BATCH_CELLS = 2**20
# The library knows no dates, so they are declared as text and read like any others.
_ARFF_DATE = re.compile(r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", re.I | re.M)


def parquet_tables(file: IO[bytes], name: str) -> Iterator[Table]:
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(file, pre_buffer=False)
        schema = parquet.schema_arrow
        limits.check_columns(name, len(schema))
        # pandas stores an index that has no name as a column of its own.
        kept = [at for at, it in enumerate(schema.names) if not it.startswith("__index_level_")]
        table = Table(name, tuple(schema.names[at] for at in kept), ())
        table = replace(table, **_snapshot_fields(schema))
        for batch in parquet.iter_batches(max(1_000, _BATCH_CELLS // max(1, len(schema)))):
            yield replace(table, columns=tuple(ordinary(batch.column(at)) for at in kept))
        if not parquet.metadata.num_rows:
            yield replace(table, columns=tuple(ordinary(pa.nulls(0)) for _ in kept))
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{name} is not a whole Parquet file ({error}). Copy or export it again."
        ) from error


def _snapshot_fields(schema: Any) -> dict[str, Any]:
    about = json.loads((schema.metadata or {}).get(SNAPSHOT_KEY, "null"))
    if about is None or list(unique_names(about["headers"])) != schema.names:
        return {}
    findings = tuple(Finding(**finding) for finding in about["findings"])
    as_tuples = {key: tuple(about[key]) for key in ("headers", "label_types")}
    return {**about, **as_tuples, "findings": findings}


def read_arff(text: str, name: str) -> Table:
    import arff

    try:
        found = arff.loads(_ARFF_DATE.sub(r"\1STRING", text))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(
            f"{name} is not ARFF that tepal reads ({error}). Correct that line, or save the table "
            "as CSV."
        ) from error
    columns = []
    for at, (_, kind) in enumerate(found["attributes"]):
        cells = pa.chunked_array([text_array([cell_text(row[at]) for row in found["data"]])])
        if isinstance(kind, list):
            cells = cells.dictionary_encode()
        elif kind != "STRING":
            cells = cells.cast(pa.float64())
        columns.append(cells)
    return Table(name, tuple(header for header, _ in found["attributes"]), tuple(columns))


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
