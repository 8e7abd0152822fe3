"""Tables whose columns are one curve."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.examples import blobs

import tepal
from tepal.data.schema import Column
from tepal.preprocessing.curve import CURVE_FORMS, Curve, curve_in


def slopes(rows=200, seed=0):
    """Each row has a level and a scale of its own, and its class is whether it rises."""
    random = np.random.default_rng(seed)
    sign = random.choice([-1, 1], (rows, 1))
    shape = 1 + 0.02 * sign * np.linspace(-1, 1, 16) + random.normal(0, 0.01, (rows, 16))
    frame = pd.DataFrame(random.lognormal(3, 2.5, (rows, 1)) * shape).add_prefix("nm")
    frame.insert(0, "age", random.integers(20, 80, rows))
    return frame.assign(label=np.where(sign[:, 0] > 0, "rising", "falling"))


def numbers(count):
    return [Column(f"x{at}", "number") for at in range(count)]


def test_the_curve_is_told_from_the_columns_around_it():
    values = slopes().drop(columns="label").to_numpy(copy=True)
    values[::7, 5] = np.nan
    assert curve_in(values, numbers(17)) == tuple(range(1, 17))
    assert curve_in(values[:, :10], numbers(10)) == ()
    assert curve_in(np.random.default_rng(0).normal(size=(200, 30)), numbers(30)) == ()


@given(st.floats(-1e3, 1e3), st.floats(1e-2, 1e3))
def test_a_standardised_row_forgets_its_level_and_scale(level, scale):
    curve, row = Curve.of("standardised", (), numbers(4)), np.array([[1, np.nan, 4, 2.5]])
    expected = (row - np.nanmean(row)) / np.nanstd(row)
    assert curve.apply(level + scale * row) == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_the_folds_choose_a_form_and_the_model_is_named_by_it():
    run, new = tepal.compare(slopes(), "label", models="logistic"), slopes(500, seed=1)
    assert (run.model.predict(new) == new["label"]).mean() > 0.97
    terms = run.coefficients.set_index("input")["term"]
    assert (terms["age"], terms["nm3"]) == ("", CURVE_FORMS["standardised"])


@pytest.mark.parametrize("form", CURVE_FORMS)
def test_a_form_is_saved_faithfully_with_gaps_and_flat_rows(form):
    frame = slopes()
    frame.iloc[::3, 4], frame.iloc[1, 1:17], frame.iloc[2, 1:17] = np.nan, 7.1, 0.0
    run = tepal.compare(frame, "label", models=[{"family": "lda", "settings": {"curve": form}}])
    assert (run.winner, run.skipped) == ("lda", {})
    assert np.isfinite(run.model.predict_proba(frame)).all()


def test_other_tables_try_no_forms():
    run = tepal.compare(blobs(), "label", models="lda", diagnostics=False)
    assert not any("curve" in each["settings"] for each in run.candidates)
