import json
import re

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from support.examples import blobs, command, mixed, not_on_windows

import tepal
from tepal.model.export import named_graph


def check_same_answers(model, graph, frame):
    session = onnxruntime.InferenceSession(graph)
    feed = {}
    for field in session.get_inputs():
        cells = frame[field.name]
        if field.type == "tensor(string)":
            cells = cells.fillna("").astype(object)
        elif cells.dtype.kind == "M":
            cells = (cells - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
        feed[field.name] = cells.to_numpy().reshape(-1, 1)
    labels, probabilities = session.run(None, feed)
    wanted = model.answer(frame)
    assert labels.tolist() == wanted.labels
    np.testing.assert_allclose(probabilities, wanted.probabilities, atol=1e-6)


@pytest.fixture(scope="module")
def model():
    options = {"missing": ["-999", "lost"], "effort": "quick", "pick": "voting"}
    return tepal.compare(mixed(), "label", models="lda,knn,tree", **options).model


def test_command_writes_a_graph_with_the_same_answers(model, tmp_path):
    result = command("export", model.save(tmp_path), "--onnx", path := tmp_path / "model.onnx")
    assert result.returncode == 0
    onnx.checker.check_model(path, full_check=True)
    frame = mixed(seed=1)
    frame.loc[:3, "y"] = [np.inf, -np.inf, -999, 1e300]
    frame.loc[4:8, "finish"] = ["oiled", "lost", "NA", "?", None]
    frame.loc[9, "day"] = pd.NaT
    check_same_answers(model, path, frame)


def test_classes_and_levels_are_in_the_description_and_not_in_what_onnxruntime_reports(model):
    about = onnxruntime.InferenceSession(named_graph(model).SerializeToString()).get_modelmeta()
    reported = [about.custom_metadata_map, about.graph_name, about.domain, about.producer_name]
    assert not re.search(r"gloss|town|finish|\bc1\b", str(reported))
    facts = json.loads(about.description)
    assert facts["classes"] == ["c0", "c1", "c2"]
    assert {"name": "finish", "kind": "category", "levels": ["gloss", "matt"]} in facts["inputs"]


@pytest.mark.parametrize(
    "names", [["label", "probabilities", "values"], ["tepal/values", "label_2", 'é "a" {b}']]
)
def test_any_column_name_can_be_an_input(names):
    frame = blobs().set_axis([*names, "kind"], axis=1)
    model = tepal.compare(frame, "kind", models="lda", effort="quick").model
    graph = named_graph(model)
    assert [it.name for it in graph.graph.input] == names
    check_same_answers(model, graph.SerializeToString(), frame)


@not_on_windows
def test_never_replaces_its_model(model, tmp_path):
    path = model.save(tmp_path)
    before = path.read_bytes()
    (link := tmp_path / "link.onnx").symlink_to(path)
    for target in (path, link):
        result = command("export", tmp_path, "--onnx", target)
        assert (result.returncode, "would replace a file of a run" in result.stderr) == (2, True)
    assert path.read_bytes() == before


def test_blanks_get_the_same_answers(model):
    frame = mixed(seed=2)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.5)
    check_same_answers(model, named_graph(model).SerializeToString(), frame)
