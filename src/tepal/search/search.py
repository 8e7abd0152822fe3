"""The search: successive halving where it pays, then cross-validation of what is left."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from tepal.arrays import Floats
from tepal.execution.context import SearchContext
from tepal.execution.jobs import TrainingData
from tepal.families.base import Shape
from tepal.reasons import OutOfTime
from tepal.search.budget import Budget, closing_seconds
from tepal.search.candidates import ModelConfig, expand_grids, first_by_model, in_running_order
from tepal.search.cross_validation import cross_validate
from tepal.search.folds import Folds
from tepal.search.halving import is_worth_halving, successive_halving
from tepal.search.promotion import RungResult
from tepal.search.result import SearchResult

_FEW_SECONDS = 2.5


def _within_budget(
    found: SearchResult,
    promoted: list[RungResult],
    budget: Budget,
    essential: Collection[str],
    rows: int,
) -> tuple[SearchResult, list[RungResult]]:
    kept, affordable = budget.spend(promoted, essential)
    before, after = ({at for it in each for at in it.fit.candidates} for each in (promoted, kept))
    found = found.with_stopped(dict.fromkeys(sorted(before - after), OutOfTime()))
    return replace(found, most_training_rows=affordable if affordable < rows else None), kept


def _class_shares(data: TrainingData, folds: Folds) -> Floats:
    """The baseline's predictions. A fold's own training shares lean away from its held-out rows."""
    labels, weights = data.labels[folds.rows], data.weights[folds.rows]
    shares = np.bincount(labels, weights, data.classes) / weights.sum()
    return np.tile(np.log(shares.clip(1e-9), dtype=np.float32), (folds.repeats, len(labels), 1))


def search(
    context: SearchContext,
    models: Sequence[ModelConfig],
    folds: Folds,
    shape: Shape,
    most_training_rows: int | None = None,
    essential: Collection[str] = (),
) -> SearchResult:
    """The first model is the baseline. Some setting of each `essential` one always finishes."""
    candidates, (baseline, *fits) = expand_grids(models)
    found = SearchResult(candidates, most_training_rows=most_training_rows)
    is_limited, deadline = context.has_time_limit, context.deadline - closing_seconds(shape)
    fits = in_running_order(fits, is_limited)
    first_fits = first_by_model(fits)
    # The cheapest always finishes, so that there is something to save.
    vital = list(essential) or [fit.model.name for fit in fits[:1]]
    from_halving = {}
    if is_worth_halving(shape) and not all(fit.model.exhaustive for fit in fits):
        found, promoted = successive_halving(
            context, found, fits, folds.each[folds.halving_fold], shape
        )
        if is_limited:
            seconds, rows = deadline - time.monotonic(), most_training_rows or shape.rows
            budget = Budget(seconds, context.workers.count, folds, rows)
            found, promoted = _within_budget(found, promoted, budget, essential, shape.rows)
            if promoted and not essential and seconds < _FEW_SECONDS:
                vital = [promoted[0].model.name]  # so short a plan cannot overrun by much
        fits = [result.fit for result in promoted]
        fits = fits if is_limited else in_running_order(fits, has_time_limit=False)
        for result in promoted:
            if result.covers(
                folds.each[folds.halving_fold], found.most_training_rows or shape.rows
            ):
                from_halving[result.fit.candidates] = result.log_proba
    required = [(first_fits | first_by_model(fits))[name] for name in vital] if is_limited else []
    found = found.with_finished({baseline.candidates[0]: _class_shares(context.data, folds)})
    optional = [fit for fit in fits if fit not in required]
    return cross_validate(context, found, required, optional, folds, shape, from_halving)
