import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest
from support.examples import TEPAL, blobs, command, contents, not_on_windows

import tepal
from tepal.families import FAMILIES
from tepal.store.files import RUN_FILES

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
INTERRUPTIBLE = {
    "stderr": subprocess.PIPE,
    "text": True,
    # A shell's background jobs ignore Ctrl-C, and these tests may be one.
    "preexec_fn": partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
}
SLOW_TO_EXAMINE = """
data = "iris"
[[runs]]
folds = 2
repeats = 1
models = [{ family = "forest", settings = { n_estimators = 1500 } }]
"""


def test_compare_writes_every_file_and_says_what_to_type_next(tmp_path):
    blobs().replace("c0", "=cmd()").to_csv(tmp_path / "my table.csv", index=False)
    done = command("compare", tmp_path / "my table.csv", "--models", "lda,tree", cwd=tmp_path)
    folder = tmp_path / "tepal-runs/my_table-1"
    assert done.returncode == 0
    assert "of new rows right" in done.stdout
    assert f"tepal predict {folder.relative_to(tmp_path)}" in done.stdout
    assert set(contents(folder)) == set(RUN_FILES)
    assert not any(str(tmp_path).encode() in data for data in contents(folder).values())
    held_out = pd.read_csv(folder / "out_of_fold.csv")
    assert held_out.groupby("repeat")["row"].apply(sorted).tolist() == [list(range(1, 121))] * 2
    assert set(held_out["class"]) == {"'=cmd()", "c1", "c2"}
    result = json.loads((folder / "result.json").read_text())
    assert pd.read_csv(folder / "leaderboard.csv")["model"].tolist() == [
        row["model"] for row in result["leaderboard"]
    ]
    assert set(pd.read_csv(folder / "candidates.csv")["model"]) == {"baseline", "lda", "tree"}


def test_explore_trains_nothing(tmp_path):
    assert command("explore", "--out", tmp_path).returncode == 0
    assert set(contents(tmp_path)) == {"report.html", "result.json", "record.zip"}
    assert "winner" not in json.loads((tmp_path / "result.json").read_text())


@not_on_windows
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupt_stops_every_worker_and_spares_the_earlier_run(tmp_path, stop):
    tepal.compare(models=["lda"], out=tmp_path)
    before = contents(tmp_path)
    arguments = ["compare", "--effort", "thorough", "--jobs", "2", "--out", tmp_path, "--overwrite"]
    with psutil.Popen([*TEPAL, *arguments], **INTERRUPTIBLE) as process:
        next(line for line in process.stderr if "Cross-validating" in line)
        workers = [
            each for each in process.children() if "tepal.execution.worker" in each.cmdline()
        ]
        process.send_signal(getattr(signal, stop))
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
    assert not any(name in done.stderr for name in ("numpy", "pydantic"))


@not_on_windows
def test_an_interrupt_after_the_model_is_saved_keeps_it_and_says_so(tmp_path):
    (tmp_path / "study.toml").write_text(SLOW_TO_EXAMINE)
    arguments = ["study", tmp_path / "study.toml", "--out", out := tmp_path / "run"]
    with psutil.Popen([*TEPAL, *arguments], **INTERRUPTIBLE) as process:
        next(line for line in process.stderr if "Examining" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) != 0
        assert f"The model is saved in {out}" in process.stderr.read()
    assert tepal.load(out).evaluate("iris")["accuracy"] > 0.9
    assert command("report", out).returncode == 0
    assert "stopped before it had examined" in (out / "report.html").read_text("utf-8")
    assert set(json.loads((out / "result.json").read_text())["files"]) == set(contents(out))
