"""Files that released versions wrote must open in every later one."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from support.examples import command
from support.servers import serving

import tepal

FORMAT_1 = Path(__file__).parent / "fixtures/format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")  # of the model; its study and record have format 1


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    (tmp_path / "cut.tepal").write_bytes((FORMAT_1 / "model.tepal").read_bytes()[:-100])
    with zipfile.ZipFile(tmp_path / "newer.tepal", "w") as newer:
        newer.writestr("manifest.json", '{"format": 99}')
    with pytest.raises(tepal.InputError, match="damaged"):
        tepal.load(tmp_path / "cut.tepal")
    with pytest.raises(tepal.InputError, match="Upgrade"):
        tepal.load(tmp_path / "newer.tepal")


def test_format_1_files_still_open_and_give_the_same_answers():
    model, saved = tepal.load(FORMAT_1), pd.read_csv(FORMAT_1 / "predictions.csv")
    assert list(model.predict(FORMAT_1 / "table.csv")) == list(saved["predicted"])
    assert model.predict_proba(FORMAT_1 / "table.csv") == pytest.approx(
        saved.filter(like="p_").to_numpy(), abs=1e-5
    )
    assert tepal.study(FORMAT_1 / "study.toml").winner == "all"


def test_a_folder_from_0_2_gets_a_clear_message_and_is_left_alone(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    (folder / "result.json").write_text('{"format": 1, "files": ["report.html", "result.json"]}')
    (folder / "report.html").write_text("as it was")
    with pytest.raises(tepal.InputError, match=r"0\.2\.0.*still work.*tepal study"):
        tepal.load_run(folder)
    done = command("report", folder)
    assert (done.returncode, "0.2.0" in done.stderr) == (2, True)
    assert (folder / "report.html").read_text() == "as it was"


@pytest.mark.parametrize("saved_again", [False, True])
def test_format_1_reads_percentages_durations_and_zones_as_it_did(saved_again, tmp_path):
    model, rows = (
        tepal.load(FORMAT_1 / "spellings"),
        pd.read_csv(FORMAT_1 / "spellings/predictions.csv", dtype=str),
    )
    model = tepal.load(model.save(tmp_path)) if saved_again else model
    rows["wait"] = pd.to_timedelta(rows["wait"].astype(int), "s")
    rows["band"] = pd.cut(rows["band"].astype(int) + 1, [-9, 0, 9])
    rows["month"] = pd.PeriodIndex(rows["month"], freq="M")
    assert model.predict_proba(rows)[:, 1] == pytest.approx(
        rows["p_yes"].astype(float).tolist(), abs=1e-6
    )


def test_a_format_2_model_and_its_record_open_whole(tmp_path):
    run, saved = tepal.load_run(FORMAT_2), pd.read_csv(FORMAT_2 / "predictions.csv")
    found = run.model.predict_proba(FORMAT_2 / "table.csv")[:, 0]
    assert found == pytest.approx(saved["p_a"].tolist(), abs=1e-5)
    assert run.expected["accuracy"]["value"] == pytest.approx(0.88687, abs=1e-5)
    assert (len(run.importances), len(run.out_of_fold)) == (11, 96)
    report = (run.save(tmp_path) / "report.html").read_text("utf-8")
    assert "Telling words" in report and "Not available" not in report


def test_a_format_2_record_opens_whole_and_takes_another_decision(tmp_path):
    run = tepal.load_run(FORMAT_2.with_name("record-2"))
    assert run.to_json()["decision"]["recall"]["value"] == pytest.approx(0.53846, abs=1e-5)
    assert run.decide(flag=0.3).to_json()["decision"]["flagged"]["value"] == pytest.approx(
        0.3, abs=0.05
    )
    assert len(run.coefficients) >= 4
    assert "Not available" not in (run.save(tmp_path) / "report.html").read_text("utf-8")


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2])
def test_a_released_model_is_served(folder):
    with serving(folder) as server:
        names = server.client.get("/model").json()["features"]
        assert server.explain(dict.fromkeys(names))["label"] in tepal.load(folder).schema.classes
