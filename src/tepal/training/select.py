"""From a search's results to the choice of a model."""

from collections.abc import Mapping

import numpy as np

from tepal.arrays import Bools, Ints
from tepal.data.structure.evidence import class_agreement
from tepal.errors import RunError
from tepal.families import ALL_FAMILIES, BASELINE
from tepal.mentions import option
from tepal.reasons import Reason, TooFewMembers, why_skipped
from tepal.search.result import SearchResult
from tepal.selection.out_of_fold import OutOfFold
from tepal.selection.select import Selection, select
from tepal.training.plan import Plan

_LONG_RUNS = 0.5  # the agreement of neighbours


def _countable(plan: Plan, found: SearchResult) -> Bools:
    """The rows that judged the halving are left out of the estimate, if they are like the rest."""
    dataset, rows, groups = plan.dataset, plan.folds.rows, plan.dataset.fold_groups
    has_large_group = groups is not None and np.bincount(groups).max() > 0.02 * len(rows)
    judged = np.isin(rows, found.halving_rows)
    if (
        has_large_group
        or dataset.group
        or isinstance(plan.options.folds, str | list)
        or judged.all()
    ):
        return np.ones(len(rows), bool)
    return ~judged


def _alike_rows(plan: Plan) -> Ints:
    """In time order, a run of one class is worth little more than one row, if runs are long."""
    dataset, rows = plan.dataset, plan.folds.rows
    if dataset.fold_groups is not None:
        return dataset.fold_groups[rows]
    if dataset.times is None:
        return rows
    order = np.argsort(dataset.times[rows], kind="stable")
    labels, runs = dataset.labels[rows[order]], np.empty_like(rows)
    runs[order] = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    return runs if class_agreement(np.arange(len(rows)) // 2, labels) > _LONG_RUNS else rows


def out_of_fold_of(plan: Plan, found: SearchResult) -> OutOfFold:
    dataset, rows = plan.dataset, plan.folds.rows
    return OutOfFold(
        log_proba=found.log_proba,
        labels=dataset.labels[rows],
        weights=plan.data.weights[rows],
        groups=_alike_rows(plan),
        folds=plan.folds.numbers,
        countable=_countable(plan, found),
        class_seen=plan.folds.class_seen(dataset.labels),
        in_time_order=plan.folds.in_time_order,
    )


def skipped_models(plan: Plan, found: SearchResult, ranked: list[str]) -> dict[str, Reason]:
    reasons = {found.candidates[index].model: why for index, why in found.stopped.items()}
    reasons |= {each.name: TooFewMembers() for each in plan.models.ensembles}
    return plan.models.skipped | {name: why for name, why in reasons.items() if name not in ranked}


def _eligible(plan: Plan, names: list[str], why_not: Mapping[str, Reason]) -> list[str]:
    """In order of simplicity."""
    pick, order = plan.options.pick, list(ALL_FAMILIES)
    if pick is not None and pick != "simplest":
        if pick not in [*names, BASELINE]:
            raise RunError(
                f"'{pick}' cannot be saved: {why_skipped(pick, why_not[pick])}. "
                f"Give another {option('pick')}."
            )
        return [pick]
    if not names:
        reasons = "; ".join(f"{name}: {why_skipped(name, why)}" for name, why in why_not.items())
        raise RunError(
            f"No model could be trained and saved ({reasons}). Try other {option('models')}."
        )
    ranks = {each.name: order.index(each.family) for each in plan.models.singles}
    return sorted(names, key=lambda name: ranks.get(name, len(order)))


def select_model(plan: Plan, found: SearchResult, unsaveable: Mapping[str, Reason]) -> Selection:
    models = found.finished_by_model()
    able = [
        name for name in models if name not in {BASELINE, *unsaveable, *plan.models.rivals_only}
    ]
    ensembles = plan.models.ensembles_among(able)
    combined = [each.name for each in ensembles]
    skipped = skipped_models(plan, found, [*models, *combined])
    eligible = _eligible(plan, able + combined, {**skipped, **unsaveable})
    # Among ties the top score is mostly luck, and stacking is the steadiest choice.
    stacks = [each.name for each in ensembles if each.kind == "stacking" and each.name in eligible]
    return select(
        out_of_fold_of(plan, found).subsampled(plan.shape.judged_rows, plan.seed),
        models,
        ensembles,
        plan.objective,
        eligible=eligible,
        favoured=eligible if plan.options.pick == "simplest" else stacks,
        seed=plan.seed,
    )
