"""Planes of two measurements, and the made-up rows that show what a model answers across one."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.inspect.survey import Measure, Survey
from tepal.judge.recipe import Recipe

MARGIN = 0.05  # around the rows, as a share of their range
_NEAR_COPY = 0.98


@dataclass(frozen=True)
class Plane:
    across: Measure
    up: Measure
    side: int  # the model is asked at side × side points
    grid: Floats  # their typed values, a line of `across` at a time

    def regions(self, recipe: Recipe, probabilities: Floats, cells: int) -> Ints:
        """Up × across classes on a finer grid. Log-probabilities interpolate to smooth borders."""
        places = (np.arange(cells) + 0.5) / cells * (self.side - 1)
        blend = (1 - np.abs(places[:, None] - np.arange(self.side))).clip(0)
        logs = np.log(probabilities.T.reshape(-1, self.side, self.side))
        return recipe.predict(np.exp(blend @ logs @ blend.T).transpose(1, 2, 0))


def _pairs(survey: Survey) -> list[list[Measure]]:
    """The most telling pair that is not one measurement twice, and the table's first two."""
    best = sorted(survey.measures, key=lambda measure: not measure.continuous)[:5]
    alike = np.abs(survey.correlations(best)) > _NEAR_COPY
    telling = min(combinations(range(len(best)), 2), key=lambda pair: alike[pair])
    pair = sorted((best[place] for place in telling), key=lambda measure: measure.index)
    first = survey.leading(len(survey.measures))[:2]
    return [pair] if [it.index for it in pair] == [it.index for it in first] else [pair, first]


def _typical_row(survey: Survey) -> Floats:
    row = np.full(survey.values.shape[1], np.nan)
    for index, column in enumerate(survey.dataset.schema.columns):
        known = np.sort(survey.values[~np.isnan(survey.values[:, index]), index])
        if len(known):
            is_category = column.kind == "category"
            row[index] = (
                np.bincount(known.astype(int)).argmax() if is_category else known[len(known) // 2]
            )
    return row


def _plane(survey: Survey, across: Measure, up: Measure, side: int, typical: Floats) -> Plane:
    """Other measures follow their linear trend: held at the median they would outvote the pair."""

    def filled(measure: Measure) -> Floats:
        return np.nan_to_num(survey.units(measure), nan=float(measure.unit(typical[measure.index])))

    steps = np.linspace(-MARGIN, 1 + MARGIN, side)
    points = np.column_stack([np.tile(steps, side), np.repeat(steps, side), np.ones(side**2)])
    known = np.column_stack([filled(across), filled(up), np.ones(len(survey.rows))])
    trends = np.linalg.lstsq(known, np.column_stack([filled(it) for it in survey.measures]))[0]
    grid = np.tile(typical, (side**2, 1))
    for measure, units in zip(survey.measures, (points @ trends).clip(-1, 2).T, strict=True):
        grid[:, measure.index] = measure.at(units)
    grid[:, across.index], grid[:, up.index] = across.at(points[:, 0]), up.at(points[:, 1])
    return Plane(across, up, side, grid)


def planes_of(survey: Survey) -> list[Plane]:
    if len(survey.measures) < 2:
        return []
    side, typical = 40 if survey.values.shape[1] <= 100 else 24, _typical_row(survey)
    return [_plane(survey, across, up, side, typical) for across, up in _pairs(survey)]
