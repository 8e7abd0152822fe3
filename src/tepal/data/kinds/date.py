"""Columns of dates, typed as days since 1970."""

import re

import numpy as np

from tepal.arrays import Floats
from tepal.data.kinds.typed import RawColumn, TypedColumn, with_range, with_strays
from tepal.data.schema import Column
from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io.cells import Cells, distinct, holds_dates, select
from tepal.io.dates import date_of_number, is_date, read_dates
from tepal.io.numbers import parse_number
from tepal.mentions import option
from tepal.wording import quoted


def infer(raw: RawColumn) -> TypedColumn | None:
    if holds_dates(raw.cells):
        days = read_dates(raw.cells).values(day_first=True)
        return with_range(TypedColumn(Column(raw.name, "date"), days), None)
    if raw.is_text and sum(map(is_date, raw.few_texts)) * 2 > len(raw.few_texts):
        return _from_text(raw)
    return None


def _from_text(raw: RawColumn) -> TypedColumn | None:
    name, stated, dates = raw.name, raw.table.stated_day_first, read_dates(raw.cells)
    day_first, findings = dates.proven, []
    if day_first is None and stated is not None:
        day_first = stated
    elif dates.doubtful:
        # The wrong order scatters a run of days over the year.
        spans = [np.nanmax(days) - np.nanmin(days) for days in (dates.day_first, dates.month_first)]
        monthly = all(re.match(r" *0?1\D", text) for text in raw.texts if is_date(text))
        day_first = monthly or bool(spans[0] <= spans[1])
        message = (
            f"{quoted(name)} has dates such as {quoted(dates.doubtful)}, where the day or the "
            f"month could come first. They were read {'day' if day_first else 'month'} first. "
            f"Settle it with {option('dates', 'day-first')} or {option('dates', 'month-first')}."
        )
        findings.append(Finding("date_spelling", message, serious=True))
    column = Column(name, "date", day_first=day_first)
    typed = TypedColumn(column, dates.values(bool(day_first)), findings=tuple(findings))
    return with_strays(typed, raw.cells, raw.missing)


def encode(column: Column, cells: Cells, known_orders: dict[str, bool]) -> Floats:
    """`known_orders` carries what the dates of a file's earlier parts have shown."""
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
