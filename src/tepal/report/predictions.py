"""One model's held-out predictions, and the curves that follow from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.judge.metrics import confusion
from tepal.judge.recipe import Recipe
from tepal.run.result import Run
from tepal.search.folds import sample

_MOST_ROWS, _MOST_CELLS = 50_000, 1_000_000
_BLOCK_ROWS = 4000
_FINEST_POINTS = 400


@dataclass(frozen=True)
class Curves:
    """One class against the rest. Each array has a point for every distinct probability."""

    code: int
    false_rate: Floats
    recall: Floats
    precision: Floats

    @property
    def roc_area(self) -> float:
        return float(np.trapezoid(self.recall, self.false_rate))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision[1:])


@dataclass(frozen=True)
class Reliability:
    """Rows binned by the probability stated for an answer."""

    stated: Floats
    observed: Floats
    rows: Ints


@dataclass(frozen=True)
class Predictions:
    rows: Ints
    labels: Ints
    predicted: Ints
    probabilities: Floats

    @cached_property
    def confusion(self) -> Ints:
        classes, ones = self.probabilities.shape[1], np.ones(len(self.rows))
        return confusion(self.labels, self.predicted, ones, classes).astype(int)

    def curves(self, code: int) -> Curves | None:
        """None unless the rows hold this class and another."""
        own = self.labels == code
        if own.all() or not own.any():
            return None
        order = np.argsort(-self.probabilities[:, code])
        ends = np.flatnonzero(np.diff(self.probabilities[order, code], append=-1))
        hits = np.cumsum(own[order])[ends]
        false, precision = ends + 1 - hits, hits / (ends + 1)
        rates = (np.append(0, each / each[-1]) for each in (false, hits))
        return Curves(code, next(rates), next(rates), np.append(precision[0], precision))

    def reliability(self, positive: int | None) -> Reliability:
        """Of the positive class, or else of whichever class was predicted."""
        answers = self.predicted if positive is None else np.full(len(self.rows), positive)
        stated = self.probabilities[np.arange(len(answers)), answers]
        count = 5 if len(stated) < 400 else 10
        bins = np.unique((stated * count).astype(int).clip(0, count - 1), return_inverse=True)[1]
        rows = np.bincount(bins)
        means = (np.bincount(bins, each) / rows for each in (stated, answers == self.labels))
        return Reliability(next(means), next(means), rows)


def shown_places(run: Run) -> Ints:
    """Places in `plan.folds.rows`: all of them, or a sample on a large table."""
    rows, most = run.plan.folds.rows, min(_MOST_ROWS, _MOST_CELLS // run.plan.shape.classes)
    return np.searchsorted(rows, sample(rows, run.dataset.labels, most, run.plan.seed))


def predictions_of(run: Run, recipe: Recipe, places: Ints) -> Predictions:
    """From the first repeat, so that each row counts once."""
    blocks = np.array_split(places, 1 + len(places) // _BLOCK_ROWS)
    probabilities = np.vstack([run.held_out(recipe, block)[0] for block in blocks])
    rows = run.plan.folds.rows[places]
    return Predictions(rows, run.dataset.labels[rows], recipe.predict(probabilities), probabilities)


def thinned(across: Floats, up: Floats, count: int) -> Ints:
    """The places of at most `count` points that keep a curve's shape (after Visvalingam)."""
    way = np.append(0, np.cumsum(np.hypot(np.diff(across), np.diff(up))))
    evenly = np.searchsorted(way, np.linspace(0, way[-1], _FINEST_POINTS)).clip(0, len(way) - 1)
    kept = np.union1d(evenly, [len(way) - 1])
    while (excess := len(kept) - count) > 0:
        dx, dy = np.diff(across[kept]), np.diff(up[kept])
        bends = np.abs(dx[:-1] * dy[1:] - dy[:-1] * dx[1:])[::2]  # never two neighbours at once
        kept = np.delete(kept, 1 + 2 * np.argsort(bends)[: min(excess, 1 + len(bends) * 2 // 3)])
    return kept
