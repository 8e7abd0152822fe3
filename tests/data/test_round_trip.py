"""Write a random table in a random dialect, and read it back."""

import csv
import datetime

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.made_up import as_text

from tepal.data.load import load_dataset
from tepal.io.cells import text_array
from tepal.io.numbers import parse_number, read_numbers
from tepal.io.read import Upload

seeded = settings(derandomize=True, deadline=None, max_examples=80, database=None)

WORDS = ["oak", "red pine", "élan", 'the "top"', "a, b", "c; d", "it's", "Größe", "x|y", "n°5"]
NAMES = ["length", "mass (g)", "höhe", "ratio a:b", "weight, dry", "x.1", "temp <5", "size; net"]
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]
NUMBER_FORMS = [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"), (".", "'")]


@seeded
@given(
    seed=st.integers(0, 10_000),
    kinds=st.lists(st.sampled_from(["number", "category", "date"]), min_size=1, max_size=6),
    rows=st.sampled_from([24, 60, 230]),
    separator=st.sampled_from([",", ";", "\t", "|"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    number_form=st.sampled_from(NUMBER_FORMS),
    date_form=st.sampled_from(DATE_FORMS),
    gap=st.sampled_from(["", "NA", "?", "#N/A"]),
    header=st.booleans(),
    title=st.sampled_from(["", "Results of the trial\n\n"]),
)
def test_a_random_table_reads_back(
    seed, kinds, rows, separator, quoting, line_end, encoding, number_form, date_form, gap,
    header, title,
):  # fmt: skip
    random = np.random.default_rng(seed)
    marks = str.maketrans({".": number_form[0], ",": number_form[1]})
    columns, expected = {}, []
    for name, kind in zip(random.permutation(NAMES).tolist(), kinds, strict=False):
        if kind == "number":
            values = random.normal(0, 10.0 ** random.integers(0, 7), rows).round(2)
            cells = [f"{value:,.2f}".translate(marks) for value in values]
        elif kind == "date":
            values = random.integers(15_000, 20_000, rows).astype(float)
            start = datetime.date(1970, 1, 1)
            cells = [(start + datetime.timedelta(days)).strftime(date_form) for days in values]
        else:
            levels = sorted(random.choice(WORDS, 3, replace=False).tolist())
            values = random.permutation(np.arange(rows) % 3).astype(float)
            cells = [levels[int(code)] for code in values]
        hole = random.integers(rows)
        values[hole], cells[hole] = np.nan, gap
        columns[name] = cells
        expected.append(values)
    columns["kind"] = ["first", "second"] * (rows // 2)
    text = title + as_text(columns, separator, header, quoting=quoting)
    content = text.replace("\n", line_end).encode(encoding)

    dataset = load_dataset(Upload(content, "t.csv"), target=len(columns))

    np.testing.assert_array_equal(dataset.values, np.column_stack(expected))
    assert [column.kind for column in dataset.schema.columns] == kinds
    assert not header or dataset.schema.layout == tuple(columns)


@seeded
@given(
    texts=st.lists(
        st.one_of(
            st.text("0123456789.,-+e ", max_size=9),
            st.floats().map(repr),
            st.sampled_from(["Inf", "-infinity", "NaN", "0x10", "1_000", "1d5", "nan(1)"]),
        ),
        min_size=1,
        max_size=3,
    ),
    decimal=st.sampled_from(".,"),
)
def test_a_column_and_single_cells_give_the_same_numbers(texts, decimal):
    np.testing.assert_array_equal(
        read_numbers(text_array(texts), decimal).values, [parse_number(it, decimal) for it in texts]
    )
