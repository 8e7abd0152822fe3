"""Carry out a study: read → audit → folds → sweep → judge → refit."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow

from tepal.errors import InputError
from tepal.judge.metrics import score_predictions
from tepal.run.decision import Decision, decide
from tepal.run.findings import (
    check_findings,
    known_group_findings,
    outlier_findings,
    result_findings,
)
from tepal.run.memory import affordable_rows, free_bytes
from tepal.run.origin import Origin
from tepal.run.plan import Plan, make_plan, material_of
from tepal.run.result import Exploration, Run
from tepal.search.contest import Arena, Progress, silent
from tepal.search.sweep import run_sweep
from tepal.search.workers import Workers, open_workers
from tepal.studies.figures import check_figures, figure, figures_of, spreads_over_seeds
from tepal.studies.spec import TABLE_KEYS, RunSpec, Study
from tepal.table.dataset import Finding
from tepal.table.encode import Encoder
from tepal.table.load import load_dataset
from tepal.table.matching import target_position
from tepal.table.read import stream_table


@dataclass(frozen=True)
class Conditions:
    """What a run depends on beyond its study. None of it changes the result."""

    started: float  # by `time.monotonic`
    folder: Path = Path()  # where the study's relative paths start
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress = silent
    data: Any = None  # stands in for the study's `data`, which can only be a name
    test: Any = None  # likewise for `test`
    keep_every_class: bool = False


def explore_table(
    study: Study, spec: RunSpec, origin: Origin, conditions: Conditions
) -> Exploration:
    dataset = load_dataset(
        origin.source,
        **study.model_dump(include=TABLE_KEYS),
        group=spec.group,
        time=spec.time,
        weight=None if spec.weight == "balanced" else spec.weight,
        folds=spec.folds if isinstance(spec.folds, str) else None,
        keep_every_class=conditions.keep_every_class,
    )
    pyarrow.default_memory_pool().release_unused()  # the cells, which were several times the values
    findings = [*dataset.findings, *outlier_findings(dataset, spec)]
    if study.sha256 not in (None, dataset.sha256):
        message = (
            "The table has changed since this study was written: its hash differs. "
            "The run went on with the new table, so the results may differ too."
        )
        findings.insert(0, Finding("table_changed", message, serious=True))
    return Exploration(study, spec, origin, dataset, findings)


def origin_of(study: Study, conditions: Conditions) -> Origin:
    source = study.data if conditions.data is None else conditions.data
    return Origin.of(source, conditions.folder, sheet=study.sheet, encoding=study.encoding)


def _test_origin(table: Exploration, conditions: Conditions) -> Origin | None:
    """Its columns are checked now, so that a wrong file does not waste the run."""
    source = table.spec.test if conditions.test is None else conditions.test
    if source is None:
        return None
    origin, schema = Origin.of(source, conditions.folder), table.dataset.schema
    try:
        first = next(stream_table(origin.source, schema, encoding=table.study.encoding))
        Encoder(schema).encode(first, {})
        target_position(first, schema)
    except InputError as error:
        raise InputError(f"In the --test table: {error}") from error
    return origin


def _checks(
    table: Exploration, plan: Plan, arena: Arena, decision: Decision, test: Origin | None
) -> dict[str, dict[str, Any]]:
    checks, rows, material = {}, plan.holdout, arena.material
    if len(rows):
        probabilities, predicted = decision.model.run(material.values[rows])
        facts = (material.labels[rows], predicted, probabilities)
        scores = score_predictions(
            *facts, positive=plan.aim.positive, weights=material.weights[rows]
        )
        checks["holdout"] = {"rows": len(rows), **scores}
    if test:
        checks["test"] = decision.model.evaluate(test.source, encoding=table.study.encoding)
    return checks


def _run(
    table: Exploration, plan: Plan, test: Origin | None, workers: Workers, conditions: Conditions
) -> Run:
    dataset, spec = table.dataset, table.spec
    deadline = conditions.started + (spec.time_limit or float("inf"))
    arena = Arena(workers, material_of(dataset, spec), plan.seed, deadline, conditions.progress)
    most_rows = None
    if not conditions.scheduler:
        most_rows = affordable_rows(plan.shape, dataset.values.nbytes, workers.count, free_bytes())
    sweep = run_sweep(arena, plan.field.contenders, plan.folds, plan.shape, most_rows)
    decision = decide(arena, dataset, plan, sweep)
    checks = _checks(table, plan, arena, decision, test)
    findings = [
        *table.findings,
        *result_findings(dataset, plan, sweep, decision),
        *known_group_findings(arena, dataset, plan, sweep, decision),
        *check_findings(decision, checks),
    ]
    run = Run(
        **vars(replace(table, findings=findings)),
        plan=plan,
        material=arena.material,
        sweep=sweep,
        decision=decision,
        jobs=conditions.jobs,
        deadline=deadline,
        test=test,
        checks=checks,
    )
    if spec.seeds > 1 or figures_of(table.study, spec.name):
        return replace(run, spreads=spreads_over_seeds(arena, run))
    return run


def carry_out(study: Study, conditions: Conditions) -> Run:
    """Every run is checked before the first one trains."""
    if len({spec.name for spec in study.runs}) < len(study.runs):
        raise InputError("Two runs have the same `name`. Give each its own.")
    conditions.progress("Reading the table", 0)
    origin = origin_of(study, conditions)
    tables = [explore_table(study, spec, origin, conditions) for spec in study.runs]
    plans = {each.spec.name: make_plan(each.dataset, each.spec, each.spec.seed) for each in tables}
    tests = [_test_origin(table, conditions) for table in tables]
    check_figures(study, plans)
    runs = {}
    with open_workers(conditions.jobs, conditions.scheduler) as workers:
        for table, (name, plan), test in zip(tables, plans.items(), tests, strict=True):
            runs[name] = _run(table, plan, test, workers, conditions)
            conditions = replace(conditions, started=time.monotonic())
    first, *others = runs.values()
    figures = {
        name: figure(spec, runs[spec.run or first.spec.name])
        for name, spec in study.figures.items()
    }
    return replace(first, figures=figures, others=tuple(others))
