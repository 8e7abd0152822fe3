"""Files as other programs export them, and predictions as a spreadsheet opens them."""

import codecs
import datetime
import io
import zipfile

import pyarrow as pa
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from support.examples import command
from support.made_up import as_text, planks, save
from support.saved_models import centre_model

from tepal import InputError
from tepal.io.cells import as_texts
from tepal.io.read import Upload, read_table

COLUMNS = planks()
NAMES, BODY = as_text(COLUMNS).split("\n", 1)


def cells(content, name="t.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    table = read_table(Upload(content, name), **options)
    return dict(zip(table.names, map(as_texts, table.columns), strict=True))


def sheet_of(write):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        write(book, book.add_worksheet())
    return file.getvalue()


@pytest.mark.parametrize(
    "lines",
    [
        "How long?,How heavy?,Its finish?,Which wood?\n"
        + ",".join(['"{""ImportId"":""QID""}"'] * 4),
        "How long is it?,How heavy is it?,What is its finish?,Which wood is it?",
        "Open-Ended Response,Open-Ended Response,Response,Response",
        "continuous,continuous,gloss matt satin,discrete\n,,meta,class",
        "c,c,d,d\n,,,",
    ],
)
def test_rows_that_describe_the_columns_are_skipped(lines):
    assert cells(f"{NAMES}\n{lines}\n{BODY}") == cells(f"{NAMES}\n{BODY}")


def test_a_stated_header_overrules_the_guess():
    text = f"a,b,c,d\n\n1,2,x,y\n{BODY}"
    assert list(cells(text, header=3)) == ["1", "2", "x", "y"]
    assert cells(text, header=0)["column 1"][:2] == ["a", "1"]
    rows = [["a", "b"], [1, 2], [3, 4]]
    book = sheet_of(lambda _, sheet: [sheet.write_row(at + 2, 0, it) for at, it in enumerate(rows)])
    assert cells(book, "t.xlsx", header=4) == {"1": ["3"], "2": ["4"]}


def test_a_quoted_address_of_three_lines():
    address = "12 High St\nTown, County, AB1\nUK"
    assert cells(f'n,address,y\n1,"{address}",a\n2,x,b\n')["address"] == [address, "x"]


def test_apostrophes_before_a_later_quotation_mark():
    text = "'n','name','y'\n" + "".join(f"{at},'oak, red','a'\n" for at in range(300))
    assert cells(text + "300,\"elm's, b\",'b'\n")["name"][-2:] == ["oak, red", "elm's, b"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["берёза", "сосна", "дуб красный"]),
        ("cp1250", ["świerk", "modřín", "dąb czerwony", "příliš žluťoučký"]),
        ("gbk", ["橡树", "松树木材", "白桦树"]),
        ("shift_jis", ["ひのき", "カエデの木", "桜の板"]),
        ("cp1252", ["chêne", "Föhre", "açaí"]),
    ],
)
def test_encodings(encoding, words):
    columns = COLUMNS | {"wood": (words * 20)[:60]}
    assert cells(as_text(columns).encode(encoding))["wood"] == columns["wood"]


@pytest.mark.parametrize("shift", range(4))
def test_a_letter_across_any_boundary_is_utf_8(shift):
    text = "n,name\n" + "1,oak\n" * 10_920 + f"2,{'x' * shift}ééééé\n"
    assert cells(text)["name"][-1].endswith("ééééé")


def test_arff_with_a_date_format_weights_a_range_and_tabs():
    text = (
        "@relation r\n@attribute\tsize\treal [0.0, 9.5]\n@attribute 'on day' date \"MM/dd/yyyy\"\n"
        "@attribute y {a,'b c'}\n@inputs size\n@data\n1.5\t'02/03/2024'\t'b c'\n2,?,a, {2.5}\n"
    )
    assert cells(text, "t.arff") == {
        "size": ["1.5", "2"],
        "on day": ["2024-02-03", ""],
        "y": ["b c", "a"],
    }
    assert read_table(Upload(text.encode(), "t.arff")).findings[0].kind == "row_weights"


def test_a_cell_merged_down_in_ods():
    def cell(text, more=""):
        start = f'<table:table-cell office:value-type="string" {more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("wood") + cell("size"),
        cell("oak", 'table:number-rows-spanned="2"') + cell(1),
        "<table:covered-table-cell/>" + cell(2),
    ]
    spaces = " ".join(
        f'xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{it}:1.0"'
        for it in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert cells(file.getvalue(), "t.ods")["wood"] == ["oak", "oak"]


@pytest.mark.parametrize("stored", ["", 0])
def test_formulas_with_no_stored_value_are_named(stored):
    def write(_, sheet):
        sheet.write_row(0, 0, ["a", "b"])
        for row in range(1, 9):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, f"=A{row + 1}*2", None, stored)

    with pytest.raises(InputError, match="8 formulas with no stored value"):
        cells(sheet_of(write), "t.xlsx")


def test_formatted_blanks_do_not_count_towards_the_limit():
    def write(book, sheet):
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_row(1, 0, [1, 2])
        sheet.write_blank(1_000_000, 16_000, None, book.add_format({"bold": True}))

    assert cells(sheet_of(write), "t.xlsx") == {"a": ["1"], "b": ["2"]}


def first_row_as_xlsx(source):
    file = io.BytesIO()
    centre_model(COLUMNS, target="wood").write_predictions(source, file, "xlsx")
    file.seek(0)
    return (
        CalamineWorkbook.from_filelike(file)
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()[1]
    )


def test_xlsx_output_keeps_the_users_cells():
    def write(book, sheet):
        sheet.write_row(0, 0, ["length", "mass", "finish", "day"])
        sheet.write_row(1, 0, [21.5, 1600, "matt"])
        sheet.write(1, 3, day, book.add_format({"num_format": "dd/mm/yyyy"}))

    day, row = datetime.date(2024, 1, 31), {"length": [21.5], "mass": [1600], "finish": ["matt"]}
    assert first_row_as_xlsx(Upload(sheet_of(write), "t.xlsx"))[3] == day
    assert first_row_as_xlsx(pa.table(row | {"key": [2**60 + 1]}))[3] == str(2**60 + 1)
    text = b"length;mass;finish;cost;key\n21,5;1600;matt;3,25;007\n"
    assert first_row_as_xlsx(Upload(text, "t.csv"))[:5] == [21.5, 1600, "matt", 3.25, "007"]


@pytest.mark.parametrize(("finish", "is_marked"), [("matt", False), ("satiné", True)])
def test_a_csv_file_tells_excel_that_it_is_utf_8(tmp_path, finish, is_marked):
    centre_model(COLUMNS, target="wood").save(tmp_path)
    new = save(tmp_path, {"length": [21.5], "mass": [1600], "finish": [finish]})
    printed = command("predict", tmp_path, new).stdout.encode()
    command("predict", tmp_path, new, "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 * is_marked + printed
