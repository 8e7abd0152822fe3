"""What other thresholds and prediction sets would give, on the cross-fitted rows."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.decision.apply import tilt_of
from tepal.decision.estimate import untilted
from tepal.decision.thresholds import Ranking
from tepal.metrics import Interval
from tepal.model.sets import class_scores, usual_cuts
from tepal.record.comparison import Comparison
from tepal.scoring.intervals import interval, sample_size
from tepal.scoring.resampling import CrossFitted

_STEPS = 100
_TOP_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)
_COVERAGES = (0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Gain:
    flagged: float
    threshold: float
    precision: Interval
    recall: Interval


@dataclass(frozen=True)
class ThresholdCurve:
    """From the highest threshold down. Hits and false alarms are shares of all rows."""

    thresholds: Floats
    hits: Floats
    false_alarms: Floats
    start: int  # the place of the run's own threshold
    gains: list[Gain]


@dataclass(frozen=True)
class SetSummary:
    coverage: float
    single: Interval  # the share of rows with one class
    right_when_single: Interval | None
    mean_size: float
    pooled: list[int]


def _share(value: float, size: float) -> Interval:
    return interval("accuracy", float(value), 0.0, max(size, 1))


def _size(rows: CrossFitted) -> float:
    return sample_size("accuracy", rows.labels, rows.weights, rows.groups)


def threshold_curve(run: Comparison) -> ThresholdCurve | None:
    if not run.cross_fitted or run.sought is None or run.sought not in run.cross_fitted.labels:
        return None
    rows, point = untilted(run.cross_fitted, tilt_of(run)), run.decision or run.suggested
    ranking = Ranking(rows, run.sought)
    tally = ranking.tally(rows.spread_weights())
    hits, flagged = tally.hits / tally.flagged[-1], tally.flagged / tally.flagged[-1]
    own = 0.5 if not point or point.threshold is None else point.threshold
    start = ranking.place_of(own)
    # Evenly along both the rows and the hits, so that a rare class gets fine steps at the top.
    way = flagged + hits / hits[-1]
    places = np.union1d(np.searchsorted(way, np.linspace(0, way[-1], 2 * _STEPS)), [start])
    thresholds = np.where(places == start, own, ranking.thresholds[places])
    size, gains = _size(rows), []
    for at in np.unique([np.abs(flagged[1:] - it).argmin() + 1 for it in _TOP_SHARES]).tolist():
        precision = _share(hits[at] / flagged[at], size * flagged[at])
        recall = _share(hits[at] / hits[-1], size * hits[-1])
        gains.append(Gain(float(flagged[at]), float(ranking.thresholds[at]), precision, recall))
    alarms = (flagged - hits)[places]
    return ThresholdCurve(
        thresholds, hits[places], alarms, int(np.searchsorted(places, start)), gains
    )


def set_summaries(rows: CrossFitted) -> list[SetSummary]:
    scores, weights, size, summaries = class_scores(rows), rows.spread_weights(), _size(rows), []
    for cuts in filter(None, (usual_cuts(scores, it) for it in _COVERAGES)):
        kept = cuts.possible(rows.probabilities)
        sizes, is_covered = kept.sum(1), kept[np.arange(len(kept)), rows.spread_labels]
        single, right = (
            np.average(it, weights=weights) for it in (sizes == 1, is_covered & (sizes == 1))
        )
        summaries.append(
            SetSummary(
                cuts.coverage,
                _share(single, size),
                _share(right / single, size * single) if single else None,
                float(np.average(sizes, weights=weights)),
                cuts.pooled,
            )
        )
    return summaries
