import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from tepal.arrays import softmax
from tepal.metrics import best_guess, compute_metrics, from_confusion


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_metrics_match_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    labels, weights = np.arange(40) % classes, random.uniform(0.1, 3, 40)
    given = softmax(random.normal(size=(40, classes)).round())
    predicted, binary = given.argmax(1), classes == 2
    ours = compute_metrics(
        labels, predicted, given, positive=1 if binary else None, weights=weights
    )
    hard, options = (labels, predicted), {"sample_weight": weights}
    assert ours == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(*hard, **options),
            "balanced_accuracy": metrics.balanced_accuracy_score(*hard, **options),
            "f1": metrics.f1_score(*hard, average="binary" if binary else "macro", **options),
            "mcc": metrics.matthews_corrcoef(*hard, **options),
            "log_loss": metrics.log_loss(labels, given, **options),
            "roc_auc": metrics.roc_auc_score(
                labels, given[:, 1] if binary else given, multi_class="ovr", **options
            ),
        }
    )


def test_roc_auc_of_one_class_is_not_available():
    ones = np.ones(4, int)
    assert compute_metrics(ones, ones, np.full((4, 2), 0.5))["roc_auc"] is None


@given(
    st.integers(0, 10**6),
    st.integers(2, 5),
    st.sampled_from(["accuracy", "balanced_accuracy", "f1", "mcc"]),
    st.booleans(),
)
def test_no_guess_beats_the_best_guess_and_one_reaches_it(seed, classes, metric, has_positive):
    random, positive = np.random.default_rng(seed), 0 if has_positive else None
    shares = random.dirichlet(np.ones(classes))
    answers = np.vstack([np.eye(classes), shares, random.dirichlet(np.ones(classes), 50)])
    scores = from_confusion(metric, shares[:, None] * answers[:, None], positive)
    assert scores.max() == pytest.approx(best_guess(metric, shares, positive), abs=1e-6)
