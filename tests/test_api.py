import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from support.examples import blobs, mixed

import tepal
from tepal.families import ENSEMBLES, FAMILIES

QUICK = ["lda", "knn"]


def kinds(run):
    return {finding.kind for finding in run.findings}


def timeless(run):
    result = run.to_json()
    return result | {"leaderboard": [row | {"seconds": 0} for row in result["leaderboard"]]}


def imbalanced(rows=600, seed=0):
    random = np.random.default_rng(seed)
    rare = np.arange(rows) % 12 == 0
    values = random.normal(size=(rows, 2)) + 0.9 * rare[:, None]
    return pd.DataFrame(values, columns=["x", "y"]).assign(label=np.where(rare, "sick", "well"))


WITHOUT_TEXT = {name for name in FAMILIES if name not in ("text_linear", "sparse_logistic")}


def test_iris_ranks_every_family_and_expects_a_high_accuracy(iris_run):
    assert set(iris_run.leaderboard["model"]) == {*WITHOUT_TEXT, *ENSEMBLES, "baseline"}
    assert iris_run.skipped == {}
    accuracy = iris_run.expected["accuracy"]
    assert accuracy["low"] < 0.93 < accuracy["value"] < 0.99
    assert iris_run.to_json()["leaderboard"][-1]["accuracy"] == pytest.approx(1 / 3)
    assert list(iris_run.model.predict([[5.0, 3.4, 1.5, 0.2], [6.9, 3.1, 5.8, 2.2]])) == [
        "setosa",
        "virginica",
    ]


def test_one_worker_gives_the_same_result_as_two(iris_run):
    one, two = tepal.compare(jobs=1), tepal.compare(jobs=2)
    assert timeless(one) == timeless(two) == timeless(iris_run)
    assert one.model.archive.graph == two.model.archive.graph


def test_noise_is_called_noise():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(120, 100))).assign(label=np.arange(120) % 2)
    run = tepal.compare(frame, "label", effort="quick")
    assert run.expected["accuracy"]["low"] < 0.5
    assert "no_signal" in kinds(run)


@pytest.mark.parametrize("pick", ["knn", "voting", "stacking", "blend", "baseline"])
def test_pick_saves_that_row_and_estimates_only_it(pick):
    run = tepal.compare(mixed(), "label", models=[*QUICK, "tree"], pick=pick)
    row = next(row for row in run.to_json()["leaderboard"] if row["model"] == pick)
    assert run.winner == run.model.manifest.winner == pick
    assert run.expected["accuracy"]["value"] == pytest.approx(row["accuracy"])


def test_a_hard_vote_is_saved():
    vote = {"family": "voting", "members": ["lda", "knn", "tree"], "hard": True}
    run = tepal.compare(blobs(), "label", models=[*QUICK, "tree", vote], pick="voting")
    assert len(np.unique(run.model.predict_proba(blobs()).round(4), axis=0)) <= 10


@pytest.mark.parametrize("metric", ["balanced_accuracy", "f1", "mcc"])
def test_the_decision_rule_is_tuned_saved_and_honest(metric, tmp_path):
    fresh = imbalanced(12_000, seed=1)
    plain = tepal.compare(imbalanced(), "label", models=["lda"])
    tuned = tepal.compare(imbalanced(), "label", models=["lda"], metric=metric, positive="sick")
    truth = tepal.load(tuned.model.save(tmp_path)).evaluate(fresh)[metric]
    assert "dominant_class" in kinds(plain)
    assert truth > plain.model.evaluate(fresh)[metric] + 0.03
    assert tuned.expected[metric]["low"] < truth < tuned.expected[metric]["high"]


def test_roc_auc_can_be_the_aim():
    run = tepal.compare(imbalanced(), "label", models=QUICK, metric="roc_auc")
    assert run.to_json()["positive"] == "sick"
    assert run.expected["roc_auc"]["value"] == pytest.approx(0.82, abs=0.07)


def test_weights_reach_training_and_the_metrics():
    frame = imbalanced()
    balanced = tepal.compare(frame, "label", models=["lda"], weight="balanced")
    frame["cost"] = np.where(frame["label"] == "sick", 11, 1)
    by_column = tepal.compare(frame, "label", models=["lda"], weight="cost")
    expected = balanced.expected
    assert expected["accuracy"]["value"] == pytest.approx(
        expected["balanced_accuracy"]["value"], abs=1e-4
    )
    assert by_column.expected["accuracy"] == pytest.approx(expected["accuracy"], abs=1e-4)
    assert (balanced.model.predict(frame) == "sick").mean() > 0.2


