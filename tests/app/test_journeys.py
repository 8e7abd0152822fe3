"""The app in Chromium, from an empty folder."""

import json
import re
import shlex
import shutil
from pathlib import Path

import onnx
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.examples import blobs, command, loans

import tepal
from tepal.app.jobs import Job

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"


def choose(page, content, name="loans.csv", picker="#table-file"):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    expect(page.locator(picker)).to_be_visible()
    page.set_input_files(picker, {"name": name, "mimeType": "text/csv", "buffer": content})


def train(page, effort="quick"):
    page.select_option("[name=effort]", effort)
    page.get_by_role("button", name="Find the best model").click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return Path(download.value.path())


def names_no_flag(page):
    return not re.search(r"--[a-z]|`", page.inner_text("main:visible").split("This command")[0])


def test_from_a_table_to_predictions(visit, launch, folder, tmp_path):
    table = loans().assign(ref=range(1000), **{"<b>zip</b>": [1, 2, 3, 4] * 250})
    page = visit(launch()[1])
    choose(page, table)
    page.select_option("[name=target]", "status")
    expect(page.locator("#about")).to_contain_text("1,000 rows, 5 inputs and 2 classes")
    expect(page.locator("#columns .out")).to_contain_text(re.compile("ref.*Left out: it"))
    page.get_by_label("Read <b>zip</b> as").select_option("category")
    page.get_by_label("Read age as").select_option("drop")
    expect(page.locator("#about")).to_contain_text("4 inputs")
    expect(page.get_by_label("Missing one class is worse")).to_be_checked()
    page.get_by_label("A miss costs").first.fill("7,5")
    assert names_no_flag(page)
    train(page)
    expect(page.locator("#lede")).to_contain_text("Of 1,000 new rows, the model flags about")
    result = json.loads((folder / "loans-1/result.json").read_text("utf-8"))
    assert result["kinds"]["<b>zip</b>"] == "category" and "age" in result["dropped"]
    assert result["decision"]["threshold"] == pytest.approx(1 / 8.5)
    page.get_by_text("More about this figure").click()
    assert names_no_flag(page)

    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open the report").click()
    opened.value.locator("#decision .plot").first.scroll_into_view_if_needed()
    expect(opened.value.locator("#decision .plot svg").first).to_be_visible()
    assert "--" not in opened.value.inner_text("#verdict") + opened.value.inner_text("#data")

    page.get_by_role("spinbutton", name="rate").fill("22,5")
    expect(page.locator("#label")).to_have_text("bad")
    page.get_by_label("With reasons").check()
    with page.expect_download() as download:
        choose(page, table[:20], "new.csv", "#file")
    answers = pd.read_csv(download.value.path())
    assert list(answers["predicted"]) == list(tepal.load(folder / "loans-1").predict(table[:20]))
    assert answers["reason_1"].str.contains(" = ").all()
    assert "## Methods" in downloaded(page, "model.md").read_text("utf-8")
    assert onnx.load(downloaded(page, "model.onnx")).producer_name == "tepal"
    assert tepal.load(downloaded(page, "model.tepal")).manifest.decision

    table.to_csv(tmp_path / "loans.csv", index=False)
    assert command(
        *shlex.split(page.inner_text("#command"))[1:], "--out", "same", cwd=tmp_path
    ).stdout
    assert tepal.load_run(tmp_path / "same").decision == result["decision"]

    page.get_by_role("slider", name="Threshold").press("PageUp")
    page.get_by_role("button", name="Save this threshold").click()
    expect(page.locator("#title")).to_have_text("loans-2")
    assert (
        tepal.load_run(folder / "loans-2").decision["threshold"] < result["decision"]["threshold"]
    )


