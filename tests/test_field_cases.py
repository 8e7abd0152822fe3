"""The tables in ../shared/field on which a figure was once wrong."""

import pytest
from support.made_up import SHARED, needs_shared

import tepal

pytestmark = needs_shared


def compared(name, **options):
    return tepal.compare(SHARED / f"field/{name}.csv", effort="quick", diagnostics=False, **options)


@pytest.mark.parametrize(
    ("name", "options", "kind", "column"),
    [
        ("visits", {}, "group", "patient_id"),
        ("takes", {}, "group", "name"),
        ("daily", {}, "time", "date"),
        ("minutes", {}, "time", "time"),
        ("minutes", {"drop": "time"}, "time", "time"),
    ],
)
def test_the_interval_holds_chance(name, options, kind, column):
    run = compared(name, **options)
    assert run.validation == {"kind": kind, "column": column}
    assert run.expected["accuracy"]["low"] < 0.49 < 0.5 < run.expected["accuracy"]["high"]


def test_leaks_are_left_out_or_named():
    assert compared("class_as_flags").to_json()["features"] == ["a", "b"]
    serious = [it.message for it in compared("filled_for_one_class").findings if it.serious]
    assert "'refund' is filled only for 'yes'" in serious[0]


def test_a_clear_roc_auc_is_not_denied():
    run = compared("rare_positive", metric="roc_auc")
    assert "ROC AUC" in repr(run)
    assert "no_signal" not in {finding.kind for finding in run.findings}


@pytest.mark.parametrize(
    ("name", "kind", "least"),
    [
        ("postcodes", "category", 0.74),
        ("censored", "number", 0.84),
        ("list_of_words", "list", 0.9),
        ("list_of_codes", "list", 0.89),
        ("huge_values", "number", 0.98),
    ],
)
def test_a_column_is_read_as_it_is_meant(name, kind, least):
    run = compared(name)
    assert next(iter(run.to_json()["kinds"].values())) == kind
    assert run.expected["accuracy"]["value"] > least
