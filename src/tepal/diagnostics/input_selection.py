"""With a limit on the inputs: how the score goes with their number, and which the folds chose."""

from collections import Counter

import numpy as np

from tepal.diagnostics.learning_curve import stand_in
from tepal.diagnostics.probe import Probe
from tepal.diagnostics.validation_rows import validation_rows
from tepal.execution.jobs import Split
from tepal.reasons import Reason
from tepal.record.diagnostics import InputSelection
from tepal.search.fits import FitRequest, Fits
from tepal.search.folds import sample
from tepal.training.final import FinalModel

_MOST_SCORED_ROWS, _MOST_TRAINING_ROWS = 3000, 5000
_MOST_SIZES = 6
_MOST_FOLDS = 15


def input_selection(final: FinalModel) -> Probe[InputSelection | Reason | None]:
    plan, data, most = final.plan, final.plan.data, final.plan.most_inputs
    if not most:
        return Probe([], lambda _: None)
    ensemble, scored = stand_in(final), validation_rows(final, _MOST_SCORED_ROWS)
    steps = np.geomspace(1, min(3 * most, len(data.columns)), _MOST_SIZES).round().astype(int)
    sizes = sorted({*steps.tolist(), most, len(data.columns)})
    trains = [sample(it.train, data.labels, _MOST_TRAINING_ROWS, plan.seed) for it in scored.folds]
    splits = [
        Split(train, fold.held_out, most_inputs=size)
        for size in sizes
        for train, fold in zip(trains, scored.folds, strict=True)
    ]

    def read(fits: Fits) -> InputSelection | Reason:
        if failure := fits.failure(ensemble):
            return failure
        every = np.vstack([fits.probabilities(ensemble, at) for at in range(len(splits))])
        by_size = every.reshape(len(sizes), len(scored.rows), -1)
        losses = -np.log(by_size[:, np.arange(len(scored.rows)), scored.labels])
        folds = plan.folds.each[:_MOST_FOLDS]
        chosen = Counter({data.columns[at].name: 0 for at in final.inputs})
        for fold in folds:
            train = sample(fold.train, data.labels, final.found.most_training_rows, plan.seed)
            chosen.update(data.columns[at].name for at in data.inputs_for(train, most))
        means, errors = scored.mean(losses), scored.standard_error(losses)
        return InputSelection(
            len(scored.rows), sizes, means, errors, len(folds), dict(chosen.most_common())
        )

    return Probe([FitRequest(ensemble.candidates, splits)], read)
