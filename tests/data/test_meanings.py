"""Codes, limits, lists, durations and codes for gaps, and the options that overrule each guess."""

import datetime

import numpy as np
import pandas as pd
import pytest
from support.made_up import as_text, said

from tepal import InputError
from tepal.data.levels import LevelMatcher
from tepal.data.load import load_dataset
from tepal.io.dates import date_text
from tepal.io.read import Upload

ROWS = 120
RANDOM = np.random.default_rng(0)
SCALE = (np.arange(ROWS) % 5 + 1).tolist()
AGES = RANDOM.integers(18, 80, ROWS).tolist()
POSTCODES = RANDOM.integers(10_000, 99_999, 15)


def read(cells, name="it", separator=",", **options):
    cells = (
        [cells[at] for at in RANDOM.permutation(ROWS) % len(cells)] if len(cells) < 16 else cells
    )
    columns = {name: cells, "age": AGES, "y": ["a", "b"] * (ROWS // 2)}
    return load_dataset(
        Upload(as_text(columns, separator).encode(), "t.csv"), target="y", **options
    )


def picks(options, separator):
    chosen = RANDOM.random((ROWS, len(options))) < 0.4
    return [separator.join(np.array(options)[own]) for own in chosen]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("it", ["007", "012", "130"], "category"),
        ("Zip Code", [10115, 80331, 20095], "category"),
        ("it", POSTCODES.tolist(), "category"),
        ("it", [*(f"{400 + at}" for at in range(ROWS // 2 - 2)), "V27", "E880"] * 2, "category"),
        ("it", ["<18", ">65"], "category"),
        ("it", ["<18", "18-40", "41-65", ">65"], "category"),
        ("it", ["Paris, France", "Lyon, France", "Graz, Austria", "Linz, Austria"], "category"),
        ("it", [f"I {it} agree with this statement" for it in "abcdefg"], "category"),
        ("salary", (POSTCODES // 500 * 500).tolist(), "number"),
        ("lines of code", [120, 480, 33], "number"),
        ("it", ["1,5", "2,5", "3,5", "4,5", "1", "2", "3", "4", "5"], "number"),
        ("it", [f"{it:.1f}".replace(".", ",") for it in RANDOM.uniform(1, 8, ROWS)], "number"),
        ("order date", [20240131, 20240215, 20231224], "date"),
        *(
            ("it", picks(["Bus", "Car", "On foot", "Tram"], it), "list")
            for it in (";", ", ", "|", "/")
        ),
        *(("it", picks(list("123456"), it), "list") for it in (";", ",", " ")),
        ("it", [str(it.split()) for it in picks(["red", "green", "blue", "pink"], " ")], "list"),
    ],
)
def test_kinds(name, cells, kind):
    assert read(cells, name).schema.columns[0].kind == kind


@pytest.mark.parametrize(("name", "form"), [("phone", "555{}"), ("contact", "+47 9{}")])
def test_a_phone_number_is_no_measurement(name, form):
    assert (
        name in read([form.format(it) for it in RANDOM.integers(10**6, 10**7, ROWS)], name).dropped
    )


def test_a_list_has_a_flag_for_each_option():
    dataset = read(["Bus;car", "Car", "Tram;Bus", "Car;Tram;Bus", "Tram", "Car;Tram"])
    assert dataset.schema.columns[0].levels == ("Bus", "Car", "Tram")
    assert dataset.bags[0].padded(np.array([0])).tolist() == [[1, 2]]


def test_north_dakota_is_no_gap():
    assert "ND" in read(["CA", "TX", "NY"] * 39 + ["ND", "CA", "TX"]).schema.columns[0].levels


def test_a_code_matches_without_its_zeros():
    matcher = LevelMatcher(["00501", "038.90", "07", "7", "V27"])
    assert [matcher.find(it) for it in ("501", "501.0", "38.9", "7", "007")] == [0, 0, 1, 3, None]


def test_a_limit_keeps_its_side():
    values = read(["<0.5", "0.5", "≥ 40", "40", *AGES[4:]]).values[:4, 0]
    assert values == pytest.approx([0.5, 0.5, 40, 40], rel=1e-4)
    assert np.float32(values[0]) < values[1] and np.float32(values[2]) > values[3]


@pytest.mark.parametrize(
    ("odd", "rest", "gaps"),
    [
        ([99, -9], SCALE, 2),
        ([998, 999, 77], SCALE, 3),
        ([-999], AGES, 1),
        ([99, 999], AGES, 1),
        ([99, 98], AGES, 0),
        ([-9], [it - 20 for it in AGES], 0),
        ([99, 99], [9, 19, 29] * 40, 0),
    ],
)
def test_codes_far_off_the_scale_are_gaps(odd, rest, gaps):
    dataset = read([*odd, *rest][:ROWS])
    assert np.isnan(dataset.values[:, 0]).sum() == gaps
    assert ("missing=" in said(dataset, "placeholder")) == bool(gaps)


def test_marks_for_one_column_overrule_the_guess():
    cells = [99, 3, *SCALE[2:]]
    assert not np.isnan(read(cells, missing=["it="]).values).any()
    dataset = read(cells, missing=[f"it=3,{AGES[0]}"])
    assert np.isnan(dataset.values).sum(0).tolist() == [cells.count(3), 0]
    days = ["1900-01-01", *pd.date_range("2024", periods=ROWS - 1).strftime("%d/%m/%Y")]
    assert np.isnan(read(days, missing=["it=1/1/1900"], time="none").values[0, 0])


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        (["58:30", "1:02:15", "45:00"], [0.975, 1.0375, 0.75]),
        (["12:30", "08:15:00", "17:45:00"], [12.5, 8.25, 17.75]),
        (["1 day, 2:00:00", "0 days 00:30:00", "27:00:00"], [26, 0.5, 27]),
    ],
)
def test_durations_share_one_scale(cells, hours):
    assert read(cells * 40).values[:3, 0] == pytest.approx(hours)


@pytest.mark.parametrize(("first", "last"), [(1935, 2004), (1930, 1962), (2019, 2031)])
def test_two_digit_years_lie_together(first, last):
    days = [datetime.date(first + at % (last - first + 1), 3, 25) for at in range(ROWS)]
    dataset = read([day.strftime("%d/%m/%y") for day in days], time="none")
    assert [date_text(it) for it in dataset.values[:, 0]] == list(map(str, days))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["007", "012"], "number"),
        (SCALE, "category"),
        ([45422, 45491, 45409], "date"),
        (["red oak", "white oak"], "text"),
        (["2,4", "4,2", "3"], "list"),
        (list(range(ROWS)), "number"),
    ],
)
def test_a_stated_kind_overrules_the_guess(cells, kind):
    column = read(cells, "a=b, c", type=[f"a=b, c={kind}"], time="none").schema.columns[0]
    assert (column.name, column.kind) == ("a=b, c", kind)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": ["it=colour"]}, "Choose from: number, category"),
        ({"type": ["text"]}, "Give a column and its kind"),
        ({"type": ["ti=text"]}, "Unknown `type` column 'ti'"),
        ({"type": ["it=number"]}, "'it' holds no number"),
        ({"missing": ["ti=9"]}, "Unknown `missing` column 'ti'"),
        ({"header": 500}, "no row starts on that line"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        read(["oak", "elm"], **options)
