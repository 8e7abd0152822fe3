"""The pages in Chromium, against a real server."""

import re
import signal

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.examples import blobs, not_on_windows, reviews
from support.servers import ODD_CLASSES, ODD_ROW, SETOSA, VIRGINICA, serving

import tepal

expect.set_options(timeout=20_000)


def slide_to(page, row):
    for name, value in row.items():
        page.get_by_role("slider", name=name).fill(f"{value:g}")


def wait_for_size(page, part, length, width):
    """Of the upright part, in centimetres by the plate's own 2 cm ruler."""
    is_drawn = """([part, length, width]) => {
        const box = [...document.querySelectorAll(`#bloom .${part} .blade`)].at(-1).getBBox();
        const centimetre = document.querySelector(".ruler").getBBox().width / 2;
        const near = (drawn, size) => Math.abs(drawn / centimetre / size - 1) < 0.08;
        return near(box.height, length) && near(box.width, width);
    }"""
    for _ in range(200):
        if page.evaluate(is_drawn, [part, length, width]):
            return
        page.wait_for_timeout(50)
    pytest.fail(f"The {part} is not drawn {length} by {width}")


def test_sliders_change_the_label_and_draw_the_flower_to_scale(visit, iris):
    page, colours = visit(iris.url), set()
    for label, row in {"setosa": SETOSA, "virginica": VIRGINICA}.items():
        slide_to(page, row)
        expect(page.locator("#label")).to_have_text(label)
        expect(page.locator("#flower")).to_contain_text(f"typical {label}")
        wait_for_size(page, "fall", row["sepal_length"], row["sepal_width"])
        wait_for_size(page, "standard", row["petal_length"], row["petal_width"])
        colours.add(page.locator(".bud").evaluate("it => getComputedStyle(it).fill"))
    assert len(colours) == 2


def test_keyboard_loads_a_typical_example_and_moves_a_slider(visit, iris):
    page = visit(iris.url)
    page.get_by_role("button", name="virginica").press("Enter")
    expect(page.locator("#label")).to_have_text("virginica")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    expect(page.get_by_role("spinbutton", name="sepal_length")).to_have_value("7.9")


def test_blank_and_unusual_inputs_get_notes(visit, iris):
    page = visit(iris.url)
    slide_to(page, SETOSA | {"petal_width": 2.5})
    expect(page.locator("#unusual")).to_be_visible()
    page.get_by_role("spinbutton", name="petal_width").fill("")
    expect(page.locator("#notes")).to_have_text("Column 'petal_width' is missing.")
    expect(page.locator("#unusual")).to_be_hidden()


def test_odd_names_stay_text_and_every_kind_of_field_works(visit, odd):
    page = visit(odd.url)
    expect(page.locator(".field label")).to_have_text(list(ODD_ROW))
    expect(page.locator("#examples button")).to_have_text(sorted(ODD_CLASSES.values()))
    for name, value in ODD_ROW.items():
        box = page.get_by_label(name, exact=True)
        (box.select_option if value in ("matt", "town 3") else box.fill)(str(value))
    answer = odd.explain(ODD_ROW)
    expect(page.locator("#label")).to_have_text(answer["label"])
    expect(page.locator("#chance")).to_contain_text(f"{max(answer['probabilities'].values()):.1%}")
    expect(page.locator("main b, main img[src], #flower:visible")).to_have_count(0)


def test_dropped_file_comes_back_with_predictions(visit, iris):
    page = visit(iris.url)
    expect(page.locator("#upload")).to_be_visible()
    table = pd.DataFrame([SETOSA, VIRGINICA]).to_csv(index=False)
    carried = page.evaluate_handle(
        "text => { const it = new DataTransfer(); it.items.add(new File([text], 'new.csv')); "
        "return it; }",
        table,
    )
    with page.expect_download() as download:
        page.dispatch_event("#answer", "drop", {"dataTransfer": carried})
    assert download.value.suggested_filename == "new-predictions.csv"
    assert list(pd.read_csv(download.value.path())["predicted"]) == ["setosa", "virginica"]


def test_chosen_file_with_a_fault_shows_why(visit, iris):
    page = visit(iris.url)
    expect(page.locator("#upload")).to_be_visible()
    page.set_input_files(
        "#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"}
    )
    expect(page.locator("#upload-result")).to_contain_text("a.csv lacks 4 columns")


