import csv
import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from support.made_up import as_text, planks, save
from support.saved_models import centre_model

from tepal import InputError, TepalWarning
from tepal.cli.predict import predict
from tepal.data.load import load_dataset
from tepal.io import delimited, read
from tepal.model.predictor import CellError, Upload, load

NEW = {name: cells for name, cells in planks(50, seed=1).items() if name != "wood"}
ROW = {"length": 21.5, "mass": 1600.0, "finish": "matt"}


def upload(content):
    return Upload((as_text(content) if isinstance(content, dict) else content).encode(), "new.csv")


@pytest.fixture(scope="module")
def model():
    return centre_model(upload(planks()), target="wood")


def written(model, source, file_format="csv"):
    file = io.BytesIO()
    warnings = model.write_predictions(source, file, file_format)
    return file.getvalue(), warnings


def csv_rows(model, source):
    return list(csv.reader(io.StringIO(written(model, source)[0].decode(), newline="")))


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        pl.DataFrame,
        upload,
        lambda it: pd.DataFrame(it).to_numpy(),
        lambda it: pd.DataFrame(it).to_numpy().tolist(),
        lambda it: pd.DataFrame(it).astype(str).to_dict("records"),
        lambda it: pd.DataFrame(it).iloc[:, ::-1].assign(extra="x").rename(columns=str.upper),
        lambda it: upload(as_text(it, ";").replace(".", ",")),
        lambda it: upload("New planks\n\n" + as_text(it, "\t")),
        lambda it: it | {"finish": [f" {finish.title()}" for finish in it["finish"]]},
    ],
)
def test_a_row_gets_the_same_answer_in_every_form(model, form, rows):
    columns = {name: cells[:rows] for name, cells in NEW.items()}
    answers, plain = model.answer(form(columns)), model.answer(columns)
    np.testing.assert_array_equal(answers.probabilities, plain.probabilities)
    assert (answers.labels, answers.notes) == (plain.labels, [[]] * rows)


def test_prediction_types_cells_as_training_did(model):
    probabilities, _ = model.run(load_dataset(planks(), target="wood").values, {})
    np.testing.assert_array_equal(model.predict_proba(planks()), probabilities)


@pytest.mark.parametrize("labels", [[10, 2], [True, False], [0.5, 2.0], ["007", "7"]])
@pytest.mark.parametrize("dtype", [None, "category"])
def test_labels_come_back_as_they_were_given(labels, dtype):
    frame = pd.DataFrame({"size": np.arange(40) % 2 + np.arange(40) / 99})
    frame["kind"] = pd.Series(labels * 20, dtype=dtype)
    predicted = centre_model(frame, target="kind").predict(frame)[:2].tolist()
    assert (predicted, type(predicted[0])) == (labels, type(labels[0]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"length": None}, "'length' is missing"),
        ({"finish": "n/a"}, "'finish' is missing"),
        ({"length": np.inf}, "infinite"),
        ({"length": "broken"}, "not a number ('broken')"),
        ({"length": 215}, "is 215, far outside"),
        ({"length": 2.15}, "far outside"),
        ({"finish": "oiled"}, "not seen in training: 'oiled'"),
    ],
)
@pytest.mark.parametrize("others", [2, 40])
def test_a_note_goes_to_the_odd_row_alone(model, change, words, others):
    answers = model.answer([ROW | change] + [ROW] * others)
    assert words in answers.notes[0][0]
    assert not any(answers.notes[1:])
    assert np.isfinite(answers.probabilities).all()


def test_strict_answers_name_the_row_and_field(model):
    for row in (ROW | {"mass": "heavy"}, {"length": 20, "finish": "matt"}):
        with pytest.raises(CellError, match=r"[Rr]ow 3") as caught:
            model.answer([ROW, ROW, row], strict=True)
        assert (caught.value.row, caught.value.column) == (2, "mass")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"length": 20, "finish": "matt"}, "needs: 'mass'"),
        (upload(as_text(NEW, header=False)), "no header"),
        (upload("length,mass,mass,finish\n20,1,2,matt\n"), "more than one column"),
        (NEW | {"mass": NEW["finish"]}, "must be a number"),
        ([[1.0, 2.0]], "3 inputs in order"),
        (np.ones(3), "reshape"),
        ([], "no rows"),
        (5, "not a table"),
    ],
)
def test_rows_that_do_not_fit_are_refused(model, rows, message):
    with pytest.raises(InputError, match=message):
        model.predict(rows)


