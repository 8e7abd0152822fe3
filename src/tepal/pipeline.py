"""The stages of a run, in order."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tepal.data.structure.evidence import Probe
from tepal.decision.apply import finished_archive
from tepal.diagnostics.diagnose import diagnose, with_profile
from tepal.diagnostics.sample import DataSample
from tepal.errors import Cancelled
from tepal.events import ModelSaved, Monitor, Progress, Stage
from tepal.execution.context import SearchContext, open_workers
from tepal.execution.memory import affordable, free_bytes
from tepal.execution.processes import default_count, idle_bytes, stop_idle
from tepal.model.predictor import Model
from tepal.options import Study
from tepal.report.card import render_card
from tepal.report.page import render_report
from tepal.run import Exploration, Run
from tepal.search.result import SearchResult
from tepal.search.search import search
from tepal.store.files import (
    CARD,
    EXPLORATION_FILES,
    REPORT,
    RUN_FILES,
    Destination,
    update_record,
    write_report,
    write_run,
)
from tepal.store.origin import Origins
from tepal.training.checks import run_checks
from tepal.training.figures import check_figures, run_of
from tepal.training.final import select_and_refit
from tepal.training.findings import findings_of
from tepal.training.load import load
from tepal.training.other_folds import expected_in_blocks, expected_shuffled
from tepal.training.plan import Plan, make_plan
from tepal.training.recording import comparison_of, table_record, with_comparisons
from tepal.training.seeds import repeat_over_seeds
from tepal.training.structure_probe import measure_gap


@dataclass(frozen=True)
class Conditions:
    """How a study is carried out. None of it changes the model or the estimate."""

    started: float  # by `time.monotonic`; the time limit counts from here
    destination: Destination | None = None  # None writes nothing
    jobs: int | None = None
    scheduler: str | None = None
    diagnostics: bool = True
    monitor: Monitor = field(default_factory=Monitor)


def run_pipeline(study: Study, origins: Origins, conditions: Conditions) -> Run:
    """load → plan → search → select → refit → record → save model → diagnose → render"""
    tables = load(study, origins, _probe(conditions))
    plans = [make_plan(table.dataset, table.options, table.options.seed) for table in tables]
    check_figures(study, plans)  # every run is checked before the first one trains

    monitor, started, wanted = conditions.monitor, conditions.started, conditions.destination
    jobs, most_rows = _within_memory(plans, conditions)
    trained, comparisons, folder = [], [], None
    with ExitStack() as held:
        destination = wanted and held.enter_context(
            wanted.claimed(tables[0].dataset.name, RUN_FILES)
        )
        workers = held.enter_context(open_workers(jobs, conditions.scheduler))
        for table, plan in zip(tables, plans, strict=True):
            deadline = started + (plan.options.time_limit or math.inf)
            context = SearchContext(workers, plan.data, plan.seed, deadline, monitor)
            found = _search(context, plan, most_rows)
            final = select_and_refit(context, plan, found)
            checks = run_checks(final, table.test, study.encoding)
            findings = findings_of(table, final, checks)
            figures = [
                it for it in study.figures.values() if run_of(study, it) == plan.options.name
            ]
            over_seeds = repeat_over_seeds(context, final, figures)
            others = expected_shuffled(context, final), expected_in_blocks(context, final)
            trained.append((context, final))
            comparisons.append(comparison_of(table, final, checks, findings, over_seeds, *others))
            started = time.monotonic()

        model = trained[0][1].model
        if (archive := finished_archive(model.archive, comparisons[0])) != model.archive:
            model = Model(archive)
        record = with_comparisons(table_record(study, origins, tables[0]), plans, comparisons)
        if destination:
            folder = write_run(
                destination, record, origins, model.archive, {CARD: render_card(record)}
            )

        with _keeping_the_model(folder):
            if folder:
                monitor.emit(ModelSaved(folder))
            monitor.emit(Progress(Stage.DIAGNOSE))
            record = diagnose(record, trained, with_fits=conditions.diagnostics)
            if destination and folder:
                update_record(destination, record, origins)
                monitor.emit(Progress(Stage.RENDER))
                write_report(folder, render_report(record))
    return Run(record, origins, folder, model)


def explore_table(study: Study, origins: Origins, destination: Destination | None) -> Exploration:
    """load → record → diagnose → render"""
    (table,) = load(study, origins, _probe(Conditions(time.monotonic())))
    record = with_profile(table_record(study, origins, table), DataSample(table.dataset))
    if destination is None:
        return Exploration(record, origins, None)
    with destination.claimed(record.table.name, EXPLORATION_FILES) as own:
        folder = write_run(own, record, origins, None, {REPORT: render_report(record)})
    return Exploration(record, origins, folder)


def _probe(conditions: Conditions) -> Probe:
    """Workers are opened only if the table raises a question."""
    workers = partial(open_workers, conditions.jobs, conditions.scheduler)
    return partial(measure_gap, workers, conditions.monitor)


def _within_memory(plans: list[Plan], conditions: Conditions) -> tuple[int | None, int | None]:
    """The local workers to use, and the most rows for one fit."""
    if conditions.scheduler:
        return None, None
    plan = max(plans, key=lambda each: each.shape.rows * each.shape.width)
    wanted = conditions.jobs or default_count(plan.shape.rows * plan.shape.width)
    free = free_bytes() + idle_bytes()
    jobs, most_rows = affordable(plan.shape, plan.dataset.values.nbytes, wanted, free)
    if jobs < wanted:
        stop_idle()
    return jobs, most_rows


def _search(context: SearchContext, plan: Plan, most_rows: int | None) -> SearchResult:
    essential = plan.models.needed_for(plan.options.pick)
    return search(context, plan.models.singles, plan.folds, plan.shape, most_rows, essential)


@contextmanager
def _keeping_the_model(folder: Path | None) -> Iterator[None]:
    """Whatever ends the run now says where the model is.

    With no folder, an interrupt ends only this block: returning the run is the one way to keep it.
    """
    try:
        yield
    except BaseException as error:
        if folder is None and isinstance(error, KeyboardInterrupt | Cancelled):
            return
        if folder:
            error.add_note(
                f"The model is saved in {folder}, and can be used. "
                "`tepal report` on that folder writes a report of what was finished."
            )
        raise
