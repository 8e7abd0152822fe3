"""What the race may drop, and what it must not."""

import numpy as np
import pytest
from examples import blobs

import tepal
from tepal.families.base import Shape
from tepal.judge.calibration import Calibration
from tepal.search.budget import Budget
from tepal.search.contest import Contender, line_up
from tepal.search.folds import stratified
from tepal.search.jobs import Outcome, Split, run_job
from tepal.search.survival import Heat, Runner


@pytest.fixture(scope="module")
def run():
    return tepal.compare(blobs(3200, spread=3), "label", models="lda,lightgbm,svm")


def test_the_last_heat_stands_in_for_the_first_fold(run):
    fold = run.plan.folds.each[0]
    for index, scores in run.sweep.scores.items():
        if (candidate := run.sweep.candidates[index]).family != "baseline":
            job = candidate.job([Split(fold.train, fold.held)], run.plan.seed)
            (fresh,) = run_job(run.material, job).scores[0]
            np.testing.assert_allclose(scores[0, fold.held], fresh, atol=0.02)


def test_every_setting_is_cross_validated_or_has_a_reason(run):
    scored, stopped = set(run.sweep.scores), set(run.sweep.stopped)
    assert scored | stopped == set(range(len(run.sweep.candidates)))
    assert stopped and not scored & stopped


def test_boosting_is_not_judged_on_a_small_sample(run):
    reasons = [
        why
        for index, why in run.sweep.stopped.items()
        if run.sweep.candidates[index].family == "lightgbm"
    ]
    assert reasons and all("on 2,560 rows" in why for why in reasons)


def test_a_costly_model_goes_on_only_if_the_stack_would_miss_it():
    random = np.random.default_rng(0)
    labels, weights = np.arange(2000) % 2, np.ones(2000)
    calibration = Calibration.of(labels, weights, 2)
    heat = Heat(calibration, labels, weights, Shape(5000, 4, 2), share=1, rung=1, last=True)

    def runner(family, evidence):
        (group,) = line_up([Contender(family, family, [{}])])[1]
        scores = np.stack([-evidence, evidence], axis=1)[None].astype(np.float32)
        return heat.runner(group, 4000, Outcome([scores]), scores)

    first, second, third = (
        size * (size * (2 * labels - 1) + random.normal(size=2000)) for size in (0.9, 0.85, 0.8)
    )
    echo = 0.5 * first + random.normal(0, 0.2, 2000)
    evidence = {"mlp": first, "lightgbm": second, "forest": third, "svm": echo}
    survivors = heat.survivors([runner(*each) for each in evidence.items()])
    assert {each.group.contender.name for each in survivors} == {"mlp", "lightgbm", "forest"}


def timed(family, loss, seconds, grid=({},)):
    """A runner that took `seconds` on 2,000 rows."""
    (group,) = line_up([Contender(family, family, list(grid))])[1]
    scores, losses = np.zeros((len(grid), 10, 2)), np.full((len(grid), 10), loss)
    return Runner(group, 2000, scores, seconds / group.work(2000), 0, losses, scores[0].T)


def budget(seconds):
    rows = np.arange(60_000)
    return Budget(seconds, 2, stratified(rows, rows % 2, None, count=3, repeats=1, seed=0), 60_000)


def spent(seconds, runners, essential=()):
    kept, rows = budget(seconds).spend(runners, essential)
    return {each.group.contender.name: len(each.group.settings) for each in kept}, rows


def test_short_time_goes_to_one_good_model_on_all_rows():
    rounds = [{"n_estimators": count} for count in (10, 40, 160)]
    runners = [timed("svm", 0.29, 1), timed("lightgbm", 0.3, 1, rounds), timed("lda", 0.5, 0.001)]
    assert spent(10_000, runners) == ({"svm": 1, "lightgbm": 3, "lda": 1}, 60_000)
    assert spent(15, runners) == ({"lightgbm": 2, "lda": 1}, 60_000)
    models, rows = spent(15, runners, essential=["svm"])
    assert "svm" in models and 2000 <= rows < 6000
    assert spent(15, runners[1:], essential=["svm"]) == spent(15, []) == ({}, 2000)


@pytest.mark.parametrize("rows", [100, 1000])
def test_with_no_time_only_the_cheapest_model_runs(rows):
    # One worker, or a second model could start beside the first and finish too.
    run = tepal.compare(blobs(rows), models="forest,lda,lightgbm", time_limit=0.001, jobs=1)
    assert run.winner == "lda"
    assert {"forest", "lightgbm"} <= set(run.skipped)
