import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)
from support.examples import blobs, mixed

from tepal import InputError, TepalClassifier

X = blobs(spread=0.1).drop(columns="label")
CODES = np.arange(len(X)) % 3


def quick(**options):
    return TepalClassifier(models=["lda"], effort="quick", n_jobs=1, **options)


NOT_REPEATS = {"check_sample_weight_equivalence_on_dense_data": "a weighted row is in one fold"}


@parametrize_with_checks([quick()], expected_failed_checks=lambda _: NOT_REPEATS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked_as_in_scikit_learn():
    check_dataframe_column_names_consistency("TepalClassifier", quick())


@pytest.mark.parametrize(
    "classes",
    [
        np.array([10, 9, -1], np.int8),
        np.array([2.0, 10.0, 1.0]),
        np.array([True, False, True]),
        np.array(["", "NA", "na "]),
        np.array(["10", "9", "09"], object),
    ],
    ids=str,
)
def test_labels_come_back_as_they_came(classes):
    labels = classes[CODES]
    fitted = quick().fit(X, labels)
    assert fitted.predict(X).dtype == labels.dtype
    assert (fitted.predict(X) == labels).all()
    assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == labels).all()


def test_a_class_of_one_row_is_kept():
    assert quick().fit(X, [7, *CODES[1:]]).predict_proba(X).shape == (len(X), 4)


def test_pandas_and_polars_agree_on_text_dates_and_gaps():
    frame = mixed().rename(columns={"x": "class"})
    labels = frame.pop("label")
    wanted = quick().fit(frame, labels).predict_proba(frame)
    other = pl.from_pandas(frame)
    found = quick().fit(other, pl.from_pandas(labels)).predict_proba(other)
    np.testing.assert_allclose(found, wanted)


@pytest.mark.skipif(sys.platform == "win32", reason="joblib itself hangs under Wine")
def test_cross_validates_in_a_pipeline_in_other_processes():
    pipeline = make_pipeline(StandardScaler(), quick())
    assert cross_val_score(pipeline, X, CODES, cv=2, n_jobs=2).min() > 0.9


def test_clone_and_pickle_give_the_same_answers():
    fitted = quick(random_state=3).fit(X, CODES)
    for twin in (pickle.loads(pickle.dumps(fitted)), clone(fitted).fit(X, CODES)):
        np.testing.assert_array_equal(twin.predict_proba(X), fitted.predict_proba(X))
        assert twin.run_.expected == fitted.run_.expected


def test_options_reach_the_run():
    frame = X.assign(count=pd.Series(CODES) % 2 + 1)
    fitted = quick(metric="f1", positive=False, weight="count", drop="z").fit(frame, CODES == 1)
    model = fitted.run_.model
    assert [column.name for column in model.schema.columns] == ["x", "y"]
    assert (model.manifest.metric, model.manifest.positive) == ("f1", "False")


def test_unknown_positive_class_is_refused():
    with pytest.raises(InputError, match=r"none of the classes \[0, 1, 2\]"):
        quick(positive=5).fit(X, CODES)


def test_sample_weights_act_as_a_weight_column_does():
    noisy, weights = blobs(spread=2).drop(columns="label"), np.where(CODES == 1, 9.0, 1.0)
    weighted = quick().fit(noisy, CODES, sample_weight=weights)
    by_column = quick(weight="w").fit(noisy.assign(w=weights), CODES)
    assert weighted.run_.expected == by_column.run_.expected
    assert (weighted.predict(noisy) == 1).mean() > (
        quick().fit(noisy, CODES).predict(noisy) == 1
    ).mean() + 0.2
    balanced = quick(weight="balanced").fit(noisy, CODES, sample_weight=weights)
    np.testing.assert_allclose(
        balanced.predict_proba(noisy), quick().fit(noisy, CODES).predict_proba(noisy), atol=1e-5
    )


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({}, [1.0, 2.0], r"shape \(2,\)"),
        ({}, CODES - 1, "'sample_weight' is negative in row 1"),
        ({"weight": "x"}, CODES, "not both"),
        ({"n_jobs": 0}, None, "`n_jobs` cannot be 0"),
    ],
)
def test_a_fault_is_named_as_the_classifier_knows_it(options, weights, message):
    with pytest.raises(InputError, match=message):
        quick().set_params(**options).fit(X, CODES, sample_weight=weights)
