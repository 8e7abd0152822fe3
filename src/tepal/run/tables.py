"""The three CSV files of a run."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from tepal.model.output import Part, writer_for
from tepal.run.result import Run
from tepal.table.cells import Cells, from_numpy, text_array

Columns = dict[str, Cells]

_PART_ROWS = 100_000


def write_csv(columns: Columns, path: Path) -> None:
    starts = range(0, len(next(iter(columns.values()))), _PART_ROWS)
    parts = (
        Part(list(columns), [c.slice(at, _PART_ROWS) for c in columns.values()], ())
        for at in starts
    )
    with path.open("wb") as file:
        writer_for("csv")(parts, file)


def _cell(value: Any) -> str:
    return (
        value
        if isinstance(value, str)
        else ""
        if value is None
        else json.dumps(value, ensure_ascii=False)
    )


def _columns(rows: list[dict[str, Any]]) -> Columns:
    return {name: text_array([_cell(row[name]) for row in rows]) for name in rows[0]}


def leaderboard(run: Run) -> Columns:
    return _columns(run.standings)


def candidates(run: Run) -> Columns:
    return _columns(run.candidates)


def out_of_fold(run: Run) -> Columns:
    """The chosen model's prediction for each row, from the fold that held the row out."""
    folds, dataset, recipe = run.plan.folds, run.dataset, run.verdict.winner.recipe
    places = np.array_split(np.arange(len(folds.rows)), 1 + len(folds.rows) // 50_000)
    blocks = [run.held_out(recipe, block).astype(np.float32) for block in places]
    probabilities = np.hstack(blocks).reshape(-1, run.plan.shape.classes)
    rows, classes = np.tile(folds.rows, folds.repeats), dataset.schema.classes
    names = text_array(classes)
    return {
        "row": from_numpy(dataset.row_numbers[rows]),
        "repeat": from_numpy(np.repeat(np.arange(folds.repeats), len(folds.rows)) + 1),
        "fold": from_numpy(folds.numbers.ravel() + 1),
        "class": names.take(from_numpy(dataset.labels[rows])),
        "predicted": names.take(from_numpy(recipe.predict(probabilities))),
        **{f"p_{name}": from_numpy(probabilities[:, at].copy()) for at, name in enumerate(classes)},
    }
