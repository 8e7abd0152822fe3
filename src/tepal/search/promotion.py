"""Which models and settings are promoted after one rung of successive halving."""

from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, Ints, softmax
from tepal.execution.jobs import JobResult
from tepal.families.base import Shape
from tepal.search.candidates import ModelConfig, SharedFit
from tepal.search.folds import Fold
from tepal.selection.calibration import Calibration, of_label
from tepal.selection.weights import blend_weights, stacking_weights

_MOST_CHEAP_CELLS = 300_000
_LEAST_WEIGHT = 0.03
_ROWS_TO_JUDGE_A_STACK = 2000
_LEAST_GAIN = 0.003  # as a share of the stack's log loss


@dataclass(frozen=True)
class RungResult:
    fit: SharedFit
    trained_on: int
    log_proba: Floats  # setting × queried row × class
    pace: float  # seconds for a unit of its fit's `work`
    scoring_pace: float  # seconds for a setting and a row
    all_losses: Floats  # setting × scoring row
    logs: Floats  # class × scoring row: its best setting's calibrated log-probabilities

    @property
    def model(self) -> ModelConfig:
        return self.fit.model

    @property
    def grows(self) -> bool:
        """Whether more rows favour its longer runs."""
        return self.fit.family.network or self.fit.family.needs_many_rows

    def fit_seconds(self, rows: int) -> float:
        return self.pace * self.fit.work(rows)

    def first(self, count: int) -> RungResult:
        """With only that many of its settings."""
        log_proba, losses = self.log_proba[:count], self.all_losses[:count]
        return replace(self, fit=self.fit.first(count), log_proba=log_proba, all_losses=losses)

    def covers(self, fold: Fold, most_rows: int) -> bool:
        """Whether it trained on that whole fold, which then need not be fitted again."""
        return self.trained_on == len(fold.train) <= most_rows

    @property
    def losses(self) -> Floats:
        return self.all_losses[self.all_losses.sum(1).argmin()]  # type: ignore[no-any-return]

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


def _clearly_worse(losses: Floats, rival: Floats, errors: float) -> bool:
    gaps = losses - rival
    return bool(gaps.mean() > errors * gaps.std() / np.sqrt(len(gaps)))


@dataclass(frozen=True)
class Rung:
    calibration: Calibration
    labels: Ints  # of the scoring rows
    weights: Floats
    shape: Shape
    share: float  # of the table's rows that this rung trains on
    is_last: bool

    def result(self, fit: SharedFit, trained_on: int, job: JobResult, scored: Floats) -> RungResult:
        scored = scored.swapaxes(1, 2)
        losses = self.calibration.losses(scored, self.labels) * self.weights
        best_temperature = losses.sum(2).argmin(1)
        losses = losses[np.arange(len(losses)), best_temperature].astype(float)
        best = losses.sum(1).argmin()
        inverse_temperature = self.calibration.inverse_temperatures[best_temperature[best]]
        logs = np.log(self.calibration.temper(scored[best], inverse_temperature))
        (log_proba,) = job.log_proba
        pace = (job.seconds - job.scoring_seconds) / fit.work(trained_on)
        scoring_pace = job.scoring_seconds / log_proba[..., 0].size
        return RungResult(fit, trained_on, log_proba, pace, scoring_pace, losses, logs)

    def promote(self, results: list[RungResult]) -> list[RungResult]:
        by_model: dict[str, list[RungResult]] = {}
        for result in sorted(results, key=lambda each: each.loss):
            by_model.setdefault(result.model.name, []).append(result)
        every = [own[0] for own in by_model.values()]
        # One that cannot be saved must not push out one that can.
        able = [each for each in every if not each.model.is_rival_only]
        leaders = self._promising(able) if able else []
        is_thorough = self.shape.effort == "thorough"
        if self.is_last and self.shape.rows > _ROWS_TO_JUDGE_A_STACK and not is_thorough:
            leaders = self._needed(leaders)
        leaders += [it for it in every if it.model.is_rival_only and self._is_close(it, every[0])]
        return [
            result for leader in leaders for result in self._settings(by_model[leader.model.name])
        ]

    def _is_close(self, rival: RungResult, best: RungResult) -> bool:
        return self._is_cheap(rival) or not _clearly_worse(rival.losses, best.losses, 1.5)

    def _is_cheap(self, result: RungResult) -> bool:
        rows, cost = self.shape.rows, result.fit.family.cost
        small = rows < 5000 and rows * self.shape.width < _MOST_CHEAP_CELLS
        return cost < 1 + small and rows < 50_000

    def _needs_more_rows(self, result: RungResult) -> bool:
        return result.fit.family.needs_many_rows and not self.is_last

    def _places(self) -> int:
        """How many costly models may go on."""
        rows = self.shape.rows
        places = 8 if rows < 2000 else 5 if rows < 8000 else 3 if rows < 100_000 else 2
        places = max(1, places + {"quick": -2, "normal": 0, "thorough": 2}[self.shape.effort])
        return places + (not self.is_last and rows >= 8000)

    def _promising(self, leaders: list[RungResult]) -> list[RungResult]:
        """Those that are near the best, or that a blend would use. `leaders` has the best first."""
        likelihoods = np.exp(-np.array([leader.losses for leader in leaders]))
        weights = blend_weights(likelihoods, np.ones(likelihoods.shape[1]))
        kept, places, best = [], self._places(), leaders[0]
        for index in np.argsort(-weights, kind="stable"):
            leader = leaders[index]
            safe = leader.model.named or self._needs_more_rows(leader) or leader is best
            if not (safe or self._is_cheap(leader)):
                unused = weights[index] < _LEAST_WEIGHT
                if places <= 0 or (unused and _clearly_worse(leader.losses, best.losses, 1.5)):
                    continue
            places -= not self._is_cheap(leader)
            kept.append(leader)
        return kept

    def _stacked_loss(self, members: list[RungResult]) -> float:
        logs = np.array([member.logs for member in members])
        weights = stacking_weights(logs, self.labels, self.weights)
        given = of_label(softmax(np.tensordot(weights, logs, 1), axis=0), self.labels)
        return float(-np.log(given + self.calibration.smoothing) @ self.weights)

    def _needed(self, leaders: list[RungResult]) -> list[RungResult]:
        """Without the costly models that a stack of the rest would not miss. Two always stay."""
        costly = sorted((it for it in leaders if not self._is_cheap(it)), key=lambda it: it.loss)
        for leader in costly[:1:-1]:
            rest = [each for each in leaders if each is not leader]
            gain = 1 - self._stacked_loss(leaders) / self._stacked_loss(rest)
            if gain < _LEAST_GAIN and not leader.model.named:
                leaders = rest
        return leaders

    def _settings(self, own: list[RungResult]) -> list[RungResult]:
        """Of one model's fits, best first, those that go on."""
        leader, *others = own
        if leader.model.exhaustive or self._needs_more_rows(leader):
            return own
        close = [each for each in others if not _clearly_worse(each.losses, leader.losses, 1)]
        spare = (self.shape.rows < 5000 or self.share < 0.1) + (self.shape.effort == "thorough")
        return [self._trimmed(each) for each in (leader, *close[:spare])]

    def _trimmed(self, result: RungResult) -> RungResult:
        """A grid ends with its longest run or largest C, which costs most and may only overfit."""
        if result.fit.family.cost < 2 or (result.grows and self.share < 0.6):
            return result
        count = len(result.all_losses)
        while _clearly_worse(result.all_losses[count - 1], result.losses, 2):
            count -= 1
        return result.first(count)
