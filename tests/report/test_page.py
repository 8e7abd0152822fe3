"""The Iris report, as a reader meets it."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.examples import loans
from support.viewer import card, cells, drawn_texts, empty_charts, overflows, viewing

import tepal
from tepal.report.page import render_report


@pytest.fixture(scope="module")
def run():
    return tepal.compare(models="lda,tree,knn,mlp")


@pytest.fixture(scope="module")
def html(run):
    return render_report(run.record)


@pytest.fixture
def page(browser, html, tmp_path):
    with viewing(browser, html, tmp_path) as opened:
        yield opened


def test_every_chart_of_every_model_has_marks(page, run):
    assert empty_charts(page) == []
    for entry in run.to_json()["leaderboard"]:
        page.select_option("#model", label=entry["model"])
        assert card(page, f"{entry['model']}: ").count() == 1
        assert empty_charts(page, "#models") == []


def test_charts_wait_until_they_near_the_screen(page):
    page.locator("#data h2").scroll_into_view_if_needed()
    page.locator("#data .plot[data-drawn]").first.wait_for()
    assert page.locator("#why .plot[data-drawn]").count() == 0


def test_numbers_match_the_result_without_javascript(browser, html, run, tmp_path):
    result = run.to_json()
    with viewing(browser, html, tmp_path, java_script_enabled=False) as page:
        verdict, rows = page.inner_text("#verdict"), cells(page.locator("#leaderboard"))
        text = page.inner_text("main")
    assert all(f"{end:.1%}" in verdict for end in result["expected"]["accuracy"].values())
    assert [(row[1].split()[0], row[2], row[5]) for row in rows] == [
        (each["model"], f"{each['accuracy']:.1%}", f"{each['log_loss']:.3f}")
        for each in sorted(result["leaderboard"], key=lambda it: it["model"] != run.winner)
    ]
    assert all(finding["message"] in text for finding in result["findings"])


def test_leaderboard_sorts_both_ways_from_the_keyboard(page):
    table = page.locator("#leaderboard")
    for descending in (False, True):
        table.get_by_role("button", name="Log loss").press("Enter")
        losses = [float(row[5]) for row in cells(table)]
        assert losses == sorted(losses, reverse=descending)


def test_confusion_counts_each_row_once_despite_repeats(page, run):
    assert run.out_of_fold["repeat"].max() > 1
    assert sum(map(int, drawn_texts(page, "Confusion matrix"))) == 150


def test_models_show_their_insides(page):
    page.select_option("#model", label="tree")
    assert "setosa" in drawn_texts(page, "The tree")
    page.select_option("#model", label="mlp")
    bins, dense = cells(card(page, "Layers"))[:2]
    assert bins[0] == "bins"
    assert dense[1].startswith(f"{bins[2]} × ")
    page.select_option("#model", label="voting")
    assert len(cells(card(page, "Members and weights"))) == 3


def test_a_chosen_plane_stays_chosen_for_the_next_model(page):
    plane = page.locator("[data-label=Plane] select:visible")
    plane.select_option(label="sepal_length × sepal_width")
    page.select_option("#model", label="knn")
    assert plane.locator("option:checked").inner_text() == "sepal_length × sepal_width"


def test_a_mark_has_a_tooltip(page):
    card(page, "Classes").first.scroll_into_view_if_needed()
    card(page, "Classes").first.locator(".role-mark path").first.hover()
    assert page.inner_text("#tooltip") == "setosa\n50 rows, 33.3%"


def test_the_legend_highlights_a_class(page):
    figure = card(page, "Histograms")
    figure.get_by_role("button", name="virginica").click()
    figure.locator("path[opacity='0.07']").first.wait_for()
    assert figure.locator(".role-mark path[opacity='1']").count()


def test_a_figure_saves_as_svg_and_png(page):
    saved = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Save as {kind}: Histograms").click()
        saved[kind] = Path(download.value.path()).read_bytes()
    words = set(ElementTree.fromstring(saved["SVG"]).itertext())
    assert {"sepal_length", "petal_width", "virginica"} <= words
    assert saved["PNG"].startswith(b"\x89PNG")


def test_the_theme_button_repaints_the_charts(page):
    page.locator("#data h2").scroll_into_view_if_needed()
    label = card(page, "Classes").first.locator(".role-mark text").first
    light = label.get_attribute("fill")
    page.click("#theme")
    label.and_(page.locator(f":not([fill='{light}'])")).wait_for()
    assert label.get_attribute("fill") == page.evaluate("getComputedStyle(document.body).color")


def test_a_phone_needs_no_sideways_scrolling(browser, html, tmp_path):
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    with viewing(browser, html, tmp_path, **phone) as page:
        assert empty_charts(page) == []
        assert not overflows(page)


def test_printing_draws_the_charts_that_were_never_seen(page):
    page.pdf()
    assert page.locator("#why .plot[data-drawn]").count() == page.locator("#why .plot").count() > 2


def test_a_fault_in_one_section_leaves_the_others(run, monkeypatch, as_for_users):
    monkeypatch.setattr("tepal.report.page.why_section", lambda *given: 1 / 0)
    html = render_report(run.record)
    assert "drawing it failed with ZeroDivisionError" in html
    assert "Leaderboard" in html


def test_a_broken_section_fails_any_test_that_writes_a_report(monkeypatch, tmp_path):
    monkeypatch.setattr("tepal.report.page.why_section", lambda *given: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tepal.compare(models="lda", out=tmp_path)


def test_the_command_repeats_the_options():
    run = tepal.compare(models="lda,knn", drop=["sepal_width"], seed=3, effort="quick")
    command = "tepal compare iris --drop sepal_width --seed 3 --effort quick --models lda,knn"
    assert f"<pre>{command}</pre>" in render_report(run.record)


def test_a_notebook_shows_the_main_charts(browser, run, tmp_path):
    cell = f"<!doctype html><meta charset=utf-8>{run._repr_html_()}"
    with viewing(browser, cell, tmp_path) as page:
        frame = page.frames[1]
        assert empty_charts(frame) == []
        assert frame.locator("h3").all_inner_texts() == [
            "Confusion matrix",
            "What it leans on",
            "Would more rows help?",
        ]
        assert frame.evaluate("document.body.scrollHeight <= innerHeight + 1")
        assert run.winner in page.inner_text("table")


def test_the_slider_moves_the_counts_and_the_cost(browser, tmp_path):
    run = tepal.compare(loans(), "status", models="lda", cost="miss=10,false_alarm=1")
    with viewing(browser, render_report(run.record), tmp_path) as page:

        def figures():
            return [
                float(it.replace(",", "")) for it in page.locator(".slider b").all_inner_texts()
            ]

        threshold, flagged, found, alarms, cost = figures()
        assert threshold == pytest.approx(1 / 11, abs=1e-4) and abs(flagged - found - alarms) <= 1
        assert cost == pytest.approx(1000 * run.decision["cost"]["value"], rel=0.05)
        page.get_by_label("Threshold").press("Home")
        bad = (loans()["status"] == "bad").sum()
        assert figures()[1:] == [0, 0, 0, 10 * bad]
        page.get_by_label("A miss costs").fill("2,5")
        assert figures()[-1] == pytest.approx(2.5 * bad, abs=0.5)
        assert empty_charts(page, "#why") == []
