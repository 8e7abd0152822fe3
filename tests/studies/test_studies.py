import shutil

import pytest
from support.examples import blobs, command

import tepal
from tepal.data.load import load_dataset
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


@pytest.mark.parametrize(("name", "count"), [("softmax-network", 563), ("dropout-network", 17_603)])
def test_the_networks_have_the_published_size(tmp_path, name, count):
    changes = [
        ("seeds = 10", "seeds = 1"),
        ("epochs = 1500", "epochs = 20"),
        ("epochs = 600", "epochs = 20"),
    ]
    assert shortened(name, tmp_path, *changes).figures["parameters"]["value"] == count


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
