"""From typed values to the numbers that a model sees. Fitted on training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.model.graph import DOUBLE, INT64, Graph
from tepal.table.schema import Column

_MOST_INDICATORS = 24  # a category with more levels also gets its levels' class shares
_MOST_QUANTILE_ROWS = 50_000
_LARGEST = 1e30  # squares must stay finite, and values must fit single precision
_SMALLEST = 1e-300
_FENCE_SPANS = 10
_CYCLES = {"time of day": 1.0, "day of the week": 7.0, "day of the year": 365.25}
_ENCODING_FOLDS = 5
_PRIOR_ROWS = 5


def encoded_width(columns: Sequence[Column]) -> int:
    """Roughly how many numbers a row becomes."""
    widths = {"number": 1, "date": 1 + len(_CYCLES)}
    return sum(widths.get(c.kind) or min(len(c.levels), _MOST_INDICATORS) for c in columns)


@dataclass(frozen=True)
class _Numbers:
    """Numbers and dates: gaps filled and flagged, extremes fenced in, and scaled."""

    sources: Ints
    dates: Ints  # these, and the rest, count within `sources`
    periods: Floats  # one for each entry of `dates`
    gappy: Ints
    fill: Floats
    low: Floats
    high: Floats
    squash: Floats | None  # the distance from `fill` at which values start to be compressed
    mean: Floats
    spread: Floats

    def apply(self, values: Floats) -> Floats:
        x = _with_cycles(values[:, self.sources], self.dates, self.periods)
        gaps = np.isnan(x)
        np.copyto(x, self.fill, where=gaps)
        x.clip(self.low, self.high, out=x)
        if self.squash is not None:
            x -= self.fill
            x /= self.squash
            x = np.sign(x) * np.log(np.abs(x) + 1)
        x -= self.mean
        x /= self.spread
        return np.hstack([x, gaps[:, self.gappy]]) if len(self.gappy) else x

    def graph(self, graph: Graph, values: str) -> str:
        x = graph.columns(values, self.sources)
        if len(self.dates):
            days = graph.op("Add", graph.columns(x, self.dates), 3.0)
            whole = graph.op("Floor", graph.op("Div", days, self.periods))
            phases = graph.op("Sub", days, graph.op("Mul", whole, self.periods))
            x = graph.op("Concat", x, phases, axis=1)
        gaps = graph.op("IsNaN", x)
        x = graph.op("Where", gaps, self.fill, x)
        x = graph.op("Min", graph.op("Max", x, self.low), self.high)
        if self.squash is not None:
            x = graph.op("Div", graph.op("Sub", x, self.fill), self.squash)
            size = graph.op("Log", graph.op("Add", graph.op("Abs", x), 1.0))
            x = graph.op("Mul", graph.op("Sign", x), size)
        x = graph.op("Div", graph.op("Sub", x, self.mean), self.spread)
        if not len(self.gappy):
            return x
        return graph.op("Concat", x, graph.cast(graph.columns(gaps, self.gappy), DOUBLE), axis=1)

    def meaning(self, columns: Sequence[Column], index: int, value: float) -> dict[str, Any]:
        owners = [(source, "") for source in self.sources.tolist()]
        cycles = {period: name for name, period in _CYCLES.items()}
        owners += [
            (self.sources[d], cycles[p]) for d, p in zip(self.dates, self.periods, strict=True)
        ]
        if index >= len(owners):
            return {"column": columns[owners[self.gappy[index - len(owners)]][0]].name, "gap": True}
        value = value * self.spread[index] + self.mean[index]
        if self.squash is not None:
            value = self.fill[index] + self.squash[index] * np.sign(value) * np.expm1(abs(value))
        source, cycle = owners[index]
        return {"column": columns[source].name, "part": cycle, "at_most": float(value)}


def _with_cycles(x: Floats, dates: Ints, periods: Floats) -> Floats:
    if not len(dates):
        return x
    days = x[:, dates] + 3.0  # so that a week starts on Monday
    return np.hstack([x, days - np.floor(days / periods) * periods])


def _fit_numbers(values: Floats, columns: Sequence[Column], scale: bool | str) -> _Numbers:
    sources = np.flatnonzero([column.kind != "category" for column in columns])
    dates = np.repeat(
        np.flatnonzero([columns[i].kind == "date" for i in sources.tolist()]), len(_CYCLES)
    )
    periods = np.resize(list(_CYCLES.values()), len(dates))
    sample = values[:: 1 + len(values) // _MOST_QUANTILE_ROWS]
    ordered = np.sort(_with_cycles(sample[:, sources], dates, periods), axis=0)  # gaps sort last
    counts, each = (~np.isnan(ordered)).sum(0), np.arange(ordered.shape[1])
    least, q05, q25, median, q75, q95, most = (
        np.nan_to_num(ordered[np.round(share * (counts - 1)).astype(int), each]).clip(
            -_LARGEST, _LARGEST
        )
        for share in (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)
    )
    # A mostly constant column has no inner span to measure its extremes by.
    span = np.where(q95 > q05, q95 - q05, np.where(most > least, most - least, 1.0))
    reach = _FENCE_SPANS * span if scale else np.full(len(each), _LARGEST)
    numbers = _Numbers(
        sources=sources,
        dates=dates,
        periods=periods,
        gappy=np.flatnonzero(counts[: len(sources)] < len(sample)),
        fill=median,
        low=q05 - reach,
        high=q95 + reach,
        squash=np.where(q75 > q25, q75 - q25, span / 3) if scale == "robust" else None,
        mean=np.zeros(len(each)),
        spread=np.ones(len(each)),
    )
    if not scale:
        return numbers
    x = numbers.apply(sample)[:, : len(each)]
    varies = np.ptp(x, axis=0) > _SMALLEST
    width = np.where(varies, np.ptp(x, axis=0), 1.0)  # so that tiny values survive being squared
    return replace(numbers, mean=x.mean(0), spread=np.where(varies, (x / width).std(0), 1) * width)


@dataclass(frozen=True)
class _Category:
    """A row of numbers for each level, after one for an unseen level and one for a gap."""

    source: int
    table: Floats
    flagged: Ints  # the table's row that each indicator column stands for

    def apply(self, values: Floats) -> Floats:
        return self.table[_slots(values[:, self.source])]

    def graph(self, graph: Graph, values: str) -> str:
        codes = graph.columns(values, self.source)
        slots = graph.op("Add", graph.op("Where", graph.op("IsNaN", codes), -2.0, codes), 2.0)
        return graph.op("Gather", self.table, graph.cast(slots, INT64))

    def meaning(self, columns: Sequence[Column], index: int, value: float) -> dict[str, Any]:
        column = columns[self.source]
        if index >= len(self.flagged):
            return {"column": column.name, "part": "class share of its level", "at_most": value}
        slot = self.flagged[index]
        return {"column": column.name} | (
            {"level": column.levels[slot - 2]} if slot else {"gap": True}
        )


def _slots(codes: Floats) -> Ints:
    return np.nan_to_num(codes, nan=-2).astype(np.int64) + 2


def _fit_category(
    values: Floats, labels: Ints, source: int, levels: int
) -> tuple[_Category, Floats]:
    slots, size = _slots(values[:, source]), levels + 2
    counts = np.bincount(slots, minlength=size)
    flagged = np.sort(
        np.argsort(-counts, kind="stable")[: min(_MOST_INDICATORS, (counts > 0).sum())]
    )
    table = (np.arange(size)[:, None] == flagged).astype(float)
    if (counts > 0).sum() <= _MOST_INDICATORS:
        return _Category(source, table, flagged), table[slots]
    shares = np.bincount(labels) / len(labels)
    shown = np.argsort(-shares, kind="stable")[: min(len(shares) - 1, _MOST_INDICATORS) or 1]
    hits, prior = labels[:, None] == shown, shares[shown]
    unit = np.sqrt(prior * (1 - prior)) / 3 + 1e-9

    def level_shares(rows: Any) -> Floats:
        sums = np.stack([np.bincount(slots[rows], hit[rows], size) for hit in hits.T], axis=1)
        seen = np.bincount(slots[rows], minlength=size)[:, None]
        excess: Floats = (sums - seen * prior) / (seen + _PRIOR_ROWS) / unit
        return excess

    # A training row must not see its own class in its level's shares.
    parts, crossed = np.arange(len(slots)) % _ENCODING_FOLDS, np.empty(hits.shape)
    for part in range(_ENCODING_FOLDS):
        crossed[parts == part] = level_shares(parts != part)[slots[parts == part]]
    category = _Category(source, np.hstack([table, level_shares(slice(None))]), flagged)
    return category, np.hstack([table[slots], crossed])


@dataclass(frozen=True)
class Preparation:
    blocks: list[_Numbers | _Category]
    widths: list[int]

    def apply(self, values: Floats) -> Floats:
        return _side_by_side([block.apply(values) for block in self.blocks])

    def graph(self, graph: Graph, values: str) -> str:
        return graph.op("Concat", *(block.graph(graph, values) for block in self.blocks), axis=1)

    def meaning(self, columns: Sequence[Column], index: int, value: float) -> dict[str, Any]:
        """What a threshold on one prepared column says about the user's own column."""
        block = int(np.searchsorted(np.cumsum(self.widths), index, side="right"))
        return self.blocks[block].meaning(columns, index - sum(self.widths[:block]), value)


def _side_by_side(parts: list[Floats]) -> Floats:
    return np.hstack(parts) if len(parts) > 1 else parts[0]


def prepare(
    values: Floats, labels: Ints, columns: Sequence[Column], scale: bool | str
) -> tuple[Preparation, Floats]:
    """Fit the preparation, and give the training rows as a model should see them."""
    fitted: list[tuple[_Numbers | _Category, Floats]] = []
    if any(column.kind != "category" for column in columns):
        numbers = _fit_numbers(values, columns, scale)
        fitted.append((numbers, numbers.apply(values)))
    for source, column in enumerate(columns):
        if column.kind == "category":
            fitted.append(_fit_category(values, labels, source, len(column.levels)))
    parts = [part for _, part in fitted]
    preparation = Preparation([block for block, _ in fitted], [part.shape[1] for part in parts])
    return preparation, _side_by_side(parts)
