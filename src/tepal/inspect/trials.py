"""The folds on which the chosen model is probed, and how its answers there are scored."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.inspect.fits import members_of
from tepal.judge.metrics import DOMINANT_SHARE, Metric
from tepal.run.result import Run
from tepal.search.folds import Fold, sample

_ENOUGH_ROWS = 300
_MOST_FOLDS = 5
_MANY_EPOCHS = 1000  # a network that trains this long is probed on one fold


@dataclass(frozen=True)
class Trials:
    folds: list[Fold]
    rows: Ints  # the folds' held-out rows, end to end
    labels: Ints
    weights: Floats  # they add up to 1
    metric: Metric

    def score(self, right: Floats) -> Floats:
        """For each leading index of `right`, whose last axis is `rows`."""
        return right @ self.weights

    def error(self, changes: Floats) -> Floats:
        """The standard error of a mean change in being right, row by row."""
        centred = changes - (changes @ self.weights)[..., None]
        return np.sqrt(centred**2 @ self.weights**2)


def trials_of(run: Run, most_rows: int) -> Trials:
    """Where one class dominates, accuracy barely moves, so each class counts equally instead."""
    labels, folds = run.dataset.labels, list[Fold]()
    settings = (run.sweep.candidates[i].settings for i in members_of(run.verdict.winner.recipe))
    slow = any(each.get("epochs", 0) >= _MANY_EPOCHS for each in settings)
    for fold in run.plan.folds.each[::-1][: 1 if slow else _MOST_FOLDS]:
        enough = sum(len(each.held) for each in folds) >= min(_ENOUGH_ROWS, most_rows)
        if not enough and fold.repeat == run.plan.folds.repeats - 1:
            held = sample(fold.held, labels, most_rows, run.plan.seed)
            folds.append(Fold(fold.repeat, fold.number, fold.train, held))
    rows = np.concatenate([fold.held for fold in folds])
    weights = run.material.weights[rows]
    totals = np.bincount(labels[rows], weights)
    metric: Metric = "accuracy"
    if run.plan.aim.metric == "balanced_accuracy" or totals.max() > DOMINANT_SHARE * totals.sum():
        metric, weights = "balanced_accuracy", weights / totals[labels[rows]]
    return Trials(folds, rows, labels[rows], weights / weights.sum(), metric)
