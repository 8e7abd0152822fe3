"""What a default run spends its time on."""

import numpy as np
import pandas as pd
import pytest
from support.examples import blobs

import tepal
from tepal.data.load import load_dataset
from tepal.families import FAMILIES
from tepal.families.base import Shape
from tepal.options import ModelOptions, RunOptions
from tepal.training import plan as planning
from tepal.training.model_set import model_set_of


def grids(shape, **options):
    return {each.name: each.grid for each in model_set_of(RunOptions(**options), shape).singles}


def test_every_family_that_applies_is_tried_on_a_table_like_iris():
    assert FAMILIES.keys() - grids(Shape(150, 4, 3)).keys() == {"sparse_logistic", "text_linear"}


def test_a_family_that_is_named_or_may_be_saved_gets_its_whole_grid():
    shape = Shape(500, 10, 2)
    usual = grids(shape)
    for name in ("svm", "lightgbm", "extra_trees"):
        named = grids(shape, models=[ModelOptions(family=name)])[name]
        assert named == FAMILIES[name].grid(shape) != usual[name]
    assert grids(shape, store_rows=True)["svm"] == FAMILIES["svm"].grid(shape)


@pytest.mark.parametrize(("width", "repeats"), [(20, 2), (60, 1)])
def test_a_small_table_is_repeated_only_if_that_is_cheap(width, repeats):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(150, width))).add_prefix("x")
    dataset = load_dataset(frame.assign(label=list("abb") * 50), target="label")
    assert planning.make_plan(dataset, RunOptions(), 0).folds.repeats == repeats


def test_a_short_time_limit_judges_on_a_sample_but_answers_for_every_row():
    run = tepal.compare(blobs(12_000), "label", models="lda", time_limit=5)
    assert len(run.out_of_fold) == 12_000
    assert run.record.comparisons[0].diagnostics.scored_rows == pytest.approx(5000, abs=3)


def test_a_vast_table_is_validated_once_unless_a_class_is_rare(monkeypatch, tmp_path):
    limits = {"_MANY_ROWS": 600, "_MANY_GROUPS": 600, "_MANY_OF_A_CLASS": 100}
    for name, value in (limits | {"_MOST_SPLIT_ROWS": 300}).items():
        monkeypatch.setattr(planning, name, value)
    frame = blobs(900)
    run = tepal.compare(frame, "label", effort="quick", out=tmp_path)
    assert (len(run.out_of_fold), run.model.manifest.rows) == (180, 900)
    assert "validation on one held-out set of 180 rows" in (tmp_path / "model.md").read_text(
        "utf-8"
    )
    assert "Not available" not in (tmp_path / "report.html").read_text("utf-8")
    frame["label"] = np.where(frame.index < 20, "rare", frame["label"])
    rare = planning.make_plan(load_dataset(frame, target="label"), RunOptions(), 0)
    assert len(rare.folds.each) == 5
