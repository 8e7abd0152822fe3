"""The order of the stages: what is safe when, and what a caller hears."""

import threading
import time

import pytest
from sklearn.base import BaseEstimator
from support.examples import blobs, contents

import tepal
from tepal import ModelSaved, Progress, Stage


def on(stage, action):
    return lambda event: isinstance(event, Progress) and event.stage is stage and action()


def interrupt(*_):
    raise KeyboardInterrupt


def run_out_of_memory(*_, **__):
    raise MemoryError


def test_the_stages_come_in_order_and_the_model_is_saved_before_diagnostics(tmp_path):
    heard, told = [], []

    def listen(event):
        heard.append(event.stage if isinstance(event, Progress) else event)
        if isinstance(event, ModelSaved):
            assert tepal.load(tmp_path).evaluate(blobs())["accuracy"] > 0.7

    options = {"out": tmp_path, "on_event": listen, "progress": lambda *given: told.append(given)}
    tepal.compare(blobs(800), "label", models="lda", **options)
    stages = [stage for stage in Stage if stage is not Stage.SEEDS]
    assert list(dict.fromkeys(heard)) == [*stages[:-2], ModelSaved(tmp_path), *stages[-2:]]
    assert {("Trying settings on 640 rows", 0), ("Cross-validating", 1)} <= set(told)


def test_cancelling_stops_a_fit_under_way_and_spares_the_earlier_run(tmp_path):
    class Endless(BaseEstimator):
        def fit(self, x, y):
            time.sleep(3600)

    tepal.compare(models="lda", out=tmp_path)
    before, cancel = contents(tmp_path), threading.Event()
    options = {"cancel": cancel, "on_event": on(Stage.LOAD, threading.Timer(1, cancel.set).start)}
    with pytest.raises(tepal.Cancelled):
        tepal.compare(models=[Endless()], out=tmp_path, overwrite=True, **options)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("stage", [Stage.DIAGNOSE, Stage.RENDER])
def test_a_late_interrupt_leaves_a_usable_run_and_no_stale_report(tmp_path, stage):
    tepal.compare(models="knn", out=tmp_path)
    with pytest.raises(KeyboardInterrupt) as caught:
        tepal.compare(models="lda", out=tmp_path, overwrite=True, on_event=on(stage, interrupt))
    assert f"The model is saved in {tmp_path}" in caught.value.__notes__[0]
    run = tepal.load_run(tmp_path)
    assert (run.winner, run.importances is not None) == ("lda", stage is Stage.RENDER)
    assert "report.html" not in contents(tmp_path)


def test_with_no_folder_an_interrupt_in_diagnostics_gives_the_run():
    with pytest.warns(tepal.TepalWarning, match="stopped.*not affected"):
        run = tepal.compare(models="lda", on_event=on(Stage.DIAGNOSE, interrupt))
    assert (run.importances, run.model.evaluate("iris")["accuracy"] > 0.9) == (None, True)


@pytest.mark.parametrize("part", ["fit_probes", "profile_table"])
def test_failed_diagnostics_cost_only_their_charts(tmp_path, monkeypatch, as_for_users, part):
    monkeypatch.setattr(f"tepal.diagnostics.diagnose.{part}", run_out_of_memory)
    with pytest.warns(tepal.TepalWarning, match="lacks some charts.*MemoryError"):
        tepal.compare(models="lda", out=tmp_path)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Leaderboard" in report and "drawing it failed" not in report
    assert ("Confusion matrix" in report, "Pair plot" in report) == (
        part != "fit_probes",
        part == "fit_probes",
    )


def test_saving_trains_nothing_so_a_deadline_long_past_costs_no_chart(tmp_path, monkeypatch):
    run = tepal.compare(models="lda,tree", time_limit=600)
    later = time.monotonic() + 3600
    monkeypatch.setattr("time.monotonic", lambda: later)
    monkeypatch.delattr("tepal.execution.processes.borrow")
    report = (run.save(tmp_path) / "report.html").read_text("utf-8")
    assert "The tree" in report and "Not available" not in report
