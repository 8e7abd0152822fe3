"""`--max-inputs`, `--id`, and the model on a page."""

import numpy as np
import pandas as pd
import pytest
from support.examples import blobs, loans, reviews

import tepal


def noise(rows, width, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, width))).add_prefix("n")


def test_noise_is_not_flattered():
    frames = (noise(60, 500, seed).assign(label=np.arange(60) % 2) for seed in range(6))
    runs = [
        tepal.compare(it, "label", models="lda", max_inputs=5, diagnostics=False) for it in frames
    ]
    assert np.mean([it.expected["accuracy"]["value"] for it in runs]) < 0.56


def test_the_model_needs_only_the_inputs_that_tell(tmp_path):
    frame = loans(2000).join(noise(2000, 20))
    frame["copy"] = frame["rate"] * 2
    options = {"models": "logistic", "max_inputs": 3, "holdout": 0.2, "copy_table": True}
    run = tepal.compare(frame, "status", **options, out=tmp_path)
    kept = run.to_json()["features"]
    assert {"income", "home"} < set(kept) < {"income", "home", "rate", "copy"}
    assert len(run.model.predict(frame[kept])) == 2000 and set(run.importances["input"]) == set(
        kept
    )
    selection = run.record.comparisons[0].diagnostics.chosen.input_selection
    assert (selection.folds, sum(selection.times_chosen.values()), selection.sizes[-1]) == (
        5,
        15,
        25,
    )
    assert tepal.study(tmp_path).expected == run.expected


@pytest.mark.parametrize(
    "rule", [lambda it: it.n3 * it.n7 > 0, lambda it: it.n3**2 + it.n7**2 > 1.4]
)
def test_an_interaction_or_a_curve_is_found(rule):
    frame = noise(400, 30)
    run = tepal.compare(frame.assign(label=rule(frame)), "label", models="qda", max_inputs=2)
    assert run.to_json()["features"] == ["n3", "n7"]


@pytest.mark.parametrize("most", [1, 2])
def test_texts_and_lists_can_be_kept_or_left(most):
    frame = reviews()[["price", "travel", "review", "label"]]
    frame["price"] += 3 * (frame["label"] == "good") * (most == 1)
    run = tepal.compare(frame, "label", models="text_linear,tree", max_inputs=most, holdout=0.2)
    assert len(run.model.schema.columns) == most and not run.skipped
    assert run.checks["holdout"]["accuracy"] > 0.75


def test_the_lasso_is_tried_on_wide_tables_and_wins_on_a_sparse_one(iris_run):
    frame = noise(120, 400)
    frame["label"] = frame["n0"] + frame["n1"] > 0
    run = tepal.compare(frame, "label", effort="quick", diagnostics=False)
    losses = run.leaderboard.set_index("model")["log_loss"]
    assert losses["sparse_logistic"] < 0.7 * losses["logistic"]
    assert "sparse_logistic" not in {*iris_run.leaderboard["model"], *iris_run.skipped}


@pytest.mark.parametrize("family", ["logistic", "lda", "sparse_logistic"])
def test_coefficients_in_the_tables_units_give_the_models_own_odds(family):
    frame = loans(2000)
    frame["rate"] = frame["rate"].mask(frame.index % 10 == 0)
    run = tepal.compare(frame, "status", models=family, scale=True)
    rows, logits = frame.dropna()[:50], 0
    for each in run.coefficients.itertuples():
        cells = rows.get(each.input, 1)
        logits += each.coefficient * (cells == each.term[3:] if each.term else cells)
    assert 1 / (1 + np.exp(-logits)).to_numpy() == pytest.approx(
        run.model.predict_proba(rows)[:, 0], abs=1e-3
    )
    odds = run.coefficients.set_index(["input", "term"])["odds_ratio"]
    assert (odds["rate", ""], odds["home", "is rent"]) == pytest.approx((np.exp(0.4), 1), rel=0.1)


def test_the_card_has_a_trees_rules_and_keeps_names_as_text(iris_run, tmp_path):
    frame = blobs().rename(columns={"x": "<b>|x*"})
    run = tepal.compare(frame, "label", models=[{"family": "tree", "settings": {"max_depth": 2}}])
    card = (run.save(tmp_path) / "model.md").read_text("utf-8")
    assert "The tree has 4 rules" in card and r"\<b\>\|x\*" in card and "<b>" not in card
    assert "120 rows" in card and f"{run.expected['accuracy']['value']:.1%}" in card
    assert run.coefficients is None and iris_run.coefficients is None


def test_an_id_names_the_rows_and_every_hard_one_is_listed(tmp_path):
    frame = blobs(900, spread=0.3).assign(code=[f"{at:04}" for at in range(900)])
    frame.loc[:59:3, "label"] = "c1"
    run = tepal.compare(frame, "label", id="code", models="lda,logistic", out=tmp_path)
    assert "code" not in run.to_json()["features"] and run.out_of_fold["code"][7] == "0007"
    listed = pd.read_csv(tmp_path / "hard_rows.csv", dtype=str)
    assert set(frame["code"][:60:3]) <= set(listed.query("kind == 'hard'")["code"])
    assert listed["code"].tolist() == run.hard_rows["code"].tolist()
    assert f"<td>{listed['code'][0]} <small>row" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(tepal.InputError, match="in both `id` and `keep`"):
        tepal.compare(frame, "label", id="code", keep="code")


def test_a_subgroup_is_named_only_if_it_does_clearly_worse():
    frame = blobs(900, spread=0.3).join(noise(900, 10)).assign(site=list("abcd") * 225)

    def worse(frame):
        run = tepal.compare(
            frame.drop(columns=list("xy")).assign(v=frame["x"], w=frame["y"]), "label", models="lda"
        )
        return [
            (it.column, it.values)
            for it in run.record.comparisons[0].diagnostics.chosen.subgroups.worse
        ]

    frame.loc[frame.index % 11 == 0, "label"] = "c0"
    assert not [it for it in worse(frame) if it[0] not in "vw"]
    frame.loc[frame.index % 8 == 1, "label"] = "c1"
    assert worse(frame)[0] == ("site", "b")
