import re
import shutil

import pytest
from support.examples import blobs, command

import tepal
from tepal.data.load import load_dataset
from tepal.report.page import render_report
from tepal.studies.files import built_in, read_study
from tepal.training.figures import check_figures
from tepal.training.plan import make_plan


def ranking(run):
    return [row | {"seconds": 0} for row in run.to_json()["leaderboard"]], run.expected


def shortened(name, folder, *changes):
    text = built_in()[name].read_text(encoding="utf-8")
    for long, short in changes:
        text = text.replace(long, short)
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return tepal.study(folder / "study.toml")


def test_the_five_studies_are_listed_and_valid():
    listing = command("study").stdout
    assert len(built_in()) == 5
    for name, path in built_in().items():
        study = read_study(path)
        plans = [make_plan(load_dataset(study.data), run, 0) for run in study.runs]
        check_figures(study, plans)
        assert name in listing


def test_nearest_neighbours_gives_the_published_figures():
    run = tepal.study("nearest-neighbours")
    values = {name: figure["value"] for name, figure in run.figures.items()}
    assert values["training_accuracy_k10"] == pytest.approx(0.98)
    assert (values["errors_k50"], values["errors_k5"] in (2, 3)) == (17, True)
    published = {
        name: it["published"] for name, it in run.figures.items() if "_as_" in name or "roc" in name
    }
    assert {name: values[name] for name in published} == pytest.approx(published, abs=0.006)
    assert len(published) == 9
    counts = run.record.comparisons[0].diagnostics.performance["k50"].confusion
    assert counts.tolist() == [[50, 0, 0], [1, 46, 3], [0, 13, 37]]


def test_ten_models_finds_four_outliers_and_the_sigmoid_failure(tmp_path):
    run = shortened("ten-models", tmp_path, ("seeds = 30", "seeds = 2"))
    assert (run.figures["outliers"]["value"], run.to_json()["rows"]) == (4, 146)
    assert run.checks["holdout"]["rows"] == 30
    assert (
        run.figures["sigmoid_raw"]["value"]
        < 0.15
        < 0.7
        < run.figures["sigmoid_standardised"]["low"]
    )
    assert all(
        figure["low"] <= figure["value"] <= figure["high"] for figure in run.figures.values()
    )


def test_the_softmax_network_has_the_published_size(tmp_path):
    changes = [("seeds = 10", "seeds = 1"), ("epochs = 600", "epochs = 20")]
    assert shortened("softmax-network", tmp_path, *changes).figures["parameters"]["value"] == 563


def test_the_dropout_networks_log_stands_beside_ours_as_its_text_says(tmp_path):
    changes = [
        ("seeds = 10", "seeds = 1"),
        ("epochs = 1500", "epochs = 1000"),
        ("folds = 3", "folds = 2"),
    ]
    run = shortened("dropout-network", tmp_path, *changes)
    ours, published = (
        {name: it[key] for name, it in run.figures.items()} for key in ("value", "published")
    )
    assert ours["parameters"] == 17_603 and None not in ours.values()
    assert [published[f"loss_epoch_{it}"] for it in (1, 20, 200, 1000)] == [
        1.12,
        0.977,
        0.62,
        0.532,
    ]
    assert ours["loss_epoch_1000"] < ours["loss_epoch_1000_slower"] < 0.4
    assert abs(ours["loss_epoch_200_slower"] - 0.62) < abs(ours["loss_epoch_200"] - 0.62)
    assert ours["validation_epoch_1000"] in (0.9, 0.95, 1.0)  # of 20 rows
    assert "Validation accuracy" in render_report(run.record)


def test_a_study_over_seeds_gives_one_figure_and_advises_only_its_file(tmp_path):
    text = built_in()["three-classifiers"].read_text("utf-8").replace("seeds = 30", "seeds = 3")
    (tmp_path / "s.toml").write_text(text, "utf-8")
    done = command("study", "s.toml", "--out", "run", cwd=tmp_path)
    run = tepal.load_run(tmp_path / "run")
    assert (
        f"Over 3 seeds, the saved model, {run.winner}, gets {run.figures[run.winner]['value']:.1%}"
        in done.stdout
    )
    assert "95% interval" not in done.stdout and "seed 0 alone" in done.stdout
    report = render_report(run.record).split("<main>")[1].split("</main>")[0]
    for text in (done.stdout + done.stderr, re.sub("<.*?>", "", report)):
        assert "in the study file" in text and "--outliers" not in text


