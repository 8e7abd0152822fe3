"""Durations and times of day, as hours."""

import re

import numpy as np
import pyarrow as pa

from tepal.arrays import Floats
from tepal.io.cells import Cells, to_numpy

HOURS = "h"  # the unit of a column of durations
_SHORT = re.compile(r"(\d{1,6}):([0-5]\d(?:[.,]\d+)?)", re.ASCII)
_LONG = re.compile(
    r"(?:(-?\d{1,6}) ?(?:days?|d),? ?\+?)?(?:(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d+)?))?", re.ASCII
)
_TICKS_IN_AN_HOUR = {"s": 3.6e3, "ms": 3.6e6, "us": 3.6e9, "ns": 3.6e12}


def _number(digits: str | None) -> float:
    return float((digits or "0").replace(",", "."))


def parse_short(text: str) -> float | None:
    """`12:30` is 12.5, of hours or of minutes."""
    found = _SHORT.fullmatch(text)
    return (_number(found[1]) * 60 + _number(found[2])) / 60 if found else None


def parse_long(text: str) -> float | None:
    """`1:02:30`, or `1 day, 1:02:30`."""
    if not text or not (found := _LONG.fullmatch(text)):
        return None
    days, hours, minutes, seconds = map(_number, found.groups())
    return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) / 3600


def stored_hours(cells: Cells) -> Floats:
    ticks = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return np.asarray(to_numpy(ticks, np.float64, np.nan) / _TICKS_IN_AN_HOUR[cells.type.unit])
