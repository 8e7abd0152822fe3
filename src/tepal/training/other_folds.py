"""A second estimate, under the folds that the run did not go by."""

import time
from dataclasses import replace

from tepal.arrays import Ints
from tepal.data.structure.evidence import crossed
from tepal.data.structure.order import BLOCKS
from tepal.events import Monitor
from tepal.execution.context import SearchContext
from tepal.families import ALL_FAMILIES, BASELINE
from tepal.metrics import Estimates
from tepal.search import folds as folding
from tepal.search.budget import closing_seconds
from tepal.search.candidates import ModelConfig, expand_grids, first_by_model
from tepal.search.folds import Folds
from tepal.search.search import search
from tepal.selection.select import select
from tepal.selection.tuning import EnsembleConfig
from tepal.training.final import FinalModel
from tepal.training.plan import Plan
from tepal.training.select import out_of_fold_of

_FOLDS = 5
_MANY_ROWS = 5000  # above this, one shuffled fold says enough
_MOST_TRAINING_ROWS = 20_000
_PARTS_OF_A_BLOCK = 4  # which the interval treats as groups


def _members(final: FinalModel) -> list[ModelConfig]:
    members = (final.found.candidates[index] for index in final.ensemble.candidates)
    return [ModelConfig(it.model, it.family, [it.settings], exhaustive=True) for it in members]


def _estimate(
    context: SearchContext, plan: Plan, models: list[ModelConfig], most_rows: int
) -> Estimates | None:
    """None if time ran out, or the baseline was picked."""
    models = [each for each in models if each.family != BASELINE]
    quiet = replace(context, data=plan.data, monitor=Monitor(cancel=context.monitor.cancel))
    if not models or context.deadline - time.monotonic() < closing_seconds(plan.shape):
        return None
    limit = min(most_rows, _MOST_TRAINING_ROWS)
    found = search(quiet, [plan.models.singles[0], *models], plan.folds, plan.shape, limit)
    finished = found.finished_by_model()
    if len(finished) <= len(models):
        return None
    names = [each.name for each in models]
    stacks = [EnsembleConfig("", "stacking", tuple(names), named_members=True)] if names[1:] else []
    stacked = [each.name for each in stacks]
    facts = (out_of_fold_of(plan, found), finished, stacks, plan.objective)
    return select(*facts, eligible=names + stacked, favoured=stacked, seed=plan.seed).expected


def _replanned(plan: Plan, folds: Folds, groups: Ints | None) -> Plan:
    return replace(plan, dataset=replace(plan.dataset, fold_groups=groups, times=None), folds=folds)


def expected_shuffled(context: SearchContext, final: FinalModel) -> Estimates | None:
    """Only where tepal chose the folds by itself.

    The chosen model was tuned not to recognise subjects or periods, so those that can join it.
    """
    plan = final.plan
    if not plan.dataset.is_detected:
        return None
    count = min(_FOLDS, len(plan.train) // 2)
    folds = folding.stratified(
        plan.train, plan.dataset.labels, None, count=count, repeats=1, seed=plan.seed
    )
    folds = Folds(folds.each[:1]) if len(plan.train) > _MANY_ROWS else folds
    rivals = plan.models.singles if plan.options.pick in (None, "simplest") else []
    local = [each for each in rivals if ALL_FAMILIES[each.family].is_local]
    firsts = first_by_model(expand_grids(local)[1]).values()
    models = [replace(fit.model, grid=list(fit.settings), exhaustive=True) for fit in firsts]
    models += [each for each in _members(final) if each.name not in {it.name for it in local}]
    return _estimate(context, _replanned(plan, folds, None), models, len(final.trained_on))


def expected_in_blocks(context: SearchContext, final: FinalModel) -> Estimates | None:
    """Only where the file's order alone hints at structure."""
    plan, places = final.plan, final.plan.dataset.file_places
    if places is None:
        return None
    parts = (places * BLOCKS * _PARTS_OF_A_BLOCK).astype(int)
    folds = folding.given(plan.train, parts // _PARTS_OF_A_BLOCK)
    blocks = _replanned(plan, folds, crossed(parts, plan.dataset.labels))
    return _estimate(context, blocks, _members(final), len(final.trained_on))
