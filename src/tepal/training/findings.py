"""Findings that depend on the folds or on the result, which the table's audit cannot know."""

from collections.abc import Iterator, Mapping

import numpy as np

from tepal.findings import Finding
from tepal.mentions import option
from tepal.metrics import DOMINANT_SHARE
from tepal.model.evaluation import Labelled
from tepal.model.manifest import rows_warning
from tepal.reasons import OutOfTime, Unavailable
from tepal.record.comparison import Check
from tepal.training.final import FinalModel
from tepal.training.load import LoadedTable
from tepal.training.plan import Plan
from tepal.wording import counted, named, quoted


def findings_of(
    table: LoadedTable,
    final: FinalModel,
    checks: Mapping[Check, Labelled],
) -> list[Finding]:
    return [
        *_fold_findings(table, final.plan),
        *_score_findings(final),
        *_search_findings(final),
        *_check_findings(checks),
    ]


def _fold_findings(table: LoadedTable, plan: Plan) -> Iterator[Finding]:
    """The audit's findings, as far as they hold for these folds, and what the folds add."""
    dataset, groups = table.dataset, table.dataset.fold_groups
    are_given = isinstance(plan.options.folds, str | list)
    parted = are_given and groups is not None and plan.folds.splits_a_group(groups)
    for finding in table.findings:
        if parted and finding.kind == "repeats":
            message = (
                "Rows repeat more often than chance allows, and the given folds put copies on both "
                f"sides, which flatters the scores. Without a {option('folds')} column, copies "
                "share a fold."
            )
            finding = Finding("repeats", message, serious=True)
        yield finding
    unseen = dataset.labels[plan.folds.rows][~plan.folds.class_seen(dataset.labels).all(0)]
    if len(unseen):
        classes = named([dataset.schema.classes[code] for code in np.unique(unseen)])
        yield Finding(
            "class_not_taught",
            f"Some folds had no row of {classes} to train on, as the class lies within one group, "
            f"fold or period. The scores count {counted(len(unseen), 'such row')} as errors. "
            "Rows of it from elsewhere would let it be judged.",
            serious=True,
        )


def _score_findings(final: FinalModel) -> Iterator[Finding]:
    plan, expected = final.plan, final.selection.expected
    weights, guess = plan.data.weights[plan.train], final.selection.guessing["accuracy"]
    shares = np.bincount(plan.data.labels[plan.train], weights)
    accuracy, balanced = expected["accuracy"], expected["balanced_accuracy"]
    if not final.selection.beats_guessing:
        yield Finding(
            "no_signal",
            "No model clearly beats guessing from the class shares, so do not rely on this one. "
            "More rows or more telling columns may help.",
            serious=True,
        )
    hollow = accuracy.low <= guess or balanced.value < 1 / len(shares) + 0.15
    aims_elsewhere = plan.objective.metric in ("balanced_accuracy", "f1", "mcc")
    if hollow and not aims_elsewhere and DOMINANT_SHARE <= guess <= accuracy.value + 0.05:
        dominant = quoted(plan.dataset.schema.classes[shares.argmax()])
        yield Finding(
            "dominant_class",
            f"The accuracy of {accuracy.value:.1%} mostly reflects one dominant class: always "
            f"answering {dominant} gets {guess:.1%}. Balanced accuracy is "
            f"{balanced.value:.1%}. {option('cost')} says what each mistake costs, and "
            f"{option('metric', 'balanced_accuracy')} counts the classes equally.",
            serious=True,
        )


def _search_findings(final: FinalModel) -> Iterator[Finding]:
    plan, found = final.plan, final.found
    late = {found.candidates[at].model for at, why in found.stopped.items() if why == OutOfTime()}
    if late:
        yield Finding(
            "time_limit",
            f"Time ran out for some or all settings of {', '.join(sorted(late))}. "
            f"A longer {option('time_limit')} tries them.",
        )
    for why in {it for it in found.stopped.values() if isinstance(it, Unavailable)}:
        message = f"A family that often wins was not tried. {why}, and run again."
        yield Finding("unavailable", message, serious=True)
    if holders := final.model.manifest.holds_rows:
        yield Finding("stores_rows", rows_warning(holders))
    if len(final.trained_on) < len(plan.train):
        limit = "time or memory" if plan.options.time_limit else "memory"
        yield Finding(
            "sampled",
            f"To fit the {limit} available, models trained on a sample of "
            f"{len(final.trained_on):,} of the {len(plan.train):,} rows.",
            serious=True,
        )
    for name, reason in final.unsaveable.items():
        yield Finding(
            "not_saveable",
            f"{quoted(name)} is ranked, but it cannot be saved as ONNX, so it could not be "
            f"chosen: {reason.cause}",
            serious=final.selection.ranking[0].name == name,
        )


def _check_findings(checks: Mapping[Check, Labelled]) -> Iterator[Finding]:
    for name, check in checks.items():
        for warning in check.warnings:
            yield Finding("test", f"In the {name} table: {warning}")
