"""Turn new rows into typed values by the kinds saved with a model, noting what is odd."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.kinds import category, date, number
from tepal.data.levels import LevelMatcher
from tepal.data.matching import input_positions
from tepal.data.schema import Column, Schema
from tepal.io.cells import Cells, distinct, select
from tepal.io.numbers import (
    parse_number,
)
from tepal.io.table import Table
from tepal.io.words import TRUTH, is_gap

Oddity = Literal["gap", "unseen", "infinite", "unreadable", "far"]


@dataclass(frozen=True)
class Remark:
    """One kind of oddity in one column."""

    column: Column
    kind: Oddity
    rows: Ints
    texts: list[str]  # the different cells
    codes: Ints  # for each of `rows`, an index into `texts`


@dataclass(frozen=True)
class Encoded:
    values: Floats  # row × input; see `Column`
    remarks: list[Remark]


class Encoder:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._matchers = {it.name: LevelMatcher(it.levels) for it in schema.columns if it.levels}
        self._floor, self._ceiling = np.array([it.usual_range for it in schema.columns]).T

    def encode(self, table: Table, day_first: dict[str, bool] | None = None) -> Encoded:
        """`day_first` carries what the dates of a file's earlier parts have shown."""
        day_first = {} if day_first is None else day_first
        columns = [table.columns[at] for at in input_positions(table, self.schema)]
        values = np.empty((len(columns), len(table)))
        for at, (column, cells) in enumerate(zip(self.schema.columns, columns, strict=True)):
            if column.kind == "number":
                values[at] = number.encode(column, cells, table, self.schema.missing)
            elif column.kind == "date":
                values[at] = date.encode(column, cells, day_first)
            else:
                values[at] = category.encode(
                    self._matchers[column.name], cells, self.schema.missing
                )
        is_usual = (values >= self._floor[:, None]) & (values <= self._ceiling[:, None])
        remarks = []
        if not is_usual.all():
            for at in np.flatnonzero(~is_usual.all(axis=1)).tolist():
                remarks += self._settle(at, columns[at], values[at], ~is_usual[at])
        return Encoded(values.T, remarks)

    def _settle(self, at: int, cells: Cells, values: Floats, odd: Bools) -> list[Remark]:
        """Name what is odd about each odd cell, and leave the graph only finite values and NaN."""
        column = self.schema.columns[at]
        rows = np.flatnonzero(odd)
        texts, codes = distinct(select(cells, odd))
        found = np.empty(len(texts))
        found[codes] = values[rows]
        is_flag = column.kind == "number" and (column.low, column.high) == (0, 1)
        kinds: list[Oddity | None] = []
        for code, (text, value) in enumerate(zip(texts, found.tolist(), strict=True)):
            if is_flag and text.strip().lower() in TRUTH:
                found[code] = TRUTH[text.strip().lower()]
                kinds.append(None)
            elif math.isnan(value):
                is_marked_number = column.kind == "number" and not math.isnan(parse_number(text))
                is_missing = is_marked_number or is_gap(text, self.schema.missing)
                kinds.append("gap" if is_missing else "unreadable")
            elif math.isinf(value):
                found[code] = math.nan
                kinds.append("infinite")
            else:
                kinds.append("unseen" if column.kind == "category" else "far")
        values[rows] = found[codes]
        remarks = []
        for kind in dict.fromkeys(filter(None, kinds)):
            chosen = np.array([it == kind for it in kinds])[codes]
            remarks.append(Remark(column, kind, rows[chosen], texts, codes[chosen]))
        return remarks
