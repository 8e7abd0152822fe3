"""Choose the threshold for an aim, as a function of row weights, so that a resample can redo it."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.decision.aim import Aim
from tepal.scoring.intervals import wilson
from tepal.scoring.resampling import CrossFitted

# In standard errors. Calibrated probabilities give the cheapest threshold without any tuning, and
# on a few hundred rows one that looks cheaper is mostly luck.
_EVIDENCE_TO_MOVE = 2.5


@dataclass(frozen=True)
class Tally:
    """For each threshold, from the highest down, the weight of the rows that it flags."""

    hits: Floats
    false_alarms: Floats

    @property
    def flagged(self) -> Floats:
        return self.hits + self.false_alarms


class Ranking:
    """Rows from the likeliest to be positive down. The first threshold flags none, the last all."""

    def __init__(self, rows: CrossFitted, positive: int) -> None:
        scores = rows.probabilities[:, positive].astype(float)
        self._order = np.argsort(-scores, kind="stable")
        self._is_positive, scores = rows.spread_labels[self._order] == positive, scores[self._order]
        self._ends = np.flatnonzero(np.diff(scores, append=-1))
        self._positive, self._repeats = positive, len(rows.folds)
        steps = np.concatenate([[1.0], scores[self._ends], [0.0]])
        self.thresholds: Floats = np.append((steps[:-2] + steps[1:-1]) / 2, [0.0])
        self._scores = steps[1:-1]

    def place_of(self, threshold: float) -> int:
        """Among `thresholds`, of the one that flags the same rows."""
        return int(np.searchsorted(-self._scores, -threshold, side="right"))

    def tally(self, weights: Floats) -> Tally:
        ordered = weights[self._order].astype(float)
        parts = (ordered * self._is_positive, ordered * ~self._is_positive)
        return Tally(*(np.append([0], np.cumsum(each)[self._ends]) for each in parts))

    def threshold(self, aim: Aim, weights: Floats, tilt: Floats) -> tuple[float, bool]:
        """Also whether these rows bear the target out."""
        if aim.kind == "threshold":
            return aim.target, True
        if aim.costs is not None:
            return self._cheapest(aim.costs, weights, tilt), True
        tally, place = self.tally(weights), 0
        # Counting one more mistake than was seen makes a target hold on new rows, on average.
        one_row = self._repeats * float(weights[self._order][self._is_positive].sum())
        one_row /= max(int(self._is_positive.sum()), 1)
        if aim.kind == "flag":
            place = int(np.abs(tally.flagged - aim.target * tally.flagged[-1])[1:].argmin()) + 1
            return float(self.thresholds[place]), True
        if aim.kind == "recall":
            wanted = aim.target * (tally.hits[-1] + one_row)
            place = int(np.searchsorted(tally.hits, min(wanted, tally.hits[-1]) * (1 - 1e-6)))
            return float(self.thresholds[max(place, 1)]), bool(wanted <= tally.hits[-1] * 1.000001)
        is_enough = tally.hits >= aim.target * (tally.flagged + one_row)
        if is_met := bool(is_enough.any() and tally.hits[-1]):
            place = int(np.searchsorted(tally.hits, tally.hits[is_enough].max()))
        else:  # the most precise, by a measure that a lucky few rows cannot win
            counts = tally.flagged[1:].clip(1e-9)
            place = 1 + int(np.argmax(wilson(tally.hits[1:] / counts, counts / (one_row or 1))[0]))
        return float(self.thresholds[place]), is_met

    def _cheapest(self, costs: Floats, weights: Floats, tilt: Floats) -> float:
        own, other = self._positive, int(self._positive == 0)
        miss, alarm = costs[own, other] - costs[own, own], costs[other, own] - costs[other, other]
        lean = tilt[own] / np.delete(tilt, own).mean()
        usual = float(alarm / (alarm + miss * lean))
        tally, start = self.tally(weights), self.place_of(usual)
        squares = self.tally(weights**2 * self._repeats)
        savings = miss * tally.hits - alarm * tally.false_alarms
        variances = miss**2 * squares.hits + alarm**2 * squares.false_alarms
        # At the right threshold, an alarm's cost is what the chance of a miss makes it worth.
        expected = miss * alarm * squares.flagged
        spread = np.maximum(*(np.abs(it - it[start]) for it in (variances, expected)))
        proven = savings - savings[start] - _EVIDENCE_TO_MOVE * np.sqrt(spread)
        if proven.max() <= 0:
            return usual
        return float(self.thresholds[savings.argmax()])
