"""Turn what the stages found into the record."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

from tepal.decision.apply import with_operating_point
from tepal.families import ALL_FAMILIES, BASELINE, ENSEMBLES
from tepal.findings import Finding
from tepal.metrics import METRICS, Estimates, Metrics
from tepal.model.evaluation import Labelled
from tepal.options import OWN_ESTIMATOR, RunOptions, Study
from tepal.record.comparison import (
    CandidateResult,
    Check,
    Comparison,
    LeaderboardRow,
    MemberSummary,
    OutOfFoldPredictions,
    SeedStatistics,
    Splits,
    Validation,
)
from tepal.record.record import Record, TableSummary
from tepal.selection.ensemble import Ensemble
from tepal.selection.select import RankedModel
from tepal.store.origin import Origins
from tepal.training.figures import figure_of, run_of
from tepal.training.final import FinalModel
from tepal.training.hard_rows import hard_places
from tepal.training.load import LoadedTable
from tepal.training.plan import Plan, used_rows
from tepal.training.select import skipped_models
from tepal.version import __version__

_LIBRARIES = ("numpy", "scikit-learn", "lightgbm", "jax", "onnxruntime")
_SHOWN_FOLDS = 10
_BLOCK_ROWS = 50_000


def _plain(value: Any) -> Any:
    """As JSON can hold it, also when it is one of the user's own objects."""
    if isinstance(value, dict):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, str | int | None) else " ".join(repr(value).split())


def _without_code(options: RunOptions) -> RunOptions:
    models = [
        replace(each, settings=_plain(each.settings), grid=_plain(each.grid))
        if each.family == OWN_ESTIMATOR
        else each
        for each in options.models
    ]
    return replace(options, models=models)


def _candidate_metrics(final: FinalModel, index: int) -> Metrics:
    found = final.found
    if index in found.log_proba:
        return final.cross_validated(final.selection.singles[index])
    if index not in found.halving_log_proba:
        return {}
    rows, log_proba = found.halving_rows, found.halving_log_proba[index]
    calibration = final.ensemble.calibration
    best = calibration.losses(log_proba.T[None], final.plan.data.labels[rows])[0].sum(1).argmin()
    alone = Ensemble.single(index, calibration, float(calibration.inverse_temperatures[best]))
    return final.metrics_on(rows, alone.probabilities({index: log_proba}), alone)


def _candidates(final: FinalModel) -> list[CandidateResult]:
    return [
        CandidateResult(
            candidate.model,
            _plain(candidate.settings),
            dict.fromkeys(METRICS) | _candidate_metrics(final, index),
            round(final.found.seconds.get(index, 0.0), 4),
            final.found.stopped.get(index),
        )
        for index, candidate in enumerate(final.found.candidates)
    ]


def _leaderboard_row(final: FinalModel, ranked: RankedModel) -> LeaderboardRow:
    ensemble, candidates = ranked.ensemble, final.found.candidates
    kind = final.plan.models.family_of(ranked.name)
    if kind in ENSEMBLES:
        title, description, timed = (
            f"{kind.capitalize()} ensemble",
            ENSEMBLES[kind],
            ensemble.candidates,
        )
    else:
        title, description = ALL_FAMILIES[kind].title, ALL_FAMILIES[kind].description
        timed = [index for index, each in enumerate(candidates) if each.model == ranked.name]
    metrics: Metrics = {name: interval.value for name, interval in ranked.estimates.items()}
    if "roc_auc" not in metrics:
        metrics = final.cross_validated(ensemble) | metrics
    members = [(candidates[each.candidate], each.weight) for each in ensemble.members]
    return LeaderboardRow(
        model=ranked.name,
        title=title,
        description=description,
        is_baseline=kind == BASELINE,
        is_saveable=ranked.name not in final.unsaveable,
        is_rival_only=ranked.name in final.plan.models.rivals_only,
        pooling=ensemble.pooling,
        members=[
            MemberSummary(candidate.model, weight, _plain(candidate.settings))
            for candidate, weight in sorted(members, key=lambda member: -member[1])
        ],
        metrics={name: metrics.get(name) for name in METRICS},
        accuracy=ranked.estimates["accuracy"],
        tied_with_best=ranked.tied_with_best,
        seconds=round(sum(final.found.seconds.get(index, 0.0) for index in timed), 3),
    )


