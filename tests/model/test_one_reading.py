"""One table, saved in each format and spelling, gets the same answers alone and in any batch."""

import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import tepal
from tepal.io.read import Upload

ZONE = "Europe/Oslo"


def typed_table(rows, seed):
    random = np.random.default_rng(seed)

    def whole(low, high):
        return random.integers(low, high, rows)

    frame = pd.DataFrame(
        {
            "mass": whole(900_000, 4_000_000) / 1000,
            "share": whole(2, 100) / 100,
            "lap": pd.to_timedelta(whole(1800, 100_000), "s"),
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(whole(0, 700), "D"),
            "seen": pd.Timestamp("2024-01-01", tz=ZONE) + pd.to_timedelta(whole(0, 7000), "h"),
            "level": np.where(
                whole(0, 5), (whole(6, 390) / 10).astype(str), random.choice(["<0.5", ">40"], rows)
            ),
            "score": np.where(whole(0, 8), whole(1, 6), 99),
            "zip": random.choice(["00501", "01234", "90210"], rows),
            "band": pd.cut(whole(1, 20), [0, 10, 20]).astype(str),
            "travel": [
                ";".join(random.choice(["Bus", "Car", "Tram", "Boat"], it, False))
                for it in whole(1, 4)
            ],
            "note": [
                ", ".join(random.choice(["très", "bon", "bad", "slow", "fine", "ok"], 6))
                for _ in range(rows)
            ],
        }
    )
    return frame.mask(random.random(frame.shape) < 0.04)


def clock(span):
    minutes, seconds = divmod(int(span.total_seconds()), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        if minutes >= 60
        else f"{minutes}:{seconds:02}"
    )


SPELLINGS = {
    "mass": [str, "{:,.3f}".format],
    "share": ["{:.0%}".format, str],
    "lap": [clock, str, lambda it: str(it.to_pytimedelta())],
    "day": [
        lambda it, form=form: it.strftime(form) for form in ("%d/%m/%Y", "%Y-%m-%d", "%d %b %y")
    ],
    "seen": [str, lambda it: str(it.tz_localize(None))],
    "score": ["{:.0f}".format, str],
    "zip": [str, lambda it: it.lstrip("0")],
    "travel": [str, lambda it: ", ".join(it.lower().split(";")[::-1])],
    "note": [str, str.upper],
}


def as_csv(frame, variant=0, *, european=False):
    cells = frame.astype(object)
    for name, ways in SPELLINGS.items():
        cells[name] = cells[name].map(ways[variant % len(ways)], na_action="ignore")
    for name in ("mass", "share", "level") if european else ():
        cells[name] = cells[name].map(lambda it: it.translate({44: 46, 46: 44}), na_action="ignore")
    text = cells.to_csv(index=False, sep=";" if european else ",")
    return Upload(text.encode("utf-16" if european else "utf-8"), "t.csv")


def as_xlsx(frame):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        forms = {"share": "0%", "lap": "[h]:mm:ss", "day": "dd/mm/yy", "seen": "dd/mm/yy hh:mm"}
        for at, (name, cells) in enumerate(frame.items()):
            style = book.add_format({"num_format": forms.get(name, "General")})
            sheet.write(0, at, name)
            for row, cell in enumerate(cells, 1):
                if not pd.isna(cell):
                    sheet.write(row, at, int(cell) if name == "zip" else cell, style)
    return Upload(file.getvalue(), "t.xlsx")


def with_intervals(frame):
    bands = {"(0, 10]": pd.Interval(0, 10), "(10, 20]": pd.Interval(10, 20)}
    return frame.assign(band=frame["band"].map(bands).astype("category"))


FORMS = [
    with_intervals,
    pl.from_pandas,
    as_xlsx,
    lambda frame: frame.to_dict("records"),
    lambda frame: frame.assign(travel=frame["travel"].str.split(";")),
    lambda frame: Upload(frame.rename_axis("row").sort_index().to_parquet(index=True), "t.parquet"),
    *(lambda frame, at=at: as_csv(frame, at) for at in range(3)),
    lambda frame: as_csv(frame, 1, european=True),
]


@pytest.fixture(scope="module", params=[as_csv, as_xlsx, with_intervals])
def model(request):
    frame = typed_table(300, 0)
    frame["y"] = np.where(
        frame["share"].fillna(0.5) + frame["mass"].fillna(2000) / 4000 > 1.1, "a", "b"
    )
    options = {"group": "none", "time": "none", "diagnostics": False, "effort": "quick"}
    return tepal.compare(request.param(frame), "y", models="text_linear", **options).model


def test_every_column_is_an_input_of_its_kind(model):
    kinds = "number number number date date number number category category list text"
    assert [column.kind for column in model.schema.columns] == kinds.split()


@settings(max_examples=25)
@given(seed=st.integers(1, 999), rows=st.sampled_from([2, 7, 40]), form=st.sampled_from(FORMS))
def test_a_row_has_one_answer(model, seed, rows, form):
    frame = typed_table(rows, seed)
    expected = model.predict_proba(frame)
    for part in (slice(None), slice(-1, None)):
        try:
            found = model.predict_proba(form(frame[part]))
        except tepal.InputError as error:  # 05/07/2024 alone, if training had no such spelling
            assert "day or the month" in str(error) and model.schema.columns[3].day_first is None
        else:
            np.testing.assert_allclose(found, expected[part], atol=1e-6)


def test_a_moment_in_another_zone_is_the_same_moment():
    frame = typed_table(200, 0)[["seen"]].dropna()
    frame["y"] = frame["seen"].dt.hour > 11
    model = tepal.compare(frame, "y", models="lda", time="none", diagnostics=False).model
    in_utc = frame.assign(seen=frame["seen"].dt.tz_convert(datetime.UTC))
    for rows in (in_utc, in_utc.astype(str)):
        np.testing.assert_allclose(model.predict_proba(rows), model.predict_proba(frame), atol=1e-6)


def test_a_row_of_gaps_keeps_its_place(model):
    frame = typed_table(4, 1)
    frame.iloc[[1, 3]] = None
    assert model.predict_proba(as_csv(frame)) == pytest.approx(model.predict_proba(frame))


def test_a_named_index_is_no_input(tmp_path):
    frame = pd.DataFrame(
        {"a": np.arange(40.0) % 7, "y": [0, 1] * 20}, pd.Index(np.arange(40) % 9 / 2, name="key")
    )
    frame.to_parquet(tmp_path / "t.parquet")
    assert tepal.explore(tmp_path / "t.parquet").to_json()["features"] == ["a"]
