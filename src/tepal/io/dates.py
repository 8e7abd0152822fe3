"""Dates in every usual spelling, as days since 1970 on the clock that they are written by."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from tepal.arrays import Floats
from tepal.io.cells import Cells, distinct, holds_dates, holds_text, to_numpy
from tepal.io.words import clean

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_SECONDS = 86_400
_SAFE_DAYS = (-700_000, 2_900_000)  # within Python's calendar
USUAL_LAST_YEAR = 2068  # that two digits stand for, by the POSIX rule
_SPREADSHEET_EPOCH = 25_569  # the serial number of 1 January 1970
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_CLOCK = re.compile(
    r"(?:t|,? )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(z|utc|gmt)?"
    r"(?:([+-])(\d\d):?(\d\d)?)?$"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR_LAST = re.compile(rf"(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}")
_UNDOUBTED = [
    re.compile(r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)"),
    re.compile(r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)"),
    re.compile(rf"{_DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})[.,]?[-/ ]?{_YEAR}"),
    re.compile(rf"(?P<month>[a-z]{{3,9}})\.?[-/ ](?:{_DAY},?[-/ ])?(?P<year>\d{{4}})"),
]


def parse_date(text: str, day_first: bool = True, last_year: int = USUAL_LAST_YEAR) -> float:
    """Days since 1970, or NaN. The options settle dates such as 01/02/24."""
    if len(text) > 60:
        return math.nan
    text = _WEEKDAY.sub("", clean(text).lower())
    seconds = 0.0
    if clock := _CLOCK.search(text):
        text, seconds = text[: clock.start()], _seconds_of(clock)
    if found := _YEAR_LAST.fullmatch(text):
        if found["mark"] == "." and len(found["year"]) == 2 and len(text) < 8:
            return math.nan  # a version, such as 1.2.10
        day, month = found.group("day", "month") if day_first else found.group("month", "day")
    elif found := next(filter(None, (form.fullmatch(text) for form in _UNDOUBTED)), None):
        day, month = found.groupdict().get("day") or "1", found["month"]
    else:
        return math.nan
    year = int(found["year"])
    if len(found["year"]) == 2:
        year = last_year - (last_year - year) % 100
    try:
        date = datetime(year, _MONTHS.get(month) or int(month), int(day), tzinfo=UTC)
    except ValueError:
        return math.nan
    return ((date - _EPOCH).total_seconds() + seconds) / _DAY_SECONDS


def _seconds_of(clock: re.Match[str]) -> float:
    hour, minute, second, half = clock.groups()[:4]
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return (hours * 60 + int(minute)) * 60 + float(second or 0)


def _offset_of(text: str) -> float:
    """The minutes by which its zone is ahead of UTC, or NaN if it names none."""
    clock = _CLOCK.search(clean(text).lower()) if ":" in text else None
    utc, sign, hours, minutes = clock.groups()[4:] if clock else (None,) * 4
    if not sign:
        return 0.0 if utc else math.nan
    return (int(hours or 0) * 60 + int(minutes or 0)) * (-1.0 if sign == "-" else 1.0)


def is_date(text: str) -> bool:
    return not (math.isnan(parse_date(text)) and math.isnan(parse_date(text, day_first=False)))


def date_of_number(number: float) -> float:
    """Days since 1970 for a spreadsheet's serial number or for digits such as 20240131."""
    if 10_000 <= number <= 80_000:
        return number - _SPREADSHEET_EPOCH
    digits = f"{number:.0f}"
    return parse_date(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}") if len(digits) == 8 else math.nan


def date_text(days: float) -> str:
    moment = _EPOCH + timedelta(seconds=round(days * _DAY_SECONDS))
    return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")


def year_of(days: float) -> int:
    return 1970 + math.floor(days / 365.2425)


def offsets_in(zone: str, instants: Floats) -> Floats:
    """The minutes by which a zone is ahead of UTC, at these days since 1970.

    By Python's database, since Arrow has none on Windows.
    """
    is_fixed = zone.startswith(("+", "-"))
    clock = datetime.strptime(zone, "%z").tzinfo if is_fixed else ZoneInfo(zone)

    def at(days: Floats) -> Floats:
        moments, codes = np.unique(np.nan_to_num(days).clip(*_SAFE_DAYS), return_inverse=True)
        found = ((_EPOCH + timedelta(it)).astimezone(clock).utcoffset() for it in moments.tolist())
        return np.array([it.total_seconds() / 60 if it else 0.0 for it in found])[codes]

    offsets = at(np.floor(instants))
    changes = offsets != at(np.floor(instants) + 1)  # only these days are looked at more closely
    offsets[changes] = at(instants[changes] + 1e-9)
    return np.where(np.isnan(instants), np.nan, offsets)


@dataclass(frozen=True)
class Dates:
    """A column under both orders of day and month."""

    day_first: Floats
    month_first: Floats
    offsets: Floats | None = None  # from UTC in minutes, NaN without a zone; None if none has one
    proven: bool | None = None  # day first or not, if the cells show it
    doubtful: str | None = None  # a cell that the order changes, if none is proven

    def values(self, day_first: bool) -> Floats:
        return self.day_first if day_first else self.month_first


def read_dates(cells: Cells, last_year: int = USUAL_LAST_YEAR) -> Dates:
    if holds_text(cells):
        with suppress(pa.ArrowInvalid):  # Arrow reads ISO dates, and Python all the others
            cells.slice(0, 50).cast(pa.timestamp("us"))
            cells = cells.cast(pa.timestamp("us"))
    if holds_dates(cells):
        zone = getattr(cells.type, "tz", None)
        ticks = cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        seconds = to_numpy(ticks, np.float64, np.nan) / 1e6
        offsets = offsets_in(zone, seconds / _DAY_SECONDS) if zone else None
        days = (seconds if offsets is None else seconds + 60 * offsets) / _DAY_SECONDS
        return Dates(days, days, offsets)
    texts, codes = distinct(cells)
    by_day = np.array([parse_date(text, True, last_year) for text in texts])
    by_month = np.array([parse_date(text, False, last_year) for text in texts])
    zoned = np.array([_offset_of(text) for text in texts])
    lead = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
    changed = [texts[at] for at in np.flatnonzero(np.abs(by_day - by_month) > 0)]
    proven = lead > 0 if lead else None
    if proven is None and changed and changed[0].count(".") >= 2:
        proven = True  # those who write dates with dots put the day first
    doubtful = changed[0] if changed and proven is None else None
    offsets = None if np.isnan(zoned).all() else zoned[codes]
    return Dates(by_day[codes], by_month[codes], offsets, proven, doubtful)


def shifted(days: Floats, minutes: Floats) -> Floats:
    """In whole microseconds, so that one moment gives one number however it was written."""
    seconds = np.round(days * _DAY_SECONDS, 6) + 60 * np.nan_to_num(minutes)
    return np.where(np.abs(minutes) > 0, seconds / _DAY_SECONDS, days)
