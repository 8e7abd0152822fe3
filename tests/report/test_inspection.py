"""The figures behind the charts."""

import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import tepal
from tepal.inspect.inspection import inspect
from tepal.inspect.survey import survey_of
from tepal.report import render_report
from tepal.report.predictions import predictions_of, shown_places
from tepal.report.sections.repeat import repeat_section
from tepal.report.sections.why import why_section

MISLABELLED = 7


@pytest.fixture(scope="module")
def run():
    """The class is the sign of `signal`, with noise near zero and one row plainly wrong."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(240, 3)), columns=["noise", "hiss", "signal"])
    frame["side"] = np.where(frame.signal + 0.3 * random.normal(size=240) > 0, "up", "down")
    frame.loc[MISLABELLED - 1, ["signal", "side"]] = 2.5, "down"
    memoriser = {"family": "tree", "settings": {"max_depth": 0}}
    return tepal.compare(frame, "side", models=["lda", "knn", memoriser], pick="tree")


@pytest.fixture(scope="module")
def inspection(run):
    return inspect([run], survey_of(run.dataset))


def test_importance_gives_no_credit_for_memorised_noise(run, inspection):
    found = inspection.shuffles.importance()
    drops = dict(zip(found.inputs, found.drops, strict=True))
    assert inspection.portraits[0].of(run.verdict.winner.recipe).training_accuracy == 1
    assert drops[2] > 0.25
    assert max(drops[0], drops[1]) < 0.04


def test_the_learning_curve_ends_at_the_cross_validated_accuracy(run, inspection):
    curve, recipe = inspection.lessons.curve(), run.verdict.winner.recipe
    right = recipe.predict(run.held_out(recipe)[-1]) == run.dataset.labels
    assert curve.sizes == [24, 48, 96, 192]
    assert curve.scores[-1] == pytest.approx(right.mean())


def test_regions_split_where_the_classes_do(run, inspection):
    recipe = next(entry.recipe for entry in run.verdict.entries if entry.name == "lda")
    plane = inspection.planes[0]
    cells = plane.regions(recipe, inspection.portraits[0].of(recipe).planes[0], 50)
    assert plane.up.name == "signal"
    assert (cells[:10] == 0).all()
    assert (cells[-10:] == 1).all()


def test_a_mislabelled_row_is_listed_by_its_number(run, inspection):
    table = why_section(run, survey_of(run.dataset), inspection).blocks[-1]
    assert str(MISLABELLED) in [row[0].text for row in table.rows]


def test_curve_areas_match_scikit_learn(run):
    for entry in run.verdict.entries:
        held = predictions_of(run, entry.recipe, shown_places(run))
        facts, curves = (held.labels == 1, held.probabilities[:, 1]), held.curves(1)
        assert curves.roc_area == pytest.approx(roc_auc_score(*facts))
        assert curves.average_precision == pytest.approx(average_precision_score(*facts))


def test_without_time_the_fitted_charts_are_dropped_with_the_reason(run):
    html = render_report(replace(run, deadline=time.monotonic()))
    assert "Not available: time ran out." in html
    assert "Confusion matrix" in html


def test_a_failed_fit_costs_only_its_own_charts(run):
    broken = [
        replace(each, settings=each.settings | {"k": "many"}) if each.model == "knn" else each
        for each in run.sweep.candidates
    ]
    html = render_report(replace(run, sweep=replace(run.sweep, candidates=broken)))
    assert "Some models are missing" in html
    assert "The tree" in html


def test_a_fault_in_one_section_leaves_the_others(run, monkeypatch):
    monkeypatch.delenv("TEPAL_DEBUG")
    monkeypatch.setattr("tepal.report.page.why_section", lambda *given: 1 / 0)
    html = render_report(run)
    assert "drawing it failed with ZeroDivisionError" in html
    assert "Leaderboard" in html


def test_the_command_repeats_the_options():
    run = tepal.compare(models="lda,knn", drop=["sepal_width"], seed=3, effort="quick")
    command = repeat_section(run).blocks[0].commands[-1][1]
    assert (
        command == "tepal compare iris --drop sepal_width --seed 3 --effort quick --models lda,knn"
    )


def test_the_main_process_loads_no_training_library(tmp_path):
    script = (
        "import sys, tepal; tepal.compare(models='lda', out=sys.argv[1]); "
        "print(*{'sklearn', 'lightgbm', 'jax', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "run"]).strip() == b""
