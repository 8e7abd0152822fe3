"""Train on the small tables in ../shared/cases, and predict their new rows."""

import io

import numpy as np
import pytest
from support.made_up import EXPECTED, PUBLISHED, SHARED, needs_shared

import tepal

pytestmark = needs_shared

CASES = SHARED / "cases"


def trained(path, target):
    return tepal.compare(path, target=target, models=["lda"], effort="quick", jobs=1).model


@pytest.mark.parametrize(
    ("name", "target", "new", "labels", "warning"),
    [
        ("labels_true_false", "passed", "two_rows_new", "TRUE FALSE", ""),
        ("labels_signed", "side", "two_rows_new", "-1 1", ""),
        ("odd_names", "grade / batch", "odd_names_new", "low mid high", ""),
        ("semicolon_export", "wood", "three_rows_new", "oak pine elm", ""),
        ("question_marks", "wood", "three_rows_new", "oak pine elm", ""),
        ("twelve_classes", "bin", "twelve_classes_new", " ".join(map(str, range(1, 13))), ""),
        (
            "unseen_category",
            "wood",
            "unseen_category_new",
            "oak pine oak pine",
            "'oiled', in 1 row",
        ),
        (
            "infinite_values",
            "wood",
            "infinite_values_new",
            "oak pine pine",
            "infinite value in 1 row (row 2)",
        ),
    ],
)
def test_new_rows_get_their_class(name, target, new, labels, warning):
    model, path = trained(CASES / f"{name}.csv", target), CASES / f"{new}.csv"
    answers = model.answer(path)
    assert answers.labels == labels.split()
    assert model.classes_[answers.probabilities.argmax(axis=1)].tolist() == answers.labels
    warnings = " ".join(model.write_predictions(path, io.BytesIO()))
    assert warning in warnings if warning else not warnings


def test_columns_are_matched_by_name():
    model = trained(CASES / "column_order.csv", "shape")
    plain = model.answer(CASES / "column_order_new.csv")
    shuffled = model.answer(CASES / "column_order_new_shuffled.csv")
    assert plain.labels == ["long", "wide", "tall"]
    np.testing.assert_array_equal(shuffled.probabilities, plain.probabilities)
    with pytest.raises(tepal.InputError, match="needs: 'width'"):
        model.predict(CASES / "column_order_new_missing.csv")


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda it: it["file"])
def test_a_model_scores_its_own_published_file(expected):
    path = PUBLISHED / expected["file"]
    result = trained(path, int(expected["target_position"])).evaluate(path)
    assert result["rows"] == np.sum(result["confusion"]) == int(expected["rows"])
    assert result["accuracy"] > np.sum(result["confusion"], axis=1).max() / result["rows"]
