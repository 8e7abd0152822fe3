"""How each leading input moves the saved model's answer."""

from dataclasses import replace

import numpy as np

from tepal.arrays import Floats
from tepal.data.bags import bags_among
from tepal.data.schema import FEWEST_ROWS
from tepal.diagnostics.sample import DataSample
from tepal.reasons import Reason
from tepal.record.diagnostics import InputEffect, PermutationImportance
from tepal.record.profile import Measure
from tepal.search.folds import sample
from tepal.training.final import FinalModel

_MOST_INPUTS = 4
_MOST_ROWS, _MOST_CELLS = 60, 50_000
_QUANTILES = np.linspace(0.02, 0.98, 11)
_MOST_LEVELS = 8


def _grid(values: Floats, measure: Measure | None) -> Floats:
    known = values[~np.isnan(values)]
    if measure:
        steps = np.quantile(known, _QUANTILES, method="nearest").clip(measure.low, measure.high)
        return np.unique(steps if np.ptp(steps) else [measure.low, measure.high])
    counts = np.bincount(known.astype(int))
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return np.sort(common[counts[common] >= FEWEST_ROWS]).astype(float)


def input_effects(
    final: FinalModel, table: DataSample, importance: PermutationImportance | Reason
) -> list[InputEffect]:
    data, measures = final.plan.data, {each.index: each for each in table.measures}
    leading = table.ranking_among(final.inputs)
    if isinstance(importance, PermutationImportance):
        rises = dict(zip(importance.inputs, importance.rises.tolist(), strict=True))
        leading.sort(key=lambda at: -rises.get(data.columns[at].name, -np.inf))
    leading = [at for at in leading if at in measures or data.columns[at].kind == "category"]
    most = min(_MOST_ROWS, max(_MOST_CELLS // len(final.inputs), 10))
    rows = data.values[sample(final.plan.train, data.labels, most, final.plan.seed)]
    effects, bags = [], bags_among(data.bags, final.inputs)
    for at in leading[:_MOST_INPUTS]:
        column, grid = data.columns[at], _grid(table.values[:, at], measures.get(at))
        if len(grid) > 1:
            trials = np.tile(rows, (len(grid), 1, 1))
            trials[..., at] = grid[:, None]
            probabilities, _ = final.model.run(np.vstack(list(trials))[:, final.inputs], bags)
            means = probabilities.reshape(len(grid), len(rows), -1).mean(1)
            values = grid.tolist() if at in measures else [column.levels[int(it)] for it in grid]
            drawn = replace(measures[at], low=grid[0], high=grid[-1]) if at in measures else None
            effects.append(InputEffect(column.name, drawn, values, means))
    return effects
