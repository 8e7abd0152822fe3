"""Logistic regression with an L1 penalty (the lasso), each class against the rest."""

from collections.abc import Sequence

import numpy as np

from tepal.families.base import Family, PreparedRows, Shape, combinations, with_scikit_learn
from tepal.families.linear import Linear
from tepal.families.settings import Settings, number
from tepal.startup import SCIKIT_LEARN

_LEAST_WIDTH = 50
_MOST_ROWS_FOR_A_COLUMN = 10


def _fit(training: PreparedRows, group: Sequence[Settings]) -> Linear:
    from sklearn.linear_model import LogisticRegression

    maps, rows = [], len(training.y)
    for settings in group:
        weights, bias = (
            np.zeros((training.x.shape[1], training.classes)),
            np.zeros(training.classes),
        )
        model = LogisticRegression(
            alpha=np.sqrt(rows) / settings["C"],  # so that one setting suits any number of rows
            l1_ratio=1,
            solver="newton-cd",
            tol=3e-3,
        )
        for code in range(training.classes == 2, training.classes):
            model.fit(training.x, training.y == code, sample_weight=training.weights)
            weights[:, code], bias[code] = model.coef_[0], model.intercept_[0]
        maps.append((weights, bias))
    return Linear(maps)


def _is_wide(shape: Shape) -> bool:
    return shape.width >= max(_LEAST_WIDTH, shape.rows / _MOST_ROWS_FOR_A_COLUMN)


FAMILY = Family(
    name="sparse_logistic",
    title="Sparse logistic regression",
    description=(
        "A logistic regression that sets most weights to exactly zero (the lasso). It is tried on "
        "wide tables, where few of the inputs may matter. A small `C` keeps fewer of them."
    ),
    settings={"C": number(3.0, 1e-6, 1e6)},
    shared=("C",),
    grid=lambda shape: combinations(C=shape.by_effort([3], [1, 3, 10], [0.5, 1, 3, 10, 30])),
    fit=with_scikit_learn(_fit),
    library=SCIKIT_LEARN,
    applies=_is_wide,
)
