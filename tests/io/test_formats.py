import dataclasses
import datetime
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from support.made_up import as_text, assert_same, inputs, planks, said, save

from tepal import InputError
from tepal.data.load import load_dataset
from tepal.io.read import read_table
from tepal.model.manifest import Manifest

COLUMNS = planks()
ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]


@pytest.fixture
def clean(tmp_path):
    return load_dataset(save(tmp_path, COLUMNS), target="wood")


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path


def test_a_workbook_with_a_cover_sheet_a_title_and_totals(tmp_path, clean):
    rows = [["Planks"], [], ROWS[0], ["cm", "g"], *ROWS[1:], [], ["Total", 9000]]
    path = workbook(tmp_path / "p.xlsx", About=[["Measured by Ann"], ["in March"]], Data=rows)
    dataset = load_dataset(path, target="wood")
    assert_same(dataset, clean)
    assert "'Data'" in said(dataset, "sheet")


def test_a_sheet_by_name_or_position(tmp_path):
    path = workbook(tmp_path / "p.xlsx", All=ROWS, Some=ROWS[:31])
    assert len(read_table(path, sheet="some")) == len(read_table(path, sheet=2)) == 30
    with pytest.raises(InputError, match="Choose from: All, Some"):
        read_table(path, sheet="Other")


def test_a_sheet_with_dates_truth_values_and_numbers_typed_as_text(tmp_path):
    rows = [[datetime.date(1970, 1, 1 + n), n % 4 < 2, n + 0.125, "ab"[n % 2]] for n in range(20)]
    rows[3][2] = "3,5"
    path = workbook(tmp_path / "p.xlsx", Data=[["day", "dry", "size", "kind"], *rows])
    dataset = load_dataset(path, target="dry")
    assert dataset.schema.classes == ("FALSE", "TRUE")
    assert dataset.values[2:4, :2].tolist() == [[2, 2.125], [3, 3.5]]


def test_a_cell_merged_down_a_column_fills_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["wood", "length"])
        sheet.write_column(2, 2, COLUMNS["length"][:20])
        sheet.merge_range(2, 1, 11, 1, "oak")
        sheet.merge_range(12, 1, 21, 1, "elm")
    assert np.bincount(load_dataset(tmp_path / "p.xlsx").labels).tolist() == [10, 10]


def test_a_far_stray_cell_is_refused_before_reading(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD100000", 1)
    with pytest.raises(InputError, match="XFD100000"):
        read_table(tmp_path / "p.xlsx")


def test_open_document(tmp_path, clean):
    def cell(value):
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        return (
            f'<table:table-cell office:value-type="string"><text:p>{value}</text:p>'
            "</table:table-cell>"
        )

    rows = "".join(f"<table:table-row>{''.join(map(cell, it))}</table:table-row>" for it in ROWS)
    with zipfile.ZipFile(tmp_path / "p.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert_same(load_dataset(tmp_path / "p.ods", target="wood"), clean)


def test_arff(tmp_path, clean):
    head = (
        "% planks\n@relation planks\n@attribute length real\n@attribute mass numeric\n"
        "@attribute finish {matt,satin,gloss}\n@attribute wood {oak,pine,elm}\n@data\n"
    )
    path = save(tmp_path, head + as_text(COLUMNS, header=False), "p.txt")
    assert_same(load_dataset(path, target="wood"), clean)


def test_arff_with_dates_and_coded_categories(tmp_path):
    head = (
        '@RELATION r\n@ATTRIBUTE day DATE "yyyy-MM-dd"\n@ATTRIBUTE code {1,2,3}\n'
        "@ATTRIBUTE class {a,b}\n@DATA\n"
    )
    rows = "".join(f"2024-01-{n + 1:02},{n % 3 + 1},{'ab'[n % 2]}\n" for n in range(20))
    dataset = load_dataset(save(tmp_path, head + rows, "p.arff"))
    assert [column.kind for column in dataset.schema.columns] == ["date", "category"]


def test_parquet_and_json(tmp_path, clean):
    frame = pd.DataFrame(COLUMNS, index=np.arange(60)[::-1] ** 2)
    frame.to_parquet(tmp_path / "p.parquet")
    frame.to_json(tmp_path / "p.json", orient="records")
    frame.to_json(tmp_path / "p.jsonl", orient="records", lines=True)
    for suffix in ("parquet", "json", "jsonl"):
        assert_same(load_dataset(tmp_path / f"p.{suffix}", target="wood"), clean)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.parquet", b"PAR1\0\0cut"),
        ("p.xls", b"\xd0\xcf\x11\xe0cut"),
        ("p.xlsx", b"PK\x03\x04cut"),
        ("p.arff", b"@relation r\n@attribute a real\n@data\nx,y\n"),
        ("p.json", b'[{"a": 1'),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, content):
    with pytest.raises(InputError, match=name):
        read_table(save(tmp_path, content, name))


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        dict,
        lambda it: pd.DataFrame(it).convert_dtypes(),
        lambda it: pd.DataFrame(it).astype(object),
        lambda it: pd.DataFrame(it).astype({"finish": "category", "wood": "category"}),
        lambda it: pl.DataFrame(it).cast({"finish": pl.Categorical}),
    ],
)
def test_frames(make, clean):
    assert_same(load_dataset(make(COLUMNS), target="wood"), clean)


