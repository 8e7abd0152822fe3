"""Percentages and durations, which are written on several scales, put on their column's own."""

from dataclasses import replace

import numpy as np

from tepal.arrays import Bools, Floats
from tepal.data.schema import Column
from tepal.io.durations import HOURS
from tepal.io.numbers import LONG_CLOCK, PERCENT, SHORT_CLOCK, Numbers

_LARGEST_FRACTION = 1.5
_PER_HOUR = np.array([1, 60, 3600, 1 / 24])


def likelier(column: Column, usual: Floats, other: Floats) -> Floats:
    """`other` only where it could have come from this column and `usual` could not."""
    floor, ceiling = column.usual_range
    fits, is_far = (other >= floor) & (other <= ceiling), (usual < floor) | (usual > ceiling)
    return np.where(is_far & fits, other, usual)


def _nearest(column: Column, readings: Floats) -> Floats:
    """Of reading × row, the nearest to the training range, and then to its middle, by ratio."""
    low, high = column.low or 0, column.high or 0

    def ratios(others: Floats | float) -> Floats:
        return np.asarray(np.abs(np.log(np.abs(readings) + 1e-9) - np.log(np.abs(others) + 1e-9)))

    distances = 1e3 * ratios(readings.clip(low, high)) + ratios((abs(low) + abs(high)) / 2)
    return np.asarray(readings[distances.argmin(0), np.arange(readings.shape[1])])


def with_scale(column: Column, numbers: Numbers) -> Column:
    """The unit of a training column, and the range of the cells that are written in it."""
    known, values = ~np.isnan(numbers.values), numbers.values
    own = known & ~numbers.having(PERCENT | LONG_CLOCK)
    if (percent := numbers.having(PERCENT)).sum() * 2 > known.sum():
        column, own = replace(column, unit="%"), percent
    elif (long := numbers.having(LONG_CLOCK)).any() and (
        known == numbers.having(LONG_CLOCK | SHORT_CLOCK)
    ).mean() > 0.5:
        column, own = replace(column, unit=HOURS), long
        if (short := np.abs(values[numbers.having(SHORT_CLOCK)])).any():
            usual = np.median(np.abs(values[long])) + 1e-9
            # Races switch to `h:mm:ss` at the hour, and only a clock is never past 24.
            is_minutes = short.max() > 24 >= usual or np.median(short) > 60**0.5 * usual
            column = replace(column, short_clock="m:ss" if is_minutes else "h:mm")
    if not own.any():
        return column
    return replace(column, low=float(values[own].min()), high=float(values[own].max()))


def on_scale(column: Column, numbers: Numbers) -> tuple[Floats, Bools | None]:
    """The values, and which of them lack a % sign and could be points as well as fractions."""
    values, high = numbers.values, max(abs(column.low or 0), abs(column.high or 0))
    if column.unit == "%":  # a spreadsheet stores 95% as 0.95
        points = np.round(values * 100, 10)
        is_small = np.abs(values) <= max(1, 1.25 * high / 100)
        is_fraction = (
            ~numbers.having(PERCENT) & is_small & (likelier(column, points, values) != values)
        )
        could_be_points = (values >= (column.low or 0)) & (values <= high)
        return np.where(is_fraction, points, values), is_fraction & could_be_points
    if numbers.forms is None:
        return values, None
    values = values.copy()
    if (percent := numbers.having(PERCENT)).any():
        readings = [np.round(values[percent] / 100, 12), values[percent]]
        values[percent] = likelier(column, *readings[:: 1 if high <= _LARGEST_FRACTION else -1])
    short, long = numbers.having(SHORT_CLOCK), numbers.having(LONG_CLOCK)
    if column.unit != HOURS:
        values[long] = _nearest(column, np.outer(_PER_HOUR, values[long]))
    elif column.short_clock:
        values[short] /= 60 if column.short_clock == "m:ss" else 1
    else:
        values[short] = _nearest(column, np.outer([1, 1 / 60], values[short]))
    values[short | long] = values[short | long].round(10)  # the same, by whichever way it came
    return values, None
