"""Fill the held-out scores: every surviving candidate on every fold, within the time allowed."""

import time
from collections.abc import Collection, Sequence

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import Shape
from tepal.search.contest import Arena, Contender, Group, Sweep, first_groups, in_order, line_up
from tepal.search.folds import Folds, sample
from tepal.search.jobs import Split
from tepal.search.race import is_worth_racing, race
from tepal.search.survival import Runner
from tepal.search.workers import OUT_OF_TIME

_CELLS_PER_JOB = 20_000  # below this, a job takes all of all the folds
_FEWEST_SAMPLED_ROWS = 2000


def _closing_seconds(shape: Shape) -> float:
    """Roughly what judging, saving and the report take."""
    return 0.8 + 1.2e-6 * shape.rows * (shape.classes + 2)


def _affordable_rows(arena: Arena, runners: list[Runner], folds: Folds, shape: Shape) -> int | None:
    """How many training rows fit the time left, going by the race."""
    scoring = sum(r.outcome.scoring_seconds / r.scores.shape[1] for r in runners) * len(folds.rows)
    per_row = sum((r.outcome.seconds - r.outcome.scoring_seconds) / r.trained_on for r in runners)
    seconds = (arena.deadline - time.monotonic() - _closing_seconds(shape)) * arena.workers.count
    rows = (0.75 * seconds - scoring) / (per_row * (len(folds.each) + 1) + 1e-12)
    return None if rows >= shape.rows else int(max(rows, _FEWEST_SAMPLED_ROWS))


def run_sweep(
    arena: Arena,
    contenders: Sequence[Contender],
    folds: Folds,
    shape: Shape,
    most_training_rows: int | None = None,
    essential: Collection[str] = (),
) -> Sweep:
    """The first contender is the baseline. Some setting of each `essential` one always finishes."""
    candidates, (baseline, *groups) = line_up(contenders)
    sweep = Sweep(candidates, most_training_rows=most_training_rows)
    hurried = arena.deadline < float("inf")
    groups = in_order(groups, hurried)
    required = [baseline, *([first_groups(groups)[name] for name in essential] or groups[:1])]
    done: dict[tuple[int, ...], dict[int, Floats]] = {}
    anything_to_drop = not all(group.contender.exhaustive for group in groups)
    if anything_to_drop and is_worth_racing(shape):
        first = folds.each[0]
        runners = race(arena, sweep, groups, first, shape)
        groups = in_order([runner.group for runner in runners], hurried)
        for runner in runners:
            if runner.trained_on == len(first.train):
                done[runner.group.candidates] = {0: runner.scores}
        if hurried and (affordable := _affordable_rows(arena, runners, folds, shape)):
            sweep.most_training_rows = min(affordable, most_training_rows or affordable)
    if hurried:  # so that there is something to save
        for index, group in enumerate(required):  # the race may have cut its settings short
            own = (each for each in groups if each.candidates[0] == group.candidates[0])
            required[index] = next(own, group)
        groups = required + [group for group in groups if group not in required]
    else:
        groups.append(baseline)
    _cross_validate(arena, sweep, groups, required, folds, shape, done)
    if not folds.timed:
        # A fold's training shares lean away from its held-out rows, which would wrong guessing.
        labels, weights = arena.material.labels[folds.rows], arena.material.weights[folds.rows]
        shares = np.bincount(labels, weights, shape.classes) / weights.sum()
        sweep.scores[baseline.candidates[0]][:] = np.log(shares.clip(1e-9))
    return sweep


def _cross_validate(
    arena: Arena,
    sweep: Sweep,
    groups: list[Group],
    essential: list[Group],
    folds: Folds,
    shape: Shape,
    done: dict[tuple[int, ...], dict[int, Floats]],
) -> None:
    labels = arena.material.labels
    splits = [
        Split(sample(fold.train, labels, sweep.most_training_rows, arena.seed), fold.held)
        for fold in folds.each
    ]
    batch = len(splits) if shape.rows * shape.width < _CELLS_PER_JOB and shape.rows < 2000 else 1
    tasks = []
    for group in groups:
        known = done.setdefault(group.candidates, {})
        wanted = [index for index in range(len(splits)) if index not in known]
        tasks += [(group, wanted[at : at + batch]) for at in range(0, len(wanted), batch)]
    jobs = [group.job([splits[i] for i in indices], arena.seed) for group, indices in tasks]
    required = {index for index, (group, _) in enumerate(tasks) if group in essential}
    slowest_fit = 0.0

    def out_of_time() -> bool:
        reserve = _closing_seconds(shape) + 2 * slowest_fit
        return not required and time.monotonic() + reserve > arena.deadline

    errors: dict[tuple[int, ...], str] = {}
    for count, (index, outcome) in enumerate(arena.workers.run(arena.material, jobs, out_of_time)):
        group, indices = tasks[index]
        arena.progress("Cross-validating", (count + 1) / len(jobs))
        required.discard(index)
        sweep.spend(group, outcome.seconds)
        slowest_fit = max(slowest_fit, (outcome.seconds - outcome.scoring_seconds) / len(indices))
        if outcome.error:
            errors[group.candidates] = min(outcome.error, errors.get(group.candidates, "~"))
        else:
            done[group.candidates] |= dict(zip(indices, outcome.scores, strict=True))
    places = [np.searchsorted(folds.rows, fold.held) for fold in folds.each]
    for group in groups:
        by_fold = done.pop(group.candidates)
        if len(by_fold) < len(splits):
            error = errors.get(group.candidates)
            sweep.stop(group, f"failed: {error}" if error else OUT_OF_TIME)
            continue
        size = (len(group.candidates), folds.repeats, len(folds.rows), shape.classes)
        scores = np.empty(size, np.float32)
        for index, fold in enumerate(folds.each):
            scores[:, fold.repeat, places[index]] = by_fold[index]
        sweep.scores |= dict(zip(group.candidates, scores, strict=True))
        for candidate in group.candidates:
            sweep.stopped.pop(candidate, None)
