"""Under a time limit, choose which of the race's survivors go on, and on how many rows."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil

from tepal.search.folds import Folds
from tepal.search.survival import Runner

_FEWEST_ROWS = 2000
_LEARNING = 0.08  # log loss is taken to fall as the rows to this power
_SHRINK = 0.8
_NETWORK_SECONDS = 1.2  # for the other workers to load JAX
_TRIFLE_SECONDS = 0.2
_SAFETY = 0.75


@dataclass(frozen=True)
class Budget:
    seconds: float
    workers: int
    folds: Folds
    rows: int  # the most that may be trained on

    @property
    def _allowed(self) -> float:
        return max(_SAFETY * self.seconds, _TRIFLE_SECONDS)

    def _allows(self, runners: list[Runner], rows: int) -> bool:
        return self._seconds(runners, rows) <= self._allowed

    def _seconds(self, runners: list[Runner], rows: int) -> float:
        """Cross-validating them all, and then refitting."""
        first, jobs = self.folds.each[0], []
        for runner in runners:
            fit = runner.fit_seconds(min(rows, len(self.folds.each[-1].train)))
            scoring = runner.scoring_pace * len(first.held) * len(runner.scores)
            done = runner.trained_on == len(first.train) <= rows
            jobs.append((fit + scoring, len(self.folds.each) - done))
        longest = max(seconds * ceil(count / self.workers) for seconds, count in jobs)
        sweep = max(sum(seconds * count for seconds, count in jobs) / self.workers, longest)
        sweep += _NETWORK_SECONDS * any(runner.group.family.network for runner in runners)
        refits = [runner.fit_seconds(rows) for runner in runners]
        return sweep + max(*refits, sum(refits) / self.workers)

    def _shortened(self, runner: Runner) -> Runner:
        """A shorter run on all the rows beats a long one on a sample."""
        while runner.grows and len(runner.scores) > 1 and not self._allows([runner], self.rows):
            runner = runner.first(len(runner.scores) - 1)
        return runner

    def _most_rows(self, runners: list[Runner]) -> int:
        rows = self.rows
        while rows > _FEWEST_ROWS and not self._allows(runners, rows):
            rows = max(int(rows * _SHRINK), _FEWEST_ROWS)
        return rows

    def _rank(self, runner: Runner) -> tuple[float, float]:
        """How far it would overrun alone, then its likely loss on the rows that it can afford."""
        rows = self._most_rows([runner])
        overrun = max(self._seconds([runner], rows) - self._allowed, 0)
        return overrun, runner.loss * (runner.trained_on / rows) ** _LEARNING

    def spend(self, runners: list[Runner], essential: Collection[str]) -> tuple[list[Runner], int]:
        """One good model on many rows beats many on few, so the most promising sets the rows."""
        ranked = sorted(map(self._shortened, runners), key=self._rank)
        leaders = {runner.group.contender.name: runner for runner in reversed(ranked)}
        kept = [leaders[name] for name in essential if name in leaders] if essential else ranked[:1]
        if len(kept) < max(len(essential), 1):  # a model must run whose cost is unknown
            return kept, min(self.rows, _FEWEST_ROWS)
        rows = self._most_rows(kept)
        for runner in [each for each in ranked if all(each is not it for it in kept)]:
            if self._seconds([*kept, runner], rows) <= _SAFETY * self.seconds:
                kept.append(runner)
        return kept, rows
