"""What successive halving may drop, and what it must not."""

import numpy as np
import pytest
from support.examples import blobs, trained

import tepal
from tepal.execution.jobs import Job, JobResult, Split, run_job
from tepal.families.base import Shape
from tepal.search.budget import Budget
from tepal.search.candidates import ModelConfig, expand_grids
from tepal.search.folds import stratified
from tepal.search.promotion import Rung, RungResult
from tepal.selection.calibration import Calibration


@pytest.fixture(scope="module")
def final():
    return trained(blobs(3840, spread=3), models="lda,lightgbm,svm")


def test_the_last_rung_stands_in_for_the_first_fold(final):
    fold = final.plan.folds.each[0]
    for index, log_proba in final.found.log_proba.items():
        if (candidate := final.found.candidates[index]).family != "baseline":
            job = Job(
                candidate.family, (candidate.settings,), (Split(fold.train, fold.held_out),), 0
            )
            (fresh,) = run_job(final.plan.data, job).log_proba[0]
            np.testing.assert_allclose(log_proba[0, fold.held_out], fresh, atol=0.02)


def test_every_setting_is_cross_validated_or_has_a_reason(final):
    scored, stopped = set(final.found.log_proba), set(final.found.stopped)
    assert scored | stopped == set(range(len(final.found.candidates)))
    assert stopped and not scored & stopped


def test_boosting_is_not_judged_on_a_small_sample(final):
    found = final.found
    reasons = [
        why for at, why in found.stopped.items() if found.candidates[at].family == "lightgbm"
    ]
    assert {why.rows for why in reasons} == {2560}


def test_a_costly_model_goes_on_only_if_the_stack_would_miss_it():
    random = np.random.default_rng(0)
    labels, weights = np.arange(2000) % 2, np.ones(2000)
    calibration = Calibration.of(labels, weights, 2)
    rung = Rung(calibration, labels, weights, Shape(5000, 4, 2), share=1, is_last=True)

    def result(family, evidence):
        (fit,) = expand_grids([ModelConfig(family, family, [{}])])[1]
        scores = np.stack([-evidence, evidence], axis=1)[None].astype(np.float32)
        return rung.result(fit, 4000, JobResult([scores]), scores)

    first, second, third = (
        size * (size * (2 * labels - 1) + random.normal(size=2000)) for size in (0.9, 0.85, 0.8)
    )
    echo = 0.5 * first + random.normal(0, 0.2, 2000)
    evidence = {"mlp": first, "lightgbm": second, "forest": third, "svm": echo}
    promoted = rung.promote([result(*each) for each in evidence.items()])
    assert {each.model.name for each in promoted} == {"mlp", "lightgbm", "forest"}


def timed(family, loss, seconds, grid=({},)):
    """A result that took `seconds` on 2,000 rows."""
    (fit,) = expand_grids([ModelConfig(family, family, list(grid))])[1]
    scores, losses = np.zeros((len(grid), 10, 2)), np.full((len(grid), 10), loss)
    return RungResult(fit, 2000, scores, seconds / fit.work(2000), 0, losses, scores[0].T)


def budget(seconds):
    rows = np.arange(60_000)
    return Budget(seconds, 2, stratified(rows, rows % 2, None, count=3, repeats=1, seed=0), 60_000)


def spent(seconds, results, essential=()):
    kept, rows = budget(seconds).spend(results, essential)
    return {each.model.name: len(each.fit.settings) for each in kept}, rows


def test_short_time_goes_to_one_good_model_on_all_rows():
    rounds = [{"n_estimators": count} for count in (10, 40, 160)]
    results = [timed("svm", 0.29, 1), timed("lightgbm", 0.3, 1, rounds), timed("lda", 0.5, 0.001)]
    assert spent(10_000, results) == ({"svm": 1, "lightgbm": 3, "lda": 1}, 60_000)
    assert spent(15, results) == ({"lightgbm": 2, "lda": 1}, 60_000)
    models, rows = spent(15, results, essential=["svm"])
    assert "svm" in models and 2000 <= rows < 6000
    assert spent(15, results[1:], essential=["svm"]) == spent(15, []) == ({}, 2000)


@pytest.mark.parametrize("rows", [100, 1000])
def test_with_no_time_only_the_cheapest_model_runs(rows):
    # One worker, or a second model could start beside the first and finish too.
    run = tepal.compare(blobs(rows), models="forest,lda,lightgbm", time_limit=0.001, jobs=1)
    assert run.winner == "lda"
    assert {"forest", "lightgbm"} <= set(run.skipped)
