"""How models did on each row, averaged over the resamples that left the row out."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.metrics import area_under_roc, confusion, from_confusion
from tepal.options import Metric


@dataclass(frozen=True)
class ResampleScores:
    """Model × row results on the rows that one resample left out."""

    rows: Ints
    predicted: Ints
    losses: Floats
    placements: Floats | None  # for ROC AUC; they are slow, so not always there

    def of(self, model: int) -> ResampleScores:
        placed = None if self.placements is None else self.placements[[model]]
        return ResampleScores(self.rows, self.predicted[[model]], self.losses[[model]], placed)

    def score(
        self, metric: Metric, labels: Ints, weights: Floats, classes: int, positive: int | None
    ) -> Floats:
        labels, weights = labels[self.rows], weights[self.rows]
        if metric == "log_loss":
            return self.losses @ weights / weights.sum()  # type: ignore[no-any-return]
        if metric == "roc_auc":
            assert self.placements is not None
            return np.array([area_under_roc(labels, p, weights, positive) for p in self.placements])
        return from_confusion(metric, confusion(labels, self.predicted, weights, classes), positive)


class OutOfBagScores:
    def __init__(
        self,
        resample_scores: list[ResampleScores],
        labels: Ints,
        classes: int,
        positive: int | None,
    ) -> None:
        models, self._labels, self._positive = len(resample_scores[0].losses), labels, positive
        self._votes = np.zeros((models, len(labels), classes), np.float32)
        self._losses, self._placements = np.zeros((2, models, len(labels)))
        counts, ranked = np.zeros((2, len(labels)))
        for each in resample_scores:
            counts[each.rows] += 1
            self._votes[np.arange(models)[:, None], each.rows, each.predicted] += 1
            self._losses[:, each.rows] += each.losses
            if each.placements is not None:
                self._placements[:, each.rows] += np.nan_to_num(each.placements)
                ranked[each.rows] += ~np.isnan(each.placements[0])
        self.seen = counts > 0
        self._votes /= counts.clip(1)[:, None]
        self._losses /= counts.clip(1)
        self._placements /= np.where(ranked > 0, ranked, np.nan)
        self._members = (labels == np.arange(classes)[:, None]).astype(np.float32)

    def score(self, metric: Metric, weights: Floats) -> Floats:
        """For each model. NaN if no weighted row was ever left out."""
        weights = weights * self.seen
        if not weights.any():
            return np.full(len(self._losses), np.nan)
        if metric == "log_loss":
            return self._losses @ weights / weights.sum()  # type: ignore[no-any-return]
        if metric == "roc_auc":
            areas = (
                area_under_roc(self._labels, p, weights, self._positive) for p in self._placements
            )
            return np.array(list(areas))
        tables = (self._members * weights.astype(np.float32)) @ self._votes
        return from_confusion(metric, tables.astype(float), self._positive)
