"""Guessing from the class shares."""

from collections.abc import Sequence

import numpy as np

from tepal.families.base import Family, PreparedRows, one_by_one
from tepal.families.linear import Linear
from tepal.families.settings import Settings


def fit(training: PreparedRows, group: Sequence[Settings]) -> Linear:
    weights = np.zeros((training.x.shape[1], training.classes))
    return Linear([(weights, np.log(training.class_shares()))] * len(group))


FAMILY = Family(
    name="baseline",
    title="Guessing",
    description=(
        "Ignores the inputs and gives every row the class shares seen in training. "
        "A model is only useful if it beats this."
    ),
    settings={},
    grid=lambda shape: [{}],
    fit=one_by_one(fit),
    cost=0,
)
