"""Logistic regression. Each penalty starts from the solution of the last."""

from collections.abc import Sequence

import numpy as np

from tepal.families.base import Family, PreparedRows, Shape, combinations, with_scikit_learn
from tepal.families.linear import Linear
from tepal.families.settings import Settings, number
from tepal.startup import SCIKIT_LEARN

_LARGE = 2_000_000  # rows × columns × classes


def _grid(shape: Shape) -> list[Settings]:
    penalties = [0.003, 0.03, 0.2, 1, 10, 100]
    scales = shape.by_effort([True], [True], [True, "robust"])
    return combinations(scale=scales, C=shape.by_effort([0.03, 1, 30], penalties, penalties))


def _fit(training: PreparedRows, group: Sequence[Settings]) -> Linear:
    from sklearn.linear_model import LogisticRegression

    penalties, maps = sorted({settings["C"] for settings in group}), {}
    # Each fit goes on from the last, so on a large table they can share one allowance.
    shares = min(len(penalties), 5) if training.x.size * training.classes > _LARGE else 1
    model = LogisticRegression(warm_start=True, max_iter=200 // shares)
    for penalty in penalties:
        model.alpha = 1 / penalty
        model.fit(training.x, training.y, sample_weight=training.weights)
        # With two classes scikit-learn keeps only the second one's weights.
        absent = training.classes - len(model.coef_)
        weights = np.pad(model.coef_.T, ((0, 0), (absent, 0)))
        maps[penalty] = (weights, np.pad(model.intercept_, (absent, 0)))
    return Linear([maps[settings["C"]] for settings in group])


FAMILY = Family(
    name="logistic",
    title="Logistic regression",
    description=(
        "Gives each class a weighted sum of the inputs and turns the sums into probabilities, so "
        "its boundaries are straight. A small `C` holds the weights near zero, which guards "
        "against noise; a large one lets them follow the data."
    ),
    settings={"C": number(1.0, 1e-9, 1e9)},
    shared=("C",),
    grid=_grid,
    fit=with_scikit_learn(_fit),
    library=SCIKIT_LEARN,
    tries_curve_forms=True,
)
