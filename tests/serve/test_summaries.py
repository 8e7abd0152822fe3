import json
from dataclasses import replace

import numpy as np
import pytest
from support.servers import SETOSA

import tepal
from tepal.data.load import load_dataset
from tepal.data.schema import Column, Schema
from tepal.model.archive import Archive
from tepal.model.manifest import Manifest
from tepal.model.profile import ClassDistances, profile_of
from tepal.serve.explain import Drivers
from tepal.serve.iris import flower_of
from tepal.serve.pictures import find_pictures

IRIS = load_dataset("iris")
TWO_INPUTS = Schema(
    (Column("size", "number"), Column("town", "category", ("a", "b"))), "label", ("big", "tiny")
)


def renamed(names, classes=IRIS.schema.classes):
    columns = zip(IRIS.schema.columns, names.split(","), strict=True)
    columns = tuple(replace(column, name=name) for column, name in columns)
    return replace(IRIS.schema, columns=columns, classes=classes)


def test_no_summary_is_a_training_row():
    columns = profile_of(IRIS.schema, IRIS.values, IRIS.labels)["columns"]
    for key in ("low", "typical", "high"):
        for row in zip(*([it[key] for it in column["classes"]] for column in columns), strict=True):
            assert not np.isclose(IRIS.values, row).all(axis=1).any()


def test_tiny_classes_and_rare_levels_are_not_summarised():
    values = np.column_stack([np.arange(24.0), np.arange(24) == 0])
    size, town = profile_of(TWO_INPUTS, values, np.arange(24) // 20)["columns"]
    assert size["classes"] == [{"low": 1.9, "typical": 9.5, "high": 17.1}, None]
    assert town["classes"] == [{"typical": 0, "shares": [[0, 0.95]]}, None]


def test_gaps_and_vast_values_leave_finite_figures():
    values = np.column_stack([[1.7e308, -1.7e308, *range(10)] * 2, np.full(24, np.nan)])
    profile = profile_of(TWO_INPUTS, values, np.arange(24) // 12)
    assert json.loads(json.dumps(profile, allow_nan=False))["columns"][1]["all"] is None


def test_training_rows_are_within_reach():
    profile = profile_of(IRIS.schema, IRIS.values, IRIS.labels)
    assert ClassDistances(profile["columns"]).remoteness(IRIS.values).max() < profile["reach"]


def test_model_saved_without_summaries_is_still_explained(iris_file):
    archive = tepal.load(iris_file).archive
    model = tepal.Model(Archive(Manifest(schema=archive.manifest.schema), archive.graph))
    assert len(Drivers(model).of(next(model.score([SETOSA])))["drivers"]) == 4


@pytest.mark.parametrize(
    "names",
    [
        "Sepal.Length,Sepal.Width,Petal.Length,Petal.Width",
        "SepalLengthCm,SepalWidthCm,PetalLengthCm,PetalWidthCm",
        "sepallength,sepalwidth,petallength,petalwidth",
        "sepal length (cm),sepal width (cm),petal length (cm),petal width (cm)",
        "column 1,column 2,column 3,column 4",
        "SL,SW,PL,PW",
    ],
)
def test_iris_is_known_by_any_spelling(names):
    flower = flower_of(renamed(names, ("I. virginica", "Iris-setosa", "Versicolour")))
    assert ",".join(flower["measures"].values()) == names
    assert flower["species"] == ["virginica", "setosa", "versicolor"]


def test_numbered_iris_classes_are_in_fishers_order():
    flower = flower_of(replace(IRIS.schema, classes=("0", "1", "2")))
    assert flower["species"] == ["setosa", "versicolor", "virginica"]


@pytest.mark.parametrize("names", ["a,b,c,d", "SL,SW,PL,PW"])
def test_other_tables_get_no_flower(names):
    assert flower_of(renamed(names, ("oak", "elm", "yew"))) is None


def test_pictures_match_loosely_only_where_no_class_could_be_confused(tmp_path):
    for name in ("Red_Oak.JPG", "AA.png", "notes.txt"):
        (tmp_path / name).touch()
    found = find_pictures(tmp_path, ["red oak", "AA", "Aa", "notes"])
    assert found == {0: tmp_path / "Red_Oak.JPG", 1: tmp_path / "AA.png"}
