"""An operating point, with what to expect of it on new rows.

The probabilities are cross-fitted, which allows for the choice of model. The threshold is chosen
again on each resample and scored on the rows left out, which allows for that choice too.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tepal.arrays import Floats
from tepal.data.structure.evidence import group_codes
from tepal.decision.aim import Aim
from tepal.decision.thresholds import Ranking
from tepal.metrics import RULE_METRICS, Estimates, Interval, confusion, from_confusion
from tepal.operating_point import OperatingPoint, Outcome
from tepal.options import Metric
from tepal.scoring.intervals import for_a_period, interval, sample_size, scaled
from tepal.scoring.resampling import CrossFitted

_PRECISION_SLACK = 0.05
_FLAG_SLACK = 0.2  # as a share of the target


@dataclass(frozen=True)
class Decided:
    point: OperatingPoint
    metrics: Estimates  # those that depend on the rule, with the run's own weights
    is_met: bool


def untilted(rows: CrossFitted, tilt: Floats | None) -> CrossFitted:
    """Counts and costs are of rows as they come, even if training balanced the classes."""
    return rows if tilt is None else replace(rows, weights=rows.weights * tilt[rows.labels])


class _Tables:
    """Confusion tables of the rows that each resample left out, under that resample's rule."""

    def __init__(
        self, rows: CrossFitted, choose: Callable[[Floats], OperatingPoint], seed: int
    ) -> None:
        resamples, repeats = list(rows.resamples(seed, rows.classes)), len(rows.folds)
        times_left = np.sum([left for _, left in resamples], axis=0)
        weights = rows.spread_weights() / np.tile(times_left.clip(1), repeats)
        self._rows, self._seen, each = rows, times_left > 0, []
        for draws, left in resamples:
            own = np.tile(left, repeats)
            predicted = choose(rows.spread_weights(draws)).predict(rows.probabilities[own])
            each.append(confusion(rows.spread_labels[own], predicted, weights[own], rows.classes))
        self.each = np.array(each)
        self.pooled: Floats = self.each.sum(0)

    def size(self, metric: Metric, only: int | None = None) -> float:
        """How many independent rows the scored ones are worth, or those of one class."""
        rows = self._rows
        own = self._seen & ((rows.labels == only) | (only is None))
        if not own.any():
            return 1.0
        return sample_size(
            metric, rows.labels[own], rows.weights[own], group_codes(rows.groups[own])
        )

    def figure(
        self, of: Callable[[Floats], Floats], size: float, metric: Metric = "accuracy"
    ) -> Interval | None:
        with np.errstate(invalid="ignore"):
            value, resampled = float(of(self.pooled)), of(self.each)
        if np.isnan(value):
            return None
        noise = abs(value * (1 - value)) * len(self.each) / size
        margin = float(self._rows.margin(resampled, noise=noise))
        usual = interval(metric, value, margin, size)
        return for_a_period(metric, usual, margin) if self._rows.in_time_order else usual


def _outcomes(tables: _Tables, aim: Aim) -> dict[Outcome, Interval]:
    figures: dict[Outcome, Interval | None] = {}
    size, own, costs = tables.size("accuracy"), aim.positive, aim.costs
    if own is not None:
        flagged = tables.figure(lambda it: it[..., own].sum(-1) / it.sum((-2, -1)), size)
        assert flagged
        figures["flagged"] = flagged
        figures["precision"] = tables.figure(
            lambda it: it[..., own, own] / it[..., own].sum(-1), max(size * flagged.value, 1)
        )
        figures["recall"] = tables.figure(
            lambda it: it[..., own, own] / it[..., own, :].sum(-1), tables.size("accuracy", own)
        )
    if costs is not None:
        shares = costs / costs.max()
        cost = tables.figure(lambda it: (it * shares).sum((-2, -1)) / it.sum((-2, -1)), size)
        figures["cost"] = cost and scaled(cost, float(costs.max()))
    return {name: figure for name, figure in figures.items() if figure}


def _is_borne_out(aim: Aim, expected: dict[Outcome, Interval]) -> bool:
    if aim.kind == "precision":
        reached = expected["precision"].value if "precision" in expected else 0
        return reached >= aim.target - _PRECISION_SLACK
    if aim.kind == "flag":
        return abs(expected["flagged"].value - aim.target) <= _FLAG_SLACK * aim.target
    return True


def decide(rows: CrossFitted, aim: Aim, tilt: Floats | None, seed: int) -> Decided:
    """`tilt` is each class's true share, if training gave the classes equal weight."""
    rows, lean = untilted(rows, tilt), np.ones(rows.classes) if tilt is None else tilt
    point = OperatingPoint(
        positive=aim.positive,
        threshold=None,
        costs=None if aim.costs is None else aim.costs.tolist(),
        shares=[],
        tilt=None if tilt is None else tilt.tolist(),
    )
    ranking = Ranking(rows, aim.positive or 0) if aim.has_threshold else None

    def choose(weights: Floats) -> OperatingPoint:
        if ranking is None:
            return point
        return replace(point, threshold=ranking.threshold(aim, weights, lean)[0])

    tables, weights = _Tables(rows, choose, seed), rows.spread_weights()
    expected, shares = _outcomes(tables, aim), tables.pooled.sum(1) / tables.pooled.sum()
    is_reached = not ranking or ranking.threshold(aim, weights, lean)[1]

    def score(metric: Metric, table: Floats) -> Floats:
        return from_confusion(metric, table / lean[:, None], aim.positive)

    metrics = {it: tables.figure(partial(score, it), tables.size(it), it) for it in RULE_METRICS}
    return Decided(
        replace(choose(weights), shares=shares.tolist(), expected=expected),
        {name: figure for name, figure in metrics.items() if figure},
        is_reached and _is_borne_out(aim, expected),
    )