def test_an_array(clean):
    dataset = load_dataset(pd.DataFrame(COLUMNS).to_numpy(), target=4)
    assert_same(dataset, clean, names=False)
    assert inputs(dataset) == ["column 1", "column 2", "column 3"]


def awkward_frame():
    return pd.DataFrame(
        {
            "mixed": [1.5, "2.5", None, 4, 8.25] * 12,
            "coded": pd.Categorical([10, 20, None, 30] * 15),
            "bins": pd.cut(COLUMNS["length"], 3),
            "day": pd.date_range("2024-03-01", periods=60, tz="Europe/Paris"),
            "wait": pd.to_timedelta(COLUMNS["length"], unit="h"),
            "flag": pd.array([True, False, None, True] * 15),
            7: np.float32(COLUMNS["mass"]),
            "empty": None,
            "kind": [3, 10, 10] * 20,
        }
    )


@pytest.mark.parametrize(
    "frame", [awkward_frame(), pl.DataFrame(COLUMNS), np.eye(3)[[0, 1, 2] * 9]]
)
def test_a_snapshot_reads_back_as_the_same_dataset(frame, tmp_path):
    table = read_table(frame)
    options = {"target": len(table.names), "keep_every_class": True}
    first = load_dataset(table, **options)
    again = load_dataset(
        save(tmp_path, table.to_parquet(range(len(table.columns))), "snapshot.parquet"), **options
    )
    np.testing.assert_equal(dataclasses.asdict(again), dataclasses.asdict(first))


def test_a_frame_keeps_its_declared_types():
    schema = load_dataset(awkward_frame(), target="kind").schema
    kinds = ["number", "category", "category", "date", "number", "category", "number"]
    assert [column.kind for column in schema.columns] == kinds
    assert (schema.classes, schema.label_type) == (("3", "10"), "int")


def test_the_hash_follows_the_content():
    first, same, other = (read_table(pd.DataFrame(planks(seed=seed))) for seed in (0, 0, 1))
    assert first.sha256 == same.sha256 != other.sha256


def test_a_schema_survives_json_and_a_dataset_pickling():
    dataset = load_dataset(awkward_frame(), target="kind", missing=["-1"])
    assert (
        Manifest.from_json(json.loads(json.dumps(Manifest(schema=dataset.schema).to_json()))).schema
        == dataset.schema
    )
    assert_same(pickle.loads(pickle.dumps(dataset)), dataset)
