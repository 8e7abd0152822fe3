"""Costs, thresholds and `decide`."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.examples import blobs, command, loans

import tepal
from tepal.decision.aim import Aim
from tepal.decision.thresholds import Ranking
from tepal.scoring.resampling import CrossFitted

COSTS = {"miss": 10, "false_alarm": 1}
NEW = loans(20_000, seed=1)


@pytest.fixture(scope="module")
def run():
    return tepal.compare(loans(3000), "status", models="logistic", holdout=0.2)


def test_a_rare_class_gets_a_suggestion_and_keeps_its_rule(run):
    assert run.decision is None and "decision" not in run.to_json()
    assert "it would flag about" in run._repr_html_()


@pytest.mark.parametrize(
    ("aim", "figure", "target"),
    [
        ({"flag": "5%"}, "flagged", 0.05),
        ({"recall": 0.8}, "recall", 0.8),
        ({"precision": 0.3}, "precision", 0.3),
    ],
)
def test_an_aim_is_met_on_new_rows_and_leaves_the_probabilities(run, aim, figure, target):
    decided = run.decide(**aim)
    truth = decided.model.evaluate(NEW) | {"flagged": np.mean(decided.model.predict(NEW) == "bad")}
    assert 0.8 * target < truth[figure] < 1.5 * target
    for name in ("flagged", "recall", "precision"):
        assert decided.decision[name]["low"] <= truth[name] <= decided.decision[name]["high"]
    assert decided.expected["accuracy"]["value"] == pytest.approx(truth["accuracy"], abs=0.04)
    assert (decided.model.predict_proba(NEW[:50]) == run.model.predict_proba(NEW[:50])).all()


def test_costs_give_the_threshold_of_theory_and_lower_the_cost(run):
    decided = run.decide(cost=COSTS)
    cost, stated = decided.model.evaluate(NEW)["cost"], decided.decision["cost"]
    assert decided.decision["threshold"] == pytest.approx(1 / 11)
    assert stated["low"] <= cost <= stated["high"] < 10 * np.mean(NEW["status"] == "bad")
    flagged = decided.out_of_fold["p_bad"] >= 1 / 11
    assert ((decided.out_of_fold["predicted"] == "bad") == flagged).all()
    assert decided.checks["holdout"]["recall"] > run.checks["holdout"]["recall"] + 0.2


def test_deciding_later_or_twice_is_as_deciding_at_once(run, tmp_path):
    direct = tepal.compare(loans(3000), "status", models="logistic", holdout=0.2, cost=COSTS)
    run.decide(recall=0.5).save(tmp_path / "first")
    done = command("decide", "first", "--cost", "miss=10,false_alarm=1", "--out", "b", cwd=tmp_path)
    assert "Of 1,000 new rows, the model flags about" in done.stdout
    later = json.loads((tmp_path / "b/result.json").read_text("utf-8"))
    for key in ("decision", "expected", "holdout", "findings"):
        assert later[key] == direct.to_json()[key]
    assert (tepal.load(tmp_path / "b").predict(NEW) == direct.model.predict(NEW)).all()
    assert tepal.study(tmp_path / "b", data=loans(3000)).decision == direct.decision


def test_the_export_has_the_rule(run, tmp_path):
    model, rows = run.decide(flag=0.2).model, NEW[:200].drop(columns="status")
    command("export", model.save(tmp_path), "--onnx", tmp_path / "m.onnx")
    feed = {it: rows[[it]].to_numpy(object if it == "home" else float) for it in rows}
    labels, _ = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, feed)
    assert list(labels) == list(model.predict(rows)) and 20 < sum(labels == "bad") < 60


def test_balanced_weights_do_not_distort_counts_or_costs(run):
    balanced = tepal.compare(
        loans(3000), "status", models="logistic", weight="balanced", cost=COSTS
    )
    truth, usual = (it.model.evaluate(NEW)["cost"] for it in (balanced, run.decide(cost=COSTS)))
    assert truth == pytest.approx(usual, rel=0.05)
    assert balanced.decision["cost"]["low"] <= truth <= balanced.decision["cost"]["high"]


def test_a_target_out_of_reach_is_said_to_be(run):
    with pytest.warns(tepal.TepalWarning, match="precision of 99% for 'bad' cannot be met"):
        decided = run.decide(precision=0.99)
    assert "target_missed" not in [it.kind for it in decided.decide(flag=0.1).findings]


@pytest.mark.parametrize(
    "text",
    [
        "x,c0,c1,c2\nc0,0,1,1\nc1,1,0,1\nc2,9.5,9.5,0",
        "x;C2;c1;c0\n\nC2;;9,5;9,5\nc0;1;1;\nc1;1;;1",
        "remarks,c0,c1,c2,true\nagreed,0,1,1,c0\n,1,0,1,c1\nto check,9.5,9.5,0,c2",
    ],
)
def test_a_file_of_costs_serves_any_number_of_classes(text, tmp_path):
    (path := tmp_path / "costs.csv").write_text(text)
    run = tepal.compare(blobs(300), "label", models="lda", cost=path, out=tmp_path / "run")
    rows, costs = blobs(500, seed=1), np.array([[0, 1, 1], [1, 0, 1], [9.5, 9.5, 0]])
    cheapest = run.model.classes_[(run.model.predict_proba(rows) @ costs).argmin(1)]
    assert (run.model.predict(rows) == cheapest).all()
    path.unlink()
    assert tepal.study(run.folder, data=blobs(300)).decision == run.decision


def test_one_of_several_classes_can_be_sought_afterwards():
    run = tepal.compare(blobs(300), "label", models="lda").decide(threshold=0.2, positive="c1")
    rows = blobs(200, seed=1)
    assert ((run.model.predict(rows) == "c1") == (run.model.predict_proba(rows)[:, 1] >= 0.2)).all()
    assert run.to_json()["positive"] == run.model.manifest.positive == "c1"


def test_an_aim_works_in_time_order():
    run = tepal.compare(loans(2000).reset_index(), "status", time="index", models="lda", recall=0.7)
    assert "later rows" in repr(run)
    assert (
        run.decision["recall"]["low"]
        < run.model.evaluate(NEW)["recall"]
        < run.decision["recall"]["high"]
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cost": "miss=-1,false_alarm=1"}, "'miss' cannot cost '-1'"),
        ({"cost": "miss=10"}, "lacks false_alarm"),
        ({"cost": "mis=10,false_alarm=1"}, "Did you mean 'miss'"),
        ({"cost": "miss=0,false_alarm=1"}, "always answering 'good'"),
        ({"cost": {"bad": {"fine": 3}}}, "Unknown `cost` class 'fine'"),
        ({"cost": {"bad": {"good": 3}}}, "nothing for 'good' taken for 'bad'"),
        ({"cost": "absent.csv"}, "no such file"),
        ({"flag": "5%", "recall": 0.9}, "`flag` and `recall` each set the threshold"),
        ({"flag": 5}, "share between 0 and 1"),
        ({}, "Say what to aim at"),
    ],
)
def test_a_wrong_aim_names_its_cause(run, options, words):
    with pytest.raises(tepal.InputError, match=words):
        run.decide(**options)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_class_to_find_is_not_guessed_among_equals(classes):
    with pytest.raises(tepal.InputError, match=r"which class to find\. Give `positive`"):
        tepal.compare(blobs(classes=classes), "label", recall=0.9)


def test_an_earlier_run_says_to_train_again():
    with pytest.raises(tepal.InputError, match="Train again"):
        tepal.load_run(Path(__file__).parents[1] / "fixtures/format-2").decide(flag=0.1)


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1, max_size=30))
def test_each_threshold_flags_the_rows_that_its_tally_counts(pairs):
    scores, labels = (np.array(each) for each in zip(*pairs, strict=True))
    scores, ones = (scores + 1) / 10, np.ones(len(pairs))
    rows = CrossFitted(
        by_repeat=np.stack([1 - scores, scores], axis=1)[None],
        labels=labels * 1,
        weights=ones,
        groups=np.arange(len(pairs)),
        folds=np.zeros((1, len(pairs)), int),
        countable=ones > 0,
    )
    ranking = Ranking(rows, 1)
    flagged, tally = scores >= ranking.thresholds[:, None], ranking.tally(ones)
    assert (tally.hits == flagged @ (labels * 1)).all() and (tally.flagged == flagged.sum(1)).all()
    threshold, _ = ranking.threshold(Aim("recall", 1, 0.7), ones, np.ones(2))
    assert (scores[labels] >= threshold).sum() >= 0.7 * labels.sum()
