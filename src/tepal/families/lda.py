"""Linear discriminant analysis."""

from collections.abc import Sequence

import numpy as np

from tepal.families.base import Family, PreparedRows, combinations, one_by_one
from tepal.families.covariance import LEAST_VARIANCE, class_means, spectrum
from tepal.families.linear import Linear
from tepal.families.settings import Settings, number


def _fit(training: PreparedRows, group: Sequence[Settings]) -> Linear:
    means = class_means(training)
    pooled = spectrum(training.x - means[training.y], training.weights)
    along = pooled.axes.T @ means.T
    across = means.T - pooled.axes @ along
    maps = []
    for shrinkage in (settings["shrinkage"] for settings in group):
        floor = shrinkage * pooled.variances.sum() / means.shape[1] + LEAST_VARIANCE
        variances = (1 - shrinkage) * pooled.variances + floor
        weights = pooled.axes @ (along / variances[:, None]) + across / floor
        maps.append((weights, np.log(training.class_shares()) - (means.T * weights).sum(0) / 2))
    return Linear(maps)


FAMILY = Family(
    name="lda",
    title="Linear discriminant analysis",
    description=(
        "Treats each class as a bell-shaped cloud, all of one shape, and picks the most likely "
        "cloud. Fisher devised it for the Iris table. `shrinkage` rounds the shared shape towards "
        "a sphere, which helps when there are few rows for the number of columns."
    ),
    settings={"shrinkage": number(0.0, 0, 1)},
    shared=("shrinkage",),
    grid=lambda shape: combinations(scale=[True, "robust"], shrinkage=[1e-4, 0.03, 0.3, 0.8]),
    fit=one_by_one(_fit),
    cost=0,
    tries_curve_forms=True,
    first_in_a_hurry=True,
)