def _validation(table: LoadedTable) -> Validation:
    dataset, folds = table.dataset, table.options.folds
    shuffled = Validation("shuffled", None, dataset.group, dataset.group_stem is not None)
    if isinstance(folds, str | list):
        return replace(shuffled, kind="given", column=dataset.fold_column)
    if dataset.time:
        return replace(shuffled, kind="time", column=dataset.time)
    return replace(shuffled, kind="group", column=dataset.group) if dataset.group else shuffled


def _splits(plan: Plan) -> Splits:
    folds = plan.folds
    first = [fold for fold in folds.each[:_SHOWN_FOLDS] if not fold.repeat]
    return Splits(
        folds=len(folds.each) // folds.repeats,
        repeats=folds.repeats,
        scored_rows=len(folds.rows),
        used=plan.class_counts(plan.used),
        training=plan.class_counts(plan.train),
        holdout=plan.class_counts(plan.holdout),
        first_folds=[plan.class_counts(fold.held_out) for fold in first],
    )


def _out_of_fold(final: FinalModel) -> OutOfFoldPredictions:
    folds, dataset = final.plan.folds, final.plan.dataset
    blocks = np.array_split(np.arange(len(folds.rows)), 1 + len(folds.rows) // _BLOCK_ROWS)
    parts = [final.out_of_fold(final.ensemble, block).astype(np.float32) for block in blocks]
    probabilities = np.hstack(parts)
    return OutOfFoldPredictions(
        dataset.row_numbers[folds.rows],
        dataset.labels[folds.rows].astype(np.int16),
        folds.numbers,
        final.ensemble.predict(probabilities).astype(np.int16),
        probabilities,
        ids=dataset.ids and [dataset.ids[row] for row in folds.rows.tolist()],
        id_column=dataset.id_column or "",
        hard=hard_places(final, dataset.labels[folds.rows], probabilities[0]),
    )


def comparison_of(
    table: LoadedTable,
    final: FinalModel,
    checks: Mapping[Check, Labelled],
    findings: list[Finding],
    over_seeds: SeedStatistics,
    shuffled: Estimates | None,
    in_blocks: Estimates | None,
) -> Comparison:
    plan, ranking, manifest = final.plan, final.selection.ranking, final.model.manifest
    run = Comparison(
        options=_without_code(plan.options),
        classes=list(plan.dataset.schema.classes),
        positive=plan.objective.positive,
        validation=_validation(table),
        splits=_splits(plan),
        leaderboard=[_leaderboard_row(final, each) for each in ranking],
        winner=final.selection.winner.name,
        expected=final.selection.expected,
        expected_shuffled=shuffled,
        expected_in_blocks=in_blocks,
        guessing=final.selection.guessing,
        beats_guessing=final.selection.beats_guessing,
        candidates=_candidates(final),
        skipped=skipped_models(plan, final.found, [each.name for each in ranking]),
        checks={name: each.evaluation(manifest) for name, each in checks.items()},
        findings=findings,
        out_of_fold=_out_of_fold(final),
        over_seeds=over_seeds,
        test_name=table.test.file_name if table.test else None,
        cross_fitted=final.selection.cross_fitted,
        checked_rows={name: each.rows for name, each in checks.items()},
        chosen_inputs=[it.name for it in manifest.schema.columns] if plan.most_inputs else None,
        internals=final.internals,
    )
    return with_operating_point(run)


def _versions(libraries: Sequence[str]) -> dict[str, str]:
    versions = {"tepal": __version__, "Python": platform.python_version()}
    for name in libraries:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def table_record(study: Study, origins: Origins, table: LoadedTable) -> Record:
    """Of a table that was only read."""
    dataset, schema = table.dataset, table.dataset.schema
    counts = np.bincount(
        dataset.labels[used_rows(dataset, table.options)], None, len(schema.classes)
    )
    summary = TableSummary(
        name=dataset.name,
        file_name=origins.table.file_name,
        sha256=dataset.sha256,
        target=schema.target,
        classes=dict(zip(schema.classes, counts.tolist(), strict=True)),
        inputs={column.name: column.kind for column in schema.columns},
        validation=_validation(table),
        dropped=dataset.dropped,
        findings=list(table.findings),
    )
    return Record(_versions(()), study, summary)


def with_comparisons(record: Record, plans: Sequence[Plan], runs: list[Comparison]) -> Record:
    study = record.study
    by_name = {plan.options.name: (plan, run) for plan, run in zip(plans, runs, strict=True)}
    return replace(
        record,
        versions=_versions(_LIBRARIES),
        study=replace(study, runs=[run.options for run in runs]),
        comparisons=runs,
        figures={
            it: figure_of(own, *by_name[run_of(study, own)]) for it, own in study.figures.items()
        },
    )
