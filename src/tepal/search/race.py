"""Drop clear losers early, on growing samples of the first fold.

The rows that decide the race are left out of the estimate, unless they stand for whole groups.
"""

import time

import numpy as np

from tepal.families.base import Shape
from tepal.judge.calibration import Calibration
from tepal.search.contest import Arena, Group, Sweep, first_groups, in_order
from tepal.search.folds import Fold, sample
from tepal.search.jobs import Split
from tepal.search.survival import LATE_BLOOMERS, Heat, Runner
from tepal.search.workers import OUT_OF_TIME, gather

DROPPED = "dropped after a trial"

_FEWEST_ROWS = {"quick": 600, "normal": 750, "thorough": 4000}
_SAMPLES = (2000, 8000, 32_000, 128_000)
_SMALLEST_SAMPLE = 800
_LARGEST_WHOLE_FOLD = 40_000
_MOST_JUDGING_ROWS = 4000
_SHARE_OF_TIME = 0.4
_SECONDS_FOR_NETWORKS = 3  # to load JAX and compile
_BEST_BETS = ("lda", "lightgbm", "dropout_net", "mlp")  # on a large table, in a hurry


def is_worth_racing(shape: Shape) -> bool:
    least = _FEWEST_ROWS[shape.effort]
    return shape.rows >= least or (shape.rows >= 250 and shape.rows * shape.width >= 100 * least)


def _sample_sizes(rows: int) -> list[int]:
    """A last heat on the whole fold judges fairly, and its survivors need not repeat that fold."""
    if rows > _LARGEST_WHOLE_FOLD:
        return [size for size in _SAMPLES if 2 * size <= rows][: 3 + (rows > 10**6)]
    sizes = (min(_SAMPLES[0], rows // 3), _SAMPLES[1])
    return [*(size for size in sizes if _SMALLEST_SAMPLE <= size <= rows // 3), rows]


def _starters(sweep: Sweep, groups: list[Group], seconds: float, *, large: bool) -> list[Group]:
    """The groups worth starting with that many seconds for the race, in order."""
    starters = []
    for group in groups:
        if seconds < _SECONDS_FOR_NETWORKS and group.family.network and not group.contender.named:
            sweep.stop(group, OUT_OF_TIME)
        else:
            starters.append(group)
    if large and seconds < float("inf"):
        starters.sort(key=lambda group: group.contender.family not in _BEST_BETS)
    return starters


def _latecomers(groups: list[Group]) -> list[Group]:
    """No early heat may drop a late bloomer, so one group can stand for it until the last."""
    firsts = first_groups(groups)
    bloomers = (group for group in groups if group.contender.family in LATE_BLOOMERS)
    return [
        group
        for group in bloomers
        if group is not firsts[group.contender.name] and not group.contender.exhaustive
    ]


def _record_losers(sweep: Sweep, finishers: list[Runner], survivors: list[Runner]) -> None:
    """The best go last, as a model's last reason is the one that speaks for it."""
    kept = {candidate for runner in survivors for candidate in runner.group.candidates}
    losses = [
        (loss, candidate)
        for runner in finishers
        for loss, candidate in zip(runner.all_losses.mean(1), runner.group.candidates, strict=True)
    ]
    best, rows = min(losses)[0], finishers[0].trained_on
    for loss, candidate in sorted(losses, reverse=True):
        if candidate not in kept:
            sweep.stopped[candidate] = (
                f"{DROPPED} on {rows:,} rows, with a log loss of {loss:.3f} "
                f"against the best of {best:.3f}"
            )


def race(arena: Arena, sweep: Sweep, groups: list[Group], fold: Fold, shape: Shape) -> list[Runner]:
    """The groups that go on to the other folds."""
    labels, weights = arena.material.labels, arena.material.weights
    judging = sweep.race_rows = sample(fold.held, labels, _MOST_JUDGING_ROWS, arena.seed)
    calibration = Calibration.of(labels[judging], weights[judging], arena.material.classes)
    judges = (calibration, labels[judging], weights[judging] / weights[judging].mean())
    deadline = time.monotonic() + _SHARE_OF_TIME * (arena.deadline - time.monotonic())
    sizes = _sample_sizes(min(len(fold.train), sweep.most_training_rows or shape.rows))
    runners: list[Runner] = []
    groups = _starters(sweep, groups, deadline - time.monotonic(), large=len(sizes) > 1)
    latecomers = _latecomers(groups)
    groups = [group for group in groups if group not in latecomers]
    for rung, size in enumerate(sizes):
        expected = sum(each.fit_seconds(size) for each in runners)
        if runners and time.monotonic() + expected / arena.workers.count > deadline:
            break
        arena.progress(f"Trying settings on {size:,} rows", rung / len(sizes))
        whole, last = size == len(fold.train), rung == len(sizes) - 1
        heat = Heat(*judges, shape, size / shape.rows, rung, last)
        if last:
            groups, latecomers = in_order(groups + latecomers, deadline < float("inf")), []
        split = Split(sample(fold.train, labels, size, arena.seed), fold.held if whole else judging)
        places = np.flatnonzero(np.isin(split.query, judging))
        jobs = [group.job([split], arena.seed) for group in groups]
        finishers = []
        outcomes = gather(arena.workers, arena.material, jobs, deadline)
        for group, outcome in zip(groups, outcomes, strict=True):
            sweep.spend(group, outcome.seconds)
            if outcome.error:
                sweep.stop(group, outcome.error)
                continue
            judged = outcome.scores[0][:, places]
            sweep.race_scores |= dict(zip(group.candidates, judged, strict=True))
            finishers.append(heat.runner(group, len(split.train), outcome, judged))
        if not finishers:
            break
        runners = heat.survivors(finishers)
        _record_losers(sweep, finishers, runners)
        groups = [runner.group for runner in runners]
    for group in latecomers:  # the race ended early, by time or because every fit failed
        sweep.stop(group, OUT_OF_TIME if runners else outcome.error or OUT_OF_TIME)
    return runners
