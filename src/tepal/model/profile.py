"""Summaries of each class, saved with a model so that its page needs no training rows."""

import math
from typing import TypedDict

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.schema import FEWEST_ROWS, Column, Schema

_MOST_SUMMARIES = 100_000  # classes × inputs; beyond it only the largest classes are summarised
_MOST_SAMPLED_CELLS = 4_000_000
_MOST_LEVELS = 8
_LARGEST = 1e150  # its square is finite
_MIDDLE_HALF = np.linspace(0.25, 0.75, 11)


class Summary(TypedDict, total=False):
    """Of one input, in one class or in all rows."""

    low: float  # the 10th percentile
    high: float  # the 90th
    # The commonest level, or the mean of the middle half: a row of medians is often a training row.
    typical: int | float
    shares: list[list[int | float]]  # of a category: pairs of a level's index and its share


class ColumnProfile(TypedDict):
    decimals: int
    all: Summary | None  # None where the rows are too few
    classes: list[Summary | None]


class Profile(TypedDict):
    """Plain JSON, since the web page reads it as it is."""

    counts: list[int] | None  # by class
    columns: list[ColumnProfile]
    reach: float  # the `remoteness` beyond which a row is unlike those of training


def profile_of(schema: Schema, values: Floats, labels: Ints) -> Profile:
    width, counts = len(schema.columns), np.bincount(labels, minlength=len(schema.classes))
    largest = np.argsort(-counts, kind="stable")[: max(2, _MOST_SUMMARIES // width)].tolist()
    most = int(np.clip(_MOST_SAMPLED_CELLS // (width * len(largest)), 50, 5_000))
    order = np.random.default_rng(0).permutation(len(labels))

    def sample(rows: Ints) -> Floats:
        return np.clip(values[rows[:most]], -_LARGEST, _LARGEST)

    shuffled, everyone = labels[order], sample(order)
    by_class = {at: _summaries(schema, sample(order[shuffled == at])) for at in largest}
    columns: list[ColumnProfile] = [
        {
            "decimals": _decimals(everyone[:, at]),
            "all": overall,
            "classes": [by_class[it][at] if it in by_class else None for it in range(len(counts))],
        }
        for at, overall in enumerate(_summaries(schema, everyone))
    ]
    farthest = np.quantile(ClassDistances(columns).remoteness(everyone), 0.995, method="lower")
    return {"counts": counts.tolist(), "columns": columns, "reach": round(1.3 * float(farthest), 3)}


def profile_or_blank(profile: Profile | None, schema: Schema) -> Profile:
    """A model saved without one gets a profile with no summaries."""
    blank: ColumnProfile = {"decimals": 3, "all": None, "classes": [None] * len(schema.classes)}
    return profile or {"counts": None, "columns": [blank] * len(schema.columns), "reach": 0}


def fits(profile: Profile, schema: Schema) -> bool:
    """Whether a profile from a file could be of that schema."""

    def is_of(column: Column, summary: Summary) -> bool:
        if column.kind != "category":
            is_whole = summary.keys() == {"low", "typical", "high"}
            return is_whole and column.could_hold(summary["typical"])
        pairs = [[summary.get("typical", -1), 0], *summary.get("shares", [[]])]
        return all(len(it) == 2 and it[0] in range(len(column.levels)) for it in pairs)

    return len(profile["columns"]) == len(schema.columns) and all(
        len(own["classes"]) == len(schema.classes)
        and 0 <= own["decimals"] < 400
        and all(is_of(column, it) for it in (own["all"], *own["classes"]) if it is not None)
        for column, own in zip(schema.columns, profile["columns"], strict=True)
    )


class ClassDistances:
    """How far rows lie from the nearest class, judged by their numbers and dates."""

    def __init__(self, columns: list[ColumnProfile]) -> None:
        def figures(summary: Summary | None) -> list[float]:
            own, nan = summary or {}, math.nan
            return [own.get("low", nan), own.get("typical", nan), own.get("high", nan)]

        cells = [[figures(it) for it in (column["all"], *column["classes"])] for column in columns]
        low, typical, high = np.array(cells).T  # all rows, then each class × input
        # A class that hardly varies would otherwise make every small step look vast.
        spread = np.maximum(high - low, (high[0] - low[0]) / 10)
        is_usable = (spread[1:] > 0).any(axis=1)
        self._centres = typical[1:][is_usable]
        self._spreads = np.where(spread > 0, spread, math.nan)[1:][is_usable]

    def remoteness(self, values: Floats) -> Floats:
        """The root mean square of a row's distances in class spreads; 0 if it cannot be told."""
        nearest = np.full(len(values), math.nan)
        with np.errstate(all="ignore"):
            for centre, spread in zip(self._centres, self._spreads, strict=True):
                squares = np.minimum(((values - centre) / spread) ** 2, _LARGEST)
                mean = np.nansum(squares, axis=1) / np.isfinite(squares).sum(axis=1)
                nearest = np.fmin(nearest, mean)
        return np.asarray(np.where(nearest > 0, np.sqrt(nearest), 0))


def _summaries(schema: Schema, values: Floats) -> list[Summary | None]:
    if len(values) < FEWEST_ROWS:
        return [None] * len(schema.columns)
    filled = np.isfinite(values).sum(axis=0)
    # `nanquantile` loops over the columns in Python. Sorting puts the gaps last.
    places = np.outer([0.1, *_MIDDLE_HALF, 0.9], np.maximum(filled - 1, 0))
    ordered = np.sort(values, axis=0)
    below, above = (
        np.take_along_axis(ordered, whole(places).astype(int), 0) for whole in (np.floor, np.ceil)
    )
    low, *middle, high = below + (above - below) * (places % 1)
    typical = np.mean(middle, axis=0)
    summaries: list[Summary | None] = []
    for at, column in enumerate(schema.columns):
        if filled[at] < FEWEST_ROWS or column.has_bags:
            summaries.append(None)
        elif column.kind == "category":
            summaries.append(_common_levels(ordered[: filled[at], at]))
        else:
            ends = [short(it[at], high[at] - low[at]) for it in (low, typical, high)]
            summaries.append({"low": ends[0], "typical": ends[1], "high": ends[2]})
    return summaries


def _common_levels(codes: Floats) -> Summary | None:
    levels, counts = np.unique(codes.astype(int), return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    shares = [
        [int(levels[at]), round(int(counts[at]) / len(codes), 3)]
        for at in common
        if counts[at] >= FEWEST_ROWS
    ]
    return {"typical": shares[0][0], "shares": shares} if shares else None


def short(number: float, spread: float) -> float:
    """Rounded to a hundredth of `spread` or finer."""
    if spread > 0:
        return round(float(number), 2 - math.floor(math.log10(spread)))
    return float(f"{number:.12g}")


def _decimals(values: Floats) -> int:
    """As many as the table has, but no more than a slider can tell apart."""
    values = values[np.isfinite(values)]
    spread = (np.ptp(np.quantile(values, [0.05, 0.95])) or np.ptp(values)) if len(values) else 0
    most = max(0, 3 - math.floor(math.log10(spread))) if spread > 0 else 0
    exact = (it for it in range(min(most, 15)) if np.allclose(values.round(it), values, 1e-9, 0))
    return next(exact, most)
