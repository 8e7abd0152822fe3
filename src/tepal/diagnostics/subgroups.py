"""Parts of the table in which the chosen model does clearly worse than in the rest."""

from collections.abc import Iterator

import numpy as np

from tepal.arrays import Bools, Floats
from tepal.data.schema import Column
from tepal.diagnostics.performance import Predictions
from tepal.diagnostics.sample import DataSample
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import Subgroup, Subgroups
from tepal.scoring.contrasts import contrast, critical_z, design_effect, quarters
from tepal.scoring.intervals import share_interval
from tepal.training.manifest import alike_groups
from tepal.training.plan import Plan

_MOST_INPUTS, _MOST_LEVELS, _MOST_SHOWN = 100, 30, 6
_FEWEST_ROWS = 10
_FALSE_ALARMS = 0.05
_LEAST_GAP = 0.05

_Values = str | list[float] | None


def _parts(column: Column, values: Floats) -> Iterator[tuple[_Values, Bools]]:
    """A category's levels, or a measurement's quarters; and the gaps."""
    yield None, np.isnan(values)
    if column.kind == "category":
        counts = np.bincount(values[~np.isnan(values)].astype(int))
        for code in np.argsort(-counts, kind="stable")[:_MOST_LEVELS].tolist():
            yield column.levels[code], values == code
    elif column.is_measured:
        codes, spans = quarters(values)
        for code, span in enumerate(spans):
            yield list(span), codes == code


def subgroups_of(
    plan: Plan, run: Comparison, table: DataSample, held_out: Predictions
) -> Subgroups:
    """Where a threshold is at stake, what counts is how many of the positive class it finds."""
    point = run.decision or run.suggested
    predicted = point.predict(held_out.probabilities) if point else held_out.predicted
    sought = point.positive if point else None
    judged = (held_out.labels == sought) | (sought is None)
    rows, right = held_out.rows[judged], (predicted == held_out.labels)[judged]
    effect = design_effect(right * 1.0, alike_groups(plan, rows))
    tested: list[tuple[float, Subgroup]] = []
    for at in table.ranking[:_MOST_INPUTS]:
        column = plan.data.columns[at]
        for values, is_in in _parts(column, plan.data.values[rows, at]):
            if not _FEWEST_ROWS <= is_in.sum() <= len(rows) - _FEWEST_ROWS:
                continue
            own, other = (np.bincount(right[it], minlength=2) * 1.0 for it in (is_in, ~is_in))
            (z_score,), _ = contrast(np.array([[1.0, 0.0]]), own, other)
            score = share_interval(right[is_in], np.ones(is_in.sum()))
            assert score
            facts = (column.kind == "date", int(is_in.sum()), score, float(right[~is_in].mean()))
            tested.append((z_score / np.sqrt(effect), Subgroup(column.name, values, *facts)))
    least, worst = critical_z(len(tested), _FALSE_ALARMS), dict[str, Subgroup]()
    for z_score, each in sorted(tested, key=lambda pair: -pair[0]):
        if z_score > least and each.elsewhere - each.score.value >= _LEAST_GAP:
            worst.setdefault(each.column, each)
    return Subgroups(len(tested), sought, point, list(worst.values())[:_MOST_SHOWN])
