"""Permutation importance of the chosen model, on rows that it did not train on."""

import numpy as np

from tepal.diagnostics.probe import Probe
from tepal.diagnostics.sample import DataSample
from tepal.diagnostics.validation_rows import validation_rows
from tepal.execution.jobs import Split
from tepal.reasons import Reason
from tepal.record.diagnostics import PermutationImportance
from tepal.search.fits import FitRequest, Fits
from tepal.search.folds import sample
from tepal.training.final import FinalModel

_MOST_INPUTS = 40
_MOST_QUERIES, _MOST_QUERY_CELLS = 8000, 2_000_000
_FEWEST_ROWS = 100
_MOST_CELLS = 5_000_000  # beyond this a very wide table has fewer inputs tested
_MOST_SHUFFLES = 5
_MOST_TRAINING_ROWS = 2000


def permutation_importance(
    final: FinalModel, table: DataSample
) -> Probe[PermutationImportance | Reason]:
    plan, ensemble, values = final.plan, final.ensemble, final.plan.data.values
    inputs = table.ranking_among(final.inputs)[:_MOST_INPUTS]
    queries = min(_MOST_QUERIES, _MOST_QUERY_CELLS // values.shape[1]) // len(inputs)
    scored = validation_rows(final, max(queries, _FEWEST_ROWS))
    inputs = inputs[: max(1, _MOST_CELLS // (len(scored.rows) * values.shape[1]))]
    shuffles = min(max(queries // len(scored.rows), 1), _MOST_SHUFFLES)
    random, splits = np.random.default_rng([plan.seed, 5]), []
    for fold in scored.folds:
        copies = np.tile(values[fold.held_out], (1 + len(inputs) * shuffles, 1, 1))
        for copy, index in zip(copies[1:], np.repeat(inputs, shuffles), strict=True):
            copy[:, index] = values[random.choice(plan.folds.rows, len(copy), replace=False), index]
        train = sample(fold.train, plan.data.labels, _MOST_TRAINING_ROWS, plan.seed)
        splits.append(Split(train, copies.reshape(-1, values.shape[1])))
    sampled = len(train) if len(train) < len(fold.train) else None

    def read(fits: Fits) -> PermutationImportance | Reason:
        if failure := fits.failure(ensemble):
            return failure
        by_fold = [
            fits.probabilities(ensemble, at).reshape(-1, len(fold.held_out), plan.shape.classes)
            for at, fold in enumerate(scored.folds)
        ]
        losses = -np.log(np.hstack(by_fold)[:, np.arange(len(scored.rows)), scored.labels])
        rises = losses[1:].reshape(len(inputs), -1, len(scored.rows)).mean(1) - losses[0]
        return PermutationImportance(
            scored_rows=len(scored.rows),
            sampled_rows=sampled,
            inputs=[plan.data.columns[index].name for index in inputs],
            rises=scored.mean(rises),
            errors=scored.standard_error(rises),
        )

    return Probe([FitRequest(ensemble.candidates, splits)], read)
