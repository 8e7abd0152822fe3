"""Gaussian naive Bayes. One pass over the rows serves every amount of smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import Family, PreparedRows, combinations, one_by_one
from tepal.families.covariance import class_means
from tepal.families.linear import Linear
from tepal.families.settings import Settings, number
from tepal.model.graph import Graph


@dataclass(frozen=True)
class _GaussianNaiveBayes:
    linear: Linear  # of the inputs beside their squares

    def log_proba(self, x: Floats) -> list[Floats]:
        return self.linear.log_proba(np.hstack([x, x * x]))

    def graph(self, graph: Graph, x: str) -> str:
        return self.linear.graph(graph, graph.op("Concat", x, graph.op("Mul", x, x), axis=1))


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _GaussianNaiveBayes:
    means = class_means(training)
    spreads = class_means(replace(training, x=(training.x - means[training.y]) ** 2))
    widest = training.x.var(0).max() or 1.0
    maps = []
    for settings in group:
        variances = spreads + settings["var_smoothing"] * widest
        weights = np.hstack([means / variances, -0.5 / variances]).T
        constant = (means**2 / variances + np.log(variances)).sum(1) / 2
        maps.append((weights, np.log(training.class_shares()) - constant))
    return _GaussianNaiveBayes(Linear(maps))


FAMILY = Family(
    name="naive_bayes",
    title="Naive Bayes",
    description=(
        "Fits a bell curve to each input within each class and multiplies the evidence as if the "
        "inputs were unrelated. `var_smoothing` widens every curve, so that no single input can "
        "rule a class out."
    ),
    settings={"var_smoothing": number(1e-9, 1e-12, 1e3)},
    shared=("var_smoothing",),
    grid=lambda shape: combinations(var_smoothing=[1e-3, 0.03, 0.3]),
    fit=one_by_one(_fit),
    cost=0,
)
