"""Numbers: gaps imputed and flagged, extremes clipped, and scaled. Dates go the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.schema import Column
from tepal.model.graph import DOUBLE, Graph
from tepal.preprocessing.date import Cycles
from tepal.record.internals import Question, Term

_MOST_QUANTILE_ROWS = 50_000
_LARGEST = 1e30  # squares must stay finite, and values must fit single precision
_LARGE = 1e20
_SMALLEST = 1e-300
_FENCE_SPANS = 10

# A term, its value where the preprocessed column is 0, and its rise for each 1 of that.
ScaledTerm = tuple[Term, float, float]


@dataclass(frozen=True)
class NumberTransform:
    sources: Ints
    shrink: Floats | None  # brings huge numbers within reach of single precision
    cycles: Cycles  # this and the rest count within `sources`
    gappy: Ints
    fill: Floats
    low: Floats
    high: Floats
    squash: Floats | None  # the distance from `fill` at which values start to be compressed
    mean: Floats
    spread: Floats

    def apply(self, values: Floats) -> Floats:
        x = values[:, self.sources]
        x = self.cycles.apply(x if self.shrink is None else x * self.shrink)
        gaps = np.isnan(x)
        np.copyto(x, self.fill, where=gaps)
        x.clip(self.low, self.high, out=x)
        if self.squash is not None:
            x -= self.fill
            x /= self.squash
            size = np.abs(x)  # worked in place, as this is a large table's peak of memory
            np.copysign(np.log1p(size, out=size), x, out=x)
        x -= self.mean
        x /= self.spread
        return np.hstack([x, gaps[:, self.gappy]]) if len(self.gappy) else x

    def graph(self, graph: Graph, values: str) -> str:
        x = graph.columns(values, self.sources)
        x = self.cycles.graph(graph, x if self.shrink is None else graph.op("Mul", x, self.shrink))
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

    @property
    def owners(self) -> Ints:
        """The input behind each column that it gives."""
        return np.concatenate(
            [self.sources, *(self.sources[it] for it in (self.cycles.dates, self.gappy))]
        )

    def terms(self, columns: Sequence[Column]) -> list[ScaledTerm]:
        terms = []
        parts = [""] * len(self.sources) + [part for _, part in self.cycles.meanings]
        for index, (owner, part) in enumerate(zip(self.owners.tolist(), parts, strict=False)):
            shrink = 1 if self.shrink is None or part else self.shrink[index]
            origin, step = self.mean[index] / shrink, self.spread[index] / shrink
            part = part or ("days since 1970" if columns[owner].kind == "date" else "")
            if self.squash is not None:
                centre, width = self.fill[index] / shrink, self.squash[index] / shrink
                formula = f"sign(z) ln(1 + |z|), z = (x − {centre:.6g}) / {width:.6g}"
                origin, step = self.mean[index], self.spread[index]
                part = f"{part}: {formula}" if part else formula
            terms.append((Term(columns[owner].name, part), float(origin), float(step)))
        gappy = self.sources[self.gappy].tolist()
        return terms + [(Term(columns[at].name, "is blank"), 0.0, 1.0) for at in gappy]

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question:
        meanings = [*((at, "") for at in range(len(self.sources))), *self.cycles.meanings]
        if index >= len(meanings):
            return Question(columns[self.sources[self.gappy[index - len(meanings)]]].name, "gap")
        value = value * self.spread[index] + self.mean[index]
        if self.squash is not None:
            value = self.fill[index] + self.squash[index] * np.sign(value) * np.expm1(abs(value))
        at, part = meanings[index]
        column = columns[self.sources[at]]
        value /= 1 if self.shrink is None else self.shrink[at]
        is_date = column.kind == "date" and not part
        return Question(column.name, "at_most", threshold=float(value), part=part, is_date=is_date)


def _shrink(values: Floats) -> Floats:
    """For each column a power of ten: 1, unless more than a few of its values are huge."""
    sizes = np.nan_to_num(np.abs(values))
    if sizes.max() < _LARGE:
        return np.ones(values.shape[1])
    usual = np.quantile(sizes, 0.95, axis=0, method="lower")
    return np.where(usual < _LARGE, 1, 10 ** -np.floor(np.log10(usual.clip(1))))


def fit_numbers(values: Floats, columns: Sequence[Column], scale: bool | str) -> NumberTransform:
    sources = np.flatnonzero([column.is_measured for column in columns])
    cycles = Cycles.of([columns[at] for at in sources.tolist()])
    sample = values[:: 1 + len(values) // _MOST_QUANTILE_ROWS]
    shrink = _shrink(sample[:, sources])
    ordered = np.sort(cycles.apply(sample[:, sources] * shrink), axis=0)  # gaps sort last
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
    numbers = NumberTransform(
        sources=sources,
        shrink=shrink if (shrink < 1).any() else None,
        cycles=cycles,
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
