"""The diagnose stage. The model is already safe, so a failure here costs only charts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tepal.arrays import Ints
from tepal.data.dataset import Dataset
from tepal.diagnostics.data_profile import profile_table
from tepal.diagnostics.effects import input_effects
from tepal.diagnostics.input_selection import input_selection
from tepal.diagnostics.learning_curve import learning_curve
from tepal.diagnostics.performance import (
    Predictions,
    hard_rows,
    performance_of,
    predictions_of,
    scored_places,
)
from tepal.diagnostics.permutation_importance import permutation_importance
from tepal.diagnostics.probe import Probe, fit_probes
from tepal.diagnostics.refits import refits
from tepal.diagnostics.regions import Plane, planes_of
from tepal.diagnostics.sample import DataSample, scatter_of
from tepal.diagnostics.subgroups import subgroups_of
from tepal.errors import is_debugging
from tepal.execution.context import SearchContext
from tepal.reasons import Failed
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import ChosenModelDiagnostics, Diagnostics
from tepal.record.record import Record
from tepal.search.budget import closing_seconds
from tepal.search.folds import sample
from tepal.training.final import FinalModel

_PLANE_POINTS = 300


def _attempt[Result](work: Callable[[], Result]) -> Result | Failed:
    try:
        with threadpool_limits(1):  # on products this small, threads cost more than they save
            return work()
    except Exception as error:
        if is_debugging():
            raise
        return Failed.of(error)


def with_profile(record: Record, table: DataSample) -> Record:
    drops = any(run.outliers != "keep" for run in record.study.runs)
    profile = _attempt(lambda: profile_table(table, drops_outliers=drops))
    return replace(record, profile=profile)


def _plane_points(dataset: Dataset, held_out: Predictions, plane: Plane) -> Ints:
    pair = dataset.values[held_out.rows[:, None], [plane.across.index, plane.up.index]]
    return sample(np.flatnonzero(~np.isnan(pair).any(1)), held_out.labels, _PLANE_POINTS, 0)


def _diagnostics(
    context: SearchContext,
    final: FinalModel,
    run: Comparison,
    table: DataSample,
    *,
    is_saved: bool,
    with_fits: bool,
) -> Diagnostics:
    plan, dataset = final.plan, final.plan.dataset
    planes = planes_of(table)
    probes: list[Probe[Any]] = [refits(final, planes, is_over_seeds=bool(run.over_seeds))]
    if is_saved:
        probes = [
            permutation_importance(final, table),
            learning_curve(final),
            input_selection(final),
            *probes,
        ]
    deadline = context.deadline - closing_seconds(plan.shape)
    fits = fit_probes(context, final.found.candidates, probes, deadline if with_fits else None)
    *of_chosen, refitted = (probe.read(own) for probe, own in zip(probes, fits, strict=True))

    places = scored_places(final)
    chosen = predictions_of(final, final.ensemble, places)
    points = [_plane_points(dataset, chosen, plane) for plane in planes]
    performance = {
        it.name: performance_of(predictions_of(final, it.ensemble, places), run.positive, points)
        for it in final.selection.ranking
    }
    of_saved = None
    if is_saved:
        importance, curve, selection = of_chosen
        of_saved = ChosenModelDiagnostics(
            importance,
            curve,
            hard_rows(table, plan.folds.rows, run.out_of_fold),
            input_effects(final, table, importance) if with_fits else [],
            subgroups_of(plan, run, table, chosen),
            selection,
        )
    return Diagnostics(
        scored_rows=len(places),
        inputs=len(final.inputs),
        planes=[
            scatter_of(dataset, [plane.across, plane.up], chosen.rows[own])
            for plane, own in zip(planes, points, strict=True)
        ],
        performance=performance,
        refits=refitted,
        chosen=of_saved,
    )


def diagnose(
    record: Record, trained: Sequence[tuple[SearchContext, FinalModel]], *, with_fits: bool
) -> Record:
    """Without `with_fits`, only what needs no further training."""
    deadline, runs = max(context.deadline for context, _ in trained), list[Comparison]()
    tables = [DataSample(final.plan.dataset) for _, final in trained]
    for run, (context, final), table in zip(record.comparisons, trained, tables, strict=True):
        work = partial(
            _diagnostics,
            replace(context, deadline=deadline),
            final,
            run,
            table,
            is_saved=not runs,
            with_fits=with_fits,
        )
        runs.append(replace(run, diagnostics=_attempt(work)))
    return with_profile(replace(record, comparisons=runs), tables[0])
