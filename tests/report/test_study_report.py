"""What a study adds to the report."""

import pytest
from support.viewer import card, cells, drawn_texts, empty_charts, viewing

import tepal
from tepal.report.page import render_report

STUDY = """
data = "iris"
title = "Two <splits>"
about = "Why the seed matters."
[[runs]]
name = "even"
about = "A stratified split."
outliers = "drop-everywhere"
holdout = 0.2
repeats = 1
seeds = 4
calibrate = false
models = [{ family = "knn", grid = { k = [1, 5, 40] } }]
[[runs]]
name = "plain"
about = "An unstratified split."
holdout = 0.2
stratify = false
repeats = 1
models = [{ family = "lda" }]
[figures]
knn = { model = "knn", statistic = "holdout_accuracy", published = 0.97, note = "A kind split." }
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY, encoding="utf-8")
    return tepal.study(path)


@pytest.fixture
def page(browser, study, tmp_path):
    with viewing(browser, render_report(study.record), tmp_path) as opened:
        yield opened


def test_published_figures_stand_beside_ours(page, study):
    (row,), figure = cells(page.locator("#figures")), study.figures["knn"]
    assert page.inner_text("h1") == "Two <splits>"
    assert row[1:3] == ["97.0%", f"{figure['value']:.1%}"]
    assert row[4] == figure["note"]
    assert "Published" in card(page, "Spread over seeds").inner_text()
    assert card(page, "Outliers, before and after").count() == 1
    assert empty_charts(page) == []


def test_every_run_has_its_splits_and_its_models(page):
    assert card(page, "Classes in each split").locator(".plot").count() == 2
    page.select_option("#model", label="lda (plain)")
    assert "An unstratified split." in card(page, "lda: ").inner_text()
    page.locator("[data-label=Rows] select:visible").select_option(label="Set aside")
    assert sum(map(int, drawn_texts(page, "Confusion matrix"))) == 30
    assert "150 rows" in page.inner_text(".size") and "leaves 146 rows" in page.inner_text(".size")


def test_the_grid_is_sorted_by_score(page):
    losses = [float(row[1]) for row in cells(card(page, "Settings tried for knn"))]
    assert len(losses) == 3
    assert losses == sorted(losses)


def test_the_published_confusion_matrix_is_drawn(browser, tmp_path):
    with viewing(
        browser, render_report(tepal.study("nearest-neighbours").record), tmp_path
    ) as page:
        counts = list(map(int, drawn_texts(page, "Confusion matrix: k50")))
        assert empty_charts(page, "#study") == []
    assert counts == [50, 0, 0, 1, 46, 3, 0, 13, 37]
