"""Findings that depend on the options or on the result, which the table's audit cannot know."""

from collections.abc import Iterator

import numpy as np

from tepal.judge.metrics import DOMINANT_SHARE, score_predictions
from tepal.run.decision import Decision
from tepal.run.plan import Plan, weights_of
from tepal.run.result import Exploration
from tepal.search import folds as folding
from tepal.search.contest import Arena, Sweep
from tepal.search.jobs import Split
from tepal.search.workers import OUT_OF_TIME, gather
from tepal.studies.spec import RunSpec
from tepal.table.dataset import Dataset, Finding
from tepal.table.wording import counted, named, quoted

_OUTLIER_ACTIONS = {
    "keep": "They were kept; --outliers drop leaves them out of training.",
    "drop": "They were left out of training but still count in the scores; --outliers keep "
    "trains on them.",
    "drop-everywhere": "They were left out of training and of scoring, which flatters the scores, "
    "since new rows will have outliers too; --outliers drop avoids that.",
}


def outlier_findings(dataset: Dataset, spec: RunSpec) -> Iterator[Finding]:
    if rows := int(dataset.outliers.any(1).sum()):
        flags = zip(dataset.schema.columns, np.max(dataset.outliers, 0), strict=True)
        columns = named([column.name for column, flagged in flags if flagged])
        yield Finding(
            "outliers",
            f"Outliers, beyond 1.5 IQR, are in {counted(rows, 'row')}: see {columns}. "
            + _OUTLIER_ACTIONS[spec.outliers],
            serious=spec.outliers == "drop-everywhere",
        )


def known_group_findings(
    arena: Arena, dataset: Dataset, plan: Plan, sweep: Sweep, decision: Decision
) -> Iterator[Finding]:
    """The folds went by a detected group. Say how the model does on groups that it has seen."""
    if not dataset.group_detected or dataset.group is None:
        return
    recipe, labels = decision.verdict.winner.recipe, dataset.labels
    folds = folding.stratified(
        decision.trained_on, labels, None, count=5, repeats=1, seed=plan.seed
    )
    chosen = folds.each[: 5 if len(plan.train) < 5000 else 1]
    splits = [Split(fold.train, fold.held) for fold in chosen]
    members = [member.candidate for member in recipe.members]
    jobs = [sweep.candidates[index].job(splits, plan.seed) for index in members]
    outcomes = gather(arena.workers, arena.material, jobs, arena.deadline)
    if any(outcome.error for outcome in outcomes):
        return
    scores = {
        index: np.hstack(each.scores)[0] for index, each in zip(members, outcomes, strict=True)
    }
    probabilities, rows = recipe.probabilities(scores), np.concatenate([f.held for f in chosen])
    scored = score_predictions(labels[rows], recipe.predict(probabilities), probabilities)
    yield Finding(
        "known_groups",
        f"The estimate is for new levels of {quoted(dataset.group)}. On new rows of known levels "
        f"the same model's cross-validated accuracy is {scored['accuracy']:.1%}; --group none "
        "aims at that instead.",
    )


def fold_findings(table: Exploration, plan: Plan) -> Iterator[Finding]:
    """The audit's findings, as far as they hold for these folds, and what the folds add."""
    dataset, own = table.dataset, isinstance(plan.spec.folds, str | list)
    parted = own and dataset.units is not None and plan.folds.part(dataset.units)
    for finding in table.findings:
        if parted and finding.kind == "repeats":
            message = (
                "Rows repeat more often than chance allows, and the given folds put copies on both "
                "sides, which flatters the scores. Without a --folds column, copies share a fold."
            )
            finding = Finding("repeats", message, serious=True)
        yield finding
    untaught = dataset.labels[plan.folds.rows][~plan.folds.taught(dataset.labels).all(0)]
    if len(untaught):
        classes = named([dataset.schema.classes[code] for code in np.unique(untaught)])
        yield Finding(
            "class_not_taught",
            f"Some folds had no row of {classes} to train on, as the class lies within one group, "
            f"fold or period. The scores count {counted(len(untaught), 'such row')} as errors. "
            "Rows of it from elsewhere would let it be judged.",
            serious=True,
        )


def result_findings(
    dataset: Dataset, plan: Plan, sweep: Sweep, decision: Decision
) -> Iterator[Finding]:
    verdict = decision.verdict
    weights = weights_of(dataset, plan.spec)[plan.train]
    shares = np.bincount(dataset.labels[plan.train], weights) / weights.sum()
    accuracy, balanced = (verdict.expected[name] for name in ("accuracy", "balanced_accuracy"))
    if not verdict.beats_guessing:
        yield Finding(
            "no_signal",
            "No model clearly beats guessing from the class shares, so do not rely on this one. "
            "More rows or more telling columns may help.",
            serious=True,
        )
    hollow = accuracy.low <= shares.max() or balanced.value < 1 / len(shares) + 0.15
    if hollow and DOMINANT_SHARE <= shares.max() <= accuracy.high + 0.05:
        yield Finding(
            "dominant_class",
            f"The accuracy of {accuracy.value:.1%} mostly reflects one dominant class: always "
            f"answering {quoted(dataset.schema.classes[shares.argmax()])} gets {shares.max():.1%}. "
            f"Balanced accuracy is {balanced.value:.1%}; --metric balanced_accuracy aims at that.",
            serious=True,
        )
    late = sorted(
        {sweep.candidates[i].model for i, why in sweep.stopped.items() if why == OUT_OF_TIME}
    )
    if late:
        yield Finding(
            "time_limit",
            f"Time ran out for some or all settings of {', '.join(late)}. "
            "A longer --time-limit tries them.",
        )
    if len(decision.trained_on) < len(plan.train):
        limit = "time or memory" if plan.spec.time_limit else "memory"
        yield Finding(
            "sampled",
            f"To fit the {limit} available, models trained on a sample of "
            f"{len(decision.trained_on):,} of the {len(plan.train):,} rows.",
            serious=True,
        )
    for name, reason in decision.unsaveable.items():
        yield Finding(
            "not_saveable",
            f"{quoted(name)} is ranked, but it cannot be saved as ONNX, so it could not be "
            f"chosen: {reason}",
            serious=verdict.entries[0].name == name,
        )
