"""A blank in an input that training always had."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from support.examples import blobs, mixed

import tepal
from tepal.data.schema import Column
from tepal.preprocessing.mixture import fit_mixture


def accuracy_and_confidence(model, rows, labels):
    probabilities = model.predict_proba(rows)
    return (model.predict(rows) == labels).mean(), probabilities.max(1).mean()


@pytest.mark.parametrize(("blank", "least"), [([2], 0.9), ([2, 3], 0.7)])
def test_iris_is_answered_from_the_other_measurements(iris_run, blank, least):
    iris = load_iris()
    iris.data[:, blank] = np.nan
    accuracy, confidence = accuracy_and_confidence(
        iris_run.model, iris.data, iris.target_names[iris.target]
    )
    assert accuracy >= least
    assert abs(confidence - accuracy) < 0.1


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_confidence_follows_accuracy_on_new_rows(share):
    wine = load_wine(as_frame=True).frame
    model = tepal.compare(wine[::2], "target", models="lda,forest", diagnostics=False).model
    rows = pd.concat([wine[1::2]] * 5)
    blanked = rows.mask(np.random.default_rng(0).random(rows.shape) < share)
    accuracy, confidence = accuracy_and_confidence(model, blanked, rows["target"])
    assert accuracy > 0.7
    assert abs(confidence - accuracy) < 0.1


def test_a_blank_category_is_told_by_the_others():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=400)
    noisy = np.where(random.random(400) < 0.8, labels, random.integers(3, size=400))
    frame = pd.DataFrame({"exact": [f"e{it}" for it in labels], "hint": [f"h{it}" for it in noisy]})
    model = tepal.compare(frame.assign(y=labels), "y", keep="exact", models="logistic").model
    accuracy, confidence = accuracy_and_confidence(model, frame.assign(exact=None), labels)
    assert accuracy == (noisy == labels).mean()
    assert abs(confidence - accuracy) < 0.1


def test_an_empty_row_gets_the_class_shares():
    frame = mixed(200).query("label != 'c0' or index < 60")
    model = tepal.compare(frame, "label", models="lda,tree").model
    shares = frame["label"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(model.predict_proba(dict.fromkeys(frame))[0], shares, atol=1e-6)


def test_gaps_that_training_had_keep_their_meaning():
    frame = blobs(300, spread=5)
    frame.loc[(frame["label"] == "c1") & (frame.index < 200), "z"] = np.nan
    model = tepal.compare(frame, "label", models="logistic").model
    assert model.predict_proba({"x": 0, "y": None, "z": None})[0, 1] > 0.9


def test_a_row_with_blanks_gets_one_answer_alone_or_in_a_batch():
    model, rows = tepal.compare(mixed(), "label", models="lda,knn").model, mixed(600, seed=1)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.2)
    alone = [model.predict_proba(rows[at : at + 1])[0] for at in range(0, 600, 37)]
    np.testing.assert_allclose(alone, model.predict_proba(rows)[::37], atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_no_cluster_is_small_enough_to_give_a_row_away(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(20, 400))
    values, labels = (
        random.standard_cauchy((rows, 3)),
        (np.arange(rows) > 1) + np.arange(rows) % 2 * 2,
    )
    labels[0] = 4
    mixture = fit_mixture(values, labels, np.ones(rows), [Column(it, "number") for it in "abc"])
    is_small = mixture.shares * rows < 4.5
    assert is_small.any()
    np.testing.assert_allclose(mixture.numbers.means[is_small], 0, atol=1e-9)