def test_token_opens_the_page_and_its_pictures(visit, odd_file, tmp_path):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>'
    (tmp_path / "é.svg").write_text(picture)
    with serving(odd_file, "--token", "sesame", "--pictures", tmp_path) as server:
        page = visit(f"{server.url}/#token=wrong")
        page.get_by_label("That token is wrong").fill("sesame")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="../é").click()
        expect(page.get_by_role("img", name="../é")).to_have_js_property("naturalWidth", 7)
        page.get_by_role("button", name="=1+1").click()
        expect(page.locator("#picture")).to_be_hidden()
        assert "token" not in page.url


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_fits_a_phone(visit, iris, path):
    page = visit(iris.url + path)
    page.set_viewport_size({"width": 340, "height": 700})
    expect(page.locator("main")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_docs_work_offline_and_can_try_a_route(visit, odd):
    page = visit(f"{odd.url}/docs")
    expect(page.locator("td code")).to_have_count(len(ODD_ROW))
    page.get_by_role("button", name="Send").first.click()
    expect(page.get_by_role("status")).to_contain_text('"predictions"')


def test_fifty_classes_and_five_hundred_inputs(visit, tmp_path):
    random, labels = np.random.default_rng(0), np.arange(300) % 50
    values = random.normal(size=(50, 500))[labels] + random.normal(size=(300, 500))
    table = pd.DataFrame(values).add_prefix("gene ").assign(kind=[f"kind {it}" for it in labels])
    model = tepal.compare(table, "kind", models="naive_bayes", effort="quick", folds=2).model
    with serving(model.save(tmp_path)) as server:
        page = visit(server.url)
        page.locator("#examples").get_by_text("kind 49").click()
        expect(page.locator("#probabilities li").first).to_contain_text("kind 49")
        expect(page.locator("#probabilities li")).to_have_count(6)
        page.locator("#filter").fill("gene 499")
        expect(page.locator(".field:not([hidden]) label")).to_have_text(["gene 499"])


def test_a_text_box_and_ticks_change_the_answer(visit, tmp_path):
    tepal.compare(reviews().drop(columns="price"), "label", models="text_linear").model.save(
        tmp_path
    )
    with serving(tmp_path) as server:
        page = visit(server.url)
        page.get_by_label("review").fill("A dreadful, awful thing")
        expect(page.locator("#label")).to_have_text("bad")
        page.get_by_label("review").fill("Splendid and lovely")
        page.get_by_label("Bus").check()
        expect(page.locator("#label")).to_have_text("good")
        expect(page.locator("#drivers li")).to_have_count(2)
        lists = ({"review": "it was", "travel": it} for it in (["Bus", "Car"], "Car, Bus"))
        first, second = server.predict(*lists).json()["predictions"]
        assert first == second


def test_a_decimal_comma_is_read_as_one(visit, iris):
    page = visit(iris.url)
    slide_to(page, VIRGINICA | {"petal_length": 2.5})
    page.get_by_role("spinbutton", name="petal_width").fill("0,2")
    answer = iris.explain(VIRGINICA | {"petal_length": 2.5, "petal_width": 0.2})
    expect(page.locator("#label")).to_have_text(answer["label"])
    expect(page.get_by_role("slider", name="petal_width")).to_have_value("0.2")
    expect(page.locator("#ticker")).to_contain_text("Unlike anything in training")


@not_on_windows
def test_the_page_waits_for_a_server_that_hangs_stops_or_changes_its_token(visit, iris_file):
    with serving(iris_file, "--token", "first") as server:
        page, port = visit(f"{server.url}/#token=first"), server.url.rpartition(":")[2]
        expect(page.locator("#label")).to_have_text("versicolor")
        server.process.send_signal(signal.SIGSTOP)
        page.get_by_role("button", name="setosa").click()
        expect(page.locator(".stale #fault")).to_contain_text("earlier values")
    expect(page.locator("#fault")).to_contain_text("does not answer")
    with serving(iris_file, "--token", "second", port=port):
        expect(page.locator("#token")).to_be_visible()
    page.fill("#token", "second")
    page.keyboard.press("Enter")
    with serving(iris_file, "--token", "second", port=port):
        expect(page.locator("#label")).to_have_text("setosa")
        expect(page.locator("#fault")).to_be_hidden()


def test_the_models_warnings_are_shown(visit, tmp_path):
    tepal.compare(blobs(spread=1000), "label", models="lda").model.save(tmp_path)
    with serving(tmp_path) as server:
        expect(visit(server.url).locator("#warnings")).to_contain_text("No model clearly beats")


def test_every_file_is_answered_and_a_workbook_offers_its_sheets(visit, iris, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame([SETOSA] * 2).to_excel(book, sheet_name="north", index=False)
        pd.DataFrame([VIRGINICA]).to_excel(book, sheet_name="south", index=False)
    pd.DataFrame([SETOSA]).to_csv(tmp_path / "one.csv", index=False)
    page = visit(iris.url)
    expect(page.locator("#upload")).to_be_visible()
    page.set_input_files("#file", [tmp_path / "book.xlsx", tmp_path / "one.csv"])
    expect(page.locator("#upload-result a")).to_have_text(
        ["book-predictions.xlsx", "one-predictions.csv"]
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="south").click()
    assert list(pd.read_excel(download.value.path(), engine="calamine")["predicted"]) == [
        "virginica"
    ]


def test_docs_set_options_mark_a_cut_and_give_the_schema(visit, iris_file):
    with serving(iris_file, "--token", "sesame") as server:
        page = visit(f"{server.url}/docs#token=sesame")
        route = page.locator("section").filter(has_text="POST /predict/file")
        table = pd.DataFrame([SETOSA] * 300).to_csv(index=False).encode()
        route.get_by_label("A table").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": table}
        )
        route.get_by_label("explain").fill("2")
        route.get_by_role("button").last.click()
        expect(route.get_by_role("status")).to_contain_text(
            re.compile("Only the first 20,000.*reason_2", re.S)
        )
        with page.expect_download() as download:
            page.get_by_role("link", name="openapi.json").click()
        assert "/check/file" in download.value.path().read_text("utf-8")
