"""Decision regions: planes of two measurements, and the made-up rows that span one."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.diagnostics.sample import DataSample
from tepal.record.profile import FEW_CLASSES, MARGIN, Measure
from tepal.selection.ensemble import Ensemble

_NEAR_COPY = 0.98
_MOST_LEVELS = 8
_MOST_CELLS, _LEAST_SIDE = 1_000_000, 8  # of a plane's made-up rows


@dataclass(frozen=True)
class Plane:
    across: Measure
    up: Measure
    side: int  # the model is asked at side × side points
    grid: Floats  # their typed values, a line of `across` at a time

    def regions(self, ensemble: Ensemble, probabilities: Floats) -> Ints:
        """Up × across classes on a finer grid. Log-probabilities interpolate to smooth borders."""
        cells = 150 if probabilities.shape[1] <= FEW_CLASSES else 80
        places = (np.arange(cells) + 0.5) / cells * (self.side - 1)
        blend = (1 - np.abs(places[:, None] - np.arange(self.side))).clip(0)
        logs = np.log(probabilities.T.reshape(-1, self.side, self.side))
        return ensemble.predict(np.exp(blend @ logs @ blend.T).transpose(1, 2, 0)).astype(np.int16)


def _pairs(table: DataSample) -> list[list[Measure]]:
    """The most telling pair that is not one measurement twice, and the table's first two."""
    best = sorted(table.measures, key=lambda measure: measure.is_coarse)[:5]
    alike = np.abs(table.correlations(best)) > _NEAR_COPY
    telling = min(combinations(range(len(best)), 2), key=lambda pair: alike[pair])
    pair = sorted((best[place] for place in telling), key=lambda measure: measure.index)
    first = table.leading(len(table.measures))[:2]
    return [pair] if [it.index for it in pair] == [it.index for it in first] else [pair, first]


def _plane(table: DataSample, across: Measure, up: Measure, side: int) -> Plane:
    """Other inputs follow their linear trend: held still, they would often outvote the pair."""

    def filled(measure: Measure) -> Floats:
        units = table.units(measure)
        return np.nan_to_num(units, nan=float(np.nanmean(units)))

    steps = np.linspace(-MARGIN, 1 + MARGIN, side)
    points = np.column_stack([np.tile(steps, side), np.repeat(steps, side), np.ones(side**2)])
    solver = np.linalg.pinv(np.column_stack([filled(across), filled(up), np.ones(len(table.rows))]))
    grid = np.tile(table.values[0], (side**2, 1))
    for measure in table.measures:
        grid[:, measure.index] = measure.at((points @ (solver @ filled(measure))).clip(-1, 2))
    grid[:, list(table.dataset.bags)] = np.nan
    for index, column in enumerate(table.dataset.schema.columns):
        if column.kind == "category":
            levels, codes = np.unique(table.values[:, index], return_inverse=True)
            common = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS]
            shares = points @ (solver @ (codes[:, None] == common))
            grid[:, index] = levels[common[shares.argmax(1)]]
    grid[:, across.index], grid[:, up.index] = across.at(points[:, 0]), up.at(points[:, 1])
    return Plane(across, up, side, grid)


def planes_of(table: DataSample) -> list[Plane]:
    width = table.values.shape[1]
    side = min(34 if width <= 100 else 24, math.isqrt(_MOST_CELLS // width))
    if len(table.measures) < 2 or side < _LEAST_SIDE:
        return []
    return [_plane(table, across, up, side) for across, up in _pairs(table)]
