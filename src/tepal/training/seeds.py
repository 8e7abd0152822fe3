"""Repeat a run over seeds: each splits, tunes and trains afresh, and gives plain statistics."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.events import Monitor, Progress, Stage
from tepal.execution.context import SearchContext
from tepal.execution.jobs import Split
from tepal.families import BASELINE
from tepal.metrics import area_under_roc, placements
from tepal.options import FigureOptions
from tepal.record.comparison import SeedStatistics
from tepal.record.internals import NetworkSummary
from tepal.search.candidates import Candidate, ModelConfig, expand_grids
from tepal.search.fits import FitRequest, fit_all
from tepal.search.result import SearchResult
from tepal.search.search import search
from tepal.selection.bootstrap import make_tuner
from tepal.selection.calibration import Calibration
from tepal.selection.ensemble import Ensemble
from tepal.selection.out_of_fold import OutOfFold
from tepal.training.final import FinalModel
from tepal.training.plan import Plan, make_plan
from tepal.training.select import out_of_fold_of

_Statistics = dict[str, dict[str, float]]  # by model and `FigureOptions.key`
_FROM_FOLDS = ("cv_accuracy", "errors", "roc_auc", "confusion")


def _needing_folds(plan: Plan, wanted: Collection[str]) -> list[ModelConfig]:
    """The models with something to tune, or with a figure from the folds."""
    needed = {BASELINE, *wanted, *(name for it in plan.models.ensembles for name in it.members)}
    return [
        each
        for each in plan.models.singles
        if plan.options.calibrate or len(each.grid) > 1 or each.name in needed
    ]


def _of_a_class(
    figure: FigureOptions,
    classes: Sequence[str],
    rows: OutOfFold,
    probabilities: Floats,
    predicted: Ints,
) -> float:
    """A cell of the confusion matrix, or an area under the ROC curve: the mean over repeats."""
    own, labels, weights = classes.index(figure.label or ""), rows.labels, rows.weights
    if figure.statistic == "confusion":
        return float(
            (predicted[:, labels == own] == classes.index(figure.predicted or "")).sum(1).mean()
        )
    placed = (placements(labels, each.T, weights) for each in probabilities)
    return float(np.mean([area_under_roc(labels, each, weights, own) for each in placed]))


def _tuned(
    plan: Plan, found: SearchResult, figures: Collection[FigureOptions]
) -> tuple[dict[str, Ensemble], _Statistics]:
    """Each model's best setting, and how it does in the folds."""
    models, out_of_fold = found.finished_by_model(), out_of_fold_of(plan, found)
    tuner = make_tuner(out_of_fold, models, plan.models.ensembles_among(models), plan.objective)
    ensembles = dict(zip(tuner.names, tuner.tune(out_of_fold.spread_weights())[0], strict=True))
    statistics: _Statistics = {}
    for name, ensemble in ensembles.items():
        probabilities = ensemble.probabilities(found.log_proba)
        right = (predicted := ensemble.predict(probabilities)) == out_of_fold.labels
        accuracy = np.average(right.mean(0), weights=out_of_fold.weights)
        statistics[name] = {"cv_accuracy": accuracy, "errors": (~right).sum() / len(right)}
        for figure in (it for it in figures if it.model == name and it.label is not None):
            facts = (plan.dataset.schema.classes, out_of_fold, probabilities, predicted)
            statistics[name][figure.key] = _of_a_class(figure, *facts)
    return ensembles, statistics


def _logged(network: NetworkSummary, figures: Collection[FigureOptions]) -> dict[str, float]:
    """The figures that its training log has."""
    logs = {
        "loss": dict(enumerate(network.losses, 1)),
        "validation_accuracy": {each.epoch: each.accuracy for each in network.validation},
    }
    return {
        figure.key: log[epoch]
        for figure in figures
        if (log := logs.get(figure.statistic)) and (epoch := figure.epoch or max(log)) in log
    }


def _refitted(
    context: SearchContext,
    plan: Plan,
    candidates: list[Candidate],
    ensembles: dict[str, Ensemble],
    figures: Collection[FigureOptions],
) -> _Statistics:
    labels, weights = context.data.labels, context.data.weights
    rows = np.concatenate([plan.train, plan.holdout])
    members = [index for each in ensembles.values() for index in each.candidates]
    request = FitRequest(members, [Split(plan.train, rows)], with_internals=True)
    (fits,) = fit_all(context, candidates, [request])
    statistics: _Statistics = {}
    for name, ensemble in ensembles.items():
        if fits.failure(ensemble):
            continue
        right = ensemble.predict(fits.probabilities(ensemble)) == labels[rows]
        trained, aside = np.split(right, [len(plan.train)])
        own = statistics[name] = {}
        own["training_accuracy"] = np.average(trained, weights=weights[plan.train])
        if len(aside):
            own["holdout_accuracy"] = np.average(aside, weights=weights[plan.holdout])
        inside = fits.results[ensemble.candidates[0]].internals
        if ensemble.pooling == "single" and isinstance(inside, NetworkSummary):
            own["loss"], own["parameters"] = inside.losses[-1], inside.parameters
            own |= _logged(inside, [each for each in figures if each.model == name])
    return statistics


def _one_seed(
    context: SearchContext, plan: Plan, found: SearchResult, figures: Collection[FigureOptions]
) -> list[_Statistics]:
    ensembles, in_folds = _tuned(plan, found, figures)
    data, searched = context.data, {each.model for each in found.candidates}
    fixed = expand_grids([each for each in plan.models.singles if each.name not in searched])[0]
    uncalibrated = Calibration.of(data.labels, data.weights, data.classes, tuned=False)
    for index, candidate in enumerate(fixed, len(found.candidates)):
        ensembles[candidate.model] = Ensemble.single(index, uncalibrated)
    return [in_folds, _refitted(context, plan, found.candidates + fixed, ensembles, figures)]


def repeat_over_seeds(
    context: SearchContext, final: FinalModel, figures: Collection[FigureOptions]
) -> SeedStatistics:
    """Empty for a run with one seed and no figures."""
    options, results = final.plan.options, SeedStatistics()
    wanted = {each.model or "" for each in figures if each.statistic in _FROM_FOLDS}
    for count in range(options.seeds if options.seeds > 1 or figures else 0):
        context.monitor.emit(Progress(Stage.SEEDS, count / options.seeds, run=options.name))
        quiet = Monitor(cancel=context.monitor.cancel)
        own = replace(context, seed=options.seed + count, deadline=math.inf, monitor=quiet)
        plan, found = final.plan, final.found
        if count:
            plan = make_plan(plan.dataset, options, own.seed)
            models = _needing_folds(plan, wanted)
            found = search(own, models, plan.folds, plan.shape, found.most_training_rows)
        for by_model in _one_seed(own, plan, found, figures):
            for model, statistics in by_model.items():
                for name, value in statistics.items():
                    results.setdefault(model, {}).setdefault(name, []).append(float(value))
    return results
