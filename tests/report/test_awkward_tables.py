"""Tables that strain the page: odd names, odd values and odd shapes."""

import numpy as np
import pandas as pd
import pytest
from support.viewer import card, cells, empty_charts, overflows, viewing

import tepal
from tepal.report.page import render_report

NAMES = ["</script><!--", "<b>depth</b>", "a.b[0]", 'it\'s "x" \\ {y}', "重さ", "long" * 40]
CLASSES = ["<img src=x>", "__proto__", "عربي"]


def measurements(rows, columns, classes):
    random = np.random.default_rng(0)
    codes = np.arange(rows) % classes
    values = random.normal(size=(rows, columns)) + random.normal(size=(classes, columns))[codes]
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(kind=[f"k{c}" for c in codes])


def categories():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"colour": random.choice(["red", "blue", None], 200)})
    frame["town"] = random.choice([f"town {n}" for n in range(14)], 200)
    return frame.assign(
        kind=np.where((frame.colour == "red") ^ (random.random(200) < 0.2), "a", "b")
    )


def extremes():
    frame = measurements(120, 4, 2)
    frame["x0"] *= 1e300
    frame["x1"] *= 1e-30
    frame.loc[3, "x2"] = 1e300
    frame.loc[::3, "x3"] = np.nan
    days = np.random.default_rng(0).integers(0, 90, 120) + 60 * (frame.kind == "k1")
    return frame.assign(seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))


SHAPES = {
    "one column": lambda: measurements(60, 1, 2),
    "500 columns": lambda: measurements(80, 500, 2),
    "50 classes": lambda: measurements(500, 3, 50),
    "six rows": lambda: measurements(6, 2, 2),
    "only categories": categories,
    "dates, gaps and extremes": extremes,
}


@pytest.mark.filterwarnings(
    "error::RuntimeWarning:tepal.report", "error::RuntimeWarning:tepal.diagnostics"
)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_chart_has_marks_and_every_input_is_named(browser, tmp_path, shape):
    run = tepal.compare(SHAPES[shape](), "kind", models="tree", effort="quick")
    with viewing(browser, render_report(run.record), tmp_path) as page:
        assert empty_charts(page) == []
        assert not overflows(page)
        text = page.inner_text("main")
    assert all(name in text for name in run.to_json()["features"])
    assert "nan" not in text.split()


def test_names_stay_text(browser, tmp_path):
    frame = measurements(90, len(NAMES), 3).set_axis([*NAMES, "<i>kind</i>"], axis=1)
    frame["<i>kind</i>"] = CLASSES * 30
    frame.to_csv(tmp_path / "odd & <u>.csv", index=False)
    run = tepal.compare(tmp_path / "odd & <u>.csv", "<i>kind</i>", models="tree", effort="quick")
    html = render_report(run.record)
    with viewing(browser, html, tmp_path, viewport={"width": 400, "height": 800}) as page:
        assert [row[0] for row in cells(page.locator("#statistics"))] == NAMES
        assert empty_charts(page) == []
        assert set(CLASSES) <= set(card(page, "Classes").first.locator("text").all_text_contents())
        assert set(NAMES[:3]) <= set(card(page, "Histograms").locator("text").all_text_contents())
        assert page.locator("main img, main u, td b").count() == 0
        assert not overflows(page)
    assert str(tmp_path) not in html


def test_a_serious_finding_stands_beside_the_verdict(browser, tmp_path):
    frame = measurements(60, 3, 1).assign(kind=["heads", "tails"] * 30)
    run = tepal.compare(frame, "kind", models="lda", effort="quick")
    with viewing(browser, render_report(run.record), tmp_path) as page:
        assert "No model clearly beats guessing" in page.inner_text("#verdict")
        assert "The positive class, for F1 and ROC AUC, is 'tails'" in page.inner_text("main")


def test_a_class_that_is_never_predicted_has_no_precision(browser, tmp_path):
    frame = measurements(60, 2, 2).assign(kind=["common"] * 45 + ["rare"] * 15)
    run = tepal.compare(frame, "kind", models="lda", effort="quick")
    with viewing(browser, render_report(run.record), tmp_path) as page:
        page.select_option("#model", label="baseline")
        assert cells(card(page, "By class"))[1][3] == "not available never predicted"


def test_exploring_a_large_table_samples_and_says_so(browser, tmp_path):
    html = render_report(tepal.explore(measurements(60_000, 4, 3), "kind").record)
    with viewing(browser, html, tmp_path) as page:
        assert "of the 60,000 rows" in card(page, "Pair plot").inner_text()
        assert page.locator("#comparison").count() == 0
    assert len(html) < 1_500_000
