"""Long names, narrow screens, saved charts, and what is kept over a change or a reload."""

import re

import numpy as np
import pytest
from support.examples import blobs
from support.viewer import card, cells, empty_charts, overflows, viewing

import tepal
from tepal.report.page import render_report

LONG = "Concentration of the compound in the sample, replicate {} (in milligrams per litre)"
PHONE = {"viewport": {"width": 390, "height": 800}}


@pytest.fixture(scope="module")
def run():
    frame = blobs(360, classes=12, spread=0.3)
    frame["label"] = [
        f"Cultivar from the upper valley, plot {it} of the north estate" for it in frame["label"]
    ]
    frame.columns = [LONG.format("A"), LONG.format("B"), "constructor", "label"]
    frame["dose"] = np.tile([0, 30, 50], 120)
    voting = {"family": "voting", "hard": True}
    return tepal.compare(frame, "label", models=["lda", "tree", voting, "stacking"], holdout=0.2)


@pytest.fixture(scope="module")
def html(run):
    return render_report(run.record)


def texts(page, title, role):
    figure = card(page, title).first
    figure.scroll_into_view_if_needed()
    for plot in figure.locator(".plot").all():
        plot.scroll_into_view_if_needed()
        plot.locator("svg").wait_for()
    return figure.locator(f".role-{role} text:not([opacity='0'])").all_text_contents()


def test_each_of_a_few_values_is_drawn_at_its_place(run):
    (dose,) = (it for it in run.record.profile.distributions if it.measure.name == "dose")
    middles = dose.measure.at((dose.histogram.lefts + dose.histogram.rights) / 2)
    assert middles == pytest.approx([0, 30, 50]) and (dose.histogram.counts.sum(1) == 120).all()


@pytest.mark.parametrize("options", [{}, PHONE])
def test_long_names_stay_different_and_none_is_lost(browser, html, tmp_path, options):
    with viewing(browser, html, tmp_path, **options) as page:
        assert empty_charts(page) == [] and not overflows(page)
        titles = texts(page, "Histograms", "title-text")
        assert len(set(titles)) == 4 and "constructor" in titles
        labels = texts(page, "Confusion matrix", "axis-label")
        assert (len(labels), len(set(labels))) == (48, 12)


def test_on_a_phone_names_stay_in_view_and_a_wide_tree_says_that_it_scrolls(
    browser, html, tmp_path
):
    with viewing(browser, html, tmp_path, **PHONE) as page:
        page.locator("#leaderboard").evaluate("it => it.parentElement.scrollLeft = 1000")
        assert 0 < page.locator("#leaderboard td:nth-child(2)").first.bounding_box()["x"] < 50
        page.select_option("#model", label="tree")
        texts(page, "The tree", "mark")
        card(page, "The tree").locator(".cue").wait_for()


def test_sentences_fit_the_ensembles_and_the_rows_menu_moves_every_card(browser, html, tmp_path):
    assert "six best" not in html and "overfits" not in html
    with viewing(browser, html, tmp_path) as page:
        page.select_option("#model", label="voting")
        assert "averages" not in page.inner_text("#models") and "votes" in page.inner_text(
            "#models"
        )
        page.locator("[data-label=Rows] select:visible").select_option(label="Set aside")
        assert sum(int(row[1]) for row in cells(card(page, "By class"))) == 72
        assert card(page, "ROC curves").count() == 0


def test_the_chart_the_choice_and_the_theme_stay(browser, html, tmp_path):
    with viewing(browser, html, tmp_path) as page:
        page.select_option("#model", label="voting")
        card(page, "ROC curves").evaluate("it => it.scrollIntoView()")
        before = card(page, "ROC curves").bounding_box()["y"]
        page.select_option("#model", label="lda")
        card(page, "Confusion matrix").locator(".plot[data-drawn]").last.wait_for()
        assert card(page, "ROC curves").bounding_box()["y"] == pytest.approx(before, abs=3)
        with page.expect_download() as download:
            card(page, "ROC curves").get_by_text("SVG").click()
        saved = download.value.path().read_text("utf-8")
        assert ">ROC curves<" in saved and "· lda ·" in saved
        assert len(set(re.findall(r'class="key" d="(.*?)"', saved))) == 4
        page.click("#theme")
        page.reload()
        assert card(page, "lda: ").count() == 1
        assert page.get_attribute("html", "data-theme") == "dark"
