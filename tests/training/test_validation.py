"""Folds, groups, times and test rows that could make a score lie."""

import json

import numpy as np
import pandas as pd
import pytest
from support.examples import blobs, trained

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
    tepal.compare(blobs(), "label", models="lda", keep_every_class=True, out=tmp_path)
    assert tepal.study(tmp_path, out=tmp_path, overwrite=True).record.study.keep_every_class
    assert "table.parquet" in json.loads((tmp_path / "result.json").read_text())["files"]
    assert (
        tepal.compare(blobs(), "label", models="knn", out=tmp_path, overwrite=True).winner == "knn"
    )
