"""No file holds the user's rows, unless they are visible in it or were asked for."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pyarrow.parquet
import pytest
from support.examples import command, contents

import tepal
from tepal.store.files import RUN_FILES


def rings(rows=200):
    """A table on which kNN and SVM do best."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("xyz"))
    return frame.assign(label=np.where(np.linalg.norm(frame, axis=1) > 1.5, "out", "in"))


def with_names(frame):
    return frame.assign(name=[f"Person{at:04}" for at in range(len(frame))], town="Secretville")


def has_rows(model, frame):
    """Whether some line of numbers in the graph follows `x` row by row."""
    tensors = map(
        onnx.numpy_helper.to_array, onnx.load_from_string(model.archive.graph).graph.initializer
    )
    lines = (
        line for it in tensors if it.ndim == 2 for line in [*it, *it.T] if len(line) == len(frame)
    )
    return any(abs(np.corrcoef(line, frame["x"])[0, 1]) > 0.9 for line in lines if np.ptp(line))


def test_a_chosen_model_holds_no_row():
    run = tepal.compare(rings(), "label", effort="quick", diagnostics=False)
    ranked = run.leaderboard["model"].tolist()
    assert {"knn", "svm"} <= set(ranked)
    assert (has_rows(run.model, rings()), run.model.manifest.holds_rows) == (False, [])
    assert "stores_rows" not in {finding.kind for finding in run.findings}


@pytest.mark.parametrize("options", [{"store_rows": True}, {"pick": "svm"}, {"models": "svm,lda"}])
def test_rows_are_stored_on_request_and_saving_and_exporting_say_so(options, tmp_path):
    run = tepal.compare(rings(), "label", effort="quick", diagnostics=False, **options)
    assert "svm" in run.model.manifest.holds_rows
    for save in (run.save, run.model.save):
        with pytest.warns(tepal.TepalWarning, match="holds training rows"):
            save(tmp_path)
    assert (
        "holds training rows" in command("export", tmp_path, "--onnx", tmp_path / "m.onnx").stderr
    )


def test_the_search_for_rows_finds_those_of_knn():
    assert has_rows(tepal.compare(rings(), "label", models="knn").model, rings())


def test_a_frame_is_not_copied_and_data_repeats_the_run(tmp_path):
    frame = with_names(rings())
    run = tepal.compare(frame, "label", models="lda", test=frame[:50], out=tmp_path / "run")
    assert set(contents(run.folder)) == set(RUN_FILES)
    assert "shows some of the table's rows" in (run.folder / "report.html").read_text("utf-8")
    with pytest.raises(tepal.InputError, match=r"came from a frame.*`data`"):
        tepal.study(run.folder)
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert (
        command("study", "run", "--data", "t.csv", "--out", "again", cwd=tmp_path).returncode == 0
    )
    assert tepal.load_run(tmp_path / "again").expected == run.expected


def test_a_far_table_is_found_again_without_its_path_in_the_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    table = Path(__file__).parents[1] / "fixtures/format-1/table.csv"
    run = tepal.compare(table, "label", models="lda", out=tmp_path / "run")
    if table.parts[:2] != tmp_path.parts[:2]:
        assert not any(b"fixtures" in content for content in contents(run.folder).values())
    assert tepal.study(run.folder).expected == run.expected


def test_a_copy_has_only_the_columns_used_and_repeats_the_run(tmp_path):
    frame = with_names(rings()).assign(site=np.arange(200) // 5, w=np.arange(200) % 3 + 1)
    frame.to_csv(source := tmp_path / "t.csv", index=False)
    options = {"drop": "y", "group": "site", "weight": "w", "test": frame[:50], "models": "lda"}
    run = tepal.compare(source, 4, **options, out=tmp_path / "run", copy_table=True)
    source.unlink()
    moved = shutil.move(run.folder, tmp_path / "moved")
    for name in ("table.parquet", "test-1.parquet"):
        assert pyarrow.parquet.read_schema(Path(moved, name)).names == [
            "x",
            "z",
            "label",
            "site",
            "w",
        ]
    again = tepal.study(moved)
    assert (again.expected, again.checks) == (run.expected, run.checks)
    assert "table_changed" not in {finding.kind for finding in again.findings}


def test_a_pickled_classifier_holds_no_table():
    frame = with_names(rings())
    rows = frame.drop(columns="label")
    fitted = tepal.TepalClassifier(models="lda").fit(rows, frame["label"])
    saved = pickle.dumps(fitted)
    assert b"Person" not in saved
    assert (
        sum(
            it.tobytes() in saved or it.byteswap().tobytes() in saved for it in rows["x"].to_numpy()
        )
        < 8
    )
    assert (pickle.loads(saved).predict(rows) == fitted.predict(rows)).all()
    assert fitted.run_.record.profile.first_rows
