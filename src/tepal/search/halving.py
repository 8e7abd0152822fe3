"""Successive halving: eliminate clear losers early, on growing samples of one fold."""

import math
import time
from dataclasses import replace

import numpy as np

from tepal.arrays import Floats
from tepal.events import Progress, Stage
from tepal.execution.context import SearchContext
from tepal.execution.jobs import Split
from tepal.families.base import Shape
from tepal.reasons import Eliminated, OutOfTime, Reason
from tepal.search.candidates import SharedFit, first_by_model, in_running_order
from tepal.search.folds import Fold, sample
from tepal.search.promotion import Rung, RungResult
from tepal.search.result import SearchResult
from tepal.selection.calibration import Calibration

_FEWEST_ROWS = {"quick": 600, "normal": 750, "thorough": 4000}  # fewer cannot judge safely
_SAMPLES = (2000, 8000, 32_000, 128_000)
_SMALLEST_SAMPLE = 800
_LARGEST_WHOLE_FOLD = 40_000
_ONLY_QUICK_FAMILIES = 200_000  # are tried on more rows, so small rungs would save nothing
_MOST_SCORING_ROWS = 4000
_SHARE_OF_TIME = 0.4
_SECONDS_FOR_NETWORKS = 3  # to load JAX and compile


def is_worth_halving(shape: Shape) -> bool:
    least = _FEWEST_ROWS[shape.effort]
    return shape.rows >= least or (shape.rows >= 250 and shape.rows * shape.width >= 100 * least)


def _rung_sizes(rows: int, has_time_limit: bool) -> list[int]:
    """A last rung on the whole fold judges fairly, and its survivors need not repeat that fold."""
    if rows > _ONLY_QUICK_FAMILIES and not has_time_limit:
        return [_SAMPLES[2]]
    if rows > _LARGEST_WHOLE_FOLD:
        return [size for size in _SAMPLES if 2 * size <= rows][: 3 + (rows > 10**6)]
    sizes = (min(_SAMPLES[0], rows // 3), _SAMPLES[1])
    return [*(size for size in sizes if _SMALLEST_SAMPLE <= size <= rows // 3), rows]


def _worth_starting(fits: list[SharedFit], seconds: float, *, large: bool) -> list[SharedFit]:
    """With that many seconds for the halving, in order."""
    if seconds < _SECONDS_FOR_NETWORKS:
        fits = [fit for fit in fits if fit.model.named or not fit.family.network]
    if large and seconds < math.inf:
        fits = sorted(fits, key=lambda fit: not fit.family.first_in_a_hurry)
    return fits


def _deferred(fits: list[SharedFit]) -> list[SharedFit]:
    """Only the last rung may drop a model that needs many rows, so until then one fit will do."""
    firsts = first_by_model(fits)
    return [
        fit
        for fit in fits
        if fit.family.needs_many_rows
        and not (fit is firsts[fit.model.name] or fit.model.exhaustive)
    ]


def _eliminated(finished: list[RungResult], promoted: list[RungResult]) -> dict[int, Reason]:
    """The best go last, since the leaderboard gives a model's last reason."""
    kept = {candidate for result in promoted for candidate in result.fit.candidates}
    losses = [
        (float(loss), candidate)
        for result in finished
        for loss, candidate in zip(result.all_losses.mean(1), result.fit.candidates, strict=True)
    ]
    best, rows = min(losses)[0], finished[0].trained_on
    return {
        candidate: Eliminated(rows, loss, best)
        for loss, candidate in sorted(losses, reverse=True)
        if candidate not in kept
    }


def _all_stopped(fits: list[SharedFit], reason: Reason) -> dict[int, Reason]:
    return {candidate: reason for fit in fits for candidate in fit.candidates}


def successive_halving(
    context: SearchContext, found: SearchResult, fits: list[SharedFit], fold: Fold, shape: Shape
) -> tuple[SearchResult, list[RungResult]]:
    """Also gives the fits that go on to the other folds."""
    labels, weights = context.data.labels, context.data.weights
    scoring_rows = sample(fold.held_out, labels, _MOST_SCORING_ROWS, context.seed)
    calibration = Calibration.of(labels[scoring_rows], weights[scoring_rows], shape.classes)
    scoring = (
        calibration,
        labels[scoring_rows],
        weights[scoring_rows] / weights[scoring_rows].mean(),
    )
    seconds = _SHARE_OF_TIME * (context.deadline - time.monotonic())
    deadline = time.monotonic() + seconds
    most_rows = min(len(fold.train), found.most_training_rows or shape.rows)
    sizes = _rung_sizes(most_rows, context.has_time_limit)

    started = _worth_starting(fits, seconds, large=len(sizes) > 1)
    found = found.with_stopped(_all_stopped([it for it in fits if it not in started], OutOfTime()))
    deferred = _deferred(started)
    fits = [fit for fit in started if fit not in deferred]
    promoted: list[RungResult] = []
    scored, failures = dict[int, Floats](), dict[str, Reason]()
    for number, size in enumerate(sizes):
        expected = sum(each.fit_seconds(size) for each in promoted)
        if promoted and time.monotonic() + expected / context.workers.count > deadline:
            break
        context.monitor.emit(Progress(Stage.HALVING, number / len(sizes), rows=size))
        rung = Rung(*scoring, shape, size / shape.rows, is_last=number == len(sizes) - 1)
        if rung.is_last:
            fits, deferred = in_running_order(fits + deferred, context.has_time_limit), []
        query = fold.held_out if size == len(fold.train) else scoring_rows
        split = Split(sample(fold.train, labels, size, context.seed), query)
        places, finished = np.flatnonzero(np.isin(query, scoring_rows)), []
        results = context.gather([fit.job([split], context.seed) for fit in fits], deadline)
        for fit, result in zip(fits, results, strict=True):
            found = found.with_time([(fit, result.seconds)])
            if result.failure:
                found = found.with_stopped(_all_stopped([fit], result.failure))
                failures[fit.model.name] = result.failure
            else:
                own = result.log_proba[0][:, places]
                scored.update(zip(fit.candidates, own, strict=True))
                finished.append(rung.result(fit, len(split.train), result, own))
        if not finished:
            break
        promoted = rung.promote(finished)
        found = found.with_stopped(_eliminated(finished, promoted))
        fits = [result.fit for result in promoted]
    for fit in deferred:  # the last rung was never reached
        found = found.with_stopped(_all_stopped([fit], failures.get(fit.model.name, OutOfTime())))
    return replace(found, halving_rows=scoring_rows, halving_log_proba=scored), promoted
