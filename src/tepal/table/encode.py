"""Turn new rows into typed values by the kinds saved with a model, noting what is odd."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.errors import InputError
from tepal.table.cells import Cells, distinct, holds_dates, sample, select
from tepal.table.dates import date_of_number, read_dates
from tepal.table.matching import LevelMatcher, input_positions
from tepal.table.numbers import (
    blank_marked,
    decimal_mark,
    first_doubtful,
    parse_number,
    read_numbers,
)
from tepal.table.schema import UNSEEN, Column, Schema
from tepal.table.table import Table
from tepal.table.wording import quoted
from tepal.table.words import TRUTH, can_mean_gap, clean, is_marked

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
        self._floor, self._ceiling = np.array([_usual_range(it) for it in schema.columns]).T

    def encode(self, table: Table, day_first: dict[str, bool] | None = None) -> Encoded:
        """`day_first` carries what the dates of a file's earlier parts have shown."""
        day_first = {} if day_first is None else day_first
        columns = [table.columns[at] for at in input_positions(table, self.schema)]
        values = np.empty((len(columns), len(table)))
        for at, (column, cells) in enumerate(zip(self.schema.columns, columns, strict=True)):
            if column.kind == "number":
                values[at] = self._numbers(at, cells, table)
            elif column.kind == "date":
                values[at] = _dates(column, cells, day_first)
            else:
                values[at] = self._codes(column, cells)
        is_usual = (values >= self._floor[:, None]) & (values <= self._ceiling[:, None])
        remarks = []
        if not is_usual.all():
            for at in np.flatnonzero(~is_usual.all(axis=1)).tolist():
                remarks += self._settle(at, columns[at], values[at], ~is_usual[at])
        return Encoded(values.T, remarks)

    def is_gap(self, text: str) -> bool:
        return can_mean_gap(text) or is_marked(clean(text), self.schema.missing or ())

    def _numbers(self, at: int, cells: Cells, table: Table) -> Floats:
        column = self.schema.columns[at]
        texts = sample(cells)
        proven = decimal_mark(texts, None) if texts else "."
        doubtful = proven is None and first_doubtful(texts)
        decimal = proven or (doubtful and table.decimal) or column.decimal
        values = read_numbers(cells, decimal, column.unit)
        if doubtful:
            # `1.234` is not 1234 where only the first could have come from this column.
            other = read_numbers(cells, "." if decimal == "," else ",", column.unit)
            fits = (other >= self._floor[at]) & (other <= self._ceiling[at])
            is_far = (values < self._floor[at]) | (values > self._ceiling[at])
            values = np.where(is_far & fits & (np.abs(other) < np.abs(values)), other, values)
        blank_marked(values, self.schema.missing)
        return values

    def _codes(self, column: Column, cells: Cells) -> Floats:
        texts, codes = distinct(cells)
        matcher = self._matchers[column.name]
        found = []
        for text in texts:
            code = matcher.find(text)
            found.append(code if code is not None else math.nan if self.is_gap(text) else UNSEEN)
        return np.array(found, np.float64)[codes]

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
                kinds.append("gap" if self.is_gap(text) or is_marked_number else "unreadable")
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


def _usual_range(column: Column) -> tuple[float, float]:
    """Outside it a value is worth a note: it may be in other units."""
    largest = float(np.finfo(np.float64).max)
    if column.kind == "category":
        return 0, largest
    if column.low is None or column.high is None:
        return -largest, largest
    span = column.high - column.low
    floor = column.low - span
    if column.kind == "number" and column.low > span / 10:
        floor = max(floor, column.low / 4)
    return max(floor, -largest), min(column.high + span, largest)


def _dates(column: Column, cells: Cells, known_orders: dict[str, bool]) -> Floats:
    dates = read_dates(cells)
    day_first = known_orders.get(column.name, column.day_first)
    if dates.doubtful and day_first is None:
        raise InputError(
            f"{quoted(column.name)} has dates such as {quoted(dates.doubtful)}, where the day or "
            "the month could come first. Write them as 2024-01-31."
        )
    if dates.proven is not None or dates.doubtful:
        order = bool(day_first if dates.proven is None else dates.proven)
        if known_orders.setdefault(column.name, order) != order:
            raise InputError(
                f"The later dates of {quoted(column.name)} put day and month in another order "
                "than was taken for the earlier ones. Write them all as 2024-01-31."
            )
    values = dates.values(bool(day_first))
    unread = np.isnan(values)
    if unread.any() and not holds_dates(cells):
        texts, codes = distinct(select(cells, unread))
        values[unread] = np.array([date_of_number(parse_number(text)) for text in texts])[codes]
    return values
