"""`check`, and `evaluate --by`."""

import json
import warnings

import numpy as np
import pytest
from support.examples import command, in_time, loans, reviews, subjects

import tepal

NEW = loans(3000, seed=1)


@pytest.fixture(scope="module")
def model():
    return tepal.compare(loans(), "status", models="logistic", cost="miss=5,false_alarm=1").model


def shifted(model, rows):
    return {each["column"]: each["message"] for each in model.check(rows)["shifted"]}


@pytest.mark.parametrize("size", [1, 5, 50, 3000])
def test_like_rows_seldom_raise_an_alarm(model, size):
    assert sum(bool(shifted(model, loans(size, seed))) for seed in range(1, 21)) <= 1


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("rate", lambda it: it + 1.5, "is higher: its median is 13."),
        ("rate", lambda it: it / 100, "check its units"),
        ("rate", lambda it: 12 + 2 * (it - 12), "varies more"),
        ("income", lambda it: it.mask(it.index % 5 == 0), "blank in 20% of rows, against 0%"),
        ("income", lambda it: it * np.nan, "blank in 100% of rows"),
        ("home", lambda it: it.mask(it.index % 10 == 0, "boat"), "not seen in training in 10%"),
        ("home", lambda it: it.replace("own", "rent"), "against"),
    ],
)
def test_a_shift_is_found_in_its_column_alone(model, column, change, words):
    found = shifted(model, NEW[:500].assign(**{column: change(NEW[column][:500])}))
    assert list(found) == [column] and words in found[column]


def test_the_command_ranks_shifts_and_predict_warns(model, tmp_path):
    NEW.to_csv(tmp_path / "like.csv")
    NEW.assign(income=NEW["income"] / 2, age=NEW["age"] + 3).to_csv(tmp_path / "moved.csv")
    model.save(tmp_path)
    assert command("check", ".", "like.csv", cwd=tmp_path).returncode == 0
    done = command("check", ".", "moved.csv", "--json", cwd=tmp_path)
    assert done.returncode == 3
    assert [it["column"] for it in json.loads(done.stdout)["shifted"]] == ["income", "age"]
    assert "have shifted" in command("predict", ".", "moved.csv", cwd=tmp_path).stderr
    with warnings.catch_warnings(action="error"):
        model.predict(NEW[NEW["income"] < 100_000])


def test_accuracy_is_estimated_without_labels_on_harder_rows(model):
    rows = (many := loans(20_000, seed=2))[many["rate"] > 15]
    found, truth = model.check(rows.drop(columns="status")), model.evaluate(rows)["accuracy"]
    assert found["estimated_accuracy"] == pytest.approx(truth, abs=0.05)
    assert truth < found["expected_accuracy"] - 0.2
    assert found["predicted"]["bad"]["batch"] > 3 * found["predicted"]["bad"]["training"]


def test_new_subjects_later_times_and_new_texts_are_no_shift():
    def trained(frame, **options):
        return tepal.compare(frame, "label", models="lda", diagnostics=False, **options).model

    grouped = trained(subjects().assign(who=np.arange(240) // 8), group="who")
    assert sum(bool(shifted(grouped, subjects(seed=seed))) for seed in range(1, 11)) <= 1
    assert "seen" not in shifted(
        trained(in_time()[:300], time="seen", keep="seen"), in_time()[300:]
    )
    texts, new = trained(reviews()), reviews(1000, seed=1)
    assert shifted(texts, new) == {}
    assert "is shorter" in shifted(texts, new.assign(review=new["review"].str[:12]))["review"]


def test_each_subgroup_is_scored_as_if_alone(model):
    rows = NEW.assign(branch=np.tile(["North", "North ", "South", None], 750))
    found = model.evaluate(rows, by="branch")
    alone = model.evaluate(rows[rows["branch"] == "South"])
    assert [it["rows"] for it in found["by"].values()] == [1500, 750, 750]
    assert found["by"]["South"] == alone | {"warnings": []} and "(blank)" in found["by"]
    (missed, hit), said = alone["confusion"][0][::-1], np.sum(alone["confusion"], 0)[0]
    assert (alone["recall"], alone["precision"]) == pytest.approx(
        (hit / (hit + missed), hit / said)
    )
    assert alone["cost"] == pytest.approx((5 * missed + said - hit) / 750)
    assert alone["intervals"]["calibration"]["low"] < alone["calibration"] < 0.03
    assert [it["rows"] for it in model.evaluate(rows, by="income")["by"].values()] == [750] * 4
    with pytest.raises(tepal.InputError, match="Did you mean 'branch'"):
        model.evaluate(rows, by="brunch")
