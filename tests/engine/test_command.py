import json
import os
import signal
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest
from examples import TEPAL, blobs, command

import tepal
from tepal.families import FAMILIES
from tepal.run.files import RUN_FILES

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_compare_writes_every_file_and_says_what_to_type_next(tmp_path):
    blobs().replace("c0", "=cmd()").to_csv(tmp_path / "my table.csv", index=False)
    done = command("compare", tmp_path / "my table.csv", "--models", "lda,tree", cwd=tmp_path)
    folder = tmp_path / "tepal-runs/my_table-1"
    assert done.returncode == 0
    assert "of new rows right" in done.stdout
    assert "tepal predict tepal-runs/my_table-1" in done.stdout
    assert set(contents(folder)) == set(RUN_FILES)
    assert not any(str(tmp_path).encode() in data for data in contents(folder).values())
    held_out = pd.read_csv(folder / "out_of_fold.csv")
    assert held_out.groupby("repeat")["row"].apply(sorted).tolist() == [list(range(1, 121))] * 3
    assert set(held_out["class"]) == {"'=cmd()", "c1", "c2"}
    result = json.loads((folder / "result.json").read_text())
    assert pd.read_csv(folder / "leaderboard.csv")["model"].tolist() == [
        row["model"] for row in result["leaderboard"]
    ]
    assert set(pd.read_csv(folder / "candidates.csv")["model"]) == {"baseline", "lda", "tree"}


def test_explore_trains_nothing(tmp_path):
    assert command("explore", "--out", tmp_path).returncode == 0
    assert set(contents(tmp_path)) == {"report.html", "result.json"}
    assert "winner" not in json.loads((tmp_path / "result.json").read_text())


def test_an_earlier_run_is_replaced_only_on_request_and_other_files_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run = tepal.compare(models=["lda"], out=tmp_path)
    with pytest.raises(tepal.InputError, match="--overwrite"):
        run.save(tmp_path)
    tepal.explore(out=tmp_path, overwrite=True)
    assert set(contents(tmp_path)) == {"notes.txt", "report.html", "result.json"}


def test_a_file_that_tepal_did_not_write_is_never_replaced(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(tepal.InputError, match="did not write"):
        tepal.compare(out=tmp_path, overwrite=True)
    assert contents(tmp_path) == {"report.html": b"mine"}


def test_a_failure_while_writing_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    run = tepal.compare(models=["lda"], out=tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("tepal.run.tables.out_of_fold", lambda run: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_stops_every_worker_and_spares_the_earlier_run(tmp_path, stop):
    tepal.compare(models=["lda"], out=tmp_path)
    before = contents(tmp_path)
    arguments = ["compare", "--effort", "thorough", "--jobs", "2", "--out", tmp_path, "--overwrite"]
    # A shell's background jobs ignore Ctrl-C, and these tests may be one.
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": as_in_a_terminal}
    with psutil.Popen([*TEPAL, *arguments], **options) as process:
        next(line for line in process.stderr if "Cross-validating" in line)
        workers = [each for each in process.children() if "tepal.search.worker" in each.cmdline()]
        process.send_signal(stop)
        assert process.wait(20) != 0
        assert "Traceback" not in process.stderr.read()
    alive = psutil.wait_procs(workers, timeout=2)[1]
    assert len(workers) == 2
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (None, [], "no file"),
        ("", [], "empty"),
        ("a,label\n1,x\n2,x\n3,x\n4,x\n", ["--target", "label"], "one class"),
        (blobs().to_csv(index=False), ["--target", "x"], "measurement"),
        (blobs().to_csv(index=False), ["--target", "lable"], "label"),
        (blobs().to_csv(index=False), ["--models", "xgboost"], "lightgbm"),
    ],
    ids=["missing", "empty", "one class", "measurement", "column", "family"],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, text, arguments, message):
    if text is not None:
        (tmp_path / "table.csv").write_text(text)
    done = command("compare", "table.csv", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "tepal-runs").exists()


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    (tmp_path / "cut.tepal").write_bytes((FORMAT_1 / "model.tepal").read_bytes()[:-100])
    with zipfile.ZipFile(tmp_path / "newer.tepal", "w") as newer:
        newer.writestr("manifest.json", '{"format": 99}')
    with pytest.raises(tepal.InputError, match="damaged"):
        tepal.load(tmp_path / "cut.tepal")
    with pytest.raises(tepal.InputError, match="Upgrade"):
        tepal.load(tmp_path / "newer.tepal")


def test_format_1_files_still_open_and_give_the_same_answers():
    model, saved = tepal.load(FORMAT_1), pd.read_csv(FORMAT_1 / "predictions.csv")
    assert list(model.predict(FORMAT_1 / "table.csv")) == list(saved["predicted"])
    assert model.predict_proba(FORMAT_1 / "table.csv") == pytest.approx(
        saved.filter(like="p_").to_numpy(), abs=1e-5
    )
    assert tepal.study(FORMAT_1 / "study.toml").winner == "all"


def test_onnxruntime_keeps_no_usage_reports_to_send(tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    del environment["ORT_DISABLE_TELEMETRY"]
    assert command("evaluate", FORMAT_1, FORMAT_1 / "table.csv", env=environment).returncode == 0
    assert list(tmp_path.iterdir()) == []


def test_models_describes_every_family():
    listing = command("models").stdout
    assert all(f"{name}: " in listing for name in [*FAMILIES, "blend", "baseline"])


def test_help_imports_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "tepal", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert "compare" in done.stdout
    assert "numpy" not in done.stderr
