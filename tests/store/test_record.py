"""A run, read back from its folder alone."""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support.examples import blobs, command, contents, mixed

import tepal
from tepal.report.page import render_report


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    mixed().to_csv(home / "table.csv", index=False)
    models = ["lda", "tree", "mlp", (LogisticRegression(), {"C": [0.1, 1]})]
    options = {"holdout": 0.2, "test": mixed(seed=1), "metric": "f1", "seeds": 2}
    made = tepal.compare(home / "table.csv", "label", models=models, out=home / "run", **options)
    (home / "table.csv").unlink()
    return made


def test_a_loaded_run_is_the_run_that_was_saved(run):
    loaded = tepal.load_run(run.folder)
    for name in ("winner", "expected", "candidates", "findings", "skipped", "checks", "figures"):
        assert getattr(loaded, name) == getattr(run, name)
    for name in ("leaderboard", "out_of_fold", "importances", "learning_curve"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(run, name))
    saved = json.loads((run.folder / "result.json").read_text("utf-8"))
    assert loaded.to_json() | {"files": saved["files"]} == saved
    assert (loaded.model.predict_proba(mixed()) == run.model.predict_proba(mixed())).all()


def test_the_report_is_written_again_to_the_byte_with_nothing_that_trains(run, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "moved")
    (folder / "report.html").unlink()
    line = [sys.executable, "-X", "importtime", "-m", "tepal", "report", folder]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert contents(folder) == contents(run.folder)
    assert not any(name in imports for name in ("tepal.execution", "tepal.families", "sklearn"))


def test_a_loaded_run_can_be_saved_elsewhere(run, tmp_path):
    again = contents(tepal.load_run(run.folder).save(tmp_path))
    for name in ("report.html", "model.tepal", "out_of_fold.csv", "leaderboard.csv"):
        assert again[name] == contents(run.folder)[name]


@pytest.mark.parametrize("seed", range(6))
def test_any_explored_table_gives_the_same_report_from_its_record(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = mixed(int(random.integers(40, 300)), int(random.integers(2, 12)), seed)
    frame = frame.rename(columns={"y": "$array"}).assign(huge=frame["y"] * 1e300)
    kept = random.permutation(frame.columns.drop("label"))[: 1 + seed]
    tepal.explore(frame[[*kept, "label"]], "label", keep=list(kept), out=tmp_path)
    loaded = tepal.load_run(tmp_path)
    assert not isinstance(loaded, tepal.Run)
    assert render_report(loaded.record) == (tmp_path / "report.html").read_text("utf-8")


def test_the_record_holds_no_pickle_and_only_the_rows_that_are_drawn(tmp_path):
    frame = blobs(6000).assign(town=[f"town {row % 300}" for row in range(6000)])
    run = tepal.compare(frame, "label", models="lda", out=tmp_path)
    with zipfile.ZipFile(tmp_path / "record.zip") as archive:
        text = archive.read("record.json").decode()
        arrays = [
            np.load(io.BytesIO(archive.read(it)), allow_pickle=False)
            for it in archive.namelist()[1:]
        ]
    assert sum(f'"town {code}"' in text for code in range(300)) < 40
    assert sum(repr(value) in text for value in frame["x"]) < 200  # first, hard and outlying rows
    per_row = [array for array in arrays if array.size >= 6000 and array.dtype.kind == "f"]
    # The out-of-fold and the cross-fitted probabilities, and the rows' weights.
    shape = run.record.comparisons[0].out_of_fold.probabilities.shape
    assert sorted(array.shape for array in per_row) == [shape, shape, (6000,)]


def rewritten(folder, change):
    with zipfile.ZipFile(folder / "record.zip") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    change(entries)
    with zipfile.ZipFile(folder / "record.zip", "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def edit(old, new):
    return lambda it: it.update({"record.json": it["record.json"].replace(old, new, 1)})


def pickled(entries):
    np.save(file := io.BytesIO(), np.array([print]), allow_pickle=True)
    entries["0.npy"] = file.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (edit(b'"format":2', b'"format":99'), "Upgrade"),
        (edit(b'"winner"', b'"loser"'), "damaged"),
        (edit(b'"first_rows"', b'"last_rows"'), "damaged"),
        (edit(b"{", b"["), "damaged"),
        (lambda entries: entries.pop("0.npy"), "damaged"),
        (pickled, "damaged"),
    ],
)
def test_a_damaged_or_newer_record_is_refused(run, tmp_path, change, message):
    rewritten(folder := shutil.copytree(run.folder, tmp_path / "run"), change)
    with pytest.raises(tepal.InputError, match=message):
        tepal.load_run(folder)


def test_a_folder_with_no_run_is_named(tmp_path):
    for folder, message in ((tmp_path, "holds no run"), (tmp_path / "absent", "no folder")):
        done = command("report", folder)
        assert (done.returncode, message in done.stderr) == (2, True)
