from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support.examples import data_from, reviews

from tepal.arrays import softmax
from tepal.execution.jobs import Job, Split, run_job
from tepal.preprocessing.text import weigh_text

TRAIN, HELD = np.arange(200), np.arange(200, 300)


def probabilities(data, family, settings):
    return softmax(
        run_job(data, Job(family, (settings,), (Split(TRAIN, HELD),), 0)).log_proba[0][0]
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_it_is_logistic_regression_on_the_whole_matrix(classes):
    frame = reviews()[["review", "label"]]
    frame.loc[frame["review"].str.contains("box") & (classes == 3), "label"] = "boxed"
    data = replace(data_from(frame), weights=np.linspace(0.2, 1.8, 300))
    text = weigh_text(data.values[TRAIN], classes, 0, data.columns[0], data.bags[0])
    x = text.counts.sums(np.diag(text.weights))[data.values[:, 0].astype(int)]
    counts = text.counts.sums(text.weights[:, None] ** 2)[data.values[:, 0].astype(int)]
    x = np.column_stack([x / np.sqrt(counts), np.full(300, 0.5)])
    weights = data.weights[TRAIN] / data.weights[TRAIN].mean()
    theirs = LogisticRegression(alpha=1 / 5, fit_intercept=False)
    theirs.fit(x[TRAIN], data.labels[TRAIN], weights)
    ours = probabilities(data, "text_linear", {"C": 5})
    np.testing.assert_allclose(ours, theirs.predict_proba(x[HELD]), atol=0.02)


@pytest.mark.parametrize(
    ("family", "settings"), [("text_linear", {"weighting": "evidence"}), ("lda", {})]
)
def test_no_word_is_learned_from_held_out_rows(family, settings):
    frame = reviews()
    frame.loc[[0, 1, 200], "review"] += " zebra"
    wrecked = frame.copy()
    wrecked.loc[201:, ["review", "label"]] = ["zebra zebra lovely was it", "bad"]
    before, after = (probabilities(data_from(it), family, settings) for it in (frame, wrecked))
    np.testing.assert_allclose(before[0], after[0], atol=1e-4)