def test_a_column_can_give_the_folds(tmp_path):
    frame = blobs().assign(part=np.arange(120) // 30 + 1)
    tepal.compare(frame, "label", models=["lda"], folds="part", out=tmp_path)
    assert pd.read_csv(tmp_path / "out_of_fold.csv")["fold"].tolist() == frame["part"].tolist()


def test_holdout_and_test_rows_are_scored_once_and_never_trained_on():
    nearest = {"family": "knn", "settings": {"k": 1}}
    fresh = blobs(90, spread=3, seed=1)
    run = tepal.compare(blobs(200, spread=3), "label", models=[nearest], holdout=0.25, test=fresh)
    assert run.checks["holdout"]["rows"] == 50
    assert run.checks["holdout"]["accuracy"] < 0.7
    assert run.checks["test"]["accuracy"] == (run.model.predict(fresh) == fresh["label"]).mean()


def test_outliers_dropped_from_training_are_still_scored():
    dropped = tepal.compare(models=["lda"], outliers="drop")
    everywhere = tepal.compare(models=["lda"], outliers="drop-everywhere")
    assert (dropped.out_of_fold["row"].nunique(), everywhere.to_json()["rows"]) == (150, 146)
    assert any("flatters" in finding.message and finding.serious for finding in everywhere.findings)


def test_halving_drops_clear_losers_with_a_reason():
    values = np.random.default_rng(0).normal(size=(1200, 6))
    frame = pd.DataFrame(values).assign(label=values.sum(1) > 0)
    run = tepal.compare(frame, "label", effort="quick")
    assert "dropped after a trial" in run.skipped["forest"]
    assert set(run.leaderboard["model"]) | set(run.skipped) >= WITHOUT_TEXT
    assert "forest" in set(
        tepal.compare(frame, "label", effort="quick", models="lda,forest").leaderboard["model"]
    )


def test_a_time_limit_keeps_the_best_so_far_and_lists_the_rest():
    endless = {"family": "mlp", "settings": {"layers": [2048, 2048], "epochs": 20_000}}
    run = tepal.compare(blobs(), "label", models=[endless, "lda"], time_limit=3)
    assert (run.winner, run.skipped["mlp"]) == ("lda", "time ran out")
    assert "time_limit" in kinds(run)


def test_own_estimators_are_judged_on_the_same_folds(tmp_path):
    class Unsaveable(ClassifierMixin, BaseEstimator):
        def fit(self, x, y):
            self.inner_ = LogisticRegression().fit(x, y)
            return self

        def predict_proba(self, x):
            return self.inner_.predict_proba(x)

    grid = {"C": np.array([0.1, 1.0])}
    models = [
        {"family": "logistic", "grid": {"C": [0.1, 1.0]}},
        (LogisticRegression(), grid),
        Unsaveable(),
    ]
    run = tepal.compare(blobs(), "label", models=models, pick="LogisticRegression", out=tmp_path)
    accuracy = run.leaderboard.set_index("model")["accuracy"]
    assert accuracy["LogisticRegression"] == pytest.approx(accuracy["logistic"], abs=0.01)
    assert accuracy["Unsaveable"] > 0.7
    assert [each.message[:12] for each in run.findings if each.kind == "not_saveable"] == [
        "'Unsaveable'"
    ]
    assert tepal.load(tmp_path).evaluate(blobs())["accuracy"] > 0.7


def test_the_library_is_silent_and_shows_itself_in_a_notebook(capfd):
    before = np.random.get_state()[1].copy()
    run = tepal.compare(
        blobs().replace("c0", "<b>").rename(columns={"label": "<i>"}), "<i>", models=["lda"]
    )
    assert capfd.readouterr() == ("", "")
    assert (np.random.get_state()[1] == before).all()
    assert "&lt;i&gt;" in run._repr_html_()
    assert "<i>" not in run._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "svn"}, "Did you mean 'svm'"),
        ({"models": [LogisticRegression]}, "not the class"),
        ({"models": "lda,voting"}, "at least two"),
        ({"metric": "precision"}, "`metric` cannot be 'precision'.*'log_loss'"),
        ({"positive": "rose"}, "Choose from: setosa"),
        ({"pick": "best"}, "simplest"),
        ({"folds": 1}, "`folds` cannot be 1"),
        ({"folds": 200}, "200 folds need at least 200"),
        ({"holdout": 20}, "`holdout` cannot be '20'"),
        ({"holdout": 0.99}, "left to train on"),
        ({"time_limit": -1}, "`time_limit`"),
        ({"jobs": 0}, "`jobs`"),
        ({"test": blobs()}, "In the `test` table"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(tepal.InputError, match=message):
        tepal.compare(**options)


@pytest.mark.parametrize("unit", [1e-200, 1e20])
def test_the_unit_of_a_measurement_does_not_matter(unit):
    frame = blobs()
    rescaled = frame.assign(x=frame["x"] * unit)
    plain, odd = (
        tepal.compare(each, "label", models=["lda", "tree"]) for each in (frame, rescaled)
    )
    np.testing.assert_allclose(
        plain.model.predict_proba(frame), odd.model.predict_proba(rescaled), atol=1e-4
    )


def test_a_test_score_far_below_the_estimate_is_a_warning():
    run = tepal.compare(blobs(spread=0.3), "label", models=["lda"], test=blobs(spread=3))
    assert "below_estimate" in kinds(run)


def test_a_leaking_column_is_a_warning_at_the_callers_line():
    frame = blobs().assign(copy=lambda it: it["label"].str.upper())
    for function in (tepal.explore, lambda *given: tepal.compare(*given, models="lda")):
        with pytest.warns(tepal.TepalWarning, match="'copy' is the class.*`keep`") as caught:
            function(frame, "label")
        assert {each.filename for each in caught} == {__file__}


def test_results_come_as_frames(iris_run):
    held_out = iris_run.out_of_fold
    assert len(held_out) == 2 * 150
    assert (held_out["class"] == held_out["predicted"]).mean() > 0.9
    assert held_out.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)
    assert iris_run.importances["input"][0].startswith("petal")
    assert iris_run.learning_curve["rows"].tolist() == [15, 30, 60, 120]
    assert set(iris_run.cv_results["model"]) == {*WITHOUT_TEXT, "baseline"}
