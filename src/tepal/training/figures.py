"""A study's figures: a statistic over seeds, beside the published one."""

from collections.abc import Sequence

import numpy as np

from tepal.errors import InputError, unknown
from tepal.families import ALL_FAMILIES
from tepal.options import ChartOptions, FigureOptions, Study
from tepal.reasons import why_skipped
from tepal.record.comparison import Comparison
from tepal.record.record import Figure
from tepal.training.plan import Plan

_FROM_NETWORKS = ("loss", "parameters", "validation_accuracy")
_COUNTS = ("errors", "parameters", "outliers", "confusion")
_DETAILS = {
    "epoch": ("loss", "validation_accuracy"),
    "label": ("roc_auc", "confusion"),
    "predicted": ("confusion",),
}


def run_of(study: Study, figure: FigureOptions | ChartOptions) -> str:
    return figure.run or study.runs[0].name


def check_figures(study: Study, plans: Sequence[Plan]) -> None:
    by_name = {plan.options.name: plan for plan in plans}
    for name, figure in study.figures.items():
        if (plan := by_name.get(run_of(study, figure))) is None:
            raise InputError(f"In figure '{name}': {unknown('run', figure.run, by_name)}")
        singles = plan.models.singles
        models = [each.name for each in singles] + [each.name for each in plan.models.ensembles]
        if figure.statistic in _FROM_NETWORKS:
            models = [each.name for each in singles if ALL_FAMILIES[each.family].network]
        if figure.statistic != "outliers" and figure.model not in models:
            raise InputError(f"In figure '{name}': {unknown('model', figure.model or '', models)}")
        if figure.statistic == "holdout_accuracy" and not plan.options.holdout:
            raise InputError(f"Figure '{name}' needs rows set aside. Give its run a `holdout`.")
        _check_details(name, figure, plan.dataset.schema.classes)
    for chart in study.charts:
        if (plan := by_name.get(run_of(study, chart))) is None:
            raise InputError(f"In `charts`: {unknown('run', chart.run, by_name)}")
        models = [each.name for each in plan.models.singles] + [
            it.name for it in plan.models.ensembles
        ]
        for model in set(chart.models) - set(models):
            raise InputError(f"In `charts`: {unknown('model', model, models)}")


def _check_details(name: str, figure: FigureOptions, classes: Sequence[str]) -> None:
    for key, statistics in _DETAILS.items():
        value = getattr(figure, key)
        if value is not None and figure.statistic not in statistics:
            raise InputError(f"In figure '{name}': `{key}` is only for {' and '.join(statistics)}.")
        if key != "epoch" and figure.statistic in statistics and value not in classes:
            raise InputError(f"In figure '{name}': {unknown(f'`{key}`', value or '', classes)}")


def _position(published: float | None, values: list[float]) -> str:
    if published is None:
        return ""
    # A published 0.97 may stand for anything that rounds to it.
    slack = 0.5 * 10.0 ** -max(2, len(f"{published:f}".rstrip("0").partition(".")[2])) + 1e-9
    inside = min(values) - slack <= published <= max(values) + slack
    if len(values) == 1 or min(values) == max(values):
        return "Ours matches." if inside else f"Ours differs by {abs(values[0] - published):.2g}."
    side = "within" if inside else "above" if published > max(values) else "below"
    return f"The published figure is {side} our range over {len(values)} seeds."


def figure_of(asked: FigureOptions, plan: Plan, run: Comparison) -> Figure:
    model, facts = asked.model or "", (run.options.name, asked.model, asked.statistic)
    if asked.statistic == "outliers":
        values = [float(plan.dataset.outliers.any(1).sum())]
    else:
        values = run.over_seeds.get(model, {}).get(asked.key, [])
    if not values:
        why = why_skipped(model, run.skipped[model]) if model in run.skipped else "the model failed"
        why = "its log lacks that epoch" if model in run.over_seeds else why
        return Figure(asked.published, None, None, None, f"Not available: {why}.", *facts, [])
    low, high = min(values), max(values)
    value = low if low == high else float(np.mean(values))
    if low == high and asked.statistic in _COUNTS and low.is_integer():
        value = low = high = int(low)
    note = f"{_position(asked.published, values)} {asked.note}".strip()
    return Figure(asked.published, value, low, high, note, *facts, values)
