"""Which models and settings go on after one heat of the race."""

from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, Ints, softmax
from tepal.families.base import Shape
from tepal.judge.calibration import Calibration, of_label
from tepal.judge.ensembles import blend_weights, stacking_weights
from tepal.search.contest import Group
from tepal.search.jobs import Outcome

LATE_BLOOMERS = ("lightgbm", "mlp")  # they gain most from more rows, so small samples wrong them
_MOST_CHEAP_CELLS = 300_000
_LEAST_WEIGHT = 0.03
_LEAST_GAIN = 0.003  # as a share of the stack's log loss


@dataclass(frozen=True)
class Runner:
    group: Group
    trained_on: int
    scores: Floats  # setting × scored row × class
    pace: float  # seconds for a unit of its group's `work`
    scoring_pace: float  # seconds for a setting and a row
    all_losses: Floats  # setting × judging row
    logs: Floats  # class × judging row: its best setting's calibrated log-probabilities

    @property
    def grows(self) -> bool:
        """Whether more rows favour its longer runs."""
        return self.group.family.network or self.group.family.name in LATE_BLOOMERS

    def fit_seconds(self, rows: int) -> float:
        return self.pace * self.group.work(rows)

    def first(self, count: int) -> "Runner":
        """With only that many of its settings."""
        kept = slice(count)
        group, scores, losses = self.group.part(kept), self.scores[kept], self.all_losses[kept]
        return replace(self, group=group, scores=scores, all_losses=losses)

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
class Heat:
    calibration: Calibration
    labels: Ints  # of the judging rows
    weights: Floats
    shape: Shape
    share: float  # of the table's rows that this heat trains on
    rung: int
    last: bool

    def runner(self, group: Group, trained_on: int, outcome: Outcome, judged: Floats) -> Runner:
        judged = judged.swapaxes(1, 2)
        losses = self.calibration.losses(judged, self.labels) * self.weights
        sharpest = losses.sum(2).argmin(1)
        losses = losses[np.arange(len(losses)), sharpest].astype(float)
        best = losses.sum(1).argmin()
        sharpness = self.calibration.sharpnesses[sharpest[best]]
        logs = np.log(self.calibration.temper(judged[best], sharpness))
        (scores,) = outcome.scores
        pace = (outcome.seconds - outcome.scoring_seconds) / group.work(trained_on)
        scoring_pace = outcome.scoring_seconds / scores[..., 0].size
        return Runner(group, trained_on, scores, pace, scoring_pace, losses, logs)

    def survivors(self, runners: list[Runner]) -> list[Runner]:
        by_model: dict[str, list[Runner]] = {}
        for runner in sorted(runners, key=lambda each: each.loss):
            by_model.setdefault(runner.group.contender.name, []).append(runner)
        leaders = self._promising([own[0] for own in by_model.values()])
        if self.last and self.rung and self.shape.effort != "thorough":
            leaders = self._needed(leaders)
        return [
            runner
            for leader in leaders
            for runner in self._settings(by_model[leader.group.contender.name])
        ]

    def _is_cheap(self, runner: Runner) -> bool:
        rows, cost = self.shape.rows, runner.group.family.cost
        small = rows < 5000 and rows * self.shape.width < _MOST_CHEAP_CELLS
        return cost < 1 + small and rows < 50_000

    def _is_blooming(self, runner: Runner) -> bool:
        return runner.group.contender.family in LATE_BLOOMERS and not self.last

    def _places(self) -> int:
        """How many costly models may go on."""
        rows = self.shape.rows
        places = 8 if rows < 2000 else 5 if rows < 8000 else 3 if rows < 100_000 else 2
        places = max(1, places + {"quick": -2, "normal": 0, "thorough": 2}[self.shape.effort])
        return places + (not self.last and rows >= 8000)

    def _promising(self, leaders: list[Runner]) -> list[Runner]:
        """Those that are near the best, or that a blend would use. `leaders` has the best first."""
        likelihoods = np.exp(-np.array([leader.losses for leader in leaders]))
        weights = blend_weights(likelihoods, np.ones(likelihoods.shape[1]))
        kept, places, best = [], self._places(), leaders[0]
        for index in np.argsort(-weights, kind="stable"):
            leader = leaders[index]
            safe = leader.group.contender.named or self._is_blooming(leader) or leader is best
            if not (safe or self._is_cheap(leader)):
                unused = weights[index] < _LEAST_WEIGHT
                if places <= 0 or (unused and _clearly_worse(leader.losses, best.losses, 1.5)):
                    continue
            places -= not self._is_cheap(leader)
            kept.append(leader)
        return kept

    def _stacked_loss(self, members: list[Runner]) -> float:
        logs = np.array([member.logs for member in members])
        says = stacking_weights(logs, self.labels, self.weights)
        given = of_label(softmax(np.tensordot(says, logs, 1), axis=0), self.labels)
        return float(-np.log(given + self.calibration.doubt) @ self.weights)

    def _needed(self, leaders: list[Runner]) -> list[Runner]:
        """Without the costly models that a stack of the rest would not miss. Two always stay."""
        costly = sorted((it for it in leaders if not self._is_cheap(it)), key=lambda it: it.loss)
        for leader in costly[:1:-1]:
            rest = [each for each in leaders if each is not leader]
            gain = 1 - self._stacked_loss(leaders) / self._stacked_loss(rest)
            if gain < _LEAST_GAIN and not leader.group.contender.named:
                leaders = rest
        return leaders

    def _settings(self, own: list[Runner]) -> list[Runner]:
        """Of one model's groups, best first, those that go on."""
        leader, *others = own
        if leader.group.contender.exhaustive or self._is_blooming(leader):
            return own
        close = [each for each in others if not _clearly_worse(each.losses, leader.losses, 1)]
        spare = (self.shape.rows < 5000 or self.share < 0.1) + (self.shape.effort == "thorough")
        return [self._trimmed(each) for each in (leader, *close[:spare])]

    def _trimmed(self, runner: Runner) -> Runner:
        """A grid ends with its longest run or largest C, which costs most and may only overfit."""
        if runner.group.family.cost < 2 or (runner.grows and self.share < 0.6):
            return runner
        count = len(runner.all_losses)
        while _clearly_worse(runner.all_losses[count - 1], runner.losses, 2):
            count -= 1
        return runner.first(count)
