"""The CSV files of a run."""

import json
from pathlib import Path
from typing import Any

from tepal.io.cells import Cells, from_numpy, text_array
from tepal.io.writers import Part, writer_for
from tepal.record.comparison import Comparison
from tepal.store.result import (
    candidate_rows,
    hard_row_columns,
    leaderboard_rows,
    out_of_fold_columns,
)

Columns = dict[str, Cells]

TABLE_FILES = ("leaderboard.csv", "candidates.csv", "out_of_fold.csv", "hard_rows.csv")
_PART_ROWS = 100_000


def _write_csv(columns: Columns, path: Path) -> None:
    starts = range(0, max(len(next(iter(columns.values()))), 1), _PART_ROWS)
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


def _of_rows(run: Comparison, given: dict[str, Any]) -> Columns:
    columns = {
        name: text_array(values) if isinstance(values, list) else from_numpy(values)
        for name, values in given.items()
    }
    classes = text_array(run.classes)
    return columns | {name: classes.take(columns[name]) for name in ("class", "predicted")}


def write_tables(run: Comparison, folder: Path) -> None:
    tables = [_columns(rows(run)) for rows in (leaderboard_rows, candidate_rows)]
    tables += [_of_rows(run, columns(run)) for columns in (out_of_fold_columns, hard_row_columns)]
    for name, columns in zip(TABLE_FILES, tables, strict=True):
        _write_csv(columns, folder / name)
