"""The learning curve: the chosen model trained on growing shares of the rows."""

from dataclasses import replace

import numpy as np

from tepal.diagnostics.probe import Probe
from tepal.diagnostics.validation_rows import validation_rows
from tepal.execution.jobs import Split
from tepal.families import ALL_FAMILIES
from tepal.families.base import Family
from tepal.metrics import DOMINANT_SHARE
from tepal.options import Metric
from tepal.reasons import Reason, Unsuited
from tepal.record.diagnostics import LearningCurve
from tepal.scoring.intervals import wilson
from tepal.search.fits import FitRequest, Fits
from tepal.search.folds import sample
from tepal.selection.ensemble import Ensemble, Member
from tepal.training.final import FinalModel

_MOST_SCORED_ROWS = 3000
_MOST_TRAINING_ROWS = 50_000
_MANY_ROWS = 4000
_MOST_COST = 4
_LEAST_SHARE = 1 / 3  # of the weight


def stand_in(final: FinalModel) -> Ensemble:
    """Every point needs fits of its own, so an ensemble is cut to its weightiest members.

    A network is no quicker on fewer rows, so it takes part only if networks carry the ensemble.
    """

    def family(member: Member) -> Family:
        return ALL_FAMILIES[final.found.candidates[member.candidate].family]

    members, kept, cost = final.ensemble.members, list[Member](), 0
    total, quick = (
        sum(it.weight for it in members),
        [it for it in members if not family(it).network],
    )
    able = quick if sum(it.weight for it in quick) >= _LEAST_SHARE * total else members
    for member in sorted(able, key=lambda each: -each.weight):
        cost += family(member).cost
        if kept and cost > _MOST_COST:
            break
        kept.append(member)
    growth = total / sum(each.weight for each in kept)
    scaled = tuple(replace(each, weight=each.weight * growth) for each in kept)
    return replace(final.ensemble, members=scaled)


def learning_curve(final: FinalModel) -> Probe[LearningCurve | Reason]:
    plan, ensemble, scored = final.plan, stand_in(final), validation_rows(final, _MOST_SCORED_ROWS)
    # Where one class dominates, accuracy barely moves, so each class counts equally instead.
    metric: Metric = "accuracy"
    if (
        plan.objective.metric == "balanced_accuracy"
        or final.selection.guessing["accuracy"] > DOMINANT_SHARE
    ):
        metric, scored = "balanced_accuracy", scored.balanced()
        shares = np.exp(ensemble.calibration.log_shares)
        ensemble = replace(ensemble, rule=tuple((1 / shares).tolist()))  # the best for that metric
    full = min(round(np.mean([len(fold.train) for fold in scored.folds])), len(final.trained_on))
    growth = 2 if full < _MANY_ROWS else 4
    largest = min(full // growth, _MOST_TRAINING_ROWS)
    steps = (largest // growth**power for power in (2, 1, 0))
    sizes = [size for size in steps if size >= 2 * plan.shape.classes]
    if not sizes:
        return Probe([], lambda _: Unsuited("the rows are too few to train on half of them"))
    splits = [
        Split(sample(fold.train, plan.data.labels, size, plan.seed + fold.number), fold.held_out)
        for size in sizes
        for fold in scored.folds
    ]

    def read(fits: Fits) -> LearningCurve | Reason:
        if failure := fits.failure(ensemble):
            return failure
        probabilities = [fits.probabilities(ensemble, at) for at in range(len(splits))]
        # The search already holds the last point.
        places = np.searchsorted(plan.folds.rows, scored.rows)
        probabilities.append(final.out_of_fold(ensemble, places)[-1])
        predicted = ensemble.predict(np.vstack(probabilities)).reshape(-1, len(scored.rows))
        right = (predicted == scored.labels).astype(float)
        scores, effective_rows = scored.mean(right), 1 / (scored.weights**2).sum()
        names = dict.fromkeys(final.found.candidates[index].model for index in ensemble.candidates)
        return LearningCurve(
            metric=metric,
            scored_rows=len(scored.rows),
            sizes=[*sizes, full],
            scores=scores,
            bounds=np.array([wilson(each, effective_rows) for each in scores]),
            last_gain_error=float(scored.standard_error(right[-1] - right[-2])),
            stand_ins=list(names) if len(ensemble.members) < len(final.ensemble.members) else [],
        )

    return Probe([FitRequest(ensemble.candidates, splits)], read)
