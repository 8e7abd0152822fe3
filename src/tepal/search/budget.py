"""Under a time limit, choose which of the promoted fits go on, and on how many rows."""

import timeit
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from math import ceil

import numpy as np

from tepal.execution.memory import FEWEST_SAMPLED_ROWS
from tepal.families.base import Shape
from tepal.search.candidates import first_by_model
from tepal.search.folds import Folds
from tepal.search.promotion import RungResult

_LEARNING = 0.08  # log loss is taken to fall as the rows to this power
_SHRINK = 0.8  # of the rows, at each step of the search for as many as fit
_NETWORK_SECONDS = 1.2  # for the other workers to load JAX
_TRIFLE_SECONDS = 0.2  # always allowed, so that the cheapest models run
_SAFETY = 0.75  # the share of the time that is planned for, since the estimates are rough


@cache
def _small_sum_seconds() -> float:
    """This machine's pace at the many small steps that close a run. Machines differ threefold."""
    values = np.arange(200.0)
    return min(timeit.repeat(lambda: np.exp(-values).sum(), number=100, repeat=7)) / 100


def closing_seconds(shape: Shape) -> float:
    """Roughly what must follow the last fit: choosing, saving and the report."""
    sums = (
        300_000 + 12 * min(shape.rows, shape.judged_rows) + 0.2 * shape.rows * (shape.classes + 2)
    )
    return sums * _small_sum_seconds()


@dataclass(frozen=True)
class Budget:
    seconds: float
    workers: int
    folds: Folds
    rows: int  # the most that may be trained on

    @property
    def _allowed(self) -> float:
        return max(_SAFETY * self.seconds, _TRIFLE_SECONDS)

    def _allows(self, results: list[RungResult], rows: int) -> bool:
        return self._seconds(results, rows) <= self._allowed

    def _seconds(self, results: list[RungResult], rows: int) -> float:
        """Cross-validating them all, and then refitting."""
        first, jobs = self.folds.each[self.folds.halving_fold], []
        for result in results:
            fit = result.fit_seconds(min(rows, len(self.folds.each[-1].train)))
            scoring = result.scoring_pace * len(first.held_out) * len(result.log_proba)
            jobs.append((fit + scoring, len(self.folds.each) - result.covers(first, rows)))
        longest = max(seconds * ceil(count / self.workers) for seconds, count in jobs)
        folding = max(sum(seconds * count for seconds, count in jobs) / self.workers, longest)
        folding += _NETWORK_SECONDS * any(result.fit.family.network for result in results)
        refits = [result.fit_seconds(rows) for result in results]
        return folding + max(*refits, sum(refits) / self.workers)

    def _shortened(self, result: RungResult) -> RungResult:
        """A shorter run on all the rows beats a long one on a sample."""
        while result.grows and len(result.log_proba) > 1 and not self._allows([result], self.rows):
            result = result.first(len(result.log_proba) - 1)
        return result

    def _most_rows(self, results: list[RungResult]) -> int:
        rows = self.rows
        while rows > FEWEST_SAMPLED_ROWS and not self._allows(results, rows):
            rows = max(int(rows * _SHRINK), FEWEST_SAMPLED_ROWS)
        return rows

    def _rank(self, result: RungResult) -> tuple[bool, float, float]:
        """Saveable first; then by how far it would overrun alone, and by its likely loss."""
        rows = self._most_rows([result])
        overrun = max(self._seconds([result], rows) - self._allowed, 0)
        return (
            result.model.is_rival_only,
            overrun,
            result.loss * (result.trained_on / rows) ** _LEARNING,
        )

    def spend(
        self, results: list[RungResult], essential: Collection[str]
    ) -> tuple[list[RungResult], int]:
        """One good model on many rows beats many on few, so the most promising sets the rows."""
        ranked = sorted(map(self._shortened, results), key=self._rank)
        leaders = first_by_model(ranked)
        kept = [leaders[name] for name in essential if name in leaders] if essential else ranked[:1]
        if len(kept) < max(len(essential), 1):  # a model must run whose cost is unknown
            return kept, min(self.rows, FEWEST_SAMPLED_ROWS)
        rows = self._most_rows(kept)
        for result in [each for each in ranked if all(each is not it for it in kept)]:
            if self._seconds([*kept, result], rows) <= _SAFETY * self.seconds:
                kept.append(result)
        return kept, rows
