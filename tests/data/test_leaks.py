"""Columns that give the class away together, or by being filled."""

import numpy as np
import pandas as pd
import pytest
from support.examples import blobs
from support.made_up import inputs, said

from tepal.data.load import load_dataset

FRAME = blobs(300, 4, spread=2)
CODES = np.arange(300) % 4


def audit(**columns):
    return load_dataset(FRAME.assign(**columns), target="label")


@pytest.mark.parametrize(
    "flags",
    [
        {f"is_{code}": (code == CODES).astype(int) for code in range(4)},
        {f"is_{code}": np.where(code == CODES, "yes", "no") for code in range(3)},
        {f"is_{code}": np.where(code == CODES, "x", None) for code in range(4)},
        {"high": CODES > 1, "odd": CODES % 2},
    ],
)
def test_flags_that_together_are_the_class_are_left_out(flags):
    dataset = audit(**flags)
    assert inputs(dataset) == list("xyz")
    assert "together spell out the class" in said(dataset, "class_copy")


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (CODES == 2, "'extra' follows from the class"),
        (
            FRAME["z"].abs().where((CODES == 1) & (FRAME.index < 120)),
            "'extra' is filled only for 'c1'",
        ),
        (FRAME["z"].mask(CODES == 3), "'extra' is empty only for 'c3'"),
        (FRAME["z"].abs() * (CODES == 0), "'extra' is above 0 only for 'c0'"),
    ],
)
def test_a_column_that_marks_one_class_is_kept_with_a_warning(cells, words):
    dataset = audit(extra=cells)
    assert "extra" in inputs(dataset)
    assert words in said(dataset, "marks_class")


@pytest.mark.parametrize("rule", ["less", "share", "late", "match"])
def test_a_pair_that_gives_the_class_is_named(rule):
    random = np.random.default_rng(0)
    due = random.lognormal(5, 1, 300).round(2)
    paid = due * np.where(random.random(300) < 0.6, 1, random.random(300))
    label = paid < due * (0.6 if rule == "share" else 1)
    if rule == "late":
        due = pd.Timestamp("2024") + pd.to_timedelta(random.integers(700, size=300), "D")
        paid = due + pd.to_timedelta(delay := random.integers(60, size=300), "D")
        label = delay > 30
    elif rule == "match":
        due, paid = random.choice(list("abcd"), (2, 300))
        label = due == paid
    assert "'due' and 'paid' together give" in said(
        audit(due=due, paid=paid, label=label), "near_perfect"
    )


@pytest.mark.parametrize("seed", range(10))
def test_chance_and_plain_signal_raise_no_alarm(seed):
    random = np.random.default_rng(seed)
    frame = blobs(int(random.integers(40, 300)), 2, seed=seed)
    for column in range(30):
        values = random.integers(2 + column, size=len(frame)).astype(float)
        frame[f"v{column}"] = np.where(random.random(len(frame)) < column / 30, np.nan, values)
    assert not {"marks_class", "class_copy", "near_perfect"} & {
        it.kind for it in load_dataset(frame, target="label").findings
    }
