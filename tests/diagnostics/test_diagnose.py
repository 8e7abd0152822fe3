"""The figures behind the charts."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

import tepal
from tepal.report.page import render_report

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
def found(run):
    return run.record.comparisons[0].diagnostics


def test_importance_gives_no_credit_for_memorised_noise(run, found):
    drops = run.importances.set_index("input")["importance"]
    assert found.refits["tree"].training_accuracy == 1
    assert drops["signal"] > 0.4
    assert max(drops["noise"], drops["hiss"]) < 0.08


def test_the_learning_curve_ends_at_the_cross_validated_accuracy(run):
    last = run.out_of_fold
    assert run.learning_curve["rows"].tolist() == [24, 48, 96, 192]
    right = last["predicted"] == last["class"]
    assert run.learning_curve["score"].iloc[-1] == pytest.approx(right.mean())


def test_regions_split_where_the_classes_do(found):
    cells = found.refits["lda"].regions[0]
    assert found.planes[0].measures[1].name == "signal"
    assert (cells[:30] == 0).all()
    assert (cells[-30:] == 1).all()


def test_a_mislabelled_row_is_listed_by_its_number(found):
    assert MISLABELLED in [each.row.number for each in found.chosen.hard_rows.worst]


def test_curve_areas_match_scikit_learn(run, found):
    first, curves = run.out_of_fold.query("repeat == 1"), found.performance["tree"].curves[1]
    facts = (first["class"] == "up", first["p_up"])
    assert curves.roc.area == pytest.approx(roc_auc_score(*facts))
    assert curves.precision_recall.area == pytest.approx(average_precision_score(*facts))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"time_limit": 0.01}, "time ran out"),
        ({"diagnostics": False}, "the run was made or pickled without"),
    ],
)
def test_without_further_fits_their_charts_give_the_reason(options, reason):
    run = tepal.compare(models="lda", **options)
    html = render_report(run.record)
    assert run.importances is None
    assert f"Not available: {reason}" in html
    assert "Confusion matrix" in html


def test_a_failed_fit_costs_only_its_own_charts():
    class FailsOnAllRows(LogisticRegression):
        def fit(self, x, y):
            assert len(x) < 150, "too many rows"
            return super().fit(x, y)

    html = render_report(tepal.compare(models=["tree", FailsOnAllRows()]).record)
    assert "Some models are missing: failed: too many rows" in html
    assert "The tree" in html


def test_the_main_process_loads_no_training_library(tmp_path):
    script = (
        "import sys, tepal; tepal.compare(models='lda', out=sys.argv[1]); "
        "print(*{'sklearn', 'lightgbm', 'jax', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "run"]).strip() == b""


def test_a_very_wide_table_is_examined_in_bounded_memory():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 6000))).add_prefix("g")
    frame["label"] = np.arange(40) % 2

    def trace(stage, _):
        if stage == "Examining the models":
            tracemalloc.start()

    run = tepal.compare(frame, "label", models="naive_bayes", effort="quick", progress=trace)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0 < peak < 150e6
    assert len(run.importances) == 20
