"""Find the date or time by which the rows run, or along which neighbours are alike."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.data.kinds.typed import TypedColumn
from tepal.data.structure.evidence import Gap, Probe, Rows, windows
from tepal.data.structure.names import names_a_birth, names_a_time

_FEWEST_ROWS, _FEWEST_TIMES = 30, 4
_MOST_PROBED = 3
# Brief likeness shows in short runs, and slow drift in a few long ones.
_RUN_ROWS, _RUNS = (4, 16), 6
# The least gap in size and in standard errors, by what is alike among neighbours.
_GAP_IF_CLASSES, _GAP_IF_INPUTS, _GAP_IF_NOTHING = (0.01, 0.0), (0.05, 0.75), (0.08, 3.5)
_LEAST_HELP = 0.03


@dataclass(frozen=True)
class Times:
    column: str
    values: Floats
    gap: Gap
    helps: bool  # as an input, on later rows: by its hour or season, say


def is_sorted(values: Floats, share: float = 0.98) -> bool:
    """In either direction, but for a few rows."""
    steps = np.diff(values[~np.isnan(values)])
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(max(rises, falls) >= share * (rises + falls) > 0)


def _candidates(columns: Sequence[TypedColumn], inputs: Collection[str]) -> Iterator[TypedColumn]:
    for typed in columns:
        kind, name = typed.column.kind, typed.name
        # An input such as `hour` or `time spent` is a measurement, unless the file runs by it.
        is_time = kind == "date" or (
            kind == "number"
            and names_a_time(name)
            and (name not in inputs or is_sorted(typed.values, 0.9))
        )
        if is_time and not names_a_birth(name) and np.isnan(typed.values).mean() <= 0.1:
            yield typed


def _filled(values: Floats) -> Floats:
    """A row with no time takes that of the row before it."""
    known = np.flatnonzero(~np.isnan(values))
    latest = np.searchsorted(known, np.arange(len(values)), "right") - 1
    return np.asarray(values[known[latest.clip(0)]])


def _least_gap(rows: Rows) -> tuple[float, float]:
    """`rows` are in time order."""
    places = np.arange(len(rows.indices))
    ways = [places * _RUNS // len(places), *(places // size for size in _RUN_ROWS)]
    if any(map(rows.has_alike_classes, ways)) or (rows.inputs and rows.has_alike_effects(ways)):
        return _GAP_IF_CLASSES
    return (
        _GAP_IF_INPUTS if rows.inputs and any(map(rows.has_alike_inputs, ways)) else _GAP_IF_NOTHING
    )


def find_times(columns: Sequence[TypedColumn], table: Rows, probe: Probe) -> Times | None:
    candidates = list(_candidates(columns, {each.name for each in table.inputs}))
    candidates.sort(key=lambda it: (not is_sorted(it.values), it.column.kind != "date"))
    for typed in candidates[:_MOST_PROBED]:
        times = _filled(typed.values)
        # Rows of one time come in random order, so that the file's order is no evidence here.
        shuffled = np.random.default_rng(0).permutation(len(times))
        rows = table.at(
            windows(shuffled[np.argsort(times[shuffled], kind="stable")])
        ).without_copies()
        if len(rows.indices) < _FEWEST_ROWS or len(np.unique(times[rows.indices])) < _FEWEST_TIMES:
            continue
        others = rows.without(typed.name)
        least = _least_gap(others)
        keys = times[rows.indices]
        gap = without = probe((others if others.inputs else rows).question("time", keys))
        # Trees extrapolate badly even in a time that tells nothing, which would pass for a gap.
        is_tried = least == _GAP_IF_CLASSES or gap.exceeds(*least)
        if is_tried and 0 < len(others.inputs) < len(rows.inputs):
            gap = probe(rows.question("time", keys))
        if gap.exceeds(*least) or without.exceeds(*least):
            helps = gap.cautious < min(without.cautious, 1) - _LEAST_HELP  # guessing scores 1
            return Times(typed.name, times, max(gap, without, key=lambda it: it.size), helps)
    return None
