"""Columns of dates, typed as days since 1970."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tepal.arrays import Bools, Floats
from tepal.data.kinds.typed import Oddity, RawColumn, Reading, TypedColumn, with_range, with_strays
from tepal.data.schema import Column
from tepal.data.structure.names import names_a_birth
from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io.cells import Cells, distinct, holds_dates, select
from tepal.io.dates import (
    Dates,
    date_of_number,
    is_date,
    offsets_in,
    parse_date,
    read_dates,
    shifted,
    year_of,
)
from tepal.io.numbers import parse_number
from tepal.io.words import name_words
from tepal.mentions import option
from tepal.wording import quoted

_SHORT_YEAR = re.compile(r"\D*\d\d?\D{1,11}(\d\d?\D{1,2})?\d\d(?![\d:])")
_MOST_YEARS_AHEAD = 15
_LEAST_EMPTY_YEARS = 10
_DATE_WORDS = {"date", "day", "datetime", "datum", "when"}


def infer(raw: RawColumn) -> TypedColumn | None:
    if holds_dates(raw.cells):
        dates = read_dates(raw.cells)
        column = Column(raw.name, "date", zone=getattr(raw.cells.type, "tz", None) or "")
        return with_range(TypedColumn(column, _unmarked(dates.day_first, column, raw.missing)))
    if (
        raw.is_text
        and raw.plain is None
        and sum(map(is_date, raw.few_texts)) * 2 > len(raw.few_texts)
    ):
        return _from_text(raw)
    words = set(name_words(raw.name))
    if raw.stated_kind or (words & _DATE_WORDS and "per" not in words):
        typed = _from_text(raw)  # digits such as 20240131, or a spreadsheet's serial numbers
        return typed if raw.stated_kind or (typed and _is_recent(typed)) else None
    return None


def _is_recent(typed: TypedColumn) -> bool:
    """Other numbers are likelier a count, or another program's days."""
    first, last = (year_of(end or 0) for end in (typed.column.low, typed.column.high))
    return not typed.findings and first > 1970 and last < 2050


def _last_year(raw: RawColumn, dates: Dates) -> int:
    """What two digits can stand for: the years lie together, and none is far in the future."""
    days = np.fmax(dates.day_first, dates.month_first)
    years = np.unique([year_of(day) % 100 for day in np.unique(days[~np.isnan(days)]).tolist()])
    now = datetime.date.today().year
    empty = np.diff(years, append=years[:1] + 100)
    if empty.max(initial=0) < _LEAST_EMPTY_YEARS:
        return now
    latest = now + _MOST_YEARS_AHEAD * (not names_a_birth(raw.name))
    return latest - (latest - int(years[empty.argmax()])) % 100 + 1


def _with_zone(column: Column, offsets: Floats | None) -> Column:
    if offsets is None:
        return column
    minutes, counts = np.unique(offsets[~np.isnan(offsets)], return_counts=True)
    usual = int(minutes[counts.argmax()])
    zone = f"{'-' if usual < 0 else '+'}{abs(usual) // 60:02}:{abs(usual) % 60:02}"
    return replace(column, zone=zone, offsets=tuple(minutes.tolist()))


def with_serials(values: Floats, cells: Cells) -> Floats:
    if (unread := np.isnan(values)).sum() > cells.null_count:
        texts, codes = distinct(select(cells, unread))
        values[unread] = np.array([date_of_number(parse_number(text)) for text in texts])[codes]
    return values


def _from_text(raw: RawColumn) -> TypedColumn | None:
    name, stated, dates = raw.name, raw.table.stated_day_first, read_dates(raw.cells)
    if any(_SHORT_YEAR.match(text) for text in raw.few_texts):
        dates = read_dates(raw.cells, _last_year(raw, dates))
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
    column = _with_zone(Column(name, "date", day_first=day_first), dates.offsets)
    values = with_serials(_in_order(dates, bool(day_first)), raw.cells)
    return with_strays(
        TypedColumn(column, _unmarked(values, column, raw.missing), findings=tuple(findings)), raw
    )


def _unmarked(values: Floats, column: Column, missing: Sequence[str] | None) -> Floats:
    """With gaps for the dates that the user names, such as 1900-01-01."""
    for mark in missing or ():
        values[values == parse_date(mark, column.day_first is not False)] = np.nan
    return values


def _in_order(dates: Dates, day_first: bool) -> Floats:
    """A date that can be read only the other way round is read so."""
    values = dates.values(day_first)
    return np.where(np.isnan(values), dates.values(not day_first), values)


def file_order(column: Column, dates: Dates, known_orders: dict[str, bool]) -> bool:
    """Day first or not, by the file's own dates and then by training's.

    `known_orders` carries what the dates of a file's earlier parts have shown.
    """
    day_first = known_orders.get(column.name, column.day_first)
    if dates.doubtful and day_first is None:
        raise InputError(
            f"{quoted(column.name)} has dates such as {quoted(dates.doubtful)}, where the day or "
            "the month could come first. Write them as 2024-01-31."
        )
    order = bool(day_first if dates.proven is None else dates.proven)
    is_telling = dates.proven is not None or dates.doubtful
    if is_telling and known_orders.setdefault(column.name, order) != order:
        raise InputError(
            f"The later dates of {quoted(column.name)} put day and month in another order "
            "than was taken for the earlier ones. Write them all as 2024-01-31."
        )
    return order


def encode(
    column: Column, cells: Cells, missing: Sequence[str] | None, known_orders: dict[str, bool]
) -> Reading:
    """Training's order of day and month decides. Only where it had none does the file's."""
    first, last = year_of(column.low or 0), year_of(column.high or 0)
    dates = read_dates(cells, min((first + last) // 2 + 50, last + _MOST_YEARS_AHEAD))
    day_first, odd = column.day_first, dict[Oddity, Bools]()
    if day_first is None:
        day_first = file_order(column, dates, known_orders)
    values = _in_order(dates, day_first)
    is_other_order = np.isnan(dates.values(day_first)) & ~np.isnan(values)
    if is_other_order.any() or dates.proven not in (None, day_first):
        odd["date_order"] = is_other_order | (np.abs(dates.day_first - dates.month_first) > 0)
    if column.zone and dates.offsets is not None:
        ours = offsets_in(column.zone, shifted(values, -dates.offsets))
        values = shifted(
            values, np.where(np.isin(dates.offsets, column.offsets), 0, ours - dates.offsets)
        )
    return Reading(_unmarked(with_serials(values, cells), column, missing), odd)
