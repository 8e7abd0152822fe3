"""Fit candidates on every fold, for as long as the time allows."""

import time
from collections.abc import Mapping

import numpy as np

from tepal.arrays import Floats
from tepal.events import ModelScore, Progress, Stage
from tepal.execution.context import SearchContext
from tepal.execution.jobs import Split
from tepal.families.base import Shape
from tepal.reasons import OutOfTime, Reason
from tepal.search.budget import closing_seconds
from tepal.search.candidates import SharedFit
from tepal.search.folds import Folds, sample
from tepal.search.result import SearchResult

# On a table below both sizes, one job takes all the folds, since sending it would cost as much.
_FEW_CELLS, _FEW_ROWS = 20_000, 2000


def _score(
    context: SearchContext, fit: SharedFit, folds: Folds, by_fold: Mapping[int, Floats]
) -> ModelScore | None:
    """Of its best setting, once every fold is done."""
    if len(by_fold) < len(folds.each) or not context.monitor.listener:
        return None
    labels = context.data.labels
    right = sum(
        (own.argmax(2) == labels[folds.each[at].held_out]).sum(1) for at, own in by_fold.items()
    )
    return ModelScore(fit.model.name, float(np.max(right) / folds.numbers.size))


def cross_validate(
    context: SearchContext,
    found: SearchResult,
    required: list[SharedFit],
    optional: list[SharedFit],
    folds: Folds,
    shape: Shape,
    from_halving: Mapping[tuple[int, ...], Floats],
) -> SearchResult:
    """`required` fits finish whatever the time. `from_halving` is the fold that is done already."""
    most_rows, fits = found.most_training_rows, required + optional
    splits = [
        Split(sample(fold.train, context.data.labels, most_rows, context.seed), fold.held_out)
        for fold in folds.each
    ]
    batch = len(splits) if shape.rows * shape.width < _FEW_CELLS and shape.rows < _FEW_ROWS else 1
    done = {key: {folds.halving_fold: log_proba} for key, log_proba in from_halving.items()}
    tasks = []
    for fit in fits:
        known = done.setdefault(fit.candidates, {})
        wanted = [index for index in range(len(splits)) if index not in known]
        tasks += [(fit, wanted[at : at + batch]) for at in range(0, len(wanted), batch)]
    jobs = [fit.job([splits[i] for i in indices], context.seed) for fit, indices in tasks]
    awaited = {index for index, (fit, _) in enumerate(tasks) if fit in required}
    slowest_fit = 0.0
    growth = min(most_rows or shape.rows, shape.rows) / len(splits[-1].train)

    def out_of_time() -> bool:
        closing = 1.2 * growth * slowest_fit + closing_seconds(shape)  # with the refit
        return not awaited and time.monotonic() + closing > context.deadline

    failures: dict[tuple[int, ...], list[Reason]] = {}
    spent = []
    for count, (index, result) in enumerate(context.run(jobs, out_of_time), 1):
        fit, indices = tasks[index]
        awaited.discard(index)
        spent.append((fit, result.seconds))
        slowest_fit = max(slowest_fit, (result.seconds - result.scoring_seconds) / len(indices))
        if result.failure:
            failures.setdefault(fit.candidates, []).append(result.failure)
        else:
            done[fit.candidates].update(zip(indices, result.log_proba, strict=True))
        score = _score(context, fit, folds, done[fit.candidates])
        context.monitor.emit(Progress(Stage.CROSS_VALIDATION, count / len(jobs), finished=score))

    places = [np.searchsorted(folds.rows, fold.held_out) for fold in folds.each]
    finished, stopped = dict[int, Floats](), dict[int, Reason]()
    for fit in fits:
        by_fold = done.pop(fit.candidates)
        if len(by_fold) < len(splits):
            # The least, so that the reason does not depend on which worker finished first.
            reason = min(failures.get(fit.candidates, [OutOfTime()]), key=str)
            stopped |= dict.fromkeys(fit.candidates, reason)
            continue
        size = (len(fit.candidates), folds.repeats, len(folds.rows), shape.classes)
        log_proba = np.empty(size, np.float32)
        for index, fold in enumerate(folds.each):
            log_proba[:, fold.repeat, places[index]] = by_fold[index]
        finished.update(zip(fit.candidates, log_proba, strict=True))
    return found.with_time(spent).with_stopped(stopped).with_finished(finished)