def test_a_run_repeats_after_a_move_and_notices_a_changed_table(tmp_path):
    (home := tmp_path / "home").mkdir()
    blobs().to_csv(home / "table.csv", index=False)
    blobs(30, seed=1).to_csv(home / "test.csv", index=False)
    options = {
        "models": "lda,forest",
        "seed": 7,
        "metric": "mcc",
        "drop": "z",
        "test": home / "test.csv",
    }
    first = tepal.compare(home / "table.csv", **options, out=home / "run")
    moved = shutil.move(home, tmp_path / "moved")
    again = tepal.study(moved / "run/study.toml")
    assert (ranking(again), again.checks) == (ranking(first), first.checks)
    assert "table_changed" not in {finding.kind for finding in again.findings}
    blobs(seed=2).to_csv(moved / "table.csv", index=False)
    assert tepal.study(moved / "run/study.toml").findings[0].kind == "table_changed"


def test_a_copied_frame_repeats_from_its_own_folder(tmp_path):
    first = tepal.compare(blobs(), "label", models=["knn"], out=tmp_path, copy_table=True)
    for _ in range(2):
        again = tepal.study(tmp_path / "study.toml", out=tmp_path, overwrite=True)
        assert ranking(again) == ranking(first)
        assert "table_changed" not in {finding.kind for finding in again.findings}


def model(text):
    return f"[[runs]]\nmodels = [{{ {text} }}]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dta = 'iris'", "Unknown key 'dta'.*data"),
        ("", "names no table"),
        ("format = 2", "upgrade"),
        ("data = ", "not valid TOML"),
        ("[[runs]]\nseeds = 'many'", r"runs\[1\].seeds.*integer"),
        ("[[runs]]\nfolds = [['1-100'], ['90-150']]", "twice"),
        ("[[runs]]\nfolds = [['1-100'], ['102-150']]", "leaves out row 101"),
        (model("family = 'os.system'"), "Unknown family.*logistic"),
        (model("family = 'estimator', settings = { estimator = 'os.system' }"), "Unknown family"),
        (model("family = 'svm', gird = 1"), r"runs\[1\].models\[1\].gird.*grid"),
        (model("family = 'svm', grid = { c = [1] }"), "Unknown setting 'c'.*kernel"),
        (model("family = 'svm', settings = { kernel = 'round' }"), 'one of "rbf"'),
        (model("family = 'knn', settings = { k = 2.5 }"), "whole number"),
        (
            model("family = 'bagging', settings = { base = 'svm', base_settings = { k = 1 } }"),
            "setting 'k'",
        ),
        (
            model("family = 'mlp', settings = { layers = [4096, 4096, 4096] }"),
            "limit is 20,000,000",
        ),
        (
            model(f"family = 'svm', grid = {{ C = {[1] * 999}, gamma = {[1] * 999} }}"),
            "from 1 to 2,000",
        ),
        (model("family = 'voting', members = ['svm', 'nobody']"), "Unknown member 'nobody'"),
        ("[figures]\nx = { model = 'svm', statistic = 'holdout_accuracy' }", "`holdout`"),
        ("[figures]\nx = { model = 'svm', statistic = 'roc_auc' }", "`label`.*setosa"),
        ("[figures]\nx = { model = 'svm', statistic = 'errors', epoch = 3 }", "only for loss"),
        ("charts = [{ chart = 'roc', models = ['svn'] }]", "Did you mean 'svm'"),
        ("[figures]\nx = { model = 'svm', statistic = 'loss' }", "Choose from: mlp"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_study_is_refused_before_training(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(f"data = 'iris'\n{text}" if text else "")
    stages = []
    with pytest.raises(tepal.InputError, match=message):
        tepal.study(tmp_path / "study.toml", progress=lambda stage, share: stages.append(stage))
    assert set(stages) <= {"Reading the table"}
