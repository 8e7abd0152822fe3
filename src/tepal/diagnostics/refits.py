"""Each leaderboard model fitted once more, for its training accuracy, regions and internals."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.diagnostics.probe import Probe
from tepal.diagnostics.regions import Plane
from tepal.execution.jobs import Split
from tepal.families import ALL_FAMILIES, BASELINE
from tepal.metrics import confusion_counts
from tepal.reasons import Reason
from tepal.record.diagnostics import Example, Holdout, Monitored, Refit
from tepal.search.candidates import Candidate
from tepal.search.fits import FitRequest, Fits
from tepal.search.folds import sample
from tepal.selection.ensemble import Ensemble
from tepal.selection.select import RankedModel
from tepal.training.final import FinalModel
from tepal.training.plan import Plan

_MOST_TRAINING_ROWS = 2000
_MOST_TRAINING_CELLS = 100_000
_FEWEST_SAMPLED_ROWS = 500
_MOST_UNSEEN_ROWS = 1000
_EXAMPLES = np.array([0, -1])


@dataclass(frozen=True)
class _Rows:
    train: Ints
    unseen: Ints  # only if `train` is a sample
    holdout: Ints  # only if it is not


def _rows_of(plan: Plan) -> _Rows:
    affordable = max(_MOST_TRAINING_CELLS // plan.shape.width, _FEWEST_SAMPLED_ROWS)
    most, none = min(affordable, _MOST_TRAINING_ROWS), plan.train[:0]
    if len(plan.train) <= most:
        return _Rows(plan.train, none, plan.holdout)
    fold, labels = plan.folds.each[-1], plan.data.labels
    unseen = sample(fold.held_out, labels, _MOST_UNSEEN_ROWS, plan.seed)
    return _Rows(sample(fold.train, labels, most, plan.seed), unseen, none)


def _monitored_splits(
    plan: Plan, candidate: Candidate, rows: _Rows, query: Floats, is_over_seeds: bool
) -> tuple[list[Split], Monitored]:
    """A network's validation curve needs rows to be scored on."""
    plain = Split(rows.train, query)
    has_own_rows = candidate.settings.get("validation") or candidate.settings.get("patience")
    if has_own_rows or not ALL_FAMILIES[candidate.family].network:
        return [plain], "validation"
    if len(unseen := rows.unseen if len(rows.unseen) else plan.holdout):
        return [Split(rows.train, query, unseen)], "unseen"
    if is_over_seeds:  # the curves must be those of the fit behind a study's figures
        return [Split(rows.train, query, rows.train)], "training"
    fold = plan.folds.each[-1]
    return [plain, Split(fold.train, fold.held_out[:1], fold.held_out)], "fold"


def _accuracy(final: FinalModel, ensemble: Ensemble, rows: Ints, probabilities: Floats) -> float:
    right = ensemble.predict(probabilities) == final.plan.data.labels[rows]
    return float(np.average(right, weights=final.plan.data.weights[rows]))


def _holdout(final: FinalModel, ensemble: Ensemble, probabilities: Floats) -> Holdout:
    rows, data = final.plan.holdout, final.plan.data
    counts = confusion_counts(data.labels[rows], ensemble.predict(probabilities), data.classes)
    return Holdout(_accuracy(final, ensemble, rows, probabilities), counts)


def _examples(plan: Plan, ensemble: Ensemble, probabilities: Floats) -> list[Example]:
    facts = (plan.dataset.row_numbers[_EXAMPLES], plan.data.labels[_EXAMPLES])
    columns = (*facts, ensemble.predict(probabilities), probabilities)
    return [Example(*row) for row in zip(*(each.tolist() for each in columns), strict=True)]


def refits(
    final: FinalModel, planes: list[Plane], *, is_over_seeds: bool
) -> Probe[dict[str, Refit | Reason]]:
    plan, candidates, ranking = final.plan, final.found.candidates, final.selection.ranking
    rows = _rows_of(plan)
    asked = [plan.data.values[it] for it in (rows.train, rows.unseen, rows.holdout, _EXAMPLES)]
    asked += [plane.grid for plane in planes]
    cuts, query = np.cumsum([len(each) for each in asked[:-1]]), np.vstack(asked)

    singles = {it.ensemble.candidates[0] for it in ranking if it.ensemble.pooling == "single"}
    inspected = {
        index: _monitored_splits(plan, candidates[index], rows, query, is_over_seeds)
        for index in sorted(singles, reverse=True)
        if ALL_FAMILIES[candidates[index].family].has_internals
    }
    rest = {index for each in ranking for index in each.ensemble.candidates} - inspected.keys()
    requests = [FitRequest([it], own, with_internals=True) for it, (own, _) in inspected.items()]

    def refit_of(ranked: RankedModel, fits: Fits) -> Refit:
        ensemble, first = ranked.ensemble, ranked.ensemble.candidates[0]
        trained, unseen, aside, examples, *grids = np.split(fits.probabilities(ensemble), cuts)
        if len(unseen):
            held_out = _accuracy(final, ensemble, rows.unseen, unseen)
        else:
            held_out = final.cross_validated(ensemble)["accuracy"] or 0.0
        is_inspected = ensemble.pooling == "single" and first in inspected
        drawn = [] if ranked.name == BASELINE else zip(planes, grids, strict=True)
        return Refit(
            rows=len(rows.train),
            is_sample=len(rows.train) < len(plan.train),
            training_accuracy=_accuracy(final, ensemble, rows.train, trained),
            held_out_accuracy=held_out,
            holdout=_holdout(final, ensemble, aside) if len(aside) else None,
            regions=[plane.regions(ensemble, grid) for plane, grid in drawn],
            examples=_examples(plan, ensemble, examples),
            internals=fits.results[first].internals if is_inspected else None,
            monitored=inspected[first][1] if is_inspected else None,
        )

    return Probe(
        [*requests, FitRequest(rest, [Split(rows.train, query)])],
        lambda fits: {it.name: fits.failure(it.ensemble) or refit_of(it, fits) for it in ranking},
    )