def test_a_bad_file_says_why_and_a_sheet_can_be_chosen(visit, launch, folder, tmp_path):
    process, url = launch()
    page = visit(url)
    choose(page, b"<!doctype html><p>Sign in", "../../data.csv")
    expect(page.get_by_role("alert").filter(has_text="web page")).to_be_visible()
    expect(page.locator("#train")).to_be_hidden()
    page.get_by_role("link", name="All runs").click()
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        blobs().to_excel(book, sheet_name="big", index=False)
        blobs(30, 2).to_excel(book, sheet_name="small", index=False)
    choose(page, (tmp_path / "book.xlsx").read_bytes(), "book.xlsx")
    expect(page.locator("#about")).to_contain_text("120 rows")
    page.select_option("[name=sheet]", "small")
    expect(page.locator("#about")).to_contain_text("30 rows")
    assert names_no_flag(page) and len(list(folder.rglob("data.csv"))) == 1
    process.terminate()
    assert process.wait() == 0 and list(folder.iterdir()) == []


def test_a_run_can_be_cancelled_or_killed_and_then_repeated(visit, launch, folder):
    page = visit(launch()[1])
    choose(page, blobs(3000), "slow.csv")
    train(page, "thorough")
    page.get_by_role("button", name="Cancel").press("Enter")
    expect(page.locator("#stage")).to_have_text("Cancelled")
    page.get_by_role("button", name="run again").click()
    expect(page.locator("[name=effort]")).to_have_value("thorough")
    train(page, "thorough")
    expect(page.locator("#finished li").first).to_contain_text("%")
    Job(folder / "slow-2").process.kill()
    expect(page.locator("#stage")).to_have_text("It stopped before it finished")
    page.get_by_role("button", name="run again").click()
    page.get_by_label("I must find most").check()
    page.get_by_label("Share to find").fill("150")
    train(page)
    expect(page.locator("#ending")).to_contain_text("“Share to find” cannot be")


def test_runs_outlive_the_app_and_are_compared_and_deleted(visit, launch, folder):
    tepal.compare(loans(), "status", models="lda", out=folder / "from Python #1")
    old = shutil.copytree(FORMAT_1, folder / "old", ignore=shutil.ignore_patterns("spellings"))
    figures = {"accuracy": {"value": 0.9, "low": 0.8, "high": 0.95}}
    facts = {"format": 1, "rows": 60, "target": "label", "features": ["x"], "winner": "all"}
    files = {"files": ["model.tepal", "study.toml", "result.json"], "expected": figures}
    (old / "result.json").write_text(json.dumps(facts | files))
    process, url = launch()
    page = visit(url)
    page.set_viewport_size({"width": 360, "height": 700})
    choose(page, blobs(), "blobs.csv")
    train(page)
    expect(page.locator("#going")).to_be_visible()
    page.goto("about:blank")
    process.kill()

    page = visit(launch()[1])
    expect(page.locator("#runs li").filter(has_text="blobs-1")).to_contain_text("% right")
    for name in ("old", "from Python #1"):
        page.get_by_label(f"Compare {name}").check()
    expect(page.locator("#compared")).to_contain_text("90.0% (80.0% to 95.0%)")
    expect(page.locator("#unlike")).to_be_visible()
    for name in ("old", "from Python #1"):
        page.get_by_role("link", name=name).click()
        expect(page.locator("#label")).not_to_be_empty()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.go_back()
    for name, answer in (("blobs-1", "Keep it"), ("old", "Delete it"), ("blobs-1", "Delete it")):
        assert (folder / name / "model.tepal").exists()
        page.get_by_label(f"Delete {name}").click()
        page.get_by_role("button", name=answer).click()
        expect(page.get_by_role("link", name=name)).to_have_count(int(answer == "Keep it"))
    assert not (folder / "blobs-1").exists()
    assert {it.name for it in old.iterdir()} == {"predictions.csv", "table.csv"}


def test_a_study_runs_from_its_button(visit, launch):
    page = visit(launch()[1])
    page.get_by_role("button", name="Nearest neighbours").click()
    expect(page.locator("#command")).to_have_text("tepal study nearest-neighbours")
    expect(page.locator("#flower")).to_be_visible()
