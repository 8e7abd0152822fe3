"""Histograms, density curves and boxes of one measurement."""

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.outliers import outliers_in
from tepal.diagnostics.sample import DataSample, cross_table
from tepal.record.profile import FEW_CLASSES, MARGIN, Box, Distribution, Histogram, Measure

_MOST_DRAWN_OUTLIERS = 30
_FEW_VALUES = 11  # each gets a bar of its own
_THINNEST_BAR = 0.02


def _known(table: DataSample, measure: Measure) -> tuple[Floats, Ints, int]:
    units = table.units(measure)
    known = ~np.isnan(units)
    return units[known], table.labels[known], len(table.dataset.schema.classes)


def _histogram(table: DataSample, measure: Measure) -> Histogram:
    units, labels, classes = _known(table, measure)
    wanted = min(max(round(1.5 * len(units) ** 0.5), 6), 24)
    steps = measure.unit(table.steps(measure))
    step = float(np.diff(steps).min().clip(1e-6))
    if len(steps) <= max(wanted, _FEW_VALUES):
        half = float(np.clip(step / 2, _THINNEST_BAR / 2, MARGIN))
        counts = cross_table(
            np.searchsorted(steps, units).clip(max=len(steps) - 1), labels, classes
        )
        return Histogram(steps - half, steps + half, counts, is_by_value=True)
    # Values recorded to a fixed step must not fall unevenly into the bins.
    width = step * max(1, round(1 / wanted / step))
    counts = cross_table(((units + step / 2) / width).astype(int), labels, classes)
    lefts = width * np.arange(len(counts)) - step / 2
    return Histogram(lefts, (lefts + width).clip(max=1 + MARGIN), counts)


def _densities(table: DataSample, measure: Measure) -> Floats:
    units, labels, classes = _known(table, measure)
    count = 70 if classes <= FEW_CLASSES else 36
    places, fine = np.linspace(-MARGIN, 1 + MARGIN, count), np.linspace(0, 1, 201)
    counts = cross_table((units * 200).round().astype(int), labels, classes).T
    finest = max(0.7 / count, min(0.5 / measure.distinct, 0.04))
    curves = np.zeros((classes, count))
    for code in np.flatnonzero(counts.sum(1)):
        own = units[labels == code]
        width = max(1.06 * own.std() * len(own) ** -0.2, finest)  # Silverman's rule
        bells = np.exp(-0.5 * ((places[:, None] - fine[: counts.shape[1]]) / width) ** 2)
        curves[code] = bells @ counts[code] / (len(own) * width)
    return np.asarray(curves / curves.max())


def distribution(table: DataSample, measure: Measure) -> Distribution:
    units = table.units(measure)
    skewness = float(np.nanmean(((units - np.nanmean(units)) / np.nanstd(units)) ** 3))
    return Distribution(measure, _histogram(table, measure), _densities(table, measure), skewness)


def box(name: str, values: Floats, class_code: int = -1) -> Box | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    beyond = outliers_in(known)
    inner, outer = known[~beyond], np.unique(known[beyond])
    spread = np.array([inner.min(), *np.quantile(known, [0.25, 0.5, 0.75]), inner.max()])
    picks = np.linspace(0, len(outer) - 1, min(len(outer), _MOST_DRAWN_OUTLIERS)).astype(int)
    return Box(name, class_code, spread.tolist(), outer[picks].tolist())
