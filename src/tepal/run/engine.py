"""Carry out a study: read → audit → folds → sweep → judge → refit."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow

from tepal.errors import InputError
from tepal.run.checks import check_findings, run_checks, vet_test_table
from tepal.run.decision import decide
from tepal.run.findings import (
    fold_findings,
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
from tepal.table.load import load_dataset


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


def explore_table(study: Study, spec: RunSpec, origin: Origin) -> Exploration:
    dataset = load_dataset(
        origin.source,
        **study.model_dump(include=TABLE_KEYS),
        group=spec.group,
        time=spec.time,
        weight=None if spec.weight == "balanced" else spec.weight,
        folds=spec.folds if isinstance(spec.folds, str) else None,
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


def _test_origin(spec: RunSpec, conditions: Conditions) -> Origin | None:
    source = spec.test if conditions.test is None else conditions.test
    return None if source is None else Origin.of(source, conditions.folder)


def _run(
    table: Exploration, plan: Plan, test: Origin | None, workers: Workers, conditions: Conditions
) -> Run:
    dataset, spec = table.dataset, table.spec
    deadline = conditions.started + (spec.time_limit or float("inf"))
    arena = Arena(workers, material_of(dataset, spec), plan.seed, deadline, conditions.progress)
    most_rows = None
    if not conditions.scheduler:
        most_rows = affordable_rows(plan.shape, dataset.values.nbytes, workers.count, free_bytes())
    needed = plan.field.needed_for(spec.pick)
    sweep = run_sweep(arena, plan.field.contenders, plan.folds, plan.shape, most_rows, needed)
    decision = decide(arena, dataset, plan, sweep)
    checks = run_checks(table, plan, arena.material, decision, test)
    findings = [
        *fold_findings(table, plan),
        *result_findings(dataset, plan, sweep, decision),
        *known_group_findings(arena, dataset, plan, sweep, decision),
        *check_findings(plan, decision, checks),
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
    tables = [explore_table(study, spec, origin) for spec in study.runs]
    plans = {each.spec.name: make_plan(each.dataset, each.spec, each.spec.seed) for each in tables}
    tests = [_test_origin(spec, conditions) for spec in study.runs]
    for table, test in zip(tables, tests, strict=True):
        table.findings.extend(vet_test_table(table, test) if test else ())
    check_figures(study, plans)
    runs, cells = {}, max(plan.shape.rows * plan.shape.width for plan in plans.values())
    with open_workers(conditions.jobs, conditions.scheduler, cells) as workers:
        for table, (name, plan), test in zip(tables, plans.items(), tests, strict=True):
            runs[name] = _run(table, plan, test, workers, conditions)
            conditions = replace(conditions, started=time.monotonic())
    first, *others = runs.values()
    figures = {
        name: figure(spec, runs[spec.run or first.spec.name])
        for name, spec in study.figures.items()
    }
    return replace(first, figures=figures, others=tuple(others))
