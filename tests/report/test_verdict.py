"""What the verdict leads with, and that its sentences agree with each other."""

import numpy as np
import pandas as pd
import pytest
from support.examples import blobs, command

import tepal
from tepal.report.page import render_report
from tepal.report.summary import why_chosen


def rare(rows=1500):
    random = np.random.default_rng(0)
    labels = np.arange(rows) % 20 == 0
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=["tell", *"bcd"])
    return frame.assign(tell=frame["tell"] + labels, label=np.where(labels, "bad", "good"))


@pytest.mark.parametrize(
    ("metric", "claim", "guess"),
    [
        ("log_loss", "a ROC AUC for 'bad' of about 0.7", "0.500"),
        ("f1", "an F1 for 'bad' of about 0.2", "0.09"),
        ("balanced_accuracy", "a balanced accuracy of about 6", "50.0%"),
        ("accuracy", "get about 9", "95."),
    ],
)
def test_it_leads_with_the_aim_or_for_a_rare_class_with_roc_auc(metric, claim, guess):
    run = tepal.compare(rare(), "label", models="lda,logistic", metric=metric, diagnostics=False)
    assert claim in repr(run)
    assert f"against {guess}" in repr(run)
    assert "no_signal" not in {finding.kind for finding in run.findings}
    assert run.leaderboard.set_index("model")["accuracy"]["baseline"] == pytest.approx(
        0.95, abs=0.005
    )


def test_a_rare_class_has_a_clear_importance_and_is_not_called_mislabelled():
    run = tepal.compare(rare(), "label", models="lda,logistic")
    assert (run.importances["input"][0], run.importances["low"][0] > 0) == ("tell", True)
    assert run.record.comparisons[0].diagnostics.chosen.hard_rows.worst == []
    assert "is wrong for most rows of &#39;bad&#39;" in render_report(run.record)


def test_iris_intervals_stop_short_of_the_ends(iris_run):
    accuracy, loss = iris_run.expected["accuracy"], iris_run.expected["log_loss"]
    assert accuracy["value"] - accuracy["low"] > accuracy["high"] - accuracy["value"] > 0
    assert accuracy["high"] < 0.9995 and loss["low"] > 0.0005


def test_the_terminal_shows_the_saved_model_first_and_says_why(tmp_path):
    lines = command(
        "compare", "--models", "lda,tree", "--pick", "tree", "--out", tmp_path
    ).stdout.splitlines()
    first = lines[next(at for at, line in enumerate(lines) if line.startswith("──")) + 1].split()
    assert (int(first[0]) > 1, first[1], first[-1]) == (True, "tree", "saved")
    assert "tree is the saved model because it was picked." in lines
    assert any("log loss, which judges the probabilities" in line for line in lines)


@pytest.mark.parametrize("seed", range(8))
def test_the_reason_for_the_saved_model_is_true(seed):
    pick, spread = "simplest" if seed % 2 else None, [1, 3, 50][seed % 3]
    frame = blobs(90, spread=spread, seed=seed)
    run = tepal.compare(frame, "label", models="lda,knn,tree", pick=pick, diagnostics=False)
    comparison = run.record.comparisons[0]
    reason, top = why_chosen(comparison), comparison.leaderboard[0]
    assert ("ranks first" in reason) == (top.model == run.winner)
    assert "ties with the top row" not in reason or comparison.chosen.tied_with_best
    assert comparison.beats_guessing or comparison.baseline.tied_with_best
