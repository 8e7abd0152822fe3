import numpy as np
import pytest
from support.made_up import WOODS, inputs, planks, said

from tepal import InputError
from tepal.data.load import load_dataset

ROWS = 120
KINDS = np.arange(ROWS) % 3


def audit(extra=(), rows=ROWS, **options):
    return load_dataset(planks(rows) | dict(extra), **{"target": "wood"} | options)


def random():
    return np.random.default_rng(1)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", range(ROWS), "numbers the rows"),
        ("n", random().permutation(ROWS), "identifier"),
        ("n", np.sort(random().choice(2 * ROWS, ROWS, replace=False)), "numbers the rows"),
        ("PatientID", random().integers(10**6, 10**7, ROWS), "identifier"),
        ("crate", [f"CR-{n * 37}" for n in range(ROWS)], "identifier"),
        (
            "story",
            [f"{n} {n + 1} {n + 2} {n + 3}" for n in range(1000, 9000, 8000 // ROWS)][:ROWS],
            "no word",
        ),
        ("yard", ["north"] * ROWS, "one value"),
        ("spare", [None] * ROWS, "empty"),
        ("bay", np.array(["x", "y", "z"])[KINDS], "class under other names"),
        ("bay", KINDS * 10, "class under other names"),
    ],
)
def test_a_misleading_column_is_left_out_until_kept(name, cells, reason):
    dataset = audit({name: cells})
    assert reason in dataset.dropped[name]
    assert any(name in finding.message for finding in dataset.findings)
    assert name in inputs(audit({name: cells}, keep=[name]))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("area", random().choice(np.arange(20_000, 90_000), ROWS, replace=False)),
        ("price", np.sort(random().choice(np.arange(10**5, 10**6), ROWS, replace=False))),
        ("hour", np.arange(ROWS) % 23),
        ("heat index", random().integers(60, 160, ROWS)),
        ("Reynolds number", random().integers(10**3, 10**6, ROWS)),
        ("pipe ID", random().normal(5, 1, ROWS)),
        ("store_id", random().integers(0, 6, ROWS)),
        ("county", [f"county {n}" for n in random().integers(0, 30, ROWS)]),
        ("opinion", random().choice(["Neither agree nor disagree", "I do not know"], ROWS)),
        ("smoker", random().choice(["x", ""], ROWS)),
        ("age", KINDS * 12 + random().integers(0, 12, ROWS)),
    ],
)
def test_an_ordinary_column_is_neither_identifier_nor_group(name, cells):
    dataset = audit({name: cells})
    assert name in inputs(dataset)
    assert dataset.fold_groups is None


def test_a_kept_copy_of_the_class_keeps_its_warning():
    assert "'bay'" in said(audit({"bay": KINDS}, keep=["bay"]), "class_copy")


@pytest.mark.parametrize("noise", [np.zeros(ROWS), random().normal(0, 0.01, ROWS)])
def test_a_near_copy_is_kept_with_a_warning(noise):
    cells = KINDS + noise
    cells[[5, 50]] = cells[[6, 51]]
    dataset = audit({"bay": cells})
    assert "bay" in inputs(dataset)
    assert said(dataset, "near_perfect").startswith("'bay' alone")


@pytest.mark.parametrize("name", ["tree", "subject_id"])
def test_subjects_make_the_folds_go_by_group(name):
    subjects = np.arange(ROWS) % 30
    cells = subjects if name == "subject_id" else [f"T{n}" for n in subjects]
    dataset = audit({name: cells})
    assert (dataset.group, dataset.is_detected, name in inputs(dataset)) == (name, True, False)
    assert audit({name: cells}, keep=[name]).schema.columns[-1].kind == "category"
    assert (
        len(set(zip(dataset.fold_groups, subjects, strict=True)))
        == dataset.fold_groups.max() + 1
        == 30
    )
    assert audit({name: cells}, group="none").fold_groups is None


def test_a_dominant_class_does_not_make_a_category_a_group():
    woods = ["oak"] * 580 + ["elm"] * 20
    county = [f"county {n}" for n in random().integers(0, 40, 600)]
    assert audit({"wood": woods, "county": county}, rows=600).group is None


def test_copied_rows_share_a_unit_and_join_their_groups():
    columns = {name: cells + cells[:20] for name, cells in planks(ROWS).items()}
    units = load_dataset(columns, target="wood").fold_groups
    assert (units[:20] == units[ROWS:]).all()
    assert units.max() + 1 == ROWS
    columns["batch"] = np.arange(ROWS + 20) // 20
    units = load_dataset(columns, target="wood", group="batch").fold_groups
    assert units[0] == units[-1]
    assert units.max() + 1 == ROWS // 20


def test_repeats_among_a_few_categories_are_natural():
    columns = dict(zip("abcde", random().choice(["low", "mid", "high"], (5, 600)), strict=True))
    assert load_dataset(columns, target="e").fold_groups is None


