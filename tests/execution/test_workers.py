import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.examples import blobs

import tepal
from tepal.execution.memory import affordable_rows
from tepal.families.base import Shape


def test_too_little_memory_samples_or_refuses():
    shape = Shape(10**6, 100, 2)
    assert affordable_rows(shape, 8 * 10**8, 2, free=20e9) is None
    assert 2000 < affordable_rows(shape, 8 * 10**8, 2, free=4e9) < 10**6
    with pytest.raises(tepal.InputError, match="refused"):
        affordable_rows(shape, 8 * 10**8, 2, free=1e9)


def test_a_worker_that_dies_does_not_hang_the_run():
    class Fatal(BaseEstimator):
        def fit(self, x, y):
            import os

            os._exit(1)

    run = tepal.compare(blobs(), "label", models=["lda", Fatal()])
    assert run.winner == "lda"
    assert "died" in run.skipped["Fatal"]


def test_an_estimator_can_use_pandas_in_a_worker_that_started_without_it():
    tepal.compare(blobs(), "label", models="logistic", jobs=1)
    with_frames = make_pipeline(
        StandardScaler().set_output(transform="pandas"), LogisticRegression()
    )
    run = tepal.compare(blobs(), "label", models=["lda", with_frames], jobs=1)
    assert run.leaderboard.set_index("model")["accuracy"]["Pipeline"] > 0.7
