import bz2
import csv
import gzip
import io
import lzma
import sys
import zipfile

import numpy as np
import pytest
from support.made_up import as_text, assert_same, inputs, planks, said, save

from tepal import InputError
from tepal.data.load import load_dataset
from tepal.io import delimited, limits
from tepal.io.read import Upload, read_table

CLEAN = as_text(planks())
HEADER, BODY = CLEAN.split("\n", 1)
LINES = CLEAN.splitlines(keepends=True)
EUROPEAN = as_text(planks(), ";").replace(".", ",")
SUMS = f"{sum(planks()['length']):.2f},{sum(planks()['mass']):.1f}"


def aligned(text):
    rows = csv.reader(io.StringIO(text))
    return "".join("".join(f"{cell:>10}" for cell in row) + "\n" for row in rows)


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("inner/planks.csv", text)
    return buffer.getvalue()


SAVINGS = {
    "tabs": as_text(planks(), "\t"),
    "bars": as_text(planks(), "|"),
    "spaces": as_text(planks(), " "),
    "aligned": aligned(CLEAN),
    "doubled tabs": as_text(planks(), "\t").replace("\tmatt", "\t\tmatt"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas aligned": aligned(CLEAN).replace(".", ","),
    "decimal commas quoted": as_text(planks(), quoting=csv.QUOTE_ALL).replace(".", ","),
    "space after separator": as_text(planks(), quoting=csv.QUOTE_ALL).replace(",", ", "),
    "padded": CLEAN.replace(",", " , "),
    "padded semicolons": EUROPEAN.replace(";", "; "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without mark": CLEAN.encode("utf-16-le"),
    "nul padding": CLEAN.replace("matt", "matt\0", 1),
    "title": "Planks of 2024\n\n" + CLEAN,
    "title with commas": "Planks, measured in March, by Ann\n\n" + EUROPEAN,
    "title with a year": "Planks,2024\n" + CLEAN,
    "padded title": "Planks,,,\n,,,\n" + CLEAN,
    "title over spaces": "Planks of the yard in March\n" + aligned(CLEAN),
    "export details": "Exported by,Ann\nDate,2024-03-01\nRows,60\n\n" + CLEAN,
    "comments": "# made by hand\n# in March, at the yard\n" + CLEAN,
    "numpy header": "# " + as_text(planks(), " "),
    "group names above": "Size,,Look,\n" + CLEAN,
    "a group above each name": "Size,Weight,Look,Kind\n" + CLEAN,
    "descriptions": f"{HEADER}\nFull length,Dry mass,Its finish,Its tree\n{BODY}",
    "a unit for each name": f"{HEADER}\ncm,g,text,-\n{BODY}",
    "markdown": "".join(f"| {it} |\n" for it in [HEADER, "---,---,---,---", *BODY.split()]).replace(
        ",", " | "
    ),
    "dashes for units": f"{HEADER}\n-,-,,\n{BODY}",
    "sep line": "sep=;\n" + EUROPEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "units": f"{HEADER}\ncm,g,,\n{BODY}",
    "units in brackets": f"{HEADER}\n(cm),(g),(-),(class)\n{BODY}",
    "blank rows": "\n\n" + "".join(LINES[:9]) + "\n,,,\n  \n" + "".join(LINES[9:]) + ",,,\n\n",
    "blank column first": "".join(f",{line}" for line in LINES),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the rows": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "repeated header": "".join([*LINES[:30], LINES[0], *LINES[30:]]),
    "totals": CLEAN + "Total,9000,,\n",
    "totals named in the class column": CLEAN + f"{SUMS},,Total\n",
    "mean and a note": CLEAN + "\n23.1,1700,Average,\nSource: the yard's ledger\n",
    "row names without a name": HEADER
    + "".join(f"\n{n},{it}" for n, it in enumerate(BODY.split())),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}


def load(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return load_dataset(Upload(content, "planks.csv"), **{"target": "wood"} | options)


@pytest.mark.parametrize("way", SAVINGS)
def test_a_file_saved_another_way_reads_the_same(way):
    assert_same(load(SAVINGS[way]), load(CLEAN))


@pytest.mark.parametrize("way", SAVINGS)
def test_reading_in_blocks_changes_nothing(way, monkeypatch):
    clean = load(CLEAN)
    monkeypatch.setattr(delimited, "HEAD_ROWS", 20)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 200)
    assert_same(load(SAVINGS[way]), clean)


@pytest.mark.parametrize(
    "text", [BODY, aligned(BODY), EUROPEAN.split("\n", 1)[1], "Planks\n" + BODY]
)
def test_a_file_without_a_header_keeps_its_first_row(text):
    dataset = load(text, target=4)
    assert_same(dataset, load(CLEAN), names=False)
    assert inputs(dataset) == ["column 1", "column 2", "column 3"]


@pytest.mark.parametrize(
    "first",
    ["?,1500.0,matt,oak", "about 20,1500.0,matt,oak", "20.1,1500.0,waxed,oak", ",,matt,oak"],
)
def test_an_odd_first_row_is_not_a_header(first):
    assert len(load(f"{first}\n{BODY}", target=4).labels) == 61


@pytest.mark.parametrize(
    "names", [["2019", "2020", "2021", "kind"], ["0", "1", "2", "3"], ["400.5", "a", "850", "y"]]
)
def test_columns_may_be_named_by_numbers(names):
    random = np.random.default_rng(0)
    cells = [*random.normal(2, 1, (3, 40)).round(2).tolist(), [0, 1] * 20]
    table = read_table(Upload(as_text(dict(zip(names, cells, strict=True))).encode(), "t.csv"))
    assert (list(table.names), len(table)) == (names, 40)


@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_words_alone(header):
    random = np.random.default_rng(0)
    columns = {name: random.choice(["low", "mid", "high"], 40).tolist() for name in "abc"}
    table = read_table(Upload(as_text(columns, header=header).encode(), "t.csv"))
    assert (table.has_header, len(table)) == (header, 40)


@pytest.mark.parametrize(
    "last",
    ["21.0,1400.0,total,oak", "21.0,1400.0,matt,average", "21.0,,,oak", ",,matt,oak", "?,?,?,oak"],
)
def test_an_odd_last_row_is_not_a_footer(last):
    assert len(read_table(Upload(f"{CLEAN}{last}\n".encode(), "t.csv"))) == 61


def test_a_sparse_first_row_is_not_units():
    assert len(load(f"{HEADER}\nNA,NA,matt,oak\n{BODY}").labels) == 61


def test_a_header_of_two_rows_is_joined_where_names_repeat():
    rows = "".join(f"{n % 7}.5,{n % 5}.5,{n % 4}.5,{n % 9}.5,{'ab'[n % 2]}\n" for n in range(40))
    dataset = load("Sepal,,Petal,,\nlength,width,length,width,wood\n" + rows)
    assert inputs(dataset) == ["Sepal length", "Sepal width", "Petal length", "Petal width"]


def test_aligned_cells_may_hold_a_space():
    columns = planks() | {"finish": ["high gloss", "matt"] * 30}
    text = "".join(
        "".join(f"{cell:<14}" for cell in row) + "\n"
        for row in csv.reader(as_text(columns).split("\n"))
    )
    assert_same(load(text), load(as_text(columns)))


@pytest.mark.parametrize("finish", ["'tis oak's", '5" wide', "a, b; c", "two\nlines", "C:\\yard\\"])
def test_awkward_text_stays_in_its_cell(finish):
    columns = planks() | {"finish": [finish, "matt"] * 30}
    assert read_table(Upload(as_text(columns).encode(), "t.csv")).columns[2][0].as_py() == finish


def test_repeated_names_stay_apart():
    dataset = load(CLEAN.replace("mass", "length", 1))
    assert inputs(dataset)[:2] == ["length", "length (2)"]
    assert "length (2)" in said(dataset, "repeated_names")


def test_the_encoding_is_found_late_in_a_file_and_stated():
    columns = planks(4_000)
    columns["finish"][-1] = "ciré"
    dataset = load(as_text(columns).encode("cp1252"))
    assert "ciré" in dataset.schema.columns[2].levels
    assert "cp1252" in said(dataset, "encoding")


def test_the_encoding_can_be_given():
    text = CLEAN.replace("oak", "дуб")
    assert "дуб" in load(text.encode("cp1251"), encoding="cp1251").schema.classes


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_same(load_dataset("-", target="wood"), load(CLEAN))


def test_a_short_row_is_reported():
    assert "line 62" in said(load(CLEAN + "20.0,1500.0,matt\n"), "short_rows")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (",,\n\n", {}, "is empty"),
        (HEADER, {}, "no rows"),
        ("wood\noak\npine\noak\n", {}, "only one column"),
        (CLEAN + "20,5,1500.0,matt,oak\n", {}, "Line 62 .* 5 cells"),
        (aligned(CLEAN) + "20.0 matt oak\n", {}, "Line 62 .* 3 cells"),
        (CLEAN.replace("matt", '"matt', 1), {}, "quotation mark"),
        (CLEAN + '1,2,"a,oak\n1,2,b,oak\n1,2,c",oak\n', {}, "quotation mark"),
        (CLEAN + f"1,2,{'x' * 200_000},oak\n", {}, "longer than the limit"),
        (",".join(map(str, range(limits.MOST_COLUMNS + 1))), {}, "limit is 50,000"),
        (bytes(range(256)) * 20, {}, "not a table"),
        ("<!DOCTYPE html><html>", {}, "web page"),
        (gzip.compress(CLEAN.encode())[:-30], {}, "cannot be unpacked"),
        (CLEAN.replace("oak", "é").encode("cp1252"), {"encoding": "utf-8"}, "not valid utf-8"),
        (CLEAN, {"encoding": "klingon"}, "Unknown encoding"),
        (CLEAN, {"sheet": "2"}, "no sheets"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_faulty_file_gets_a_plain_message(content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


def test_a_packed_file_may_not_unpack_without_bound(monkeypatch):
    monkeypatch.setattr(limits, "SMALL_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than"):
        load(gzip.compress(b"0" * 2**23))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match="no file at"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_iris_is_built_in_unless_a_file_has_its_name(tmp_path, monkeypatch):
    from sklearn.datasets import load_iris

    fisher = load_dataset("iris")
    np.testing.assert_array_equal(fisher.values, load_iris().data)
    assert fisher.outliers.sum(axis=0).tolist() == [0, 4, 0, 0]
    assert [finding for finding in fisher.findings if finding.serious] == []
    changed = np.argwhere(load_dataset("iris-uci").values != fisher.values)
    assert changed.tolist() == [[34, 3], [37, 1], [37, 2]]
    monkeypatch.chdir(tmp_path)
    save(tmp_path, CLEAN, "iris")
    assert len(read_table("iris")) == 60
