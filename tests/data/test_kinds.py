import datetime
import math

import numpy as np
import pytest
from support.made_up import as_text, planks, said

from tepal.data.load import load_dataset
from tepal.io.dates import parse_date
from tepal.io.numbers import parse_number
from tepal.io.read import Upload


def with_column(cells, separator=",", **options):
    columns = {"it": cells, "size": [n * 7 % 11 for n in range(len(cells))]}
    columns["wood"] = planks(len(cells))["wood"]
    upload = Upload(as_text(columns, separator).encode(), "t.csv")
    return load_dataset(upload, target="wood", keep=["it"], **options)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (" .28", 0.28),
        ("+1E3", 1000),
        ("1,5", 1.5),
        ("0,125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1.234.567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("−2", -2),
        ("(2.5)", -2.5),
        ("2.5-", -2.5),
        ("-$1,200.00", -1200),
        ("3,50 €", 3.5),
        ("12%", 12),
        ("12:30", 12.5),
        ("１２", 12),
        ("-Inf", -math.inf),
    ],
)
def test_spellings_of_a_number(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    "text", ["", "1-2", "1.2.3", "12 34", "A11", "1_000", "5more", "<<1", "--1"]
)
def test_what_is_no_number(text):
    assert math.isnan(parse_number(text))


@pytest.mark.parametrize(
    "text",
    [
        *("2024-01-31", "2024/1/31", "31.01.24", "31/1/2024", "31-Jan-24", "31JAN2024"),
        *("January 31st, 2024", "Wed, 31 Jan 2024", "2024-01-31T00:00:00+01:00"),
        "31/01/2024 12:00 AM",
    ],
)
def test_spellings_of_a_date(text):
    assert parse_date(text) == (datetime.date(2024, 1, 31) - datetime.date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["1,234", "0,5"], ";", [1.234, 0.5]),
        (["1,234", "0.5"], ",", [1234, 0.5]),
        (["1.234", "0,5"], ";", [1234, 0.5]),
        (["1.234", "950"], ",", [1.234, 950]),
        (["5 kg", "7.5kg"], ",", [5, 7.5]),
    ],
)
def test_a_column_settles_its_own_spelling(cells, separator, values):
    dataset = with_column(cells * 15, separator)
    assert dataset.values[:2, 0].tolist() == values
    assert not said(dataset, "number_spelling")


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_a_doubtful_mark_is_reported(cell, separator):
    assert cell in said(with_column([cell, "950"] * 15, separator), "number_spelling")


def test_a_quoted_list_does_not_turn_points_into_thousands():
    columns = {"it": ["1.234", "2.345"] * 15, "picked": ["1,2"] * 30, "wood": planks(30)["wood"]}
    dataset = load_dataset(Upload(as_text(columns).encode(), "t.csv"), target="wood")
    assert dataset.values[0, 0] == 1.234


def test_one_typed_comma_does_not_turn_points_into_thousands():
    columns = planks(30) | {"length": ["3,5", "1.234", *["2.345"] * 28]}
    dataset = load_dataset(Upload(as_text(columns, "\t").encode(), "t.tsv"), target="wood")
    assert dataset.values[:2, 0].tolist() == [3.5, 1.234]


def test_doubtful_dates_are_reported():
    dataset = with_column([f"03/{day:02}/2024" for day in range(1, 13)] * 2)
    assert np.ptp(dataset.values[:, 0]) == 11
    assert "month first" in said(dataset, "date_spelling")


def test_stray_words_leave_a_column_numeric():
    dataset = with_column(["broken", "12 or so", *planks(40)["length"]])
    assert np.isnan(dataset.values[:, 0]).sum() == 2
    assert "'broken'" in said(dataset, "stray_words")


@pytest.mark.parametrize("cells", [["2", "3", "4", "5more"], ["1.2.10", "1.3.11"], ["1st", "2nd"]])
def test_codes_are_categories(cells):
    assert with_column(cells * 12).schema.columns[0].levels == tuple(cells)


def test_a_column_of_numbers_may_be_mostly_gaps():
    dataset = with_column(["NA"] * 50 + ["1.5", "2.5", "inf"])
    assert dataset.schema.columns[0].kind == "number"
    assert "1 infinite value" in said(dataset, "infinite")


@pytest.mark.parametrize(
    ("counts", "levels"),
    [
        ({"setosa": 50, "Setosa": 1, " setosa ": 1, "rose": 20}, ("rose", "setosa")),
        ({"red oak": 30, "redoak": 1, "red  oak.": 1, "elm": 20}, ("elm", "red oak")),
        ({"AA": 81, "Aa": 18, "aa": 1}, ("AA", "Aa", "aa")),
        ({"AA": 95, "Aa": 3}, ("AA", "Aa")),
        ({"Polish": 20, "polish": 25}, ("Polish", "polish")),
        ({"A": 40, "A-": 2, "A+": 2}, ("A", "A+", "A-")),
        ({"M": 40, "m": 1, "F": 40}, ("F", "M")),
        ({"Yes": 20, "yes": 19, "No": 30}, ("No", "Yes")),
        ({"Y": 20, "y": 19, "N": 30}, ("N", "Y")),
        ({"Male": 20, "male": 19, "Female": 20, "FEMALE": 19}, ("Female", "Male")),
        ({"EU": 30, "NA": 25, "AS": 30}, ("AS", "EU", "NA")),
        ({"EU": 30, "NA": 3, "AS": 30}, ("AS", "EU")),
        ({"none": 8, "mild": 30, "severe": 30}, ("mild", "none", "severe")),
        ({"+": 40, "-": 5}, ("+", "-")),
    ],
)
def test_slips_are_tidied_and_distinctions_survive(counts, levels):
    cells = [text for text, count in counts.items() for _ in range(count)]
    assert with_column(cells).schema.columns[0].levels == levels


def test_the_users_marks_replace_the_usual_ones():
    assert "NA" in with_column(["EU"] * 30 + ["NA"], missing=["x"]).schema.columns[0].levels
    lengths = ["-1.0", "?", *planks(30)["length"]]
    assert np.isnan(with_column(lengths, missing=["-1"]).values[:, 0]).sum() == 2
