"""Drop clear losers early, on growing samples of the first fold.

The rows that decide the race are left out of the estimate, unless they stand for whole groups.
"""

import time
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import Effort
from tepal.judge.calibration import Calibration
from tepal.judge.ensembles import blend_weights
from tepal.search.contest import Arena, Group, Sweep
from tepal.search.folds import Fold, sample
from tepal.search.jobs import Outcome, Split
from tepal.search.workers import gather

_FEWEST_ROWS = {"quick": 600, "normal": 750, "thorough": 4000}
_FIRST_SAMPLE, _GROWTH = 2000, 4
_MOST_JUDGING_ROWS = 4000
_LATE_BLOOMERS = ("lightgbm", "mlp")  # they gain most from more rows, so small samples wrong them
_SHARE_OF_TIME = 0.35


@dataclass(frozen=True)
class Runner:
    group: Group
    trained_on: int
    outcome: Outcome
    losses: Floats  # of its best setting, for each judging row

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


def is_worth_racing(rows: int, width: int, effort: Effort) -> bool:
    least = _FEWEST_ROWS[effort]
    return rows >= least or (rows >= 250 and rows * width >= 100 * least)


def _sample_sizes(rows: int) -> list[int]:
    sizes = [_FIRST_SAMPLE * _GROWTH**rung for rung in range(4)]
    return [size for size in sizes if 2 * size <= rows][: 3 + (rows > 10**6)] or [rows]


def _places(rows: int, effort: Effort, last: bool) -> int:
    """How many costly models may go on."""
    places = 8 if rows < 2000 else 5 if rows < 8000 else 3 if rows < 100_000 else 2
    return max(1, places + {"quick": -2, "normal": 0, "thorough": 2}[effort]) + 2 * (not last)


def _clearly_worse(runner: Runner, rival: Runner, errors: float) -> bool:
    gaps = runner.losses - rival.losses
    return bool(gaps.mean() > errors * gaps.std() / np.sqrt(len(gaps)))


def _survivors(runners: list[Runner], rows: int, effort: Effort, last: bool) -> list[Runner]:
    by_model: dict[str, list[Runner]] = {}
    for runner in sorted(runners, key=lambda each: each.loss):
        by_model.setdefault(runner.group.contender.name, []).append(runner)
    leaders = [own[0] for own in by_model.values()]
    likelihoods = np.exp(-np.array([leader.losses for leader in leaders]))
    weights = blend_weights(likelihoods, np.ones(likelihoods.shape[1]))
    kept, places = [], _places(rows, effort, last)
    for index in np.argsort(-weights, kind="stable"):
        leader = leaders[index]
        contender, cost = leader.group.contender, leader.group.family.cost
        cheap = cost < (2 if rows < 5000 else 1) and rows < 50_000
        blooming = contender.family in _LATE_BLOOMERS and not last
        if not (contender.named or cheap or blooming or leader is leaders[0]):
            hopeless = weights[index] < 0.03 and _clearly_worse(leader, leaders[0], 1.5)
            if hopeless or places <= 0:
                continue
        places -= not cheap
        own = by_model[contender.name]
        if not contender.exhaustive:
            close = [each for each in own[1:] if not _clearly_worse(each, leader, 1)]
            own = [leader, *close[: (rows < 5000 or not last) + (effort == "thorough")]]
            if not last and blooming:
                own = by_model[contender.name][:2]
        kept += own
    return kept


def race(
    arena: Arena, sweep: Sweep, groups: list[Group], fold: Fold, rows: int, effort: Effort
) -> list[Runner]:
    """The groups that go on to the other folds."""
    labels, weights = arena.material.labels, arena.material.weights
    judging = sweep.race_rows = sample(fold.held, labels, _MOST_JUDGING_ROWS, arena.seed)
    calibration = Calibration.of(labels[judging], weights[judging], arena.material.classes)
    deadline = time.monotonic() + _SHARE_OF_TIME * (arena.deadline - time.monotonic())
    sizes = _sample_sizes(min(len(fold.train), sweep.most_training_rows or rows))
    runners: list[Runner] = []
    for rung, size in enumerate(sizes):
        expected = _GROWTH * sum(each.outcome.seconds for each in runners) / arena.workers.count
        if runners and time.monotonic() + expected > deadline:
            break
        arena.progress(f"Trying settings on {size:,} rows", rung / len(sizes))
        split = Split(sample(fold.train, labels, size, arena.seed), judging)
        jobs = [group.job([split], arena.seed) for group in groups]
        finishers = []
        outcomes = gather(arena.workers, arena.material, jobs, deadline)
        for group, outcome in zip(groups, outcomes, strict=True):
            sweep.spend(group, outcome.seconds)
            if outcome.error:
                sweep.stop(group, outcome.error)
                continue
            sweep.race_scores |= dict(zip(group.candidates, outcome.scores[0], strict=True))
            losses = calibration.losses(outcome.scores[0].swapaxes(1, 2), labels[judging])
            losses = losses.reshape(-1, len(judging)) * weights[judging] / weights[judging].mean()
            best = losses[losses.sum(1).argmin()].astype(float)
            finishers.append(Runner(group, len(split.train), outcome, best))
        if not finishers:
            return []
        runners = _survivors(finishers, rows, effort, last=rung == len(sizes) - 1)
        best_loss, kept = min(each.loss for each in finishers), {id(each) for each in runners}
        for loser in (each for each in finishers if id(each) not in kept):
            sweep.stop(
                loser.group,
                f"dropped after a trial on {len(split.train):,} rows, with a log loss of "
                f"{loser.loss:.3f} against the best of {best_loss:.3f}",
            )
        groups = [runner.group for runner in runners]
    return runners
