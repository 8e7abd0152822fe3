"""Histograms, density curves and boxes of one measurement."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.inspect.planes import MARGIN
from tepal.inspect.survey import Measure, Survey, cross_table
from tepal.table.screen import outliers_in

_MOST_DRAWN_OUTLIERS = 30


def _known(survey: Survey, measure: Measure) -> tuple[Floats, Ints, int]:
    units = survey.units(measure)
    known = ~np.isnan(units)
    return units[known], survey.labels[known], len(survey.dataset.schema.classes)


def histogram(survey: Survey, measure: Measure) -> tuple[Floats, Floats, Ints]:
    """The bars' left and right edges as units, and bar × class counts."""
    units, labels, classes = _known(survey, measure)
    wanted = min(max(round(1.5 * len(units) ** 0.5), 6), 24)
    # Values recorded to a fixed step must not fall unevenly into the bins.
    step = float(np.diff(measure.unit(measure.steps)).min().clip(1e-6))
    width = step * max(1, round(1 / wanted / step))
    counts = cross_table(((units + step / 2) / width).astype(int), labels, classes)
    lefts = width * np.arange(len(counts)) - step / 2
    inset = max(step / 2 - MARGIN, 0)  # a few whole values get slim bars, which fit the margin
    return lefts + inset, lefts + width - inset, counts


def densities(survey: Survey, measure: Measure, count: int) -> tuple[Floats, Floats]:
    """Places as units, and class × place densities, each class with the same area."""
    units, labels, classes = _known(survey, measure)
    places, fine = np.linspace(-MARGIN, 1 + MARGIN, count), np.linspace(0, 1, 201)
    counts = cross_table((units * 200).round().astype(int), labels, classes).T
    finest = max(0.7 / count, min(0.5 / len(measure.steps), 0.04))
    curves = np.zeros((classes, count))
    for code in np.flatnonzero(counts.sum(1)):
        own = units[labels == code]
        width = max(1.06 * own.std() * len(own) ** -0.2, finest)  # Silverman's rule
        bells = np.exp(-0.5 * ((places[:, None] - fine[: counts.shape[1]]) / width) ** 2)
        curves[code] = bells @ counts[code] / (len(own) * width)
    return places, curves / curves.max()


@dataclass(frozen=True)
class Box:
    name: str
    class_code: int  # -1 for all classes together
    spread: Floats  # the lower whisker, the quartiles, and the upper whisker
    outliers: Floats  # a selection, if there are many


def box(name: str, values: Floats, class_code: int = -1) -> Box | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    beyond = outliers_in(known)
    inner, outer = known[~beyond], np.unique(known[beyond])
    spread = np.array([inner.min(), *np.quantile(known, [0.25, 0.5, 0.75]), inner.max()])
    picks = np.linspace(0, len(outer) - 1, min(len(outer), _MOST_DRAWN_OUTLIERS)).astype(int)
    return Box(name, class_code, spread, outer[picks])
