"""Fill the held-out scores: every surviving candidate on every fold, within the time allowed."""

import time
from collections.abc import Collection, Sequence

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import Shape
from tepal.search.budget import Budget
from tepal.search.contest import Arena, Contender, Group, Sweep, first_groups, in_order, line_up
from tepal.search.folds import Folds, sample
from tepal.search.jobs import Material, Split
from tepal.search.race import is_worth_racing, race
from tepal.search.survival import Runner
from tepal.search.workers import OUT_OF_TIME

_FEW_SECONDS = 2.5
_CELLS_PER_JOB = 20_000  # below this, a job takes all of all the folds


def _closing_seconds(shape: Shape) -> float:
    """Roughly what judging, saving and the report take."""
    return 0.9 + 1e-6 * shape.rows * (shape.classes + 2)


def _seconds_left(arena: Arena, shape: Shape) -> float:
    return arena.deadline - time.monotonic() - _closing_seconds(shape)


def _within_time(
    arena: Arena,
    sweep: Sweep,
    runners: list[Runner],
    folds: Folds,
    shape: Shape,
    essential: Collection[str],
) -> list[Runner]:
    seconds = _seconds_left(arena, shape)
    budget = Budget(seconds, arena.workers.count, folds, sweep.most_training_rows or shape.rows)
    kept, rows = budget.spend(runners, essential)
    sweep.most_training_rows = rows if rows < shape.rows else None
    going_on = {index for runner in kept for index in runner.group.candidates}
    raced = {index for runner in runners for index in runner.group.candidates}
    sweep.stopped |= dict.fromkeys(sorted(raced - going_on), OUT_OF_TIME)
    return kept


def _guesses(material: Material, folds: Folds) -> Floats:
    """A fold's training shares lean away from its held-out rows, which would wrong guessing."""
    labels, weights = material.labels[folds.rows], material.weights[folds.rows]
    shares = np.bincount(labels, weights, material.classes) / weights.sum()
    return np.tile(np.log(shares.clip(1e-9), dtype=np.float32), (folds.repeats, len(labels), 1))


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
    starters = first_groups(groups)
    # The cheapest always finishes, so that there is something to save.
    vital = list(essential) or [group.contender.name for group in groups[:1]]
    done: dict[tuple[int, ...], dict[int, Floats]] = {}
    anything_to_drop = not all(group.contender.exhaustive for group in groups)
    if anything_to_drop and is_worth_racing(shape):
        first = folds.each[0]
        runners = race(arena, sweep, groups, first, shape)
        if hurried:
            runners = _within_time(arena, sweep, runners, folds, shape, essential)
            if runners and not essential and _seconds_left(arena, shape) < _FEW_SECONDS:
                vital = [runners[0].group.contender.name]  # so short a plan cannot overrun by much
        groups = [runner.group for runner in runners]
        groups = groups if hurried else in_order(groups, hurried)
        for runner in runners:
            if runner.trained_on == len(first.train) <= (sweep.most_training_rows or shape.rows):
                done[runner.group.candidates] = {0: runner.scores}
    required = [(starters | first_groups(groups))[name] for name in vital] if hurried else []
    groups = required + [group for group in groups if group not in required]
    if folds.timed:
        groups, required = [baseline, *groups], [baseline, *required]
    else:
        sweep.spend(baseline, 0)
        sweep.scores[baseline.candidates[0]] = _guesses(arena.material, folds)
    _cross_validate(arena, sweep, groups, required, folds, shape, done)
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
    growth = min(sweep.most_training_rows or shape.rows, shape.rows) / len(splits[-1].train)

    def out_of_time() -> bool:
        refit = 1.2 * growth * slowest_fit
        return not required and _seconds_left(arena, shape) < refit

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