def test_the_training_spelling_settles_a_doubt():
    european = centre_model(upload(as_text(planks(), ";").replace(".", ",")), target="wood")
    expected = european.predict_proba(ROW | {"length": 21.125})
    for row in ("21,125;1.600;matt", "21.125;1600;matt"):
        found = european.predict_proba(upload(f"length;mass;finish\n{row}\n"))
        np.testing.assert_array_equal(found, expected)


def test_dates_follow_training_and_a_contradiction_is_told():
    def trained_on(form):
        days = pd.date_range("2024-01-01", periods=60, freq="5D")
        return centre_model(upload({"day": days.strftime(form), "y": [0] * 30 + [1] * 30}))

    american = trained_on("%m/%d/%Y")
    expected = american.predict_proba({"day": pd.Timestamp("2024-02-09")})[0]
    for days in (["02/09/2024"], ["02/09/2024", "31/01/2024"], ["9 Feb 2024"], [45331]):
        np.testing.assert_array_equal(american.predict_proba({"day": days})[0], expected)
    with pytest.warns(TepalWarning, match="read month first.*the other way round"):
        american.predict({"day": ["02/09/2024", "31/01/2024"]})
    with pytest.raises(InputError, match="day or the month"):
        trained_on("%Y-%m-%d").predict({"day": "02/09/2024"})


@pytest.mark.parametrize("rows", [1, 2, 60])
@pytest.mark.parametrize("absent", [(), ("wood",), ("wood", "n")])
def test_a_model_from_a_file_without_a_header_takes_the_same_layout(model, rows, absent):
    columns = {"n": list(range(60))} | planks()
    headless = centre_model(upload(as_text(columns, header=False)), target=5)
    new = {name: cells[:rows] for name, cells in columns.items() if name not in absent}
    found = headless.predict_proba(upload(as_text(new, header=False)))
    np.testing.assert_array_equal(found, model.predict_proba(new))


def test_the_users_columns_pass_through_and_ours_give_way(model):
    columns = {"note": ["007", 'a "b", c\nd'], "length": ["21.50", "2e1"], "mass": ["?", "1,600.0"]}
    columns |= {"finish": [" matt", ""], "p_oak": ["x", "y"]}
    header, *rows = csv_rows(model, upload(columns))
    assert header == [*columns, "predicted", "p_elm", "p_oak_2", "p_pine", "note_2"]
    assert [row[:5] for row in rows] == [list(it) for it in zip(*columns.values(), strict=True)]
    assert [list(map(float, row[6:9])) for row in rows] == model.predict_proba(columns).tolist()


FORMULAS = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "-1-1"]
HARMLESS = ["-1", "+1.5e3", "-1,5", "-1 234,5", "-", "+", "-5%", "a=b"]


def with_remarks():
    remarks = FORMULAS + HARMLESS
    return upload({name: cells[: len(remarks)] for name, cells in NEW.items()} | {"=x": remarks})


def test_csv_defuses_formulas_and_leaves_numbers(model):
    cells = [row[3] for row in csv_rows(model, with_remarks())]
    assert cells == ["'=x", *(f"'{text}" for text in FORMULAS), *HARMLESS]


@pytest.mark.parametrize("file_format", ["xlsx", "parquet", "json"])
def test_other_formats_store_text_as_text(model, file_format):
    file = io.BytesIO(written(model, with_remarks(), file_format)[0])
    if file_format == "xlsx":
        book = CalamineWorkbook.from_filelike(file)
        header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
        frame = pd.DataFrame(rows, columns=header)
    else:
        frame = pd.read_parquet(file) if file_format == "parquet" else pd.DataFrame(json.load(file))
    assert frame["=x"].tolist() == FORMULAS + HARMLESS
    assert frame["predicted"].tolist() == model.predict(with_remarks()).tolist()
    assert frame["length"].astype(float).tolist() == NEW["length"][: len(frame)]


