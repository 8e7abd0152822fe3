"""Reasons, prediction sets and the columns that `predict` writes."""

import io
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.examples import blobs, command, loans, mixed, reviews

import tepal
from tepal.model import shapley

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"


@pytest.fixture(scope="module")
def model():
    return tepal.compare(loans(3000), "status", models="logistic,lightgbm", effort="quick").model


def written(model, rows, **options):
    model.write_predictions(rows, file := io.BytesIO(), **options)
    return pd.read_csv(io.BytesIO(file.getvalue()))


def game_of(players, seed):
    random = np.random.default_rng(seed)
    slopes, pairs = random.normal(size=players), 0.2 * random.normal(size=(players, players))
    return lambda it: 1 / (1 + np.exp(-(it @ slopes + ((it @ pairs) * it).sum(-1))))


@given(st.integers(1, 5), st.integers(0, 1000))
def test_few_inputs_get_the_mean_over_every_order(players, seed):
    game, exact = game_of(players, seed), np.zeros(players)
    orders = list(permutations(range(players)))
    for order in orders:
        joined = np.argsort(order) < np.arange(players + 1)[:, None]
        exact[list(order)] += np.diff(game(joined)) / len(orders)
    assert shapley.shapley_values(game, players, 1)[1][0] == pytest.approx(exact)


@pytest.mark.parametrize("seed", range(3))
def test_sampled_values_are_near_the_exact_ones(seed, monkeypatch):
    sampled = shapley.shapley_values(game_of(12, seed), 12, 6)[1]
    monkeypatch.setattr(shapley, "MOST_EXACT", 12)
    exact = shapley.shapley_values(game_of(12, seed), 12, 6)[1]
    assert np.abs(sampled - exact).mean() < 0.15 * np.abs(exact).mean()


def test_effects_add_up_towards_the_positive_class_alone_or_in_a_batch(model):
    rows = loans(100, seed=1)
    effects = model.explain(rows)
    assert list(effects) == ["income", "rate", "age", "home", "base"]
    assert effects.sum(axis=1).to_numpy() == pytest.approx(
        model.predict_proba(rows)[:, 0], abs=1e-5
    )
    assert effects["rate"].corr(rows["rate"]) > 0.7 and effects["base"].nunique() == 1
    assert effects["age"].abs().mean() < effects["rate"].abs().mean() / 5
    pd.testing.assert_frame_equal(model.explain(rows[7:8]), effects[7:8], atol=1e-6)


@pytest.mark.parametrize("extra", [0, 8, 150])
def test_effects_add_up_for_the_predicted_class_at_any_width(extra):
    noise = np.random.default_rng(0).normal(size=(160, extra))
    frame = mixed().join(pd.DataFrame(noise).add_prefix("n"))
    model = tepal.compare(frame, "label", models="logistic", diagnostics=False).model
    total, likeliest = model.explain(frame[:9]).sum(axis=1), model.predict_proba(frame[:9]).max(1)
    assert total.to_numpy() == pytest.approx(likeliest, abs=1e-5)


def test_a_blank_and_a_text_get_their_own_effects():
    frame = reviews()
    frame["price"] = frame["price"].mask((frame["label"] == "good") & (frame.index % 2 == 0))
    model = tepal.compare(frame, "label", models="logistic", positive="good").model
    rows = pd.DataFrame(
        {"review": ["lovely great", "awful poor"], "travel": "Car", "price": [None, 0]}
    )
    effects = model.explain(rows)
    assert effects["price"][0] > 0.05 and effects["review"][0] > 0 > effects["review"][1]
    assert "price is blank (+0." in written(model, rows[:1], explain=3).to_csv()


def test_reasons_give_the_values_and_effects_largest_first(model):
    row = {"income": 9000, "rate": 21.5, "age": 40, "home": "own"}
    (answer,), (effects,) = (
        it.to_dict("records") for it in (written(model, [row], explain=5), model.explain([row]))
    )
    assert answer["reason_1"] == f"rate = 21.5 ({effects['rate']:+.3f})"
    assert any(str(it).startswith("home = own (-0.") for it in answer.values())
    assert pd.isna(answer["reason_5"])


@pytest.mark.parametrize("coverage", [0.8, 0.9])
def test_sets_cover_each_class_at_the_level(model, coverage):
    rows = loans(20_000, seed=1)
    sets = model.predict_set(rows, coverage)
    covered = pd.Series([true in own for true, own in zip(rows["status"], sets, strict=True)])
    assert covered.groupby(rows["status"]).mean().tolist() == pytest.approx(
        [coverage] * 2, abs=0.05
    )
    possible = written(model, rows[:50], coverage=coverage)["possible"]
    assert possible.str.split("|").tolist() == sets[:50] and min(map(len, sets)) == 1


def test_a_coverage_beyond_the_rows_is_refused_and_a_small_class_is_named():
    model = tepal.compare(blobs(60), "label", models="lda").model
    with pytest.raises(tepal.InputError, match=r"needs 99 held-out rows.*had 60.*at most 0\.983"):
        model.predict_set(blobs(5), 0.99)
    with pytest.raises(tepal.InputError, match="between 0 and 1"):
        model.predict_set(blobs(5), 90)
    with pytest.warns(tepal.TepalWarning, match="too few rows of 'c0', 'c1' and 'c2'"):
        sets = model.predict_set(rows := blobs(3000, seed=1), 0.97)
    assert np.mean([it in own for it, own in zip(rows["label"], sets, strict=True)]) > 0.93


def test_columns_make_a_submission(model, tmp_path):
    rows = loans(5, seed=1).assign(id=["007", *"bcde"], predicted="stale")
    rows.to_csv(tmp_path / "new.csv", index=False)
    done = command(
        "predict", model.save(tmp_path), tmp_path / "new.csv", "--columns", "id,predicted=Survived"
    )
    assert done.stdout.splitlines()[:2] == ["id,Survived", f"007,{model.predict(rows)[0]}"]
    with pytest.raises(tepal.InputError, match="Did you mean 'p_bad'"):
        written(model, rows, columns="id,p_bed")
    with pytest.raises(tepal.InputError, match="'id' twice"):
        written(model, rows, columns="id,predicted=id")


def test_a_format_1_model_explains_and_says_what_needs_training_again():
    model, rows = tepal.load(FORMAT_1), FORMAT_1 / "table.csv"
    assert model.explain(rows).sum(axis=1).between(0, 1).all()
    for method in (model.check, model.predict_set):
        with pytest.raises(tepal.InputError, match="Train again"):
            method(rows)
