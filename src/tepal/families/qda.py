"""Quadratic discriminant analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import Family, PreparedRows, Shape, combinations, one_by_one
from tepal.families.covariance import LEAST_VARIANCE, Spectrum, class_means, spectrum
from tepal.families.settings import Settings, number
from tepal.model.graph import Graph


@dataclass(frozen=True)
class _ClassGaussian:
    mean: Floats
    shape: Spectrum
    share: float

    def terms(self, regularisation: float) -> tuple[Floats, float, float]:
        """Factors of the squared distance along each axis and in all, and the constant."""
        floor = regularisation + LEAST_VARIANCE
        variances = (1 - regularisation) * self.shape.variances + floor
        hidden = len(self.mean) - len(variances)
        off_axes = 1 / floor if hidden else 0.0
        log_volume = np.log(variances).sum() + hidden * np.log(floor)
        along = (off_axes - 1 / variances[:, None]) / 2
        return along, -off_axes / 2, np.log(self.share) - log_volume / 2


@dataclass(frozen=True)
class _QuadraticDiscriminant:
    gaussians: list[_ClassGaussian]
    regularisations: list[float]

    def log_proba(self, x: Floats) -> list[Floats]:
        log_proba = np.empty((len(self.regularisations), len(x), len(self.gaussians)))
        for code, gaussian in enumerate(self.gaussians):
            centred = x - gaussian.mean
            squares, total = (centred @ gaussian.shape.axes) ** 2, (centred**2).sum(1)
            for index, regularisation in enumerate(self.regularisations):
                along, overall, constant = gaussian.terms(regularisation)
                log_proba[index, :, code] = squares @ along[:, 0] + total * overall + constant
        return list(log_proba)

    def graph(self, graph: Graph, x: str) -> str:
        log_proba = []
        for gaussian in self.gaussians:
            along, overall, constant = gaussian.terms(self.regularisations[0])
            centred = graph.op("Sub", x, gaussian.mean)
            turned = graph.op("MatMul", centred, gaussian.shape.axes)
            total = graph.op("Mul", graph.row_sums(graph.op("Mul", centred, centred)), overall)
            on_axes = graph.affine(graph.op("Mul", turned, turned), along, constant)
            log_proba.append(graph.op("Add", on_axes, total))
        return graph.op("Concat", *log_proba, axis=1)


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _QuadraticDiscriminant:
    gaussians, shares = [], training.class_shares()
    for code, mean in enumerate(class_means(training)):
        rows = training.y == code
        shape = spectrum(training.x[rows] - mean, training.weights[rows])
        gaussians.append(_ClassGaussian(mean, shape, shares[code]))
    return _QuadraticDiscriminant(gaussians, [settings["reg_param"] for settings in group])


def _left_out(shape: Shape) -> str | None:
    return "too many columns to learn a shape for each class" if shape.width > 500 else None


FAMILY = Family(
    name="qda",
    title="Quadratic discriminant analysis",
    description=(
        "Treats each class as a bell-shaped cloud with a shape of its own, so its boundaries "
        "curve. `reg_param` rounds each shape towards a sphere, which steadies small classes."
    ),
    settings={"reg_param": number(0.0, 0, 1)},
    shared=("reg_param",),
    grid=lambda shape: combinations(scale=[True, "robust"], reg_param=[1e-3, 0.01, 0.1, 0.5]),
    fit=one_by_one(_fit),
    left_out=_left_out,
    cost=0,
)
