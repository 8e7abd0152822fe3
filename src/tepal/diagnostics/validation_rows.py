"""The folds on which the chosen model is probed, and how its answers there are scored."""

from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.metrics import DOMINANT_SHARE
from tepal.options import Metric
from tepal.search.folds import Fold, sample
from tepal.training.final import FinalModel

_ENOUGH_ROWS = 300
_MOST_FOLDS = 5
_MANY_EPOCHS = 1000  # a network that trains this long is probed on one fold


@dataclass(frozen=True)
class ValidationRows:
    folds: list[Fold]
    rows: Ints  # the folds' held-out rows, end to end
    labels: Ints
    weights: Floats  # they add up to 1
    metric: Metric

    def mean(self, values: Floats) -> Floats:
        """For each leading index of `values`, whose last axis is `rows`."""
        return values @ self.weights

    def standard_error(self, values: Floats) -> Floats:
        centred = values - self.mean(values)[..., None]
        return np.sqrt(centred**2 @ self.weights**2)


def validation_rows(final: FinalModel, most_rows: int) -> ValidationRows:
    """Where one class dominates, accuracy barely moves, so each class counts equally instead."""
    plan, labels, folds = final.plan, final.plan.data.labels, list[Fold]()
    settings = (final.found.candidates[index].settings for index in final.ensemble.candidates)
    slow = any(each.get("epochs", 0) >= _MANY_EPOCHS for each in settings)
    for fold in plan.folds.each[::-1][: 1 if slow else _MOST_FOLDS]:
        enough = sum(len(each.held_out) for each in folds) >= min(_ENOUGH_ROWS, most_rows)
        if not enough and fold.repeat == plan.folds.repeats - 1:
            folds.append(
                replace(fold, held_out=sample(fold.held_out, labels, most_rows, plan.seed))
            )
    rows = np.concatenate([fold.held_out for fold in folds])
    weights = plan.data.weights[rows]
    totals = np.bincount(labels[rows], weights)
    metric: Metric = "accuracy"
    if plan.objective.metric == "balanced_accuracy" or totals.max() > DOMINANT_SHARE * totals.sum():
        metric, weights = "balanced_accuracy", weights / totals[labels[rows]]
    return ValidationRows(folds, rows, labels[rows], weights / weights.sum(), metric)
