"""What the race may drop, and what it must not."""

import numpy as np
import pytest
from examples import blobs

import tepal
from tepal.families.base import Shape
from tepal.judge.calibration import Calibration
from tepal.search.contest import Contender, line_up
from tepal.search.jobs import Outcome, Split, run_job
from tepal.search.survival import Heat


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
