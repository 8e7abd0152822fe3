"""Folds, groups, times and test rows that could make a score lie."""

import json

import numpy as np
import pandas as pd
import pytest
from support.examples import blobs, in_time, subjects, trained

import tepal

QUICK = {"models": "lda,knn,tree"}


def serious(run):
    return {finding.kind for finding in run.findings if finding.serious}


def test_a_class_within_one_fold_is_named_and_does_not_invert_the_model():
    frame = blobs(150, spread=0.3).assign(part=np.arange(150) % 3)
    run = tepal.compare(frame, "label", folds="part", pick="stacking", **QUICK)
    assert run.expected["accuracy"]["value"] < 0.05
    assert "class_not_taught" in serious(run)
    assert run.model.evaluate(frame)["accuracy"] > 0.95


def test_halving_does_not_hide_a_large_hard_group():
    easy, hard = blobs(600, 2, spread=0.2), blobs(400, 2, spread=30, seed=1)
    frame = pd.concat([easy.assign(site=np.arange(600) // 10), hard.assign(site=-1)])
    final = trained(frame, group="site", **QUICK)
    assert len(final.found.halving_rows)
    assert final.selection.expected["accuracy"].value < 0.87


def test_given_folds_may_not_split_a_group_and_warn_of_split_repeats():
    frame = pd.concat([blobs(60)] * 2).assign(part=np.arange(120) // 30)
    assert "repeats" in serious(tepal.compare(frame, "label", folds="part", **QUICK))
    with pytest.raises(tepal.InputError, match="both sides"):
        tepal.compare(frame.assign(who=np.arange(120) % 20), "label", folds="part", group="who")


def test_a_holdout_in_time_shares_no_group_with_training():
    rows = np.arange(200)
    frame = blobs(200).assign(day=rows, who=(rows + 3) // 10)
    plan = trained(frame, time="day", group="who", holdout=0.2, **QUICK).plan
    assert plan.train.max() < plan.holdout.min() == 160
    assert not set(frame["who"][plan.train]) & set(frame["who"][plan.holdout])


def test_tied_times_still_make_blocks():
    early = blobs(300).assign(day=(np.arange(300) - 270).clip(0))
    assert tepal.compare(early, "label", time="day", **QUICK).out_of_fold["fold"].max() == 5


def test_guessing_is_the_largest_share_even_with_one_row_in_a_fold():
    run = tepal.compare(blobs(30, 2), "label", folds=30, models="lda")
    assert run.to_json()["leaderboard"][-1]["accuracy"] == pytest.approx(0.5)


def test_a_weighted_verdict_says_so():
    assert "each class equally" in repr(tepal.compare(blobs(), "label", weight="balanced", **QUICK))


def test_test_rows_that_are_training_rows_are_a_warning():
    assert "test_overlap" in serious(tepal.compare(blobs(), "label", test=blobs(), **QUICK))
    assert "test_overlap" not in serious(
        tepal.compare(blobs(), "label", test=blobs(seed=1), **QUICK)
    )


@pytest.mark.parametrize("pick", ["forest", "blend"])
def test_a_picked_model_is_saved_however_short_the_time(pick):
    assert (
        tepal.compare(blobs(), "label", models="lda,forest", pick=pick, time_limit=0.01).winner
        == pick
    )


def test_a_folder_repeated_in_place_can_be_replaced_again(tmp_path):
    tepal.compare(
        blobs(), "label", models="lda", keep_every_class=True, out=tmp_path, copy_table=True
    )
    assert tepal.study(tmp_path, out=tmp_path, overwrite=True).record.study.keep_every_class
    assert "table.parquet" in json.loads((tmp_path / "result.json").read_text())["files"]
    assert (
        tepal.compare(blobs(), "label", models="knn", out=tmp_path, overwrite=True).winner == "knn"
    )


def test_a_found_subject_sets_the_headline_with_the_shuffled_figure_beside_it(tmp_path):
    frame = subjects().assign(patient=[f"secret{row // 8}" for row in range(240)])
    run = tepal.compare(frame, "label", folds=40, **QUICK)
    assert run.expected["accuracy"]["low"] < 0.5 < 0.75 < run.expected_shuffled["accuracy"]["value"]
    assert run.to_json()["expected_shuffled"] == run.expected_shuffled
    assert b"secret" not in run.model.archive.graph + repr(run.model.manifest).encode()
    assert "of rows from a new 'patient' right" in repr(run)
    assert tepal.compare(frame, "label", group="patient", **QUICK).expected_shuffled is None
    assert tepal.compare(frame, "label", group="none", **QUICK).expected["accuracy"]["value"] > 0.9


def test_a_found_time_sets_the_headline():
    run = tepal.compare(in_time(), "label", **QUICK)
    assert run.expected["accuracy"]["low"] < 0.5 < 0.75 < run.expected_shuffled["accuracy"]["value"]
    assert "of later rows right" in repr(run)
    assert run.model.manifest.expected_for == "later rows"


def test_order_alone_adds_the_figure_for_blocks():
    run = tepal.compare(subjects(), "label", **QUICK)
    assert (
        run.expected_in_blocks["accuracy"]["value"] < 0.7 < 0.9 < run.expected["accuracy"]["value"]
    )
    assert "expected_in_blocks" not in tepal.compare(blobs(), "label", **QUICK).to_json()


def test_halving_in_time_order_trains_on_the_most_rows():
    final = trained(blobs(1200).assign(day=np.arange(1200)), time="day", models="lda,svm")
    assert {why.rows for why in final.found.stopped.values()} == {1000}
    assert final.found.halving_rows.min() == 1000


@pytest.mark.parametrize("weight", ["w", "balanced"])
def test_test_rows_are_scored_with_their_weights(weight):
    def weighted(seed):
        frame = blobs(300, 2, spread=2, seed=seed).query("label == 'c0' or index < 100")
        return frame.assign(w=np.where(frame["label"] == "c1", 3, 1))

    run, test = (
        tepal.compare(
            weighted(0),
            "label",
            weight=weight,
            drop="w" if weight != "w" else None,
            test=weighted(1),
            models="lda",
        ),
        weighted(1),
    )
    right = run.model.predict(test) == test["label"]
    assert run.checks["test"]["accuracy"] == pytest.approx(np.average(right, weights=test["w"]))


def test_a_test_table_without_the_weights_says_so():
    run = tepal.compare(
        blobs().assign(w=np.arange(120) % 3 + 1),
        "label",
        weight="w",
        test=blobs(seed=1),
        models="lda",
    )
    assert "no 'w' of 0 or more" in run.checks["test"]["warnings"][0]


def test_guessing_does_not_tie_with_a_good_model_in_time_order():
    frame = blobs(300, spread=0.4).iloc[np.argsort(np.arange(300) // 45 * 3 + np.arange(300) % 3)]
    run = tepal.compare(frame.assign(day=np.arange(300)), "label", time="day", **QUICK)
    assert not run.record.comparisons[0].baseline.tied_with_best
