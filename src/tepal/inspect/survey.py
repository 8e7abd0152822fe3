"""A first look at the inputs: which tell the classes apart, and the range to draw each in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.search.folds import sample
from tepal.table.dataset import Dataset

_MOST_CELLS = 1_000_000
_FEWEST_ROWS, _MOST_ROWS = 2000, 20_000
_LARGEST = 1e306  # leaves room to subtract and to add a margin
_STRAY_SPANS = 4
_FEW_VALUES = 20


@dataclass(frozen=True)
class Measure:
    """A number or date column. `low` to `high` leaves out values that would flatten a chart."""

    index: int
    name: str
    is_date: bool
    low: float
    high: float
    strays: int
    steps: Floats  # its distinct values

    @property
    def is_coarse(self) -> bool:
        """It has so few values that rows would hide each other in a chart."""
        return len(self.steps) <= _FEW_VALUES and bool(np.all(self.steps % 1 == 0))

    def unit(self, values: Floats) -> Floats:
        """From 0 at `low` to 1 at `high`. Strays land on the edge, and gaps stay gaps."""
        return np.asarray((values.clip(self.low, self.high) - self.low) / (self.high - self.low))

    def at(self, units: Floats) -> Floats:
        return self.low + units * (self.high - self.low)


def _measure(dataset: Dataset, index: int, values: Floats) -> Measure | None:
    column, known = dataset.schema.columns[index], np.sort(values[~np.isnan(values)])
    known = known.clip(-_LARGEST, _LARGEST)
    if column.kind == "category" or not len(known) or known[0] == known[-1]:
        return None
    tail = max(len(known) // 100, 1 if len(known) >= 30 else 0)
    reach = _STRAY_SPANS * (known[-1 - tail] - known[tail])
    near = known[(known >= known[tail] - reach) & (known <= known[-1 - tail] + reach)]
    near = near if reach else known
    strays, is_date = len(known) - len(near), column.kind == "date"
    return Measure(index, column.name, is_date, near[0], near[-1], strays, np.unique(near))


def cross_table(codes: Ints, labels: Ints, classes: int) -> Ints:
    """Code × class counts."""
    size = (int(codes.max()) + 1) * classes
    return np.bincount(codes * classes + labels, minlength=size).reshape(-1, classes)


def _separation(values: Floats, is_category: bool, labels: Ints) -> float:
    """The share of the classes' Gini impurity that the input removes, beyond chance."""
    known = values[~np.isnan(values)]
    if not is_category and len(known):
        cuts = np.sort(known)[len(known) * np.arange(1, 8) // 8]
        values = np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))
    table = cross_table(np.unique(values, return_inverse=True)[1], labels, int(labels.max()) + 1)
    rows, before = len(labels), 1 - ((table.sum(0) / len(labels)) ** 2).sum()
    after = 1 - ((table**2).sum(1) / table.sum(1)).sum() / rows
    left = after / max(before, 1e-12) * (rows - 1) / max(rows - len(table), 1)
    return max(0.0, float(1 - left)) if len(table) < rows else 0.0


@dataclass(frozen=True)
class Survey:
    dataset: Dataset
    rows: Ints  # all of them, or a stratified sample
    values: Floats
    labels: Ints
    separations: Floats  # by input, from 0 to 1
    measures: list[Measure]  # the most telling first

    @cached_property
    def ranking(self) -> list[int]:
        """Every input, the most telling first."""
        return [int(index) for index in np.argsort(-self.separations, kind="stable")]

    def leading(self, count: int) -> list[Measure]:
        """The most telling measures, in the table's order."""
        return sorted(self.measures[:count], key=lambda measure: measure.index)

    def units(self, measure: Measure) -> Floats:
        return measure.unit(self.values[:, measure.index])

    def few(self, count: int) -> Ints:
        """Places in `rows` of a smaller sample, for charts that draw each row."""
        return sample(np.arange(len(self.rows)), self.labels, count, 0)

    def correlations(self, measures: list[Measure]) -> Floats:
        """Pearson's, each pair on the rows where both are known. NaN if it has none."""
        units = np.column_stack([self.units(measure) for measure in measures])
        known, units = (~np.isnan(units)).astype(float), np.nan_to_num(units)
        with np.errstate(all="ignore"):
            counts = known.T @ known
            means = units.T @ known / counts
            variances = (units**2).T @ known / counts - means**2
            variances[variances < 1e-12] = np.nan
            covariances = units.T @ units / counts - means * means.T
            return np.asarray(covariances / np.sqrt(variances * variances.T)).clip(-1, 1)


def survey_of(dataset: Dataset) -> Survey:
    columns = dataset.schema.columns
    size = min(max(_MOST_CELLS // len(columns), _FEWEST_ROWS), _MOST_ROWS)
    rows = sample(np.arange(len(dataset.labels)), dataset.labels, size, 0)
    values, labels = dataset.values[rows], dataset.labels[rows]
    separations = np.array(
        [_separation(values[:, i], it.kind == "category", labels) for i, it in enumerate(columns)]
    )
    found = filter(None, (_measure(dataset, i, values[:, i]) for i in range(len(columns))))
    measures = sorted(found, key=lambda measure: -separations[measure.index])
    return Survey(dataset, rows, values, labels, separations, measures)