@pytest.mark.parametrize("file_format", ["csv", "xlsx", "parquet", "json"])
def test_predictions_can_be_read_again(model, file_format):
    frame = pd.DataFrame(NEW).astype({"finish": "category"})
    frame = frame.assign(day=pd.Timestamp("2024-01-31", tz="UTC"), ok=True, ratio=np.inf, no=None)
    again = Upload(written(model, frame, file_format)[0], f"out.{file_format}")
    np.testing.assert_array_equal(model.predict_proba(again), model.predict_proba(NEW))


def test_a_header_alone_gives_a_header_alone(model):
    assert [row[3] for row in csv_rows(model, upload("length,mass,finish\n"))] == ["predicted"]


def test_a_streamed_file_gives_the_same_output(model, monkeypatch):
    columns = planks(6_000)
    columns["finish"][-1] = "oiled"
    whole = written(model, upload(columns))
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 30_000)
    assert len(list(read.stream_table(upload(columns), model.schema.expected_columns))) > 2
    assert written(model, upload(columns)) == whole
    assert whole[1] == ["'finish' has a value not seen in training, 'oiled', in 1 row (row 6000)."]


def test_evaluate_counts_an_unknown_class_as_an_error(model):
    columns = planks()
    right = model.predict(columns) == columns["wood"]
    columns["wood"][:3] = ["yew", "", columns["wood"][2].upper()]
    result = model.evaluate(columns)
    assert result["accuracy"] == pytest.approx(right[2:].sum() / 59)
    assert (result["rows"], np.sum(result["confusion"])) == (59, 58)
    assert np.trace(result["confusion"]) == right[2:].sum()
    assert "'yew'" in result["warnings"][1]
    with pytest.raises(InputError, match="no class column 'wood'"):
        model.evaluate(NEW)


def test_a_model_survives_saving_and_pickling(model, tmp_path):
    model.save(tmp_path)
    for again in (load(tmp_path), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(again.predict_proba(NEW), model.predict_proba(NEW))


def test_a_damaged_model_is_refused(model, tmp_path):
    manifest, graph = model.manifest.to_json(), model.archive.graph
    fewer = {"schema": manifest["schema"] | {"classes": ["oak"]}}
    for saved, content in (
        (manifest, graph[:99]),
        ({}, graph),
        ({"schema": [1]}, graph),
        (fewer, graph),
    ):
        with zipfile.ZipFile(tmp_path / "model.tepal", "w") as file:
            file.writestr("manifest.json", json.dumps({"format": 1} | saved))
            file.writestr("model.onnx", content)
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "evaluate"])
def test_an_odd_value_is_a_warning_at_the_callers_line(model, method, recwarn):
    rows = [ROW | {"wood": "oak"}, ROW | {"wood": "elm", "mass": None}]
    getattr(model, method)(rows)
    assert not recwarn
    with pytest.warns(TepalWarning, match="'length' is far outside") as caught:
        getattr(model, method)([*rows, rows[0] | {"length": 215}])
    assert [each.filename for each in caught] == [__file__]


def command(*arguments, **options):
    line = [sys.executable, "-X", "importtime", "-m", "tepal", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", check=False, **options)


def test_the_commands_load_no_training_library(model, tmp_path):
    model.save(tmp_path)
    predicted = command("predict", tmp_path, "-", input=as_text(NEW | {"finish": ["ciré"] * 50}))
    evaluated = command("evaluate", tmp_path, save(tmp_path, planks()), "--json")
    assert "ciré" in predicted.stdout.splitlines()[50]
    assert "Warning: 'finish'" in predicted.stderr
    assert json.loads(evaluated.stdout) == model.evaluate(planks())
    lines = (predicted.stderr + evaluated.stderr).splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "onnxruntime" in imported
    assert not imported & {"sklearn", "lightgbm", "jax", "onnx", "pandas", "scipy"}


def test_a_failed_prediction_loses_nothing(model, tmp_path, capsys):
    model.save(tmp_path)
    earlier = save(tmp_path, "earlier", "out.csv")
    faulty = save(tmp_path, as_text(planks(400)) + "1,2,3,4,5\n")
    for output, message in [
        (None, "Line 402"),
        (earlier, "Line 402"),
        (faulty, "would replace the input"),
        (tmp_path / "out.doc", "Unknown output format"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(tmp_path, str(faulty), output, overwrite=True)
    assert capsys.readouterr().out == ""
    assert earlier.read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"model.tepal", "out.csv", "planks.csv"}
