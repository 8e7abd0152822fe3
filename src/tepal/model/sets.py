"""Prediction sets: the classes that cannot be ruled out, by conformal prediction.

A class stays in unless its probability is lower than held-out rows of that class usually got
(Sadinle, Lei and Wasserman, 2019).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tepal.arrays import Bools, Floats
from tepal.errors import InputError
from tepal.mentions import option
from tepal.options import as_share
from tepal.scoring.resampling import CrossFitted
from tepal.wording import named

USUAL_COVERAGE = 0.9
_LEVELS = (
    np.array([0, 1, 2, 5, 10, 15, 20, 30, 40, *range(50, 250, 25), *range(250, 1001, 125)]) / 1000
)
_ROUNDING = 1 - 1e-5  # a probability that equals a cut must pass it


@dataclass(frozen=True)
class ClassScores:
    """The probabilities that held-out rows of one class were given for it."""

    rows: float  # that they are worth
    share: float
    quantiles: list[float]  # at `_LEVELS`


def class_scores(rows: CrossFitted) -> list[ClassScores]:
    weights, scores = rows.spread_weights().astype(float), []
    for code in range(rows.classes):
        is_own = rows.spread_labels == code
        if not is_own.any():
            scores.append(ClassScores(0, 0, [1.0] * len(_LEVELS)))
            continue
        order = np.argsort(rows.probabilities[is_own, code])
        given, own = rows.probabilities[is_own, code][order], weights[is_own][order]
        quantiles = np.interp(_LEVELS, (np.cumsum(own) - own / 2) / own.sum(), given)
        worth = float(own.sum() ** 2 / (own**2).sum() / len(rows.folds))
        share = float(own.sum() / weights.sum())
        scores.append(ClassScores(round(worth, 1), share, [float(f"{it:.7g}") for it in quantiles]))
    return scores


def fits(scores: Sequence[ClassScores], classes: int) -> bool:
    """For those from a file."""
    return len(scores) == classes and all(len(it.quantiles) == len(_LEVELS) for it in scores)


def _allows(rows: float, miss: float) -> bool:
    return (rows + 1) * miss >= 1 - 1e-9


def _cut(scores: Sequence[ClassScores], miss: float) -> float:
    """Below which that share of new rows of these classes will fall, on average."""
    rows, shares = sum(it.rows for it in scores), np.array([it.share for it in scores])
    level = ((rows + 1) * miss - 0.5) / rows
    if len(scores) == 1:
        return float(np.interp(level, _LEVELS, scores[0].quantiles))
    steps = np.unique([it.quantiles for it in scores])
    below = shares @ [np.interp(steps, it.quantiles, _LEVELS, left=0) for it in scores]
    return float(np.interp(level, below / shares.sum(), steps))


@dataclass(frozen=True)
class Cuts:
    coverage: float
    least: Floats  # by class: the probability that keeps it in
    pooled: list[int]  # the classes with too few rows for a cut of their own

    @classmethod
    def of(cls, scores: Sequence[ClassScores], coverage: Any) -> Cuts:
        level, rows = as_share(coverage), sum(it.rows for it in scores)
        if not isinstance(level, float | np.floating) or not 0 < level < 1:
            raise InputError(
                f"{option('coverage')} cannot be {coverage!r}. It must be a share between 0 and 1, "
                "such as 0.9 or 90%."
            )
        if not _allows(rows, miss := 1 - float(level)):
            raise InputError(
                f"A {option('coverage')} of {level:g} needs {math.ceil(1 / miss - 1 - 1e-6):,} "
                f"held-out rows, and this model had {rows:,.0f}. Give at most "
                f"{math.floor(1000 * rows / (rows + 1)) / 1000:g}, or train on more rows."
            )
        pooled = [code for code, own in enumerate(scores) if not _allows(own.rows, miss)]
        few, least = [scores[code] for code in pooled], np.empty(len(scores))
        if _allows(sum(it.rows for it in few), miss):
            least[pooled] = _cut(few, miss)
        elif few:
            least[pooled] = np.minimum([it.quantiles[0] for it in few], _cut(scores, miss))
        for code in set(range(len(scores))) - set(pooled):
            least[code] = _cut([scores[code]], miss)
        return cls(float(level), least * _ROUNDING, pooled)

    def possible(self, probabilities: Floats) -> Bools:
        """Row × class. A row that would have no class keeps its likeliest."""
        kept = probabilities >= self.least
        empty = np.flatnonzero(~kept.any(1))
        kept[empty, probabilities[empty].argmax(1)] = True
        return kept

    def listed(self, probabilities: Floats) -> list[list[int]]:
        """Each row's possible classes, the likeliest first."""
        kept = self.possible(probabilities)
        order, sizes = np.argsort(np.where(kept, -probabilities, 1), kind="stable"), kept.sum(1)
        rows = zip(order[:, : sizes.max(initial=1)].tolist(), sizes.tolist(), strict=True)
        return [own[:size] for own, size in rows]

    def texts(self, probabilities: Floats, classes: Sequence[str]) -> list[str]:
        return ["|".join([classes[code] for code in own]) for own in self.listed(probabilities)]

    def caveats(self, classes: Sequence[str]) -> list[str]:
        message = (
            f"Training had too few rows of {named(classes[code] for code in self.pooled)} to "
            f"promise {100 * self.coverage:g}% within {'it' if len(self.pooled) == 1 else 'each'}. "
            "The coverage holds overall, and within any other class."
        )
        return [message] if self.pooled else []


def usual_cuts(scores: Sequence[ClassScores], coverage: float = USUAL_COVERAGE) -> Cuts | None:
    """None if the rows are too few."""
    return (
        Cuts.of(scores, coverage) if _allows(sum(it.rows for it in scores), 1 - coverage) else None
    )