def test_columns_that_steer_the_folds_are_not_inputs():
    extra = {
        "day": [f"2024-01-{n % 28 + 1:02}" for n in range(ROWS)],
        "w": np.arange(ROWS) % 4,
        "part": ["a", "b"] * (ROWS // 2),
    }
    dataset = audit(extra, time="day", weight="w", folds="7", group="finish", keep=["finish"])
    assert inputs(dataset) == ["length", "mass", "finish"]
    assert list(dataset.dropped) == list(extra)
    assert dataset.row_numbers[:4].tolist() == [2, 3, 4, 6]
    assert dataset.weights[:4].tolist() == [1, 2, 3, 1]
    assert np.diff(dataset.times[:4]).tolist() == [1, 1, 2]
    assert dataset.given_folds[:4].tolist() == [1, 0, 1, 1]
    assert (dataset.group, dataset.is_detected) == ("finish", False)


def test_a_name_with_a_comma_is_tried_whole_first():
    extra = {"length,mass": planks(ROWS, 1)["mass"]}
    assert list(audit(extra, drop=["length,mass"]).dropped) == ["length,mass"]
    assert list(audit(extra, drop=["Length, 3"]).dropped) == ["length", "finish"]


def test_labels_are_tidied_and_rows_without_a_usable_class_left_out():
    woods = ["Oak", "", "?", "yew", "ash", "ash", *planks(ROWS - 6)["wood"]]
    dataset = audit({"wood": woods})
    assert dataset.schema.classes == ("ash", "elm", "oak", "pine")
    assert dataset.row_numbers[:3].tolist() == [1, 5, 6]
    assert "'Oak' as 'oak'" in said(dataset, "tidied")
    assert f"2 of {ROWS} rows" in said(dataset, "no_class")
    assert "'yew' has 1 row" in said(dataset, "rare_class")
    assert "'ash' (2 rows)" in said(dataset, "small_class")
    assert set(audit({"wood": woods}, keep_every_class=True).schema.classes) == set(woods) - {""}


def test_numeric_labels_keep_their_spelling_in_numeric_order():
    labels = ["10", "-1", "02", "10.0"] * (ROWS // 4)
    assert audit({"wood": labels}).schema.classes == ("-1", "02", "10")


@pytest.mark.parametrize(
    ("names", "target"),
    [
        ("length mass wood", "wood"),
        ("wood length mass", "wood"),
        ("finish label length wood", "label"),
        ("finish length class", "class"),
        ("finish species length", "species"),
        ("length finish wood", None),
        ("flag class length", None),
        ("length class flag", None),
        ("length flag wood", None),
        ("length finish mass", None),
    ],
)
def test_the_class_is_taken_only_when_evident(names, target):
    known = planks() | {"flag": [0, 1] * 30}
    columns = {name: known.get(name, random().choice(WOODS, 60)) for name in names.split()}
    if target:
        assert f"Took '{target}'" in said(load_dataset(columns), "target")
    else:
        with pytest.raises(InputError, match=r"`target`.*candidates"):
            load_dataset(columns)


@pytest.mark.parametrize(
    ("extra", "options", "message"),
    [
        ({}, {"target": "wod"}, "Did you mean 'wood'"),
        ({}, {"target": 9}, "from 1 to 4"),
        ({}, {"target": "length"}, "looks like a measurement"),
        ({"wood": [f"w{n}" for n in range(ROWS)]}, {}, "identifier"),
        ({"wood": ["oak"] * ROWS}, {}, "only one class"),
        ({"wood": [""] * ROWS}, {}, "no class"),
        ({}, {"drop": ["1,2,3"]}, "no column left"),
        ({}, {"drop": ["wood"]}, "is the class"),
        ({}, {"drop": ["mass"], "keep": ["mass"]}, "both"),
        ({}, {"time": "finish"}, "holds text"),
        ({}, {"weight": "finish"}, "does not hold numbers"),
        ({"w": KINDS - 1}, {"weight": "w"}, "negative in row 1"),
        ({"t": [None, *range(ROWS - 1)]}, {"time": "t"}, "first in row 1"),
        ({"g": [""] * ROWS}, {"group": "g"}, "fewer than 2 values"),
        ({"f": [1] * ROWS}, {"folds": "f"}, "only one value"),
    ],
)
def test_a_faulty_request_gets_a_plain_message(extra, options, message):
    with pytest.raises(InputError, match=message):
        audit(extra, **options)


def test_limits_on_classes_and_categories():
    with pytest.raises(InputError, match="limit is 1,000"):
        audit({"wood": [f"w{n // 3}" for n in range(3_300)]}, rows=3_300)
    with pytest.raises(InputError, match="limit is 10,000"):
        audit({"code": [f"c{n}" for n in range(10_002)]}, rows=10_002, keep=["code"])


def test_flags_and_columns_of_mostly_one_value_have_no_outliers():
    rare = np.arange(ROWS) % 20 == 0
    dataset = audit({"flag": rare * 1, "dose": rare * np.arange(ROWS) / 7})
    assert not dataset.outliers[:, 2:].any()
