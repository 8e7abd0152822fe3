"""Select a model and refit it, and select again if it turns out that it cannot be saved."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.events import Progress, Stage
from tepal.execution.context import SearchContext
from tepal.families import ALL_FAMILIES
from tepal.metrics import Metrics, compute_metrics
from tepal.model.manifest import Manifest
from tepal.model.predictor import Model
from tepal.preprocessing.blanks import Blanks, fit_blanks
from tepal.preprocessing.mixture import fit_mixture
from tepal.reasons import Failed
from tepal.record.internals import Coefficients, Tree
from tepal.search.folds import sample
from tepal.search.result import SearchResult
from tepal.selection.calibration import Calibration
from tepal.selection.ensemble import Ensemble
from tepal.selection.select import Selection
from tepal.training.manifest import manifest_of
from tepal.training.plan import Plan
from tepal.training.refit import NotSaved, refit
from tepal.training.select import select_model

_TRIAL_ROWS = 2000
_MIXTURE_CELLS, _MIXTURE_ROWS = 500_000, (200, 4000)


@dataclass(frozen=True)
class FinalModel:
    """The model to save, with all that led to it."""

    plan: Plan
    found: SearchResult
    selection: Selection
    model: Model
    trained_on: Ints
    unsaveable: dict[str, Failed]  # ranked, but not convertible to ONNX
    inputs: Ints  # of the table, that the model needs
    internals: Tree | Coefficients | None

    @property
    def ensemble(self) -> Ensemble:
        return self.selection.winner.ensemble

    def out_of_fold(self, ensemble: Ensemble, places: Ints | slice = slice(None)) -> Floats:
        """Repeat × row × class probabilities, for `plan.folds.rows[places]`."""
        log_proba = self.found.log_proba
        return ensemble.probabilities({it: log_proba[it][:, places] for it in ensemble.candidates})

    def places(self, most: int) -> Ints:
        """Positions in `plan.folds.rows`: all of them, or a stratified sample."""
        rows = self.plan.folds.rows
        return np.searchsorted(rows, sample(rows, self.plan.data.labels, most, self.plan.seed))

    def cross_validated(self, ensemble: Ensemble) -> Metrics:
        """Of a fixed ensemble, with no correction for having chosen it."""
        places = self.places(self.plan.shape.judged_rows)
        by_repeat = self.out_of_fold(ensemble, places)
        rows = np.tile(self.plan.folds.rows[places], len(by_repeat))
        return self.metrics_on(rows, np.vstack(list(by_repeat)), ensemble)

    def metrics_on(self, rows: Ints, probabilities: Floats, ensemble: Ensemble) -> Metrics:
        data, positive = self.plan.data, self.plan.objective.positive
        facts = (data.labels[rows], ensemble.predict(probabilities), probabilities)
        return compute_metrics(*facts, positive=positive, weights=data.weights[rows])


def _unsaveable(
    context: SearchContext, plan: Plan, found: SearchResult, train: Ints, blanks: Blanks
) -> dict[str, Failed]:
    """Try the user's own estimators early, so that the estimate covers only what can win."""
    data, reasons = context.data, {}
    uncalibrated = Calibration.of(data.labels, data.weights, data.classes, tuned=False)
    for name, (index, *_) in found.finished_by_model().items():
        if ALL_FAMILIES[found.candidates[index].family].is_users_own:
            few, alone = (
                sample(train, data.labels, _TRIAL_ROWS, plan.seed),
                Ensemble.single(index, uncalibrated),
            )
            try:
                refit(
                    context,
                    alone,
                    found.candidates,
                    few,
                    blanks,
                    Manifest(schema=plan.dataset.schema),
                )
            except NotSaved as failure:
                reasons[name] = failure.reasons[index]
    return reasons


def _blanks(plan: Plan, train: Ints) -> Blanks:
    data = plan.data
    size = int(np.clip(_MIXTURE_CELLS // plan.shape.width, *_MIXTURE_ROWS))
    rows = sample(train, data.labels, size, plan.seed)
    mixture = partial(
        fit_mixture, data.values[rows], data.labels[rows], data.weights[rows], data.columns
    )
    totals = np.bincount(data.labels[train], data.weights[train], data.classes)
    return fit_blanks(mixture, data.columns, np.isnan(data.values)[train], totals / totals.sum())


def select_and_refit(context: SearchContext, plan: Plan, found: SearchResult) -> FinalModel:
    train = sample(plan.train, plan.dataset.labels, found.most_training_rows, plan.seed)
    inputs: Ints = np.arange(len(plan.data.columns))
    narrowed = plan
    if plan.most_inputs:
        inputs = plan.data.inputs_for(train, plan.most_inputs)
        narrowed = replace(plan, dataset=plan.dataset.with_inputs(inputs))
        context = replace(context, data=narrowed.data)
    blanks = _blanks(narrowed, train)
    unsaveable = _unsaveable(context, narrowed, found, train, blanks)
    while True:
        context.monitor.emit(Progress(Stage.SELECT))
        selection = select_model(plan, found, unsaveable)
        context.monitor.emit(Progress(Stage.REFIT))
        ensemble, manifest = selection.winner.ensemble, manifest_of(narrowed, found, selection)
        try:
            model, internals = refit(context, ensemble, found.candidates, train, blanks, manifest)
        except NotSaved as failure:
            found = found.with_stopped(failure.reasons)
        else:
            return FinalModel(plan, found, selection, model, train, unsaveable, inputs, internals)
