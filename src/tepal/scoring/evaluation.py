"""Every figure for answers to labelled rows."""

from dataclasses import dataclass, fields, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.metrics import Evaluation, Interval, compute_metrics, confusion_counts
from tepal.scoring.intervals import scaled, share_interval


@dataclass(frozen=True)
class Answered:
    labels: Ints  # -1 for a class that the model lacks
    predicted: Ints
    probabilities: Floats
    weights: Floats

    def take(self, rows: Ints) -> Answered:
        return replace(self, **{it.name: getattr(self, it.name)[rows] for it in fields(self)})


def _agreement(rows: Answered, among: Ints, positive: int | None) -> Interval | None:
    """Among the positive class; or else the mean over the classes that `among` holds."""
    right = rows.labels == rows.predicted
    if positive is not None:
        return share_interval(right, rows.weights * (among == positive))
    totals = np.bincount(among + 1, rows.weights)[among + 1]
    return share_interval(right, rows.weights / np.where(totals > 0, totals, 1))


def _calibration(rows: Answered, positive: int | None) -> Interval | None:
    """The mean probability of the positive class, or of the answer, less how often it was so."""
    answers = rows.predicted if positive is None else np.full(len(rows.labels), positive)
    if not (observed := share_interval(rows.labels == answers, rows.weights)):
        return None
    given = rows.probabilities[np.arange(len(answers)), answers]
    stated = float(np.average(given, weights=rows.weights))
    return Interval(stated - observed.value, stated - observed.high, stated - observed.low)


def _cost(rows: Answered, costs: list[list[float]] | None) -> Interval | None:
    """A class that the model lacks costs as much as the worst mistake with that answer."""
    if costs is None or not rows.weights.any():
        return None
    table, most = np.vstack([costs, np.max(costs, axis=0)]), float(np.max(costs))
    share = share_interval(table[rows.labels, rows.predicted] / most, rows.weights)
    return share and scaled(share, most)


def evaluation_of(
    rows: Answered, classes: list[str], positive: int | None, costs: list[list[float]] | None
) -> Evaluation:
    labels, predicted, known = rows.labels, rows.predicted, rows.labels >= 0
    figures = {
        "accuracy": share_interval(labels == predicted, rows.weights),
        "recall": _agreement(rows, labels, positive),
        "precision": _agreement(rows, predicted, positive),
        "calibration": _calibration(rows, positive),
        "cost": _cost(rows, costs),
    }
    return Evaluation(
        compute_metrics(
            labels, predicted, rows.probabilities, positive=positive, weights=rows.weights
        ),
        len(labels),
        classes,
        confusion_counts(labels[known], predicted[known], len(classes)).tolist(),
        is_weighted=bool(np.ptp(rows.weights)),
        intervals={name: figure for name, figure in figures.items() if figure},
    )
