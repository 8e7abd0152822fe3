"""The three CSV files of a run."""

import json
from pathlib import Path
from typing import Any

from tepal.io.cells import Cells, from_numpy, text_array
from tepal.io.writers import Part, writer_for
from tepal.record.comparison import Comparison
from tepal.store.result import candidate_rows, leaderboard_rows, out_of_fold_columns

Columns = dict[str, Cells]

TABLE_FILES = ("leaderboard.csv", "candidates.csv", "out_of_fold.csv")
_PART_ROWS = 100_000


def _write_csv(columns: Columns, path: Path) -> None:
    starts = range(0, len(next(iter(columns.values()))), _PART_ROWS)
    parts = (
        Part(list(columns), [c.slice(at, _PART_ROWS) for c in columns.values()]) for at in starts
    )
    with path.open("wb") as file:
        writer_for("csv")(parts, file)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _columns(rows: list[dict[str, Any]]) -> Columns:
    return {name: text_array([_cell(row[name]) for row in rows]) for name in rows[0]}


def _out_of_fold(run: Comparison) -> Columns:
    columns = {name: from_numpy(values) for name, values in out_of_fold_columns(run).items()}
    classes = text_array(run.classes)
    return columns | {name: classes.take(columns[name]) for name in ("class", "predicted")}


def write_tables(run: Comparison, folder: Path) -> None:
    tables = (_columns(leaderboard_rows(run)), _columns(candidate_rows(run)), _out_of_fold(run))
    for name, columns in zip(TABLE_FILES, tables, strict=True):
        _write_csv(columns, folder / name)
