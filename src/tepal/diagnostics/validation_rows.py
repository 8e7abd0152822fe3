"""The folds on which the chosen model is probed, and how its answers there are scored."""

from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.structure.evidence import group_codes
from tepal.search.folds import Fold
from tepal.training.final import FinalModel

_ENOUGH_ROWS, _ENOUGH_RARE_ROWS = 200, 60
_MOST_FOLDS = 5
_MANY_EPOCHS = 1000  # a network that trains this long is probed on one fold


@dataclass(frozen=True)
class ValidationRows:
    folds: list[Fold]
    rows: Ints  # the folds' held-out rows, end to end
    labels: Ints
    weights: Floats  # they add up to 1
    groups: Ints

    def balanced(self) -> ValidationRows:
        weights = self.weights / np.bincount(self.labels, self.weights)[self.labels]
        return replace(self, weights=weights / weights.sum())

    def mean(self, values: Floats) -> Floats:
        """For each leading index of `values`, whose last axis is `rows`."""
        return np.asarray(values @ self.weights)

    def standard_error(self, values: Floats) -> Floats:
        """The rows of a group err together."""
        parts = (values - self.mean(values)[..., None]) * self.weights
        sums = np.apply_along_axis(lambda own: np.bincount(self.groups, own), -1, parts)
        return np.asarray(np.sqrt((sums**2).sum(-1)))


def _keeping_rare_classes(rows: Ints, labels: Ints, most: int, seed: int) -> tuple[Ints, Floats]:
    """A sample with as many rows of each class as room allows, and how many each stands for."""
    counts = np.bincount(labels[rows])
    caps = np.arange(1, min(int(counts.max()), most) + 1)
    cap = int(caps[np.minimum(caps[:, None], counts).sum(1) <= most].max(initial=1))
    order = np.random.default_rng([seed, 6]).permutation(rows)
    kept = np.sort(
        np.concatenate([order[labels[order] == it][:cap] for it in np.flatnonzero(counts)])
    )
    return kept, (counts / np.minimum(counts, cap).clip(1))[labels[kept]]


def validation_rows(final: FinalModel, most_rows: int) -> ValidationRows:
    """From as many folds of the last repeat as give enough rows, of the smaller classes too."""
    plan, labels = final.plan, final.plan.data.labels
    settings = (final.found.candidates[index].settings for index in final.ensemble.candidates)
    slow = any(each.get("epochs", 0) >= _MANY_EPOCHS for each in settings)
    last = [fold for fold in plan.folds.each[::-1] if fold.repeat == plan.folds.repeats - 1]
    folds = []
    for fold in last[: 1 if slow else _MOST_FOLDS]:
        folds.append(fold)
        held_out = np.concatenate([each.held_out for each in folds])
        rare = len(held_out) - np.bincount(labels[held_out]).max()
        if len(held_out) >= min(_ENOUGH_ROWS, most_rows) and rare >= min(
            _ENOUGH_RARE_ROWS, most_rows / 2
        ):
            break
    kept, stands_for = _keeping_rare_classes(held_out, labels, most_rows, plan.seed)
    folds = [replace(fold, held_out=fold.held_out[np.isin(fold.held_out, kept)]) for fold in folds]
    folds = [fold for fold in folds if len(fold.held_out)]
    rows = np.concatenate([fold.held_out for fold in folds])
    weights = plan.data.weights[rows] * stands_for[np.searchsorted(kept, rows)]
    groups = rows if plan.data.fold_groups is None else plan.data.fold_groups[rows]
    return ValidationRows(folds, rows, labels[rows], weights / weights.sum(), group_codes(groups))
