"""From a plan to a verdict and a saved model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.errors import RunError
from tepal.families import ALL_FAMILIES
from tepal.judge.calibration import Calibration
from tepal.judge.choice import Ensemble
from tepal.judge.evidence import Evidence
from tepal.judge.recipe import Member, Recipe
from tepal.judge.verdict import Verdict, judge
from tepal.model.predictor import Model
from tepal.model.profile import profile_of
from tepal.run.plan import Plan
from tepal.run.refit import NotSaved, refit
from tepal.search.contest import Arena, Sweep
from tepal.search.folds import sample
from tepal.search.race import DROPPED
from tepal.table.dataset import Dataset


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    model: Model
    trained_on: Ints
    skipped: dict[str, str]  # model: why it has no leaderboard row
    unsaveable: dict[str, str]  # model: why it is ranked but cannot win


def _countable(dataset: Dataset, plan: Plan, sweep: Sweep) -> Bools:
    """The race's rows can be left out only if they are like the rest, as a dealt fold's are."""
    rows = plan.folds.rows
    lumpy = dataset.units is not None and np.bincount(dataset.units).max() > 0.02 * len(rows)
    if lumpy or dataset.group or isinstance(plan.spec.folds, str | list):
        return np.ones(len(rows), bool)
    return ~np.isin(rows, sweep.race_rows)


def evidence_of(dataset: Dataset, plan: Plan, sweep: Sweep, weights: Floats) -> Evidence:
    rows = plan.folds.rows
    return Evidence(
        scores=sweep.scores,
        labels=dataset.labels[rows],
        weights=weights[rows],
        units=rows if dataset.units is None else dataset.units[rows],
        folds=plan.folds.numbers,
        countable=_countable(dataset, plan, sweep),
        taught=plan.folds.taught(dataset.labels),
        timed=plan.folds.timed,
    )


def finishers(sweep: Sweep) -> dict[str, list[int]]:
    """Each model's candidates that ran on every fold."""
    models: dict[str, list[int]] = {}
    for index in sorted(sweep.scores):
        models.setdefault(sweep.candidates[index].model, []).append(index)
    return models


def possible_ensembles(plan: Plan, able: list[str]) -> list[Ensemble]:
    ensembles = [
        replace(each, members=tuple(name for name in each.members if name in able))
        for each in plan.field.ensembles
    ]
    return [ensemble for ensemble in ensembles if len(ensemble.members) > 1]


def _skipped(plan: Plan, sweep: Sweep, ranked: list[str]) -> dict[str, str]:
    reasons = {sweep.candidates[index].model: why for index, why in sweep.stopped.items()}
    for name, why in reasons.items():
        if why.startswith(DROPPED):
            reasons[name] = f"{why}; --models {name} brings it back"
    reasons |= {
        each.name: "fewer than two of its members finished" for each in plan.field.ensembles
    }
    return plan.field.skipped | {name: why for name, why in reasons.items() if name not in ranked}


def _unsaveable(
    arena: Arena, dataset: Dataset, plan: Plan, sweep: Sweep, train: Ints
) -> dict[str, str]:
    """Try the user's own estimators early, so that the estimate covers only what can win."""
    calibration = Calibration.of(dataset.labels, arena.material.weights, plan.shape.classes, False)
    reasons, few = {}, sample(train, dataset.labels, 2000, arena.seed)
    for name, (index, *_) in finishers(sweep).items():
        if sweep.candidates[index].family == "estimator":
            recipe = Recipe((Member(index, 1.0, 1.0),), calibration)
            try:
                refit(arena, recipe, sweep.candidates, few, dataset.schema, {})
            except NotSaved as failure:
                reasons[name] = str(failure)
    return reasons


def _manifest(dataset: Dataset, plan: Plan, verdict: Verdict) -> dict[str, Any]:
    positive, rows = plan.aim.positive, sample(plan.train, dataset.labels, 100_000, plan.seed)
    return {
        "winner": verdict.winner.name,
        "metric": plan.aim.metric,
        "positive": None if positive is None else dataset.schema.classes[positive],
        "rule": verdict.winner.recipe.rule and list(verdict.winner.recipe.rule),
        "expected": {name: asdict(interval) for name, interval in verdict.expected.items()},
        "rows": len(plan.train),
        "profile": profile_of(dataset.schema, dataset.values[rows], dataset.labels[rows]),
    }


def _eligible(plan: Plan, names: list[str], why_not: Mapping[str, str]) -> list[str]:
    """In order of simplicity."""
    pick, order = plan.spec.pick, list(ALL_FAMILIES)
    if pick not in (None, "simplest"):
        if pick not in [*names, "baseline"]:
            raise RunError(f"'{pick}' cannot be saved: {why_not[str(pick)]}. Give another --pick.")
        return [str(pick)]
    if not names:
        reasons = "; ".join(f"{name}: {why}" for name, why in why_not.items())
        raise RunError(f"No model could be trained and saved ({reasons}). Try other --models.")
    ranks = {each.name: order.index(each.family) for each in plan.field.contenders}
    return sorted(names, key=lambda name: ranks.get(name, len(order)))


def decide(arena: Arena, dataset: Dataset, plan: Plan, sweep: Sweep) -> Decision:
    train = sample(plan.train, dataset.labels, sweep.most_training_rows, arena.seed)
    unsaveable = _unsaveable(arena, dataset, plan, sweep, train)
    while True:
        arena.progress("Choosing", 0)
        models = finishers(sweep)
        able = [name for name in models if name != "baseline" and name not in unsaveable]
        ensembles = possible_ensembles(plan, able)
        combined = [ensemble.name for ensemble in ensembles]
        skipped = _skipped(plan, sweep, [*models, *combined])
        eligible = _eligible(plan, able + combined, skipped | unsaveable)
        evidence = evidence_of(dataset, plan, sweep, arena.material.weights)
        # Among ties the top score is mostly luck, and stacking is the steadiest choice.
        stacks = [
            each.name for each in ensembles if each.kind == "stacking" and each.name in eligible
        ]
        favoured = eligible if plan.spec.pick == "simplest" else stacks
        verdict = judge(
            evidence,
            models,
            ensembles,
            plan.aim,
            eligible=eligible,
            favoured=favoured,
            seed=plan.seed,
        )
        arena.progress("Training the chosen model", 0.5)
        manifest = _manifest(dataset, plan, verdict)
        try:
            model = refit(
                arena, verdict.winner.recipe, sweep.candidates, train, dataset.schema, manifest
            )
        except NotSaved as failure:
            for index in failure.candidates:
                del sweep.scores[index]
                sweep.stopped[index] = f"failed: {failure}"
        else:
            return Decision(verdict, model, train, skipped, unsaveable)
