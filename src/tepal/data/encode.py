"""Turn new rows into typed values by the kinds saved with a model, noting what is odd."""

import math
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.bags import BagsByInput
from tepal.data.kinds import category, date, format_1, number, option_list, text
from tepal.data.kinds.typed import Oddity, Reading, is_gap_or_mark
from tepal.data.levels import LevelMatcher
from tepal.data.matching import input_positions
from tepal.data.schema import Column, Schema
from tepal.io.cells import Cells, distinct, select
from tepal.io.table import Table
from tepal.io.words import TRUTH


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
    bags: BagsByInput


class Encoder:
    def __init__(self, schema: Schema) -> None:
        self.schema, columns = schema, schema.columns
        self._matchers = {
            it.name: LevelMatcher(it.levels, ignores_zeros=schema.format > 1)
            for it in columns
            if it.levels
        }
        self._terms = {
            it.name: {term: at for at, term in enumerate(it.terms)}
            for it in columns
            if it.kind == "text"
        }
        self._floor, self._ceiling = np.array([it.usual_range for it in columns]).T

    def encode(self, table: Table, day_first: dict[str, bool] | None = None) -> Encoded:
        """`day_first` carries what the dates of a file's earlier parts have shown."""
        day_first = {} if day_first is None else day_first
        columns = [
            table.columns[at] if self.schema.format > 1 else format_1.cells_at(table, at)
            for at in input_positions(table, self.schema)
        ]
        values, remarks, bags = np.empty((len(columns), len(table))), [], {}
        for at, (column, cells) in enumerate(zip(self.schema.columns, columns, strict=True)):
            reading = self._read(column, cells, table, day_first)
            values[at] = reading.values
            if reading.bags:
                bags[at] = reading.bags
            for kind, odd in reading.odd.items():
                if odd.any():
                    remarks.append(
                        Remark(column, kind, np.flatnonzero(odd), *distinct(select(cells, odd)))
                    )
        is_usual = (values >= self._floor[:, None]) & (values <= self._ceiling[:, None])
        if not is_usual.all():
            for at in np.flatnonzero(~is_usual.all(axis=1)).tolist():
                remarks += self._settle(at, columns[at], values[at], ~is_usual[at])
        return Encoded(values.T, remarks, bags)

    def _read(
        self, column: Column, cells: Cells, table: Table, day_first: dict[str, bool]
    ) -> Reading:
        missing, is_current = self.schema.marks_of(column), self.schema.format > 1
        if column.kind == "number":
            read = number.encode if is_current else format_1.encode_number
            return read(column, cells, table, missing)
        if column.kind == "date" and not is_current:
            return format_1.encode_date(column, cells, day_first)
        if column.kind == "date":
            return date.encode(column, cells, missing, day_first)
        if column.kind == "text":
            return text.encode(self._terms[column.name], cells, missing)
        if column.kind == "list":
            return option_list.encode(column, self._matchers[column.name], cells, missing)
        return category.encode(self._matchers[column.name], cells, missing)

    def _settle(self, at: int, cells: Cells, values: Floats, odd: Bools) -> list[Remark]:
        """Name what is odd about each odd cell, and leave the graph only finite values and NaN."""
        column = self.schema.columns[at]
        rows = np.flatnonzero(odd)
        texts, codes = distinct(select(cells, odd))
        found = np.empty(len(texts))
        found[codes] = values[rows]
        is_flag = column.kind == "number" and (column.low, column.high) == (0, 1)
        kinds: list[Oddity | None] = []
        for code, (cell, value) in enumerate(zip(texts, found.tolist(), strict=True)):
            if is_flag and cell.strip().lower() in TRUTH:
                found[code] = TRUTH[cell.strip().lower()]
                kinds.append(None)
            elif math.isnan(value):
                is_missing = is_gap_or_mark(cell, self.schema.marks_of(column))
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
