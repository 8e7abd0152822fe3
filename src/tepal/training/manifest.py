"""What the saved model says of itself, and the summaries that it carries."""

import numpy as np

from tepal.arrays import Ints
from tepal.model.manifest import Manifest
from tepal.model.profile import profile_of
from tepal.model.reference import AnswerReference, Reference, amounts_of, reference_of
from tepal.model.sets import class_scores
from tepal.search.folds import sample
from tepal.search.result import SearchResult
from tepal.selection.select import Selection
from tepal.training.plan import Plan

_MOST_PROFILED_ROWS = 100_000
_MOST_REFERENCE_ROWS, _MOST_REFERENCE_CELLS = 20_000, 4_000_000
_PERIODS = 12


def alike_groups(plan: Plan, rows: Ints) -> Ints | None:
    """Subjects, repeats or periods, within which rows are not independent."""
    dataset = plan.dataset
    if dataset.times is not None:
        return np.argsort(np.argsort(dataset.times[rows], kind="stable")) * _PERIODS // len(rows)
    return None if dataset.fold_groups is None else dataset.fold_groups[rows]


def _reference(plan: Plan, selection: Selection) -> Reference:
    dataset, schema = plan.dataset, plan.dataset.schema
    most = min(_MOST_REFERENCE_ROWS, max(_MOST_REFERENCE_CELLS // len(schema.columns), 500))
    rows = sample(plan.train, dataset.labels, most, plan.seed)
    amounts = amounts_of(dataset.values[rows], dataset.bags, schema)
    answers = AnswerReference.under(selection.winner.ensemble, selection.cross_fitted)
    return reference_of(schema, amounts, alike_groups(plan, rows), dataset.time, answers)


def manifest_of(plan: Plan, found: SearchResult, selection: Selection) -> Manifest:
    dataset, positive, rule = plan.dataset, plan.objective.positive, selection.winner.ensemble.rule
    rows = sample(plan.train, dataset.labels, _MOST_PROFILED_ROWS, plan.seed)
    members = [found.candidates[index] for index in selection.winner.ensemble.candidates]
    return Manifest(
        schema=dataset.schema,
        winner=selection.winner.name,
        metric=plan.objective.metric,
        positive=None if positive is None else dataset.schema.classes[positive],
        rule=list(rule) if rule else None,
        expected=selection.expected,
        expected_for="later rows"
        if dataset.time
        else "new groups"
        if dataset.group
        else "new rows",
        guessing=selection.guessing["accuracy"],
        rows=len(plan.train),
        holds_rows=[each.model for each in members if each.stores_rows],
        profile=profile_of(dataset.schema, dataset.values[rows], dataset.labels[rows]),
        class_scores=class_scores(selection.cross_fitted),
        reference=_reference(plan, selection),
    )
