"""A sample of the table: which inputs tell the classes apart, and the range to draw each in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.dataset import Dataset
from tepal.diagnostics.words import Words
from tepal.io.numbers import parse_number
from tepal.record.profile import Measure, Scatter, ShownRow
from tepal.search.folds import sample
from tepal.wording import shortened

_MOST_CELLS = 1_000_000
_FEWEST_ROWS, _MOST_ROWS = 2000, 20_000
_LARGEST = 1e306  # leaves room to subtract and to add a margin
_STRAY_SPANS = 4
_FEW_VALUES = 20
_SHOWN_CHARACTERS = 120


def _measure(dataset: Dataset, index: int, values: Floats) -> Measure | None:
    column, known = dataset.schema.columns[index], np.sort(values[~np.isnan(values)])
    known = known.clip(-_LARGEST, _LARGEST)
    if not column.is_measured or not len(known) or known[0] == known[-1]:
        return None
    tail = max(len(known) // 100, 1 if len(known) >= 30 else 0)
    reach = _STRAY_SPANS * (known[-1 - tail] - known[tail])
    near = known[(known >= known[tail] - reach) & (known <= known[-1 - tail] + reach)]
    near = near if reach else known
    strays, is_date = len(known) - len(near), column.kind == "date"
    steps = np.unique(near)
    is_coarse = len(steps) <= _FEW_VALUES and bool(np.all(steps % 1 == 0))
    low, high = float(near[0]), float(near[-1])
    return Measure(index, column.name, is_date, low, high, strays, len(steps), is_coarse)


def scatter_of(dataset: Dataset, measures: list[Measure], rows: Ints) -> Scatter:
    units = [measure.unit(dataset.values[rows, measure.index]) for measure in measures]
    return Scatter(measures, dataset.row_numbers[rows], dataset.labels[rows], np.array(units))


def shown_row(dataset: Dataset, row: int, inputs: Iterable[int]) -> ShownRow:
    values: list[float | str | None] = []
    for index in inputs:
        column, value = dataset.schema.columns[index], float(dataset.values[row, index])
        texts = dataset.bags[index].texts if column.has_bags else column.levels
        if np.isnan(value):
            values.append(None)
        elif texts:
            values.append(shortened(texts[int(value)], _SHOWN_CHARACTERS))
        else:
            values.append(next((it for it in column.limits if parse_number(it) == value), value))
    name = shortened(dataset.ids[row], _SHOWN_CHARACTERS) if dataset.ids else None
    return ShownRow(int(dataset.row_numbers[row]), int(dataset.labels[row]), values, name)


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
class DataSample:
    dataset: Dataset

    @cached_property
    def rows(self) -> Ints:
        """All of them, or a stratified sample."""
        rows, inputs = self.dataset.values.shape
        size = min(max(_MOST_CELLS // inputs, _FEWEST_ROWS), _MOST_ROWS)
        return sample(np.arange(rows), self.dataset.labels, size, 0)

    @cached_property
    def values(self) -> Floats:
        return self.dataset.values[self.rows]

    @cached_property
    def labels(self) -> Ints:
        return self.dataset.labels[self.rows]

    @cached_property
    def separations(self) -> Floats:
        """By input, from 0 to 1."""
        return np.array([self._separation(at) for at in range(self.values.shape[1])])

    def _separation(self, index: int) -> float:
        column, values = self.dataset.schema.columns[index], self.values[:, index]
        if column.has_bags:
            values = Words.of(
                column, self.dataset.bags[index], values, self.labels
            ).likeliest_classes()
        return _separation(values, not column.is_measured, self.labels)

    @cached_property
    def measures(self) -> list[Measure]:
        """The most telling first."""
        found = (_measure(self.dataset, index, self.values[:, index]) for index in self.ranking)
        return list(filter(None, found))

    @cached_property
    def ranking(self) -> list[int]:
        """Every input, the most telling first."""
        return [int(index) for index in np.argsort(-self.separations, kind="stable")]

    def ranking_among(self, inputs: Ints) -> list[int]:
        return list(filter(set(inputs.tolist()).__contains__, self.ranking))

    def leading(self, count: int) -> list[Measure]:
        """The most telling measures, in the table's order."""
        return sorted(self.measures[:count], key=lambda measure: measure.index)

    def units(self, measure: Measure) -> Floats:
        return measure.unit(self.values[:, measure.index])

    def steps(self, measure: Measure) -> Floats:
        """Its distinct values, without the strays."""
        values = self.values[:, measure.index].clip(-_LARGEST, _LARGEST)
        return np.unique(values[(values >= measure.low) & (values <= measure.high)])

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
