"""Repeat a run over seeds, and set published figures beside ours."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tepal.errors import InputError, unknown
from tepal.judge.calibration import Calibration
from tepal.judge.recipe import Member, Recipe
from tepal.judge.verdict import make_chooser, spread_weights
from tepal.run.decision import evidence_of, finishers, possible_ensembles
from tepal.run.plan import Plan, make_plan
from tepal.run.result import Run, Spreads
from tepal.search.contest import Arena, Sweep, line_up
from tepal.search.jobs import Split
from tepal.search.sweep import run_sweep
from tepal.search.workers import gather
from tepal.studies.spec import FigureSpec, Study

_FROM_FOLDS = ("cv_accuracy", "errors")
_FROM_NETWORKS = ("loss", "parameters")


def figures_of(study: Study, run: str) -> dict[str, FigureSpec]:
    first = study.runs[0].name
    return {name: each for name, each in study.figures.items() if (each.run or first) == run}


def check_figures(study: Study, plans: Mapping[str, Plan]) -> None:
    from tepal.families import ALL_FAMILIES

    for name, figure in study.figures.items():
        if (plan := plans.get(figure.run or study.runs[0].name)) is None:
            raise InputError(f"In figure '{name}': {unknown('run', figure.run, plans)}")
        families = {each.name: each.family for each in plan.field.contenders}
        models = [*families, *(each.name for each in plan.field.ensembles)]
        if figure.statistic in _FROM_NETWORKS:
            models = [model for model, family in families.items() if ALL_FAMILIES[family].network]
        if figure.statistic != "outliers" and figure.model not in models:
            raise InputError(f"In figure '{name}': {unknown('model', figure.model or '', models)}")
        if figure.statistic == "holdout_accuracy" and not plan.spec.holdout:
            raise InputError(f"Figure '{name}' needs rows set aside. Give its run a `holdout`.")


def _cross_validated(plan: Plan, wanted: Collection[str]) -> Plan:
    """Only what needs folds: models with something to choose, or with a figure from the folds."""
    needed = {
        "baseline",
        *wanted,
        *(name for each in plan.field.ensembles for name in each.members),
    }
    contenders = [
        each
        for each in plan.field.contenders
        if plan.spec.calibrate or len(each.grid) > 1 or each.name in needed
    ]
    return replace(plan, field=replace(plan.field, contenders=contenders))


def _one_seed(arena: Arena, run: Run, plan: Plan, sweep: Sweep) -> dict[str, dict[str, float]]:
    dataset, weights, labels = run.dataset, arena.material.weights, run.dataset.labels
    models, recipes, statistics = finishers(sweep), {}, {}
    evidence = evidence_of(dataset, plan, sweep, weights)
    chooser = make_chooser(evidence, models, possible_ensembles(plan, list(models)), plan.aim)
    for name, recipe in zip(
        chooser.names, chooser.choose(spread_weights(evidence))[0], strict=True
    ):
        right = recipe.predict(recipe.probabilities(sweep.scores)) == evidence.labels
        accuracy = np.average(right.mean(0), weights=evidence.weights)
        recipes[name] = recipe
        statistics[name] = {"cv_accuracy": accuracy, "errors": (~right).sum() / len(right)}
    swept, candidates = {each.model for each in sweep.candidates}, list(sweep.candidates)
    plain = Calibration.of(labels, weights, plan.shape.classes, tuned=False)
    for candidate in line_up([each for each in plan.field.contenders if each.name not in swept])[0]:
        recipes[candidate.model] = Recipe((Member(len(candidates), 1.0, 1.0),), plain)
        candidates.append(candidate)

    rows = np.concatenate([plan.train, plan.holdout])
    members = sorted(
        {m.candidate for recipe in recipes.values() for m in recipe.members}, reverse=True
    )
    jobs = [candidates[i].job([Split(plan.train, rows)], plan.seed, details=True) for i in members]
    outcomes = dict(zip(members, gather(arena.workers, arena.material, jobs), strict=True))
    scores = {index: each.scores[0][0] for index, each in outcomes.items() if not each.error}
    for name, recipe in recipes.items():
        if all(member.candidate in scores for member in recipe.members):
            right = recipe.predict(recipe.probabilities(scores)) == labels[rows]
            own, trained = statistics.setdefault(name, {}), len(plan.train)
            own["training_accuracy"] = np.average(right[:trained], weights=weights[plan.train])
            if len(plan.holdout):
                own["holdout_accuracy"] = np.average(right[trained:], weights=weights[plan.holdout])
            details = outcomes[recipe.members[0].candidate].details
            if recipe.pool == "single" and "loss" in details:
                own |= {"loss": details["loss"][-1], "parameters": details["parameters"]}
    return statistics


def spreads_over_seeds(arena: Arena, run: Run) -> Spreads:
    """Each seed splits, tunes and trains afresh, and takes each model's plain best setting."""
    spec, spreads = run.spec, Spreads()
    figures = figures_of(run.study, spec.name).values()
    wanted = {each.model or "" for each in figures if each.statistic in _FROM_FOLDS}
    for seed in range(spec.seed, spec.seed + spec.seeds):
        arena.progress(f"Repeating {spec.name} over seeds", (seed - spec.seed) / spec.seeds)
        own = Arena(arena.workers, arena.material, seed)
        plan, sweep = run.plan, run.sweep
        if seed != spec.seed:
            plan = make_plan(run.dataset, spec, seed)
            contenders = _cross_validated(plan, wanted).field.contenders
            sweep = run_sweep(own, contenders, plan.folds, plan.shape, sweep.most_training_rows)
        for model, statistics in _one_seed(own, run, plan, sweep).items():
            for name, value in statistics.items():
                spreads.setdefault(model, {}).setdefault(name, []).append(float(value))
    return spreads


def _position(published: float | None, values: list[float]) -> str:
    if published is None:
        return ""
    # A published 0.97 may stand for anything that rounds to it.
    slack = 0.5 * 10.0 ** -max(2, len(f"{published:f}".rstrip("0").partition(".")[2])) + 1e-9
    inside = min(values) - slack <= published <= max(values) + slack
    if len(values) == 1 or min(values) == max(values):
        return "Ours matches." if inside else "Ours differs."
    side = "within" if inside else "above" if published > max(values) else "below"
    return f"The published figure is {side} our range over {len(values)} seeds."


def figure(spec: FigureSpec, run: Run) -> dict[str, Any]:
    if spec.statistic == "outliers":
        values = [float(run.dataset.outliers.any(1).sum())]
    else:
        values = run.spreads.get(spec.model or "", {}).get(spec.statistic, [])
    facts = {"run": run.spec.name, "model": spec.model, "statistic": spec.statistic}
    if not values:
        failed = f"Not available: {run.skipped.get(spec.model or '', 'the model failed')}."
        return {
            "published": spec.published,
            **dict.fromkeys(("value", "low", "high")),
            "note": failed,
            **facts,
            "values": [],
        }
    low, high = min(values), max(values)
    value = low if low == high else float(np.mean(values))
    if low == high and spec.statistic in ("errors", "parameters", "outliers") and low.is_integer():
        value = low = high = int(low)
    note = f"{_position(spec.published, values)} {spec.note}".strip()
    return {
        "published": spec.published,
        "value": value,
        "low": low,
        "high": high,
        "note": note,
        **facts,
        "values": values,
    }
