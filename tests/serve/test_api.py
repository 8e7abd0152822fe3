import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from support.examples import command
from support.servers import ODD_ROW, SETOSA, VIRGINICA, odd_table

import tepal


def test_api_upload_command_and_python_agree(odd, odd_file, tmp_path):
    table = odd_table()[list(ODD_ROW)].astype({'the "top" day, é': str})
    table.to_csv(path := tmp_path / "new.csv", index=False)
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    wanted = tepal.load(odd_file).answer(table)

    together = odd.predict(*rows).json()["predictions"]
    alone = [odd.predict(row).json()["predictions"][0] for row in rows[:20]]
    for answers in (together, alone):
        assert [it["label"] for it in answers] == wanted.labels[: len(answers)]
        assert [it["notes"] for it in answers] == wanted.notes[: len(answers)]
        found = [list(it["probabilities"].values()) for it in answers]
        np.testing.assert_allclose(found, wanted.probabilities[: len(answers)], atol=1e-6)
    uploaded = odd.client.post("/predict/file", files={"file": path.read_bytes()})
    assert uploaded.text == command("predict", odd_file, path).stdout


def test_null_is_a_gap_with_a_note(iris):
    (answer,) = iris.predict(SETOSA | {"sepal_width": None}).json()["predictions"]
    assert answer["label"] == "setosa"
    assert answer["notes"] == ["Column 'sepal_width' is missing."]


def test_other_fields_are_ignored(iris):
    assert iris.predict(SETOSA | {"Id": [7]}).json() == iris.predict(SETOSA).json()


def test_no_rows_give_no_predictions(iris):
    assert iris.predict().json() == {"predictions": []}


@pytest.mark.parametrize("before", [1, 100])
@pytest.mark.parametrize("value", ["wide", True, [1.0], {"cm": 1}, "1" * 100_001], ids=range(5))
def test_wrong_type_names_row_and_field(iris, value, before):
    response = iris.predict(*[SETOSA] * before, SETOSA | {"petal_width": value})
    fault = response.json()
    assert (response.status_code, fault["row"], fault["field"]) == (422, before + 1, "petal_width")
    assert "'petal_width' must be a number" in fault["detail"]


def test_misspelt_field_is_pointed_out(iris):
    row = {name.replace("petal_length", "petal_lenght"): value for name, value in SETOSA.items()}
    assert iris.predict(SETOSA, row).json() == {
        "detail": "Row 2 lacks 'petal_length'. Is 'petal_lenght' a misspelling?",
        "row": 2,
        "field": "petal_length",
    }


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"rows": [', 400, "not valid JSON"),
        (b'{"rows": [{"sepal_length": NaN}]}', 400, "null"),
        (b"\xff\xfe", 400, "not valid JSON"),
        (b"[" * 5_000, 400, "not valid JSON"),
        (b"[]", 422, '"rows"'),
        (b'{"rows": [[5.1, 3.5, 1.4, 0.2]]}', 422, "Row 1 must be an object"),
    ],
    ids=range(6),
)
def test_malformed_body_is_explained(iris, body, status, words):
    response = iris.client.post("/predict", content=body)
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_large_batch_lets_small_requests_pass(iris):
    body = json.dumps({"rows": [SETOSA] * 50_000})
    with ThreadPoolExecutor(1) as pool:
        large, passed = pool.submit(iris.client.post, "/predict", content=body), 0
        while not large.done():
            passed += iris.predict(SETOSA).is_success
    assert len(large.result().json()["predictions"]) == 50_000
    assert passed > 5


def test_openapi_has_the_models_columns_and_a_working_example(odd):
    document = odd.client.get("/openapi.json").json()
    assert document["components"]["schemas"]["Row"]["required"] == list(ODD_ROW)
    body = document["paths"]["/predict"]["post"]["requestBody"]["content"]["application/json"]
    assert odd.client.post("/predict", json=body["example"]).json()["predictions"][0]["notes"] == []


def test_petals_drive_an_iris_answer(iris):
    answer = iris.explain(VIRGINICA)
    assert {it["input"] for it in answer["drivers"][:2]} == {"petal_length", "petal_width"}
    assert sum(it["effect"] for it in answer["drivers"]) == pytest.approx(1, abs=0.05)


def test_drivers_are_those_of_python_and_add_up_with_blanks_too(iris, iris_file):
    row = VIRGINICA | {"petal_length": None}
    answer, effects = iris.explain(row), tepal.load(iris_file).explain([row]).iloc[0]
    drivers = {it["input"]: it["effect"] for it in answer["drivers"]} | {"base": answer["base"]}
    assert drivers == pytest.approx(effects.to_dict()) and drivers["petal_length"] > 0.1
    assert sum(drivers.values()) == pytest.approx(answer["probabilities"][answer["towards"]])


def test_sets_reasons_checks_and_subgroups_are_served(iris):
    assert iris.predict(SETOSA, path="/predict?coverage=0.9").json()["predictions"][0][
        "possible"
    ] == ["setosa"]
    assert iris.predict(SETOSA, path="/predict?coverage=0.9999").status_code == 422
    table = pd.DataFrame([SETOSA] * 40).assign(species="setosa", plot=list("ab") * 20)
    files = {"file": table.to_csv(index=False).encode()}
    options = {"explain": 1, "coverage": "90%", "columns": "plot,possible,reason_1"}
    text = iris.client.post("/predict/file", params=options, files=files).text
    assert text.startswith("plot,possible,reason_1\na,setosa,petal_")
    assert len(iris.client.post("/check/file", files=files).json()["shifted"]) == 4
    assert iris.client.post("/evaluate/file?by=plot", files=files).json()["by"]["a"]["rows"] == 20


def test_ordinary_values_in_an_odd_mix_are_unusual(iris):
    assert not iris.explain(SETOSA)["unusual"]
    assert iris.explain(SETOSA | {"petal_width": 2.5})["unusual"]


@pytest.mark.parametrize(("kind", "read"), [("json", pd.read_json), ("parquet", pd.read_parquet)])
def test_upload_comes_back_in_the_format_asked(iris, kind, read):
    table = pd.DataFrame([SETOSA, VIRGINICA | {"sepal_width": None}]).to_csv(index=False)
    files = {"file": ("../é;x.csv", table.encode())}
    response = iris.client.post("/predict/file", params={"format": kind}, files=files)
    assert list(read(io.BytesIO(response.content))["predicted"]) == ["setosa", "virginica"]
    assert response.headers["content-disposition"].endswith(f"''%C3%A9_x-predictions.{kind}")
    assert "'sepal_width' is missing" in json.loads(response.headers["tepal-warnings"])[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"files": {"file": b"sepal_length,b\n1,2\n"}}, "lacks 3 columns"),
        ({"files": {"table": b"a"}}, "form field `file`"),
        ({"files": {"file": b"a"}, "params": {"format": "pdf"}}, "Unknown output format"),
    ],
)
def test_bad_upload_is_explained(iris, options, words):
    response = iris.client.post("/predict/file", **options)
    assert response.status_code == 422
    assert words in response.json()["detail"]
