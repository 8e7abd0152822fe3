import numpy as np
import pandas as pd
import pytest

import tepal
from tepal.preprocessing.category import fit_category


def in_rotation(rows, random):
    """Five classes in turn, and a category of 40 levels that tells most of them."""
    labels = np.arange(rows) % 5
    levels = np.where(
        random.random(rows) < 0.7,
        labels * 8 + random.integers(8, size=rows),
        random.integers(40, size=rows),
    )
    return pd.DataFrame(
        {"town": [f"town {it}" for it in levels], "x": random.normal(labels, 2), "y": labels}
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_independent_rows_does_not_move_the_saved_models_quality(seed):
    random = np.random.default_rng(seed)
    frame, fresh = in_rotation(600, random), in_rotation(4000, random)
    orders = (
        frame,
        frame.sample(frac=1, random_state=seed),
        frame.sort_values("y"),
        frame.sort_values("x"),
    )
    runs = [
        tepal.compare(it, "y", models="logistic,lightgbm", effort="quick", diagnostics=False)
        for it in orders
    ]
    accuracies = [run.model.evaluate(fresh)["accuracy"] for run in runs]
    assert np.ptp(accuracies) < 0.025
    assert all(run.to_json()["validation"]["kind"] == "shuffled" for run in runs)


def test_a_row_is_not_encoded_by_the_classes_of_its_own_group():
    groups = np.arange(300) // 6
    _, encoded = fit_category(groups[:, None].astype(float), groups % 2, groups, 0, 50)
    assert not encoded[:, -1].any()
