import os
import stat
import subprocess
import sys

import pytest
from support.examples import command, contents, not_on_windows

import tepal
from tepal.store.files import RUN_FILES


def test_an_earlier_run_is_replaced_only_on_request_and_other_files_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run = tepal.compare(models=["lda"], out=tmp_path)
    with pytest.raises(tepal.InputError, match="overwrite=True"):
        run.save(tmp_path)
    with pytest.raises(tepal.InputError, match="exploring would delete"):
        tepal.explore(out=tmp_path, overwrite=True)
    run.save(tmp_path, overwrite=True)
    assert set(contents(tmp_path)) == {"notes.txt", *RUN_FILES}


def test_a_file_that_tepal_did_not_write_is_never_replaced(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(tepal.InputError, match="did not write"):
        tepal.compare(out=tmp_path, overwrite=True)
    assert contents(tmp_path) == {"report.html": b"mine"}


def test_a_failure_while_writing_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    run = tepal.compare(models=["lda"], out=tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("tepal.store.tables.out_of_fold_columns", lambda run: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_a_file_held_open_leaves_the_earlier_run_whole(tmp_path):
    tepal.compare(models="lda", out=tmp_path, diagnostics=False)
    before, held = contents(tmp_path), tmp_path / "out_of_fold.csv"
    # An immutable file is Linux's nearest thing to one that Excel has open.
    is_windows = sys.platform == "win32"
    if not is_windows and subprocess.run(f"chattr +i '{held}'", shell=True).returncode:
        pytest.skip("this user or disk cannot make a file immutable")
    try:
        with held.open(), pytest.raises(tepal.RunError, match=r"out_of_fold\.csv.*Close it"):
            tepal.compare(models="tree", out=tmp_path, overwrite=True, diagnostics=False)
    finally:
        is_windows or subprocess.run(["chattr", "-i", held])
    assert contents(tmp_path) == before


def test_a_second_run_into_a_folder_is_refused_before_it_trains(tmp_path):
    second = []

    def start_another(stage, _):
        if stage == "Cross-validating" and not second:
            second.append(command("compare", "--models", "tree", "--out", tmp_path / "run"))

    tepal.compare(models="lda", out=tmp_path / "run", progress=start_another)
    assert (second[0].returncode, "Another run is writing" in second[0].stderr) == (2, True)
    assert "Cross-validating" not in second[0].stderr
    assert tepal.load_run(tmp_path / "run").winner == "lda"


def test_the_default_folder_is_checked_before_training(tmp_path):
    (tmp_path / "tepal-runs").write_text("a file")
    done = command("compare", "--models", "lda", cwd=tmp_path)
    assert (done.returncode, "Cross-validating" in done.stderr) == (2, False)


def test_drafts_of_dead_processes_are_cleared(tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    dead, live = (tmp_path / f".tepal-{pid}-ab.part" for pid in (ended.pid, os.getpid()))
    (dead / "new").mkdir(parents=True)
    live.touch()
    tepal.explore(out=tmp_path)
    assert (dead.exists(), live.exists()) == (False, True)


def test_a_tilde_is_home_for_writing_too(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    run = tepal.compare(models="lda", out="~/one", diagnostics=False)
    run.save("~/two"), run.model.save("~/model.tepal")
    command("predict", "~/one", "iris", "--output", "~/out.csv")
    assert {"one", "two", "model.tepal", "out.csv"} <= {it.name for it in tmp_path.iterdir()}


@not_on_windows
def test_new_files_get_the_usual_access_and_replaced_ones_keep_theirs(tmp_path):
    def mode(name):
        return stat.S_IMODE((tmp_path / name).stat().st_mode)

    run = tepal.compare(models="lda", out=tmp_path, diagnostics=False)
    predict = ("predict", tmp_path, "iris", "--output", tmp_path / "out.csv")
    command(*predict)
    (tmp_path / "usual").touch()
    assert mode("model.tepal") == mode("out.csv") == mode("usual")
    for name in ("model.tepal", "out.csv"):
        (tmp_path / name).chmod(0o600)
    run.save(tmp_path, overwrite=True)
    assert (command(*predict).returncode, mode("model.tepal"), mode("out.csv")) == (0, 0o600, 0o600)


@not_on_windows
def test_a_write_that_does_not_fit_names_the_path_and_leaves_nothing(tmp_path):
    import resource

    tepal.compare(models="lda", out=tmp_path / "run", diagnostics=False)
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))}
    for arguments in (
        ("compare", "--models", "lda", "--out", "full"),
        ("predict", "run", "iris", "--output", "full.csv"),
        ("predict", "run", "iris", "--output", "full.xlsx"),
    ):
        done = command(*arguments, cwd=tmp_path, **small)
        assert f"Error: {arguments[-1]} could not be written" in done.stderr
        assert "Traceback" not in done.stderr
    assert [it.name for it in tmp_path.iterdir()] == ["run"]


def test_a_default_folder_is_made_beside_one_of_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tepal-runs/new").mkdir(parents=True)
    assert tepal.explore(out=True).folder.name == "iris-1"
